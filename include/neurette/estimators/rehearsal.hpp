#pragma once

#include <utility>
#include <vector>

#include "neurette/estimators/problem.hpp"
#include "neurette/estimators/scheduled_adam.hpp"
#include "neurette/optim/lbfgs.hpp"
#include "neurette/optim/minimiser.hpp"

namespace neurette::detail {

/// Trains a network on: by Adam, which can reach a new region, and then by L-BFGS, which moves it little. The last
/// rows of `features` are new and have `targets`; on the rows before them it is held to its own outputs. Each rule
/// keeps the weights that do best on one fold of both, chosen by `member`, even if those are the ones it was given.
template <Real F, Real Wide>
AnyMlp<F> rehearse(AnyMlp<F> net, const Matrix<Wide>& features, const Matrix<Wide>& targets,
                   const std::vector<double>& weights, bool classes, Index member, const FitOptions& options) {
  Matrix<Wide> wanted = net.predict(features).template cast<Wide>();
  wanted.bottomRows(targets.rows()) = targets;
  const Problem<F> problem(features, std::move(wanted), weights, features.cols(), classes, false,
                           {.seed = options.seed, .folds = 5});
  const Split split = split_at(problem.fold_of, member % problem.folds);
  GraphObjective<F> training = net.objective(problem.dataset(split.train));
  GraphObjective<F> validation = net.objective(problem.dataset(split.test));
  Vector<F> w = net.parameters();
  const Index epochs = std::clamp<Index>(400000 / problem.rows(), 10, 1000);
  Minimiser<F, ScheduledAdam>({.adam = {.rate = 0.02, .beta2 = 0.99}, .epochs = epochs, .sizes = net.sizes()})
      .minimise(training, w, {.max_epochs = epochs, .seed = member, .patience = epochs}, &validation);
  Minimiser<F, Lbfgs>().minimise(training, w, {.max_epochs = 200, .patience = 30}, &validation);
  net.parameters() = w;
  return net;
}

}  // namespace neurette::detail
