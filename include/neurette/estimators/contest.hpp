#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "neurette/estimators/workshop.hpp"

namespace neurette::detail {

/// A recipe in a search, and how its networks did on the folds that they left out.
template <Real F>
struct Candidate {
  Recipe recipe;
  Index weights = 0;
  int entry = -1;                 ///< Its place in the Menu; -1 for a linear model.
  Index folds = 0;                ///< The leading folds for which it has `outputs`.
  Matrix<F> outputs = {};         ///< A row for each of Contest::rows.
  std::vector<Job<F>> done = {};  ///< The networks behind them.
  double loss = 0;                ///< On the folds that every candidate has.
  bool followed = false;          ///< Its neighbours have been tried.

  /// For each output, the variance between its networks that differ only in their start; empty if not measured.
  std::vector<double> scatter = {};

  bool is_linear() const noexcept { return recipe.hidden.empty(); }
};

/// Scores candidates and their blends on held-out rows.
template <Real F>
class Contest {
 public:
  /// Each candidate's part in a blend.
  using Shares = std::vector<double>;

  explicit Contest(const Problem<F>& problem) : problem_(problem), rows_(split_at(problem.fold_of, -1).train) {
    std::stable_sort(rows_.begin(), rows_.end(),
                     [&](Index a, Index b) { return problem.fold_of[a] < problem.fold_of[b]; });
    starts_.resize(problem.folds + 2);
    for (const Index fold : problem.fold_of) ++starts_[fold + 1];
    for (Index fold = 0; fold < problem.folds; ++fold) starts_[fold + 1] += starts_[fold];
  }

  /// The rows, one fold after another.
  const std::vector<Index>& rows() const noexcept { return rows_; }

  /// How many rows the leading folds have.
  Index rows_in(Index folds) const noexcept { return starts_[folds]; }

  /// The fewest leading folds that have so many rows, or all.
  Index folds_with(Index rows) const noexcept {
    Index folds = 0;
    while (folds < problem_.folds && starts_[folds] < rows) ++folds;
    return folds;
  }

  /// The mean loss of outputs on the leading folds; infinite for NaN.
  double loss(const Matrix<F>& outputs, Index folds) const noexcept {
    Sums sums;
    for (Index i = 0; i < rows_in(folds); ++i) sums += {row_loss(outputs, i), problem_.weight(rows_[i])};
    return std::isnan(sums.mean()) ? std::numeric_limits<double>::infinity() : sums.mean();
  }

  /// Whether `ours` beats `theirs` by more than choosing among candidates would by chance: by two standard errors or a
  /// wide margin, and by more where the rows are few. Rows in time order count in long runs, as their errors are alike.
  bool beats(const Matrix<F>& ours, const Matrix<F>& theirs, Index folds) const noexcept {
    const Index rows = rows_in(folds);
    const Index runs = problem_.ordered ? std::min<Index>(rows, 30) : rows;
    double gain = 0;
    double squares = 0;
    for (Index run = 0, i = 0; run < runs; ++run) {
      double difference = 0;
      for (; i * runs < (run + 1) * rows; ++i) difference += row_loss(theirs, i) - row_loss(ours, i);
      gain += difference;
      squares += difference * difference;
    }
    const double deviation = std::sqrt(std::max(0.0, squares - gain * gain / static_cast<double>(runs)));
    const double doubt = 16 / static_cast<double>(rows);
    return gain > (2 + doubt) * deviation || loss(ours, folds) < std::exp(-0.4 - doubt) * loss(theirs, folds);
  }

  /// The blend's outputs on the leading folds.
  Matrix<F> blend(const std::vector<Candidate<F>>& candidates, const Shares& shares, Index folds) const {
    Matrix<F> sum = Matrix<F>::Zero(rows_in(folds), problem_.outputs());
    for (std::size_t c = 0; c < shares.size(); ++c) {
      if (shares[c] > 0) mix(sum, 1, candidates[c].outputs, shares[c]);
    }
    return sum;
  }

  /// A blend has one network of each recipe, while an ensemble of so many `members` averages several. This is the
  /// squared error that averaging takes from one output.
  static double averaged_away(const std::vector<Candidate<F>>& candidates, const Shares& shares, Index members,
                              Index output) noexcept {
    double sum = 0;
    for (std::size_t c = 0; c < shares.size(); ++c) {
      const double count = shares[c] * static_cast<double>(members);
      if (count > 1 && !candidates[c].scatter.empty())
        sum += shares[c] * shares[c] * candidates[c].scatter[output] * (1 - 1 / count);
    }
    return sum;
  }

  /// The variance between a candidate's network of the first fold and a twin of it, whose outputs these are.
  std::vector<double> scatter(const Candidate<F>& candidate, const Matrix<F>& twin) const {
    std::vector<double> variances;
    for (Index k = 0; k < twin.cols(); ++k) {
      double sum = 0;
      double error = 0;
      for (Index i = 0; i < twin.rows(); ++i) sum += std::pow(twin(i, k) - candidate.outputs(i, k), 2) / 2;
      for (Index i = 0; i < rows_in(candidate.folds); ++i)
        error += std::pow(candidate.outputs(i, k) - problem_.y(rows_[i], k), 2);
      // One pair is little to go by, so it may explain half of the error at most.
      variances.push_back(
          std::min(error / static_cast<double>(2 * rows_in(candidate.folds)), sum / static_cast<double>(twin.rows())));
    }
    return variances;
  }

  /// Caruana's ensemble selection: the candidate that helps most is added again and again, and the best blend on the
  /// way is kept. `admits(counts, c)` says whether candidate c may join those that have counts above 0.
  template <class Admits>
  Shares choose(const std::vector<Candidate<F>>& candidates, Index folds, Index members, Admits admits) const {
    Shares counts(candidates.size());
    Shares best;
    double least = std::numeric_limits<double>::infinity();
    Matrix<F> mean = Matrix<F>::Zero(rows_in(folds), problem_.outputs());
    Matrix<F> trial;
    for (int step = 1; step <= 8; ++step) {
      std::size_t pick = candidates.size();
      double pick_loss = 0;
      for (std::size_t c = 0; c < candidates.size(); ++c) {
        if (candidates[c].folds < folds || (counts[c] == 0 && !admits(counts, c))) continue;
        trial = mean;
        mix(trial, 1 - 1.0 / step, candidates[c].outputs, 1.0 / step);
        Shares shares = counts;
        ++shares[c];
        for (double& share : shares) share /= step;
        double trial_loss = loss(trial, folds);
        for (Index k = 0; k < trial.cols(); ++k)
          trial_loss -= averaged_away(candidates, shares, members, k) / static_cast<double>(trial.cols());
        if (pick < candidates.size() && trial_loss >= pick_loss) continue;
        pick = c;
        pick_loss = trial_loss;
      }
      mix(mean, 1 - 1.0 / step, candidates.at(pick).outputs, 1.0 / step);
      ++counts[pick];
      if (step > 1 && !(pick_loss < least)) continue;
      least = pick_loss;
      best = counts;
      for (double& share : best) share /= step;
    }
    return best;
  }

 private:
  double row_loss(const Matrix<F>& outputs, Index i) const noexcept {
    return problem_.weight(rows_[i]) * problem_.loss(rows_[i], &outputs(i, 0), outputs.rows());
  }

  /// sum = keep sum + share outputs.
  static void mix(Matrix<F>& sum, double keep, const Matrix<F>& outputs, double share) noexcept {
    for (Index k = 0; k < sum.cols(); ++k) {
      for (Index i = 0; i < sum.rows(); ++i) sum(i, k) = static_cast<F>(keep * sum(i, k) + share * outputs(i, k));
    }
  }

  const Problem<F>& problem_;
  std::vector<Index> rows_;
  std::vector<Index> starts_;
};

}  // namespace neurette::detail
