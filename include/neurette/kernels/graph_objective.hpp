#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "neurette/core/parallel.hpp"
#include "neurette/kernels/curvature.hpp"
#include "neurette/kernels/sample_pass.hpp"

namespace neurette::detail {

/// A feedforward network's loss on some data, as a function of its flat parameter vector. It meets the concepts of
/// optim/objective.hpp, and refers to the network and the data that it was made from.
template <Real T>
class GraphObjective {
 public:
  using Scalar = T;

  GraphObjective(const Graph<T>& graph, Dataset<T> data) : graph_(graph), data_(std::move(data)) {}

  RowSet rows() const noexcept { return data_.rows; }

  Sums loss(const Vector<T>& parameters) { return sum(parameters, rows(), 0, multiplies(), nullptr); }

  Sums gradient(const Vector<T>& parameters, Vector<T>& gradient, RowSet batch) {
    const Sums sums = sum(parameters, batch, gradient_size(), 3 * multiplies(), &GraphObjective::add_gradient);
    read_gradient(gradient);
    return sums;
  }

  Sums normal_equations(const Vector<T>& parameters, Vector<T>& gradient, Matrix<T>& curvature) {
    if (!curvature_) curvature_.emplace(graph_);
    const Index first = padded<T>(gradient_size());
    const Sums sums = sum(parameters, rows(), first + curvature_->size(), multiplies() * multiplies() / 2,
                          &GraphObjective::add_normal_equations);
    read_gradient(gradient);
    curvature_->unpack(sum_.data() + first, curvature);
    return sums;
  }

  Index residuals_a_row() const noexcept { return graph_.topology->outputs(); }
  bool is_squared_error() const noexcept { return graph_.loss == LossForm::squared; }

  Sums descend(Vector<T>& parameters, Vector<T>& steps, RowSet order, const DescentStep& step, double mean_weight) {
    if (!online_) online_.emplace(*graph_.topology, parameters.data());
    return online_->descend(graph_, data_, order, step, mean_weight, parameters.data(), steps.data());
  }

 private:
  struct Worker {
    Tile<T> tile;
    typename Curvature<T>::Scratch scratch;
  };

  double multiplies() const noexcept { return static_cast<double>(graph_.topology->parameters()); }
  Index gradient_size() const noexcept { return Tile<T>::gradient_size(*graph_.topology); }

  void add_gradient(Worker& worker, const Vector<T>& parameters, T* total) const {
    worker.tile.backward(parameters.data(), worker.tile.deltas(0));
    worker.tile.add_gradient(total);
  }

  void add_normal_equations(Worker& worker, const Vector<T>& parameters, T* total) const {
    add_gradient(worker, parameters, total);
    curvature_->add(worker.tile, parameters.data(), worker.scratch, total + padded<T>(gradient_size()));
  }

  void read_gradient(Vector<T>& gradient) const {
    gradient.resize(graph_.topology->parameters());
    Tile<T>::unpad_gradient(*graph_.topology, sum_.data(), gradient.data());
  }

  /// Scores each tile of the rows, and lets `add` add its share to `size` sums.
  Sums sum(const Vector<T>& parameters, RowSet batch, Index size, double multiplies_a_row,
           void (GraphObjective::*add)(Worker&, const Vector<T>&, T*) const) {
    const Index width = tile_width<T>(batch.size());
    const int threads = RowSum<T>::threads(batch.size(), multiplies_a_row);
    if (!workers_.empty() && workers_.front().tile.width() != width) workers_.clear();
    while (std::ssize(workers_) < threads) workers_.push_back({Tile<T>(graph_, width, true), {}});
    return sum_.sum(batch, threads, size, [&](RowSet slice, int thread, T* total) {
      Worker& worker = workers_[thread];
      Sums sums;
      for (Index first = 0; first < slice.size(); first += width) {
        sums += worker.tile.score(parameters.data(), data_, slice.part(first, width));
        if (add != nullptr) (this->*add)(worker, parameters, total);
      }
      return sums;
    });
  }

  Graph<T> graph_;
  Dataset<T> data_;
  std::vector<Worker> workers_;
  RowSum<T> sum_;
  std::optional<Curvature<T>> curvature_;
  std::optional<SamplePass<T>> online_;
};

}  // namespace neurette::detail
