#pragma once

#include <vector>

#include "neurette/estimators/fit_report.hpp"
#include "neurette/estimators/recipe.hpp"
#include "neurette/estimators/ridge.hpp"

namespace neurette::detail {

/// Outputs for rows by networks that did not train on them.
template <Real F>
struct Scored {
  std::vector<Index> rows = {};
  Matrix<F> mean = {};                   ///< A row for each of `rows`.
  Matrix<F> variance = {};               ///< The members' disagreement.
  Matrix<F> linear = {};                 ///< The linear model's outputs.
  std::vector<double> error_scale = {};  ///< For each output, the whole ensemble's error over that of `mean`.
};

/// What a search ends with.
template <Real F>
struct Found {
  std::vector<AnyMlp<Deferred<double, F>>> members = {};
  std::vector<double> shares = {};
  Scored<F> scored = {};
};

/// Trains a network for each fold, and keeps them or the linear model.
template <Real F>
Found<F> search(const Problem<F>& problem, const FitOptions& options, FitReport& report) {
  Found<F> found;
  Scored<F>& scored = found.scored;
  const Ridge<F> ridge(problem, {});
  if (problem.folds > 0) scored.rows = split_at(problem.fold_of, -1).train;
  scored.linear = ridge.held_out();
  scored.mean.setZero(problem.rows(), problem.outputs());
  scored.variance = scored.mean;
  scored.error_scale.assign(problem.outputs(), 1);
  Recipe recipe{.hidden = {32, 32}, .activation = Relu{}, .rule = RuleName::adam, .decay = 0.1};
  if (!options.hidden.empty()) recipe.hidden = options.hidden;
  if (options.rule != RuleName::automatic) recipe.rule = options.rule;
  recipe.activation = options.activation.value_or(recipe.activation);
  report.folds = problem.folds;
  for (Index fold = 0; fold < std::max<Index>(1, problem.folds); ++fold) {
    const Split split = split_at(problem.fold_of, problem.folds > 0 ? fold : -1);
    const Seed seed = Random(options.seed, fold).bits();
    AnyMlp<F> net = start_network(problem, recipe, seed);
    report.history = train_by(recipe, net, problem, split.train, seed).history;
    const Matrix<F> outputs = net.predict(take_rows(problem.x, split.test));
    for (Index i = 0; i < outputs.rows(); ++i) scored.mean.row(split.test[i]) = outputs.row(i);
    if (options.members == 0 || fold < options.members) found.members.emplace_back(net);
    report.cancelled = options.progress && !options.progress(static_cast<double>(fold + 1) / 10);
    if (report.cancelled) break;
  }
  report.chosen = recipe.describe(problem.inputs(), problem.outputs());
  return found;
}

}  // namespace neurette::detail
