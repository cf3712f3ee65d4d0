#pragma once

#include "neurette/optim/loop.hpp"

namespace neurette {

/// Resilient propagation (iRprop-): each weight has a step size of its own, and only the gradient's sign is used.
struct Rprop {
  double first_step = 0.07;  ///< Every weight's step size at the start.
  double grow = 1.2;         ///< Its factor while the gradient keeps its sign.
  double shrink = 0.5;       ///< Its factor where the sign flips; the weight then rests for an epoch.
  double max_step = 50;      ///< The largest step size.
  double weight_decay = 0;   ///< Adds weight_decay/2 |w|^2 to the mean loss.

  /// Throws on a value that makes no sense.
  void check() const {
    detail::require_positive("Rprop's first_step", first_step);
    detail::require_factors("Rprop", grow, shrink);
    detail::require_positive("Rprop's max_step", max_step);
    detail::require_non_negative("Rprop's weight_decay", weight_decay);
  }

  template <Real T>
  class State;
};

/// Each weight's step size and last direction.
template <Real T>
class Rprop::State {
 public:
  /// The state before the first step.
  explicit State(const Rprop& rule) : rule_(rule) {}

  bool order_matters() const noexcept { return false; }  ///< See GradientRule.

  /// See GradientRule.
  template <Objective O>
  double start(O& objective, const Vector<T>& w) {
    if (sizes_.size() == 0) {
      sizes_.setConstant(w.size(), static_cast<T>(rule_.first_step));
      signs_.setZero(w.size());
    }
    here_.evaluate(objective, w, rule_.weight_decay);
    return here_.sums.mean();
  }

  /// See GradientRule.
  template <Objective O>
  detail::Epoch epoch(O& objective, Vector<T>& w, RowSet) {
    constexpr T least_step = T(1e-12);  // from which a step size can still grow back
    bool rested = false;
    for (Index i = 0; i < w.size(); ++i) {
      const auto sign = static_cast<T>(int{here_.gradient[i] > 0} - int{here_.gradient[i] < 0});
      const T agreement = sign * signs_[i];
      const auto factor = static_cast<T>(agreement > 0 ? rule_.grow : (agreement < 0 ? rule_.shrink : 1));
      sizes_[i] = std::min(std::max(sizes_[i] * factor, least_step), static_cast<T>(rule_.max_step));
      signs_[i] = agreement < 0 ? T(0) : sign;
      rested = rested || (agreement < 0 && sizes_[i] > least_step);
      w[i] -= signs_[i] * sizes_[i];
    }
    return {.loss = start(objective, w), .undone = rested && signs_.isZero(0)};
  }

 private:
  Rprop rule_;
  Vector<T> sizes_;
  Vector<T> signs_;
  detail::Slope<T> here_;
};

}  // namespace neurette
