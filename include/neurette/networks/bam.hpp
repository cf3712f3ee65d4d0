#pragma once

#include <utility>

#include "neurette/core/fields.hpp"
#include "neurette/networks/memory.hpp"

namespace neurette {

/// Kosko's bidirectional associative memory: it holds pairs (x, y) of patterns of +1 and -1 in W = sum y x'. The two
/// sides take the signs of W x and W' y in turn; a unit whose field is 0 keeps its state.
template <Real T>
class Bam {
 public:
  using Scalar = T;  ///< float or double.

  /// A pair of patterns, and how the memory came to it.
  struct Recalled {
    Vector<T> x;    ///< The input side.
    Vector<T> y;    ///< The output side.
    Report report;  ///< Stop::converged where it settled. An epoch is a round trip, and the loss is the energy.
  };

  /// An empty memory for x of `inputs` units and y of `outputs`.
  Bam(Index inputs, Index outputs) {
    check(inputs, outputs);
    weights_.setZero(outputs, inputs);
  }

  Index inputs() const noexcept { return weights_.cols(); }       ///< The size of x.
  Index outputs() const noexcept { return weights_.rows(); }      ///< The size of y.
  Index pairs() const noexcept { return xs_.cols(); }             ///< How many were stored.
  const Matrix<T>& weights() const noexcept { return weights_; }  ///< Outputs by inputs.

  /// Adds the pairs of rows of x and y, and says which of all so far do not each call up the other.
  StoreReport store(const MatrixView<T>& x, const MatrixView<T>& y) {
    detail::require_bipolar("x", x, inputs());
    detail::require_bipolar("y", y, outputs());
    detail::require(x.rows() == y.rows(), "x has ", x.rows(), " rows and y has ", y.rows(), "; expected the same");
    Matrix<T> xs = detail::with_patterns(xs_, x);
    Matrix<T> ys = detail::with_patterns(ys_, y);
    Matrix<T> weights = ys * xs.transpose();
    const Matrix<T> forward = weights * xs;
    const Matrix<T> backward = Matrix<T>(weights.transpose()) * ys;
    StoreReport report;
    for (Index p = 0; p < xs.cols(); ++p) {
      if (forward.col(p).cwiseProduct(ys.col(p)).minCoeff() <= 0 ||
          backward.col(p).cwiseProduct(xs.col(p)).minCoeff() <= 0) {
        report.unstable.push_back(p);
      }
    }
    xs_.swap(xs);
    ys_.swap(ys);
    weights_.swap(weights);
    return report;
  }

  /// The pair that x calls up.
  Recalled recall(const VectorView<T>& x, Index max_sweeps = 1000) const {
    detail::require_bipolar_state("x", x, inputs());
    return settle({x.map(), Vector<T>::Ones(outputs()), {}}, true, max_sweeps);
  }

  /// The pair that y calls up.
  Recalled recall_backward(const VectorView<T>& y, Index max_sweeps = 1000) const {
    detail::require_bipolar_state("y", y, outputs());
    return settle({Vector<T>::Ones(inputs()), y.map(), {}}, false, max_sweeps);
  }

 private:
  friend struct detail::Fields;
  static constexpr std::string_view kind = "bam";

  Bam() = default;

  template <class Self, class Visit>
  static void fields(Self& self, Visit& visit) {
    visit("x", self.xs_);
    visit("y", self.ys_);
    visit("weights", self.weights_);
  }

  void restore() const {
    check(inputs(), outputs());
    detail::require(xs_.cols() == ys_.cols(), "the memory has ", xs_.cols(), " patterns x, but ", ys_.cols(), " y");
    if (pairs() == 0) return;
    detail::require_bipolar<T>("x", xs_.transpose(), inputs());
    detail::require_bipolar<T>("y", ys_.transpose(), outputs());
  }

  static void check(Index inputs, Index outputs) {
    detail::require_between("the number of inputs", inputs, 1, detail::max_memory_units);
    detail::require_between("the number of outputs", outputs, 1, detail::max_memory_units);
  }

  Recalled settle(Recalled pair, bool forward, Index max_sweeps) const {
    detail::require_at_least("max_sweeps", max_sweeps, 1);
    Report& report = pair.report;
    Vector<T> fields;
    while (report.stop != Stop::converged && report.epochs < max_sweeps) {
      for (int half = 0; half < 2; ++half, forward = !forward) {
        Vector<T>& side = forward ? pair.y : pair.x;
        if (forward) {
          fields.noalias() = weights_ * pair.x;
        } else {
          fields.resize(inputs());
          for (Index i = 0; i < inputs(); ++i) fields[i] = weights_.col(i).dot(pair.y);
        }
        // Where the way back changes nothing, the way there would not either.
        report.stop = fields.cwiseProduct(side).minCoeff() < 0 ? Stop::max_epochs : Stop::converged;
        for (Index i = 0; i < side.size(); ++i) side[i] = fields[i] * side[i] < 0 ? -side[i] : side[i];
        report.loss = -fields.dot(side);
      }
      report.history.push_back(report.loss);
      report.best_epoch = ++report.epochs;
    }
    return pair;
  }

  Matrix<T> xs_;  ///< One a column.
  Matrix<T> ys_;
  Matrix<T> weights_;
};

}  // namespace neurette
