#pragma once

#include <vector>

#include "neurette/core/report.hpp"
#include "neurette/core/view.hpp"

namespace neurette {

/// What a memory could not take in.
struct StoreReport {
  /// The patterns that recall would move away from, counted from 0 over all that were ever stored.
  std::vector<Index> unstable;

  /// Every pattern recalls itself.
  bool holds_all() const noexcept { return unstable.empty(); }
};

/// A state that a call changes in place: a Vector, or a row or column of a matrix.
template <Real T>
using StateRef = Eigen::Ref<Vector<T>, 0, Eigen::InnerStride<>>;

namespace detail {

/// Memories have a weight for each pair of units.
inline constexpr Index max_memory_units = 1 << 14;

template <Real T>
void require_bipolar(std::string_view name, const MatrixView<T>& patterns, Index units) {
  require_columns(name, patterns, units);
  require_each(
      name, patterns, [](T value, Index) { return value == 1 || value == -1; }, "expected +1 or -1");
}

template <Real T>
void require_bipolar_state(std::string_view name, const VectorView<T>& state, Index units) {
  require_size(name, state, units);
  require_bipolar(name, state.as_row(), units);
}

/// Refuses weights that are not square, finite and symmetric.
template <Real T>
void require_symmetric(const MatrixView<T>& weights, Index units) {
  require(weights.rows() == units && weights.cols() == units, "the weights are ", weights.rows(), " by ",
          weights.cols(), "; expected ", units, " by ", units);
  require_finite("the weight matrix", weights);
  for (Index j = 0; j < units; ++j) {
    for (Index i = 0; i < j; ++i) {
      require(weights(i, j) == weights(j, i), "the weight from unit ", j, " to unit ", i, " is ", weights(i, j),
              ", but the one back is ", weights(j, i), "; expected symmetric weights");
    }
  }
}

template <Real T>
void require_no_self_links(const MatrixView<T>& weights) {
  for (Index i = 0; i < weights.rows(); ++i) {
    require(weights(i, i) == 0, "unit ", i, " has weight ", weights(i, i), " to itself; expected 0");
  }
}

/// The columns of `kept`, then the rows of `more` as further columns.
template <Real T>
Matrix<T> with_patterns(const Matrix<T>& kept, const MatrixView<T>& more) {
  Matrix<T> all(more.cols(), kept.cols() + more.rows());
  std::copy_n(kept.data(), kept.size(), all.data());
  for (Index row = 0; row < more.rows(); ++row) {
    for (Index i = 0; i < more.cols(); ++i) all(i, kept.cols() + row) = more(row, i);
  }
  return all;
}

inline void require_settled(const Report& report) {
  require(report.stop == Stop::converged, "the recall had not settled after ", report.epochs,
          " sweeps; settle() returns the state and a report instead");
}

}  // namespace detail
}  // namespace neurette
