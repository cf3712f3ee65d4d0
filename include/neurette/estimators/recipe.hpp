#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "neurette/estimators/problem.hpp"
#include "neurette/optim/adam.hpp"
#include "neurette/optim/backprop.hpp"
#include "neurette/optim/lbfgs.hpp"
#include "neurette/optim/levenberg_marquardt.hpp"
#include "neurette/optim/minimiser.hpp"
#include "neurette/optim/rprop.hpp"

namespace neurette::detail {

/// How to make one network. None of the rules looks at held-out rows.
struct Recipe {
  std::vector<Index> hidden = {};
  AnyActivation activation = Tanh{};
  RuleName rule = RuleName::bayesian;
  Index epochs = 100;
  double decay = 0;       ///< The rule's weight decay; for `bayesian`, at the start.
  double rate = 0.01;     ///< Of Backprop, and of Adam at its peak.
  Index batch = 64;       ///< Of Adam.
  double sparsity = 0;    ///< Adam: how hard the weights of each input are drawn to 0 together.
  bool relevance = true;  ///< `bayesian`: each input and each later layer has a prior of its own.
  bool linear_path = false;
  double start_scale = 1;  ///< Of the first layer's start weights.
  double noise = 0;
  Index every = 3;
  double mu = 1;

  /// The weights of the network.
  Index weights(Index inputs, Index outputs) const noexcept {
    Index count = linear_path ? inputs * outputs : 0;
    for (const Index units : hidden) count += (std::exchange(inputs, units) + 1) * units;
    return count + (inputs + 1) * outputs;
  }

  /// The recipe in words.
  std::string describe(Index inputs, Index outputs) const {
    std::string text = concat(inputs);
    for (const Index units : hidden) text += concat("-", units);
    text += concat("-", outputs, " ", hidden.empty() ? "linear" : activation.name(), ", ", to_string(rule));
    if (rule != RuleName::bayesian && decay > 0) text += concat(", decay ", two_digits(decay));
    return sparsity > 0 ? text + ", sparse inputs" : text;
  }

  static float two_digits(double value) noexcept {
    const double unit = std::pow(10, std::floor(std::log10(value)) - 1);
    return static_cast<float>(std::round(value / unit) * unit);
  }
};

/// Adam with a rate that rises and then falls in a straight line to 0, and with the group lasso's shrinking of each
/// input's weights after each epoch.
struct ScheduledAdam {
  Recipe recipe;
  Index inputs = 0;
  Index units = 0;  ///< Of the first layer.

  Adam adam() const {
    return {.rate = recipe.rate, .batch_size = recipe.batch, .beta2 = 0.99, .weight_decay = recipe.decay};
  }
  void check() const { adam().check(); }

  template <Real T>
  class State;
};

template <Real T>
class ScheduledAdam::State {
 public:
  explicit State(const ScheduledAdam& rule) : rule_(rule), adam_(rule.adam()) {}

  bool order_matters() const noexcept { return adam_.order_matters(); }

  template <Objective O>
  double start(O& objective, const Vector<T>& w) {
    return adam_.start(objective, w);
  }

  template <Objective O>
  Epoch epoch(O& objective, Vector<T>& w, RowSet order) {
    const Recipe& recipe = rule_.recipe;
    // A long epoch is taken in parts, so that the rate falls smoothly.
    const Index length = 32 * recipe.batch;
    Epoch whole{.exact = false};
    for (Index first = 0; first < order.size(); first += length) {
      const RowSet part = order.part(first, length);
      const double share = static_cast<double>(part.size()) / static_cast<double>(order.size());
      const double time = (epochs_ + share / 2) / static_cast<double>(recipe.epochs);
      const double rate = recipe.rate * std::min(time / 0.05, (1 - time) / 0.95);
      adam_.set_rate(rate);
      whole.loss += share * adam_.epoch(objective, w, part).loss;
      epochs_ += share;
      const double steps = std::ceil(static_cast<double>(part.size()) / static_cast<double>(recipe.batch));
      shrink_inputs(w, static_cast<T>(rate * steps * recipe.sparsity * std::sqrt(rule_.units)));
    }
    return whole;
  }

 private:
  void shrink_inputs(Vector<T>& w, T by) const noexcept {
    for (Index f = 0; by > 0 && f < rule_.inputs; ++f) {
      Eigen::Map<Vector<T>> column(&w[f * rule_.units], rule_.units);
      const T length = column.norm();
      column *= length > by ? 1 - by / length : 0;
    }
  }

  ScheduledAdam rule_;
  Adam::State<T> adam_;
  double epochs_ = 0;
};

/// The groups of Bayesian regularisation: each input's weights, then each layer's weights, and the biases.
template <Real F>
std::vector<Index> relevance_groups(const AnyMlp<F>& net) {
  std::vector<Index> groups;
  const Index first = net.inputs();
  for (Index layer = 0; layer < net.layers(); ++layer) {
    const Index units = net.sizes()[layer + 1];
    for (Index i = 0; i < net.sizes()[layer] * units; ++i) groups.push_back(layer == 0 ? i / units : first + layer);
    groups.insert(groups.end(), units, first);
  }
  groups.resize(net.parameters().size(), first + net.layers());
  return groups;
}

/// A network with its start weights.
template <Real F>
AnyMlp<F> start_network(const Problem<F>& problem, const Recipe& recipe, Seed seed) {
  std::vector<Index> sizes{problem.inputs()};
  sizes.insert(sizes.end(), recipe.hidden.begin(), recipe.hidden.end());
  sizes.push_back(problem.outputs());
  AnyMlp<F> net(sizes, {.seed = seed, .linear_path = recipe.linear_path}, recipe.activation,
                problem.classes ? AnyActivation(Softmax{}) : AnyActivation(Linear{}));
  if (recipe.hidden.empty()) {
    net.parameters().setZero();
    return net;
  }
  // Biases spread the first layer's bends over the data.
  Random random(seed, -7);
  const Index units = sizes[1];
  for (Index unit = 0; unit < units; ++unit) {
    double squares = 0;
    for (Index f = 0; f < problem.inputs(); ++f) {
      F& weight = net.parameters()[f * units + unit];
      weight *= static_cast<F>(recipe.start_scale);
      squares += weight * weight;
    }
    net.bias(0)[unit] = static_cast<F>(random.uniform(-1, 1) * std::sqrt(squares));
  }
  for (const Index f : problem.constant) std::fill_n(&net.parameters()[f * units], units, F(0));
  return net;
}

/// Trains a network on some rows by a recipe's rule.
template <Real F>
Report train_by(const Recipe& recipe, AnyMlp<F>& net, const Problem<F>& problem, const std::vector<Index>& rows,
                Seed seed, const std::function<bool(const Progress&)>& callback = {}) {
  GraphObjective<F> objective = net.objective(problem.dataset(rows));
  Vector<F> w = net.parameters();
  const TrainOptions options{.max_epochs = recipe.epochs, .seed = seed, .callback = callback};
  const auto run = [&]<class Rule>(const Rule& rule) {
    return Minimiser<F, Rule>(rule).minimise(objective, w, options);
  };
  Report report;
  if (recipe.rule == RuleName::backprop) {
    report = run(Backprop{.rate = recipe.rate, .momentum = 0.5, .weight_decay = recipe.decay});
  } else if (recipe.rule == RuleName::rprop) {
    report = run(Rprop{.weight_decay = recipe.decay});
  } else if (recipe.rule == RuleName::adam) {
    report = run(ScheduledAdam{recipe, net.inputs(), net.sizes()[1]});
  } else if (recipe.rule == RuleName::lbfgs) {
    report = run(Lbfgs{.weight_decay = recipe.decay});
  } else {
    const bool bayesian = recipe.rule == RuleName::bayesian;
    report =
        run(LevenbergMarquardt{.bayesian = bayesian,
                               .weight_decay = recipe.decay,
                               .mu = recipe.mu,
                               .groups = bayesian && recipe.relevance ? relevance_groups(net) : std::vector<Index>(),
                               .evidence_every = recipe.every});
  }
  // Weights that have faded away would go on as slow subnormal numbers.
  for (Index i = 0; i < w.size(); ++i) net.parameters()[i] = std::abs(w[i]) < F(1e-12) ? 0 : w[i];
  return report;
}

}  // namespace neurette::detail
