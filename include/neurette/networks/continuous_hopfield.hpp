#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "neurette/networks/memory.hpp"
#include "neurette/networks/recurrent.hpp"

namespace neurette {

/// The continuous Hopfield network: dynamic neurons with dx/dt = -x + A y + w and y = g(x), where A is symmetric. It
/// runs down the energy -y'Ay / 2 - w'y + sum of the integrals of g^-1, so it minimises what can be put in that form.
template <Real T>
class ContinuousHopfield {
 public:
  using Scalar = T;  ///< float or double.

  /// `weights` is A and `bias` is w. The steeper g is, the nearer the outputs settle to the ends of its range.
  ContinuousHopfield(const MatrixView<T>& weights, const VectorView<T>& bias, Sigmoid g = {.steepness = 20})
      : network_(bias.size(), 0, Dynamics::lag(1), safe_period(weights, bias, g), g) {
    network_.feedback() = weights.map();
    network_.bias() = bias.map();
  }

  Index units() const noexcept { return network_.neurons(); }                 ///< The size of a state.
  const Recurrent<T, Sigmoid>& network() const noexcept { return network_; }  ///< The neurons, to step by hand.

  /// Every output in the middle of its range: a start that favours nothing.
  Vector<T> neutral() const { return Vector<T>::Constant(units(), static_cast<T>(g().offset + g().height / 2)); }

  /// The energy at these outputs.
  double energy(const VectorView<T>& outputs) const {
    check_outputs(outputs);
    const auto entropy = [](double p) { return p > 0 ? p * std::log(p) : 0; };
    const Vector<T> y = outputs.map();
    double sum = 0;
    for (Index i = 0; i < units(); ++i) {
      sum += g().height / g().steepness * (entropy(share(y[i])) + entropy(1 - share(y[i])));
      sum -= y[i] * (network_.feedback().col(i).dot(y) / 2.0 + network_.bias()[i]);
    }
    return sum;
  }

  /// Runs from these outputs until they rest (Stop::converged), or up to the limit (Stop::max_epochs). The report's
  /// epochs are steps, its loss is the energy, and its history has the energy after every 16 steps.
  Report settle(StateRef<T> outputs, const SettleOptions& options = {.max_steps = 1'000'000}) const {
    check_outputs(outputs);
    detail::require_at_least("max_steps", options.max_steps, 0);
    Vector<T> state(units());
    for (Index i = 0; i < units(); ++i) {
      const double p = std::clamp(share(outputs[i]), 1e-9, 1 - 1e-9);
      state[i] = static_cast<T>(std::log(p / (1 - p)) / g().steepness);
    }
    Recurrent<T, Sigmoid> neurons = network_;
    neurons.reset(state);
    Report report;
    do {
      const Index steps = std::min<Index>(16, options.max_steps - report.epochs);
      const Report part = neurons.settle(Vector<T>(), {.max_steps = steps, .tolerance = options.tolerance});
      report.stop = part.stop;
      report.best_epoch = report.epochs += part.epochs;
      if (part.stop == Stop::diverged) return report;
      report.history.push_back(report.loss = energy(neurons.output()));
    } while (report.stop == Stop::max_epochs && report.epochs < options.max_steps);
    outputs = neurons.output();
    return report;
  }

 private:
  friend struct detail::Fields;
  static constexpr std::string_view kind = "continuous_hopfield";

  ContinuousHopfield() = default;

  template <class Self, class Visit>
  static void fields(Self& self, Visit& visit) {
    visit("network", self.network_);
  }

  void restore() { *this = ContinuousHopfield(network_.feedback(), network_.bias(), g()); }

  /// A step takes x the share a of the way to A y + w. It lowers the energy where (1 - a) / a >= L |A| / 2, with L the
  /// steepest slope of g.
  static double safe_period(const MatrixView<T>& weights, const VectorView<T>& bias, const Sigmoid& g) {
    g.check();
    detail::require_positive("the steepness", g.steepness);
    detail::require_symmetric(weights, bias.size());
    detail::require_finite("the bias", bias.as_row());
    double norm = 0;
    for (Index i = 0; i < weights.cols(); ++i) norm = std::max<double>(norm, weights.map().col(i).cwiseAbs().sum());
    return -std::log1p(-1 / (2 + g.height * g.steepness / 8 * norm));
  }

  const Sigmoid& g() const noexcept { return network_.activation(); }
  double share(T output) const noexcept { return (output - g().offset) / g().height; }

  void check_outputs(const VectorView<T>& outputs) const {
    detail::require_size("the state", outputs, units());
    detail::require_each(
        "the state", outputs.as_row(), [this](T value, Index) { return std::abs(share(value) - 0.5) <= 0.50001; },
        "expected outputs from ", g().offset, " to ", g().offset + g().height);
  }

  Recurrent<T, Sigmoid> network_ = detail::Fields::blank<Recurrent<T, Sigmoid>>();
};

/// The network that gives each of n workers one of n jobs at the least summed cost. Unit `worker * n + job` settles
/// near 1 for a chosen pair; assignments that cost nearly the same share their units. The energy is convex:
/// half the squared amounts by which each worker's and each job's units miss a sum of 1, plus the scaled costs.
template <Real T = double>
ContinuousHopfield<T> assignment_network(const std::type_identity_t<MatrixView<T>>& costs, double steepness = 1000) {
  const Index n = costs.rows();
  detail::require_between("the number of workers", n, 1, 32);
  detail::require_columns("costs", costs, n);
  detail::require_finite("costs", costs);
  // A constant off a row or a column changes no choice, and leaves more of the range to what does.
  Matrix<T> reduced = costs.map();
  for (Index i = 0; i < n; ++i) reduced.row(i).array() -= reduced.row(i).minCoeff();
  for (Index i = 0; i < n; ++i) reduced.col(i).array() -= reduced.col(i).minCoeff();
  const T scale = 4 * std::max(reduced.maxCoeff(), std::numeric_limits<T>::min());
  Matrix<T> weights(n * n, n * n);
  Vector<T> bias(n * n);
  for (Index a = 0; a < n * n; ++a) {
    bias[a] = 2 - reduced(a / n, a % n) / scale;
    for (Index b = 0; b < n * n; ++b) weights(b, a) = -static_cast<T>(a / n == b / n) - static_cast<T>(a % n == b % n);
  }
  return {weights, bias, {.steepness = steepness}};
}

/// Each worker's job, by an assignment_network. Where it is torn between assignments of nearly the same cost, its
/// strongest pair is fixed and the rest settle again. The result costs the least, or very nearly so.
template <Real T = double>
std::vector<Index> solve_assignment(const std::type_identity_t<MatrixView<T>>& costs) {
  ContinuousHopfield<T> net = assignment_network<T>(costs);
  std::vector<Index> result(costs.rows());
  std::vector<Index> workers(costs.rows());
  std::iota(workers.begin(), workers.end(), 0);
  std::vector<Index> jobs = workers;
  for (;;) {
    const Index n = std::ssize(workers);
    Vector<T> outputs = net.neutral();
    net.settle(outputs);
    Eigen::Map<RowMajorMatrix<T>> pairs(outputs.data(), n, n);
    do {
      const Index unit = std::max_element(outputs.data(), outputs.data() + n * n) - outputs.data();
      result[std::exchange(workers[unit / n], -1)] = std::exchange(jobs[unit % n], -1);
      pairs.row(unit / n).setConstant(-1);
      pairs.col(unit % n).setConstant(-1);
    } while (outputs.maxCoeff() > T(0.9));
    std::erase(workers, -1);
    std::erase(jobs, -1);
    if (workers.empty()) return result;
    net = assignment_network<T>(costs.map()(workers, jobs));
  }
}

}  // namespace neurette
