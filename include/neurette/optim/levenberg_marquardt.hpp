#pragma once

#include <Eigen/Cholesky>
#include <algorithm>

#include "neurette/optim/loop.hpp"

namespace neurette {

/// Levenberg-Marquardt: solves (beta J'J + (alpha + mu) I) step = -(beta J'e + alpha w). An epoch is one step that
/// lowers beta E_D + alpha E_W, where E_D is the summed loss and E_W is |w|^2 / 2.
struct LevenbergMarquardt {
  bool bayesian = false;    ///< Estimate alpha and beta from the data, which needs no validation rows.
  double weight_decay = 0;  ///< Adds weight_decay/2 |w|^2 to the mean loss; with `bayesian`, only at the start.
  double mu = 1e-3;         ///< The damping at the start.
  double grow = 4;          ///< Its factor after a step that fails.
  double shrink = 1.0 / 3;  ///< Its factor after a step that succeeds.
  double max_mu = 1e10;     ///< Past this the run has converged.
  double max_bytes = 2e9;   ///< A network whose normal equations would take more is refused.

  /// The memory that a run takes for so many weights: J'J, its factor, and two sets of partial sums.
  template <Real T>
  static constexpr double bytes_for(Index weights) noexcept {
    return 3.0 * sizeof(T) * static_cast<double>(weights) * static_cast<double>(weights);
  }

  /// Throws on a value that makes no sense.
  void check() const {
    detail::require_non_negative("LevenbergMarquardt's weight_decay", weight_decay);
    detail::require_positive("LevenbergMarquardt's mu", mu);
    detail::require_factors("LevenbergMarquardt", grow, shrink);
    detail::require(grow >= 1.1, "LevenbergMarquardt's grow is ", grow, "; expected 1.1 or more");
    detail::require_positive("LevenbergMarquardt's max_mu", max_mu);
    detail::require_positive("LevenbergMarquardt's max_bytes", max_bytes);
  }

  template <Real T>
  class State;
};

/// The damping, and the weights of the two terms.
template <Real T>
class LevenbergMarquardt::State {
 public:
  /// The state before the first step.
  explicit State(const LevenbergMarquardt& rule) : rule_(rule), mu_(rule.mu) {}

  double mu() const noexcept { return mu_; }                    ///< The damping.
  double alpha() const noexcept { return alpha_; }              ///< The precision of the weights' prior.
  double beta() const noexcept { return beta_; }                ///< The precision of the noise.
  double effective_weights() const noexcept { return gamma_; }  ///< gamma, with `bayesian`.
  bool order_matters() const noexcept { return false; }         ///< See GradientRule.

  /// See GradientRule.
  template <LeastSquaresObjective O>
  double start(O& objective, const Vector<T>& w) {
    detail::require(bytes_for<T>(w.size()) <= rule_.max_bytes, "Levenberg-Marquardt on ", w.size(),
                    " weights would take ", static_cast<long long>(bytes_for<T>(w.size()) / 1e6),
                    " MB, and max_bytes allows ", static_cast<long long>(rule_.max_bytes / 1e6),
                    " MB; use Lbfgs or Adam, or a smaller network");
    const Sums sums = objective.loss(w);
    if (steps_ == 0 || !rule_.bayesian) alpha_ = rule_.weight_decay * sums.weight;
    if (rule_.bayesian && alpha_ == 0) alpha_ = 0.01;
    if (mu_ > rule_.max_mu) mu_ = rule_.mu;
    return sums.mean();
  }

  /// See GradientRule.
  template <LeastSquaresObjective O>
  detail::Epoch epoch(O& objective, Vector<T>& w, RowSet) {
    const Sums here = objective.normal_equations(w, gradient_, curvature_);
    if (rule_.bayesian && steps_ > 0) update_evidence(objective, here, w);
    const auto cost = [&](const Sums& sums, const Vector<T>& at) {
      return beta_ * sums.loss + alpha_ / 2 * at.squaredNorm();
    };
    for (; mu_ <= rule_.max_mu; mu_ *= rule_.grow) {
      if (!factorise((alpha_ + mu_) / beta_)) continue;
      Vector<T> trial = gradient_ + static_cast<T>(alpha_ / beta_) * w;
      factor_.template triangularView<Eigen::Lower>().solveInPlace(trial);
      factor_.template triangularView<Eigen::Lower>().transpose().solveInPlace(trial);
      trial = w - trial;
      const Sums there = objective.loss(trial);
      if (!(cost(there, trial) < cost(here, w))) continue;
      w = trial;
      mu_ = std::max(mu_ * rule_.shrink, 1e-20);
      ++steps_;
      return {there.mean()};
    }
    return {.stuck = true};
  }

 private:
  /// factor_ = L, where L L' = J'J + ridge I.
  bool factorise(double ridge) {
    factor_ = curvature_;
    factor_.diagonal().array() += static_cast<T>(ridge);
    return Eigen::LLT<Eigen::Ref<Matrix<T>>>(factor_).info() == Eigen::Success;
  }

  /// tr((L L')^-1) = |L^-1|^2, a few columns at a time, leaving out the zeros above them.
  double inverse_trace() const {
    double trace = 0;
    for (Index rest = factor_.rows(); rest > 0; rest -= 48) {
      Matrix<T> columns = Matrix<T>::Identity(rest, std::min<Index>(rest, 48));
      factor_.bottomRightCorner(rest, rest).template triangularView<Eigen::Lower>().solveInPlace(columns);
      trace += columns.squaredNorm();
    }
    return trace;
  }

  /// MacKay's update: gamma = N - alpha tr((beta J'J + alpha I)^-1), alpha = gamma / 2 E_W, beta = (n - gamma) / 2 E_D.
  template <LeastSquaresObjective O>
  void update_evidence(const O& objective, const Sums& here, const Vector<T>& w) {
    if (!factorise(alpha_ / beta_)) return;
    const double residuals = here.weight * static_cast<double>(objective.residuals_a_row());
    const double gamma = static_cast<double>(w.size()) - alpha_ / beta_ * inverse_trace();
    if (!std::isfinite(gamma)) return;
    // With more weights than residuals, gamma comes near n, and beta would fall to 0.
    gamma_ = std::clamp(gamma, 1e-3 * std::min(1.0, residuals), 0.99 * residuals);
    alpha_ = gamma_ / std::max<double>(w.squaredNorm(), 1e-12);
    if (objective.is_squared_error()) beta_ = (residuals - gamma_) / std::max(2 * here.loss, 1e-20 * residuals);
  }

  LevenbergMarquardt rule_;
  double mu_;
  double alpha_ = 0;
  double beta_ = 1;
  double gamma_ = 0;
  Index steps_ = 0;
  Vector<T> gradient_;
  Matrix<T> curvature_;
  Matrix<T> factor_;
};

}  // namespace neurette
