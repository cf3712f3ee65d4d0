#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "neurette/estimators/folds.hpp"
#include "neurette/estimators/sample.hpp"
#include "neurette/networks/mlp.hpp"

namespace neurette::detail {

/// Scaled training data and its folds. Networks train in F; the ridge regression reads the same data in double.
template <Real F>
struct Problem {
  using Wide = Deferred<double, F>;

  Problem(Matrix<Wide> features, Matrix<Wide> targets, std::vector<double> row_weights, Index plain_features,
          bool has_classes, bool is_ordered, const FitOptions& options)
      : wide_x(std::move(features)),
        wide_y(std::move(targets)),
        x(wide_x.template cast<F>()),
        y(wide_y.template cast<F>()),
        weights(std::move(row_weights)),
        plain(plain_features),
        classes(has_classes),
        ordered(is_ordered) {
    const double most = *std::max_element(weights.begin(), weights.end());
    double mean = 0;
    for (const double weight : weights) mean += weight / most / static_cast<double>(rows());
    if (*std::min_element(weights.begin(), weights.end()) == most) weights.clear();
    for (double& weight : weights) weight = weight / most / mean;

    for (Index f = 0; f < inputs(); ++f) {
      const Wide* column = &wide_x(0, f);
      if (std::all_of(column, column + rows(), [](Wide value) { return std::abs(value) < 1e-12; }))
        constant.push_back(f);
    }
    for (Index row = 0; classes && row < rows(); ++row) {
      labels.push_back(std::max_element(&y(row, 0), &y(row, 0) + outputs()) - &y(row, 0));
    }
    const bool is_long = rows() >= 4000 && !ordered;
    const Index usual = is_long ? std::clamp<Index>(rows() / 5000, 10, 100) : (rows() <= 60 && !ordered ? 10 : 5);
    folds = rows() < 2 ? 0 : std::min(rows(), options.folds > 0 ? options.folds : usual);
    fold_of = deal_folds(rows(), std::max<Index>(folds, 1), ordered, labels, options.seed);
  }

  Index rows() const noexcept { return x.rows(); }
  Index inputs() const noexcept { return x.cols(); }
  Index outputs() const noexcept { return y.cols(); }
  double weight(Index row) const noexcept { return weights.empty() ? 1 : weights[row]; }
  Dataset<F> dataset(const std::vector<Index>& list) const { return {x, y, weights, RowSet(list)}; }

  /// A row's mean squared error, for outputs that lie `stride` apart. For classes it is the Brier score: log-loss would
  /// count against a network the overconfidence that averaging and calibration take away.
  double loss(Index row, const F* outputs_of_row, Index stride) const noexcept {
    double sum = 0;
    for (Index k = 0; k < outputs(); ++k) {
      const double error = outputs_of_row[k * stride] - y(row, k);
      sum += error * error;
    }
    return sum / static_cast<double>(outputs());
  }

  Matrix<Wide> wide_x;
  Matrix<Wide> wide_y;
  RowMajorMatrix<F> x;
  RowMajorMatrix<F> y;
  std::vector<double> weights;  ///< With mean 1; none where all are equal.
  Index plain;                  ///< The leading features, which are not compressed copies.
  bool classes;                 ///< The targets are one-hot.
  bool ordered;
  std::vector<Index> constant;  ///< The features that are 0 throughout.
  std::vector<Index> labels;    ///< Each row's class.
  Index folds = 0;
  std::vector<Index> fold_of;
};

}  // namespace neurette::detail
