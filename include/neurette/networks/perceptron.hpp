#pragma once

#include <utility>

#include "neurette/networks/mlp.hpp"
#include "neurette/optim/loop.hpp"

namespace neurette {

/// How a Perceptron is made.
struct PerceptronOptions {
  Seed seed = 0;       ///< Of the start weights.
  double range = 0.1;  ///< Weights and biases start uniform within this.
};

/// One layer of neurons on the same inputs: y = f(W x + b).
template <Real T, UnitActivation<T> Activation = Threshold>
class Perceptron {
 public:
  using Scalar = T;  ///< float or double.

  /// Starts from small random weights.
  explicit Perceptron(Index inputs, Index outputs = 1, const PerceptronOptions& options = {},
                      Activation activation = {})
      : layer_({inputs, outputs}, {.seed = options.seed, .start = Start::uniform, .range = options.range}, activation,
               activation) {}

  Index inputs() const noexcept { return layer_.inputs(); }                             ///< The size of a sample.
  Index outputs() const noexcept { return layer_.outputs(); }                           ///< The number of neurons.
  const Activation& activation() const noexcept { return layer_.output_activation(); }  ///< f.

  /// W, outputs by inputs.
  ///@{
  Eigen::Map<Matrix<T>> weights() { return layer_.weights(0); }
  Eigen::Map<const Matrix<T>> weights() const { return layer_.weights(0); }
  ///@}

  /// b, the negated thresholds.
  ///@{
  Eigen::Map<Vector<T>> bias() { return layer_.bias(0); }
  Eigen::Map<const Vector<T>> bias() const { return layer_.bias(0); }
  ///@}

  /// W, column after column, then b.
  ///@{
  Eigen::Map<Vector<T>> parameters() noexcept { return layer_.parameters(); }
  Eigen::Map<const Vector<T>> parameters() const noexcept { return layer_.parameters(); }
  ///@}

  /// The outputs for each row of x.
  Matrix<T> predict(const MatrixView<T>& x) const { return layer_.predict(x); }

  /// The outputs for one sample.
  Vector<T> operator()(const VectorView<T>& x) const { return layer_(x); }

  /// A copy for real-time calls.
  Runner<T, Activation, Activation> runner() const { return layer_.runner(); }

  /// Throws where the activation cannot give these targets.
  void check_targets(const MatrixView<T>& y) const { layer_.check_targets(y); }

  /// With a smooth activation, the gradient rules train it too.
  detail::GraphObjective<T> objective(const Dataset<T>& data) const { return layer_.objective(data); }

  /// The same network as an Mlp with no hidden layer.
  const Mlp<T, Activation, Activation>& layer() const noexcept { return layer_; }

 private:
  friend struct detail::Fields;
  static constexpr std::string_view kind = "perceptron";

  Perceptron() : Perceptron(1) {}

  template <class Self, class Visit>
  static void fields(Self& self, Visit& visit) {
    visit("layer", self.layer_);
  }

  void restore() const { detail::require_between("the perceptron's number of layers", layer_.layers(), 1, 1); }

  Mlp<T, Activation, Activation> layer_;
};

/// Rosenblatt's rule: for each row, w += rate (d - y) x and b += rate (d - y), until an epoch has no error.
struct PerceptronRule {
  double rate = 0.1;       ///< The learning rate.
  bool keep_best = false;  ///< End on the epoch with the least loss, for classes that cannot be separated.
};

/// Trains a perceptron. The loss is the mean of 1/2 sum (d - y)^2, which for outputs of 0 and 1 is half the error rate.
template <Real T, UnitActivation<T> Activation>
Report train(Perceptron<T, Activation>& perceptron, const std::type_identity_t<MatrixView<T>>& x,
             const std::type_identity_t<MatrixView<T>>& y, const PerceptronRule& rule,
             const TrainOptions& options = {}) {
  detail::require_positive("PerceptronRule's rate", rule.rate);
  options.check();
  const Dataset<T> data{x, y, options.row_weights};
  data.check(perceptron.inputs(), perceptron.outputs());
  perceptron.check_targets(y);
  const detail::RowSplit split(x.rows(), options);
  detail::GraphObjective<T> training(perceptron.layer().graph(), {x, y, data.weights, split.training()});
  detail::GraphObjective<T> validation(perceptron.layer().graph(), {x, y, data.weights, split.validation()});

  return detail::on_copy_of_weights(perceptron, options, [&](Vector<T>& w, const TrainOptions& watched) {
    const Sums start = training.loss(w);
    const double rate = rule.rate * static_cast<double>(training.rows().size()) / start.weight;
    const Index inputs = x.cols();
    const Index outputs = y.cols();
    const auto epoch = [&](RowSet order) -> detail::Epoch {
      Sums met{0, start.weight};
      for (Index r = 0; r < order.size(); ++r) {
        const Index row = order[r];
        for (Index unit = 0; unit < outputs; ++unit) {
          // Summed in the order that predict sums, so that both see a net input of exactly 0 alike.
          T& bias = w[inputs * outputs + unit];
          T net = bias;
          for (Index i = 0; i < inputs; ++i) net = detail::mul_add(w[i * outputs + unit], x(row, i), net);
          const T error = y(row, unit) - static_cast<T>(perceptron.activation()(net));
          if (error == 0) continue;
          met.loss += data.weight(row) * error * error / 2;
          const auto step = static_cast<T>(rate * data.weight(row) * error);
          for (Index i = 0; i < inputs; ++i) w[i * outputs + unit] += step * x(row, i);
          bias += step;
        }
      }
      return rule.keep_best ? detail::Epoch{training.loss(w).mean()} : detail::Epoch{met.mean(), false};
    };
    detail::Learning learning{.rows = training.rows(),
                              .order_matters = true,
                              .start_loss = start.mean(),
                              .epoch = epoch,
                              .loss = [&] { return training.loss(w).mean(); },
                              .keep_best = rule.keep_best};
    if (split.validation().size() > 0) learning.validation_loss = [&] { return validation.loss(w).mean(); };
    return detail::run_epochs(learning, w, watched);
  });
}

}  // namespace neurette
