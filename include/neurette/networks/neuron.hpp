#pragma once

#include <initializer_list>
#include <utility>

#include "neurette/core/any_activation.hpp"
#include "neurette/core/fields.hpp"

namespace neurette {

/// One neuron: y = f(w.x + b + s). The bias b is the negated threshold, and s is an external control input.
template <Real T, UnitActivation<T> Activation = Threshold>
class Neuron {
 public:
  using Scalar = T;  ///< float or double.

  /// A neuron with these weights.
  explicit Neuron(const VectorView<T>& weights, T bias = 0, Activation activation = {})
      : weights_(weights.map()), bias_(bias), activation_(std::move(activation)) {
    restore();
  }

  /// A neuron with the weights in braces.
  Neuron(std::initializer_list<T> weights, T bias, Activation activation = {})
      : Neuron(VectorView<T>(weights), bias, std::move(activation)) {}

  Index inputs() const noexcept { return weights_.size(); }                         ///< The size of a sample.
  Eigen::Map<Vector<T>> weights() noexcept { return {weights_.data(), inputs()}; }  ///< w, writable.
  Eigen::Map<const Vector<T>> weights() const noexcept { return {weights_.data(), inputs()}; }  ///< w.
  T& bias() noexcept { return bias_; }                                                          ///< b, writable.
  T bias() const noexcept { return bias_; }                                                     ///< b.
  T threshold() const noexcept { return -bias_; }                                               ///< theta = -b.
  void set_threshold(T threshold) noexcept { bias_ = -threshold; }                              ///< b = -theta.
  const Activation& activation() const noexcept { return activation_; }                         ///< f.

  /// w.x + b + s.
  T net(const VectorView<T>& x, T control = 0) const {
    detail::require_size("the sample", x, inputs());
    T sum = bias_;
    for (Index i = 0; i < inputs(); ++i) sum = detail::mul_add(weights_[i], x[i], sum);
    return sum + control;
  }

  /// The output for one sample.
  T operator()(const VectorView<T>& x, T control = 0) const { return static_cast<T>(activation_(net(x, control))); }

  /// The output for each row of x.
  Matrix<T> predict(const MatrixView<T>& x, T control = 0) const {
    detail::require_columns("x", x, inputs());
    Matrix<T> outputs(x.rows(), 1);
    for (Index row = 0; row < x.rows(); ++row) outputs(row, 0) = (*this)(x.map().row(row), control);
    return outputs;
  }

 private:
  friend struct detail::Fields;
  static constexpr std::string_view kind = "neuron";

  Neuron() = default;

  template <class Self, class Visit>
  static void fields(Self& self, Visit& visit) {
    visit("weights", self.weights_);
    visit("bias", self.bias_);
    visit("activation", self.activation_);
  }

  void restore() const {
    detail::require_at_least("the number of weights", inputs(), 1);
    detail::require_finite("the weights", MatrixView<T>(weights_));
    detail::require_finite_parameter("the bias", bias_);
    detail::check_activation(activation_, 1);
  }

  Vector<T> weights_;
  T bias_ = 0;
  Activation activation_;
};

}  // namespace neurette
