#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "neurette/core/fields.hpp"
#include "neurette/core/view.hpp"

namespace neurette {

/// What both scalers are once fitted: scaled = (x - origin) / spread + offset, for each column, computed in double.
/// A constant column has spread 1 or its own magnitude, whichever is more, so a later small change stays small.
template <Real T>
class ColumnScaler {
 public:
  using Scalar = T;  ///< float or double.

  Index columns() const noexcept { return std::ssize(origin_); }            ///< 0 before `fit`.
  const std::vector<double>& origin() const noexcept { return origin_; }    ///< What scales to `offset`.
  const std::vector<double>& spread() const noexcept { return spread_; }    ///< The change that scales to 1.
  double offset() const noexcept { return offset_; }                        ///< 0, or the low end of a min-max range.
  const std::vector<double>& minimum() const noexcept { return minimum_; }  ///< Each column's least fitted value.
  const std::vector<double>& maximum() const noexcept { return maximum_; }  ///< Each column's greatest.

  /// Scales each column. NaN stays NaN.
  Matrix<T> transform(const MatrixView<T>& x) const {
    return each_value(x, [this](double value, Index c) { return (value - origin_[c]) / spread_[c] + offset_; });
  }

  /// Scales each column back.
  Matrix<T> inverse(const MatrixView<T>& scaled) const {
    return each_value(scaled, [this](double value, Index c) { return (value - offset_) * spread_[c] + origin_[c]; });
  }

  /// For each row, whether it has a value outside the fitted range, where a model can only extrapolate.
  std::vector<bool> outside(const MatrixView<T>& x) const {
    require_fitted(x);
    std::vector<bool> flags(x.rows());
    for (Index c = 0; c < x.cols(); ++c) {
      for (Index row = 0; row < x.rows(); ++row) {
        if (!(x(row, c) >= minimum_[c] && x(row, c) <= maximum_[c])) flags[row] = true;
      }
    }
    return flags;
  }

  /// What a model file holds.
  template <class Self, class Visit>
  static void fields(Self& self, Visit& visit) {
    visit("origin", self.origin_);
    visit("spread", self.spread_);
    visit("offset", self.offset_);
    visit("minimum", self.minimum_);
    visit("maximum", self.maximum_);
  }

  /// Checks what a model file held.
  void restore() const {
    detail::require(
        spread_.size() == origin_.size() && minimum_.size() == origin_.size() && maximum_.size() == origin_.size(),
        "the scaler's origin, spread, minimum and maximum differ in length");
    for (const double spread : spread_) detail::require_positive("the scaler's spread", spread);
  }

 protected:
  /// A column's origin and spread.
  struct Placing {
    double origin;  ///< See origin().
    double spread;  ///< See spread().
  };

  /// Fits each column that varies by place(column, least, greatest).
  template <class Place>
  void fit_columns(const MatrixView<T>& x, double offset, Place place) {
    detail::require(x.rows() > 0 && x.cols() > 0, "the data to fit is ", x.rows(), " by ", x.cols(),
                    "; expected at least one row and one column");
    detail::require_finite("the data to fit", x);
    ColumnScaler fitted;
    fitted.offset_ = offset;
    for (Index c = 0; c < x.cols(); ++c) {
      double least = x(0, c);
      double most = least;
      for (Index row = 1; row < x.rows(); ++row) {
        least = std::min<double>(least, x(row, c));
        most = std::max<double>(most, x(row, c));
      }
      // In double, values a few roundings apart are one value computed in two ways. Float has no digits to spare.
      const double magnitude = std::max(-least, most);
      const bool constant = most - least <= 4 * std::numeric_limits<double>::epsilon() * magnitude;
      const Placing placing = constant ? Placing{least, std::max(1.0, magnitude)} : place(c, least, most);
      detail::require(std::isfinite(most - least) && std::isnormal(placing.spread), "column ", c, " runs from ", least,
                      " to ", most, ", a span that double cannot scale");
      fitted.origin_.push_back(placing.origin);
      fitted.spread_.push_back(placing.spread);
      fitted.minimum_.push_back(least);
      fitted.maximum_.push_back(most);
    }
    *this = std::move(fitted);
  }

 private:
  void require_fitted(const MatrixView<T>& x) const {
    detail::require(columns() > 0, "the scaler is not fitted; call fit first");
    detail::require_columns("the data to scale", x, columns());
  }

  template <class Map>
  Matrix<T> each_value(const MatrixView<T>& x, Map map) const {
    require_fitted(x);
    Matrix<T> result(x.rows(), x.cols());
    constexpr Index block = 512;  // rows that stay in the cache, whichever way x is stored
    for (Index first = 0; first < x.rows(); first += block) {
      const Index end = std::min(x.rows(), first + block);
      for (Index c = 0; c < x.cols(); ++c) {
        for (Index row = first; row < end; ++row) result(row, c) = static_cast<T>(map(x(row, c), c));
      }
    }
    return result;
  }

  std::vector<double> origin_;
  std::vector<double> spread_;
  double offset_ = 0;
  std::vector<double> minimum_;
  std::vector<double> maximum_;
};

/// Scales each column's least value to `low` and its greatest to `high`.
template <Real T>
class MinMaxScaler : public ColumnScaler<T> {
 public:
  /// The range to scale to.
  explicit MinMaxScaler(double low = 0, double high = 1) : low_(low), high_(high) { check(); }

  /// Learns each column's range.
  MinMaxScaler& fit(const MatrixView<T>& x) {
    this->fit_columns(x, low_, [this](Index, double least, double most) {
      return typename ColumnScaler<T>::Placing{least, (most - least) / (high_ - low_)};
    });
    return *this;
  }

  /// `fit`, then `transform`.
  Matrix<T> fit_transform(const MatrixView<T>& x) { return fit(x).transform(x); }

 private:
  friend struct detail::Fields;
  static constexpr std::string_view kind = "min_max_scaler";

  template <class Self, class Visit>
  static void fields(Self& self, Visit& visit) {
    visit("low", self.low_);
    visit("high", self.high_);
    ColumnScaler<T>::fields(self, visit);
  }

  void restore() const {
    check();
    ColumnScaler<T>::restore();
  }

  void check() const {
    detail::require(low_ < high_ && std::isfinite(high_ - low_), "the range to scale to is ", low_, " to ", high_,
                    "; expected finite numbers, the lower first");
  }

  double low_;
  double high_;
};

/// Scales each column to mean 0 and sample deviation (over n - 1) 1.
template <Real T>
class StandardScaler : public ColumnScaler<T> {
 public:
  /// Learns each column's mean and deviation.
  StandardScaler& fit(const MatrixView<T>& x) {
    this->fit_columns(x, 0, [&x](Index c, double least, double most) {
      // Working in [0, 1] loses nothing to a large offset, and no square overflows.
      const double span = most - least;
      const auto count = static_cast<double>(x.rows());
      double mean = 0;
      for (Index row = 0; row < x.rows(); ++row) mean += (x(row, c) - least) / span;
      mean /= count;
      double squares = 0;
      for (Index row = 0; row < x.rows(); ++row) {
        const double deviation = (x(row, c) - least) / span - mean;
        squares += deviation * deviation;
      }
      return typename ColumnScaler<T>::Placing{least + mean * span, std::sqrt(squares / (count - 1)) * span};
    });
    return *this;
  }

  /// `fit`, then `transform`.
  Matrix<T> fit_transform(const MatrixView<T>& x) { return fit(x).transform(x); }

 private:
  friend struct detail::Fields;
  static constexpr std::string_view kind = "standard_scaler";
};

}  // namespace neurette
