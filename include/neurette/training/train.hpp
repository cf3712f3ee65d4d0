#pragma once

#include "neurette/optim/minimiser.hpp"

namespace neurette {

/// A network that every gradient rule can train: its weights are one flat vector, and with data it gives an Objective.
template <class Network>
concept Differentiable = requires(Network& network, const Dataset<typename Network::Scalar>& data,
                                  const Vector<typename Network::Scalar>& w) {
  { network.inputs() } -> std::convertible_to<Index>;
  { network.outputs() } -> std::convertible_to<Index>;
  network.parameters() = w;
  network.check_targets(data.y);
  { network.objective(data) } -> Objective;
};

/// Trains networks by one rule and keeps its state, so that two calls of 10 epochs are the same as one of 20.
template <Real T, GradientRule Rule>
class Trainer : public Minimiser<T, Rule> {
 public:
  using Minimiser<T, Rule>::Minimiser;

  /// Trains on the rows of x and y. A callback sees the weights so far in the network.
  template <Differentiable Network>
  requires std::same_as<typename Network::Scalar, T> Report train(Network& network, const MatrixView<T>& x,
                                                                  const MatrixView<T>& y,
                                                                  const TrainOptions& options = {}) {
    const Dataset<T> all{x, y, options.row_weights};
    all.check(network.inputs(), network.outputs());
    network.check_targets(y);
    const detail::RowSplit split(x.rows(), options);
    auto training = network.objective({x, y, all.weights, split.training()});
    auto validation = network.objective({x, y, all.weights, split.validation()});
    return detail::on_copy_of_weights(network, options, [&](Vector<T>& w, const TrainOptions& watched) {
      return this->minimise(training, w, watched, split.validation().size() > 0 ? &validation : nullptr);
    });
  }
};

/// Trains a network by a gradient rule on the rows of x and y, as they are: nothing is scaled.
template <Differentiable Network, GradientRule Rule>
Report train(Network& network, const MatrixView<typename Network::Scalar>& x,
             const MatrixView<typename Network::Scalar>& y, const Rule& rule, const TrainOptions& options = {}) {
  return Trainer<typename Network::Scalar, Rule>(rule).train(network, x, y, options);
}

}  // namespace neurette
