#pragma once

#include <type_traits>
#include <utility>

#include "neurette/optim/loop.hpp"

namespace neurette {

/// A rule over a flat parameter vector: options with a `check()`, and a `State<T>` made from them that has
/// `start(objective, w)`, giving the loss, `order_matters()` and `epoch(objective, w, order)`.
template <class R>
concept GradientRule = requires(const R& rule) {
  rule.check();
  typename R::template State<double>;
};

/// Minimises an objective by a rule, and keeps the rule's state from one call to the next.
template <Real T, GradientRule Rule>
class Minimiser {
 public:
  /// Throws on bad options.
  explicit Minimiser(const Rule& rule = {}) : state_(rule) { rule.check(); }

  /// Moves w downhill. `validation` scores other rows, and may be null. If this throws, the rule's state is unchanged.
  template <Objective O>
  Report minimise(O& objective, Vector<T>& w, const TrainOptions& options,
                  std::type_identity_t<O>* validation = nullptr) {
    options.check();
    detail::require(size_ == 0 || size_ == w.size(), "the network has ", w.size(),
                    " weights, but this rule's state is for ", size_);
    typename Rule::template State<T> state = state_;
    const double start_loss = state.start(objective, w);
    detail::Learning learning{.rows = objective.rows(),
                              .order_matters = state.order_matters(),
                              .start_loss = start_loss,
                              .epoch = [&](RowSet order) { return state.epoch(objective, w, order); },
                              .loss = [&] { return objective.loss(w).mean(); },
                              .epochs_before = epochs_};
    if (validation != nullptr) learning.validation_loss = [&] { return validation->loss(w).mean(); };
    Report report = detail::run_epochs(learning, w, options);
    size_ = w.size();
    epochs_ += report.epochs;
    if (report.stop != Stop::diverged) state_ = std::move(state);
    return report;
  }

  /// The epochs of all calls so far.
  Index epochs() const noexcept { return epochs_; }

  /// The rule's state, such as Levenberg-Marquardt's estimate of the noise.
  const typename Rule::template State<T>& state() const noexcept { return state_; }

 private:
  typename Rule::template State<T> state_;
  Index size_ = 0;
  Index epochs_ = 0;
};

}  // namespace neurette
