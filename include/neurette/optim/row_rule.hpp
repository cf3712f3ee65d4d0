#pragma once

#include <algorithm>
#include <functional>

#include "neurette/optim/loop.hpp"

namespace neurette::detail {

/// A rule that learns from rows without an Objective, such as Oja's or Kohonen's.
template <Real T>
struct RowRule {
  bool order_matters = true;
  Index schedule = 0;                            ///< The run has converged after this many epochs; 0 is never.
  std::function<void(Vector<T>& w)> start = {};  ///< May place the first weights.
  std::function<Epoch(Vector<T>& w, RowSet order)> epoch;
  std::function<Sums(const Vector<T>& w, RowSet rows)> loss;
};

/// A value that moves from `first` to `last` by a constant factor as `progress` goes from 0 to 1.
inline double annealed(double first, double last, double progress) noexcept {
  return first * std::pow(last / first, progress);
}

/// A value that stays near `first` for most of the way, and then falls to `last`.
inline double falling_late(double first, double last, double progress) noexcept {
  return first + (last - first) * std::pow(progress, 4);
}

/// The progress at the `step`-th of `steps` steps: 0 at the first, and 1 at the last.
inline double progress_at(Index step, Index steps) noexcept {
  return steps > 1 ? std::min(1.0, static_cast<double>(step) / static_cast<double>(steps - 1)) : 1;
}

/// Rows without targets.
template <Real T>
MatrixView<T> no_targets(const MatrixView<T>& x) noexcept {
  return {nullptr, x.rows(), 0, 1, 0};
}

/// Checked data, split as the options ask, and the loop that runs a RowRule on it. It refers to the options.
template <Real T>
class RowTraining {
 public:
  RowTraining(const MatrixView<T>& x, const MatrixView<T>& y, Index inputs, Index outputs, const TrainOptions& options)
      : options_(options), data_(checked({x, y, options.row_weights}, inputs, outputs)), split_(x.rows(), options) {
    options.check();
    data_.rows = split_.training();
    for (Index i = 0; i < data_.rows.size(); ++i) weight_ += data_.weight(data_.rows[i]);
  }
  RowTraining(const MatrixView<T>& x, Index inputs, const TrainOptions& options)
      : RowTraining(x, no_targets(x), inputs, 0, options) {}
  RowTraining(const RowTraining&) = delete;
  RowTraining& operator=(const RowTraining&) = delete;

  /// The data, with the training rows.
  const Dataset<T>& data() const noexcept { return data_; }
  RowSet validation() const noexcept { return split_.validation(); }
  double weight() const noexcept { return weight_; }

  /// A row's weight over the mean weight.
  double share(Index row) const noexcept {
    return data_.weights.empty() ? 1 : data_.weights[row] * static_cast<double>(data_.rows.size()) / weight_;
  }

  /// How far a step of `rate` goes towards a row: as far as share(row) steps would, so never past it.
  double step_towards(Index row, double rate) const noexcept {
    return data_.weights.empty() || rate >= 1 ? rate : 1 - std::pow(1 - rate, share(row));
  }

  /// How many epochs a schedule of `wanted` gets.
  Index epochs_for(Index wanted) const noexcept { return std::clamp<Index>(options_.max_epochs, 1, wanted); }

  /// The rate at `epoch`, counted from 0, of a schedule that falls from `first` to `last`.
  double scheduled(double first, double last, Index epoch, Index wanted) const noexcept {
    return epoch == 0 ? first : annealed(first, last, progress_at(epoch, epochs_for(wanted)));
  }

  template <class Model>
  Report run(Model& model, const RowRule<T>& rule) const {
    return on_copy_of_weights(model, options_,
                              [&](Vector<T>& w, const TrainOptions& watched) { return run_on(w, rule, watched); });
  }

  Report run_on(Vector<T>& w, const RowRule<T>& rule, TrainOptions options) const {
    if (rule.start) rule.start(w);
    const bool is_scheduled = rule.schedule > 0 && rule.schedule <= options.max_epochs;
    if (is_scheduled) options.max_epochs = rule.schedule;
    Learning learning{.rows = data_.rows,
                      .order_matters = rule.order_matters,
                      .start_loss = rule.loss(w, data_.rows).mean(),
                      .epoch = [&](RowSet order) { return rule.epoch(w, order); },
                      .loss = [&] { return rule.loss(w, data_.rows).mean(); }};
    if (validation().size() > 0) learning.validation_loss = [&] { return rule.loss(w, validation()).mean(); };
    Report report = run_epochs(learning, w, options);
    if (is_scheduled && report.stop == Stop::max_epochs) report.stop = Stop::converged;
    return report;
  }

 private:
  static Dataset<T> checked(Dataset<T> data, Index inputs, Index outputs) {
    data.check(inputs, outputs);
    return data;
  }

  const TrainOptions& options_;
  Dataset<T> data_;
  RowSplit split_;
  double weight_ = 0;
};

inline void require_share(std::string_view name, double value) {
  require(value > 0 && value <= 1, name, " is ", value, "; expected above 0 and at most 1");
}

}  // namespace neurette::detail
