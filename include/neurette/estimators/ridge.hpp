#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "neurette/estimators/problem.hpp"
#include "neurette/kernels/cholesky.hpp"
#include "neurette/kernels/gram.hpp"

namespace neurette::detail {

/// Ridge regression on a problem's plain features, in double, with a free intercept. Each target has the penalty
/// that predicts the held-out folds best.
template <Real F>
class Ridge {
 public:
  using Wide = typename Problem<F>::Wide;

  /// `decay` fixes the penalty, as a weight decay on the mean loss.
  Ridge(const Problem<F>& problem, std::optional<double> decay)
      : problem_(problem), size_(problem.plain + 1), held_out_(Matrix<F>::Zero(problem.rows(), problem.outputs())) {
    const Matrix<Wide> all = moments(split_at(problem.fold_of, -1).train);
    const auto rows = static_cast<double>(problem.rows());
    std::vector<double> penalties;
    const double step = size_ > 300 ? 10 : std::sqrt(10.0);
    for (double penalty = 1e3 * rows; penalty > 1e-13 * rows && !decay; penalty /= step) penalties.push_back(penalty);
    if (decay || problem.folds == 0) penalties = {std::max(decay.value_or(1), 1e-13) * rows};

    Matrix<Wide> errors = Matrix<Wide>::Zero(std::ssize(penalties), problem.outputs());
    std::vector<std::vector<Matrix<Wide>>> paths(problem.folds);
    for (Index fold = 0; fold < problem.folds; ++fold) {
      const Matrix<Wide> inside = moments(split_at(problem.fold_of, fold).test);
      const Matrix<Wide> outside = all - inside;
      for (Index p = 0; p < errors.rows(); ++p) {
        paths[fold].push_back(solve(outside, penalties[p]));
        for (Index k = 0; k < errors.cols(); ++k) errors(p, k) += squared_error(inside, &paths[fold][p](0, k), k);
      }
    }
    weights_.resize(size_, problem.outputs());
    for (Index k = 0; k < errors.cols(); ++k) {
      // Sums of squares cancel to about 1e-15 of their size: among errors that equal, the least penalty is the truest.
      const double least = *std::min_element(&errors(0, k), &errors(0, k) + errors.rows());
      Index best = errors.rows() - 1;
      while (errors(best, k) > least + 1e-14 * rows) --best;
      weights_.col(k) = solve(all, penalties[best]).col(k);
      decay_ = penalties[best] / rows;
      for (Index row = 0; problem.folds > 0 && row < problem.rows(); ++row) {
        const Wide* w = &paths[problem.fold_of[row]][best](0, k);
        Wide sum = w[problem.plain];
        for (Index f = 0; f < problem.plain; ++f) sum += w[f] * problem.wide_x(row, f);
        held_out_(row, k) = static_cast<F>(sum);
      }
    }
  }

  /// The last target's penalty, as a weight decay on the mean loss.
  double decay() const noexcept { return decay_; }

  /// Each row's prediction by the fit that left out its fold.
  const Matrix<F>& held_out() const noexcept { return held_out_; }

  /// The rows whose held-out error is over 12 times the median one, which is 8 deviations of normal errors. None
  /// where they are over a twentieth of all rows, as they are then the shape of the data.
  std::vector<Index> outliers() const {
    std::vector<double> squares(problem_.rows());
    for (Index row = 0; row < problem_.rows(); ++row)
      squares[row] = problem_.loss(row, &held_out_(row, 0), problem_.rows());
    std::vector<double> sorted = squares;
    std::sort(sorted.begin(), sorted.end());
    const double limit = std::max(144 * sorted[sorted.size() / 2], 1e-6);
    std::vector<Index> rows;
    for (Index row = 0; row < problem_.rows(); ++row) {
      if (squares[row] > limit) rows.push_back(row);
    }
    if (20 * std::ssize(rows) > problem_.rows()) rows.clear();
    return rows;
  }

  /// The fit to all rows.
  AnyMlp<Wide> network() const {
    AnyMlp<Wide> net({problem_.inputs(), problem_.outputs()});
    net.parameters().setZero();
    for (Index k = 0; k < problem_.outputs(); ++k) {
      for (Index f = 0; f < problem_.plain; ++f) net.weights(0)(k, f) = weights_(f, k);
      net.bias(0)[k] = weights_(problem_.plain, k);
    }
    return net;
  }

 private:
  /// The lower triangle of sum weight v v' over the rows, where v = (features, 1, targets).
  Matrix<Wide> moments(const std::vector<Index>& rows) const {
    const Index size = size_ + problem_.outputs();
    Gram<Wide> gram(size);
    for (const Index row : rows) {
      const double root = std::sqrt(problem_.weight(row));
      Wide* v = gram.next_row();
      for (Index f = 0; f < problem_.plain; ++f) v[f] = root * problem_.wide_x(row, f);
      v[problem_.plain] = root;
      for (Index k = 0; k < problem_.outputs(); ++k) v[size_ + k] = root * problem_.wide_y(row, k);
    }
    Matrix<Wide> sums = Matrix<Wide>::Zero(size, size);
    gram.move_into(sums);
    return sums;
  }

  /// A column of weights for each target; zeros where the penalty is lost in rounding.
  Matrix<Wide> solve(const Matrix<Wide>& sums, double penalty) const {
    Vector<Wide> shift = Vector<Wide>::Constant(size_, penalty);
    shift[problem_.plain] = 0;
    Cholesky<Wide> factor;
    Matrix<Wide> w = Matrix<Wide>::Zero(size_, problem_.outputs());
    if (!factor.factorise(sums, shift)) return w;
    for (Index k = 0; k < w.cols(); ++k) {
      for (Index f = 0; f < size_; ++f) w(f, k) = sums(size_ + k, f);
      factor.solve(&w(0, k));
    }
    return w;
  }

  /// y'y - 2 w'X'y + w'X'X w.
  double squared_error(const Matrix<Wide>& sums, const Wide* w, Index k) const noexcept {
    double error = sums(size_ + k, size_ + k);
    for (Index j = 0; j < size_; ++j) {
      double half = sums(j, j) * w[j] / 2 - sums(size_ + k, j);
      for (Index i = j + 1; i < size_; ++i) half += sums(i, j) * w[i];
      error += 2 * w[j] * half;
    }
    return error;
  }

  const Problem<F>& problem_;
  Index size_;
  Matrix<F> held_out_;
  Matrix<Wide> weights_;
  double decay_ = 0;
};

}  // namespace neurette::detail
