#pragma once

#include <mpi.h>

#include <chrono>
#include <exception>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "neurette/data/scalers.hpp"
#include "neurette/training/train.hpp"

namespace neurette {
namespace detail {

/// The ranks of a communicator. Every function is collective.
class Ranks {
 public:
  explicit Ranks(MPI_Comm communicator) : communicator_(communicator) {
    MPI_Comm_rank(communicator, &rank_);
    MPI_Comm_size(communicator, &count_);
  }

  void sum(std::vector<double>& values) const { reduce(values, MPI_SUM); }
  void maximum(std::vector<double>& values) const { reduce(values, MPI_MAX); }

  /// Gives every rank the values of rank `from`.
  template <class Value>
  requires std::is_trivially_copyable_v<Value>
  void share(Value* values, Index count, int from = 0) const {
    MPI_Bcast(values, static_cast<int>(count * sizeof(Value)), MPI_BYTE, from, communicator_);
  }

  /// This rank's place in a list to which each rank in turn adds `count` items, and the length of that list.
  std::pair<Index, Index> place(Index count) const {
    std::vector<double> counts(count_);
    counts[rank_] = static_cast<double>(count);
    sum(counts);
    std::pair<Index, Index> place;
    for (int rank = 0; rank < count_; ++rank) {
      if (rank == rank_) place.first = place.second;
      place.second += static_cast<Index>(counts[rank]);
    }
    return place;
  }

  /// Runs local work. If it throws on any rank, all throw the message of the lowest such rank.
  template <class Work>
  void together(Work work) const {
    std::string message;
    int failed = count_;
    try {
      work();
    } catch (const std::exception& error) {
      message = error.what();
      failed = rank_;
    } catch (...) {
      message = "an exception was thrown";
      failed = rank_;
    }
    MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MIN, communicator_);
    if (failed == count_) return;
    std::size_t length = message.size();
    share(&length, 1, failed);
    message.resize(length);
    share(message.data(), std::ssize(message), failed);
    fail("on rank ", failed, ", ", message);
  }

  /// Whether any rank says yes.
  bool any(bool yes) const {
    std::vector<double> votes{yes ? 1.0 : 0.0};
    maximum(votes);
    return votes[0] > 0;
  }

 private:
  void reduce(std::vector<double>& values, MPI_Op operation) const {
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, operation, communicator_);
  }

  MPI_Comm communicator_;
  int rank_ = 0;
  int count_ = 1;
};

/// The sum of every rank's objective. Its rows are those of all ranks in rank order, so a batch is the one that a
/// single process would take. Each call makes one reduction.
template <Objective Local>
class SharedObjective {
 public:
  using Scalar = typename Local::Scalar;

  SharedObjective(const Ranks& ranks, Local local) : ranks_(ranks), local_(std::move(local)) {
    std::tie(first_, total_) = ranks.place(local_.rows().size());
  }

  RowSet rows() const noexcept { return {0, total_}; }

  Sums loss(const Vector<Scalar>& w) {
    return reduce(local_.rows().size() > 0 ? local_.loss(w) : Sums{}, [](auto) {});
  }

  Sums gradient(const Vector<Scalar>& w, Vector<Scalar>& gradient, RowSet batch) {
    const RowSet mine = own_part(batch);
    gradient.setZero(w.size());
    return reduce(mine.size() > 0 ? local_.gradient(w, gradient, mine) : Sums{},
                  [&](auto visit) { visit(gradient.data(), gradient.size()); });
  }

  Sums normal_equations(const Vector<Scalar>& w, Vector<Scalar>& gradient,
                        Matrix<Scalar>& curvature) requires LeastSquaresObjective<Local> {
    gradient.setZero(w.size());
    curvature.setZero(w.size(), w.size());
    return reduce(local_.rows().size() > 0 ? local_.normal_equations(w, gradient, curvature) : Sums{}, [&](auto visit) {
      visit(gradient.data(), gradient.size());
      for (Index j = 0; j < w.size(); ++j) visit(&curvature(j, j), w.size() - j);
    });
  }

  Index residuals_a_row() const requires LeastSquaresObjective<Local> { return local_.residuals_a_row(); }
  bool is_squared_error() const requires LeastSquaresObjective<Local> { return local_.is_squared_error(); }

 private:
  RowSet own_part(RowSet batch) {
    const RowSet own = local_.rows();
    if (batch.size() == total_) return own;
    part_.clear();
    for (Index i = 0; i < batch.size(); ++i) {
      const Index row = batch[i] - first_;
      if (row >= 0 && row < own.size()) part_.push_back(own[row]);
    }
    return RowSet(part_);
  }

  /// Sums the loss over the ranks, and each run of values that `runs` hands to its visitor.
  template <class Runs>
  Sums reduce(const Sums& sums, Runs runs) {
    message_ = {sums.loss, sums.weight};
    runs([&](const Scalar* values, Index count) { message_.insert(message_.end(), values, values + count); });
    ranks_.sum(message_);
    const double* next = message_.data() + 2;
    runs([&](Scalar* values, Index count) {
      for (Index i = 0; i < count; ++i) values[i] = static_cast<Scalar>(*next++);
    });
    return {message_[0], message_[1]};
  }

  Ranks ranks_;
  Local local_;
  Index first_ = 0;
  Index total_ = 0;
  std::vector<Index> part_;
  std::vector<double> message_;
};

/// The options for a run on all ranks: rank 0's stops, and a callback that makes any rank's stop everyone's.
inline TrainOptions shared_options(const Ranks& ranks, const TrainOptions& own, bool& out_of_time) {
  TrainOptions shared{.max_epochs = own.max_epochs,
                      .goal = own.goal,
                      .shuffle = own.shuffle,
                      .seed = own.seed,
                      .min_change = own.min_change,
                      .patience = own.patience};
  ranks.share(&shared.max_epochs, 1);
  ranks.share(&shared.goal, 1);
  ranks.share(&shared.shuffle, 1);
  ranks.share(&shared.seed, 1);
  ranks.share(&shared.min_change, 1);
  ranks.share(&shared.patience, 1);
  if (!ranks.any(own.callback || std::isfinite(own.max_seconds))) return shared;
  shared.callback = [&, started = std::chrono::steady_clock::now()](const Progress& progress) {
    bool cancels = false;
    ranks.together([&] { cancels = own.callback && !own.callback(progress); });
    if (ranks.any(cancels)) return false;
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - started;
    out_of_time = ranks.any(elapsed.count() > own.max_seconds);
    return !out_of_time;
  };
  return shared;
}

}  // namespace detail

/// Training on rows that are spread over MPI ranks. Every rank makes each call, with its own rows, which may be none.
/// Bad input on one rank throws the same Error on all of them.
namespace mpi {

/// Fits a scaler to the rows of all ranks.
template <class Scaler>
requires std::derived_from<Scaler, ColumnScaler<typename Scaler::Scalar>>
void fit(MPI_Comm communicator, Scaler& scaler, const MatrixView<typename Scaler::Scalar>& x) {
  const detail::Ranks ranks(communicator);
  std::vector<double> columns{static_cast<double>(x.cols())};
  ranks.maximum(columns);
  ranks.together([&] {
    detail::require_columns("the data to fit", x, static_cast<Index>(columns[0]));
    detail::require_finite("the data to fit", x);
  });
  scaler.fit(x, ranks);
}

/// Trains as `train` would on the rows of all ranks, one rank's after another's, and leaves every rank with the same
/// network and Report. Every rank passes the same rule. The start weights and the stops are those of rank 0; row
/// weights, validation rows, the callback and the time limit are each rank's own.
template <Differentiable Network, GradientRule Rule>
Report train(MPI_Comm communicator, Network& network, const MatrixView<typename Network::Scalar>& x,
             const MatrixView<typename Network::Scalar>& y, const Rule& rule, const TrainOptions& options = {}) {
  using T = typename Network::Scalar;
  const detail::Ranks ranks(communicator);
  Index size = network.parameters().size();
  ranks.share(&size, 1);

  const Dataset<T> own{x, y, options.row_weights};
  detail::RowSplit split(0, {});
  ranks.together([&] {
    detail::require(network.parameters().size() == size, "the network has ", network.parameters().size(),
                    " weights; expected ", size, ", as on rank 0");
    rule.check();
    options.check();
    own.check(network.inputs(), network.outputs(), true);
    network.check_targets(y);
    split = detail::RowSplit(x.rows(), options, true);
    network.objective(own);
  });
  detail::SharedObjective training(ranks, network.objective({x, y, own.weights, split.training()}));
  detail::SharedObjective validation(ranks, network.objective({x, y, own.weights, split.validation()}));
  const bool validates = ranks.any(!options.validation_rows.empty());
  detail::RowSplit::require_rows(training.rows().size(), validation.rows().size(), validates);

  bool out_of_time = false;
  const TrainOptions shared = detail::shared_options(ranks, options, out_of_time);
  Report report = detail::on_copy_of_weights(network, shared, [&](Vector<T>& w, const TrainOptions& watched) {
    ranks.share(w.data(), size);
    return Minimiser<T, Rule>(rule).minimise(training, w, watched, validates ? &validation : nullptr);
  });
  if (out_of_time && report.stop == Stop::cancelled) report.stop = Stop::time_limit;
  return report;
}

}  // namespace mpi
}  // namespace neurette
