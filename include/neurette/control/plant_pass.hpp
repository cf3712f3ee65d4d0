#pragma once

#include <algorithm>
#include <vector>

#include "neurette/kernels/packed_link.hpp"
#include "neurette/networks/mlp.hpp"

namespace neurette::detail {

/// A plant's network for one sample, forward only. In a free run each step waits for the last, so what counts is the
/// length of the chain from regressors to outputs: tanh is inlined, and the linear path rides in the first layer's
/// lanes as further units.
template <Real T>
class PlantPass {
 public:
  explicit PlantPass(const AnyMlp<T>& network) : first_units_(network.sizes()[1]) {
    Index units = 0;
    for (Index layer = 0; layer < network.layers(); ++layer) {
      const auto weights = network.weights(layer);
      const Index riders = layer == 0 && network.has_linear_path() ? network.outputs() : 0;
      Matrix<T> block = Matrix<T>::Zero(weights.rows() + riders, weights.cols() + 1);
      block.topLeftCorner(weights.rows(), weights.cols()) = weights;
      block.col(weights.cols()).head(weights.rows()) = network.bias(layer);
      if (riders > 0) block.bottomLeftCorner(riders, weights.cols()) = network.linear_path();
      const Stage stage{PackedLink<T>::of(layer, weights.cols(), block.rows()), weights_.size(), units, weights.rows()};
      weights_.conservativeResizeLike(Vector<T>::Zero(stage.weights + stage.link.size()));
      stage.link.for_each_weight([&](Index i, Index at) { weights_[stage.weights + at] = block.data()[i]; });
      stages_.push_back(stage);
      units += padded<T>(block.rows());
    }
    nets_ = values_ = Vector<T>::Zero(units);
  }

  NEURETTE_INLINE void forward(const T* x) noexcept {
    for (const Stage& stage : stages_) {
      T* nets = nets_.data() + stage.at;
      stage.link.forward(weights_.data() + stage.weights, x, nets);
      if (&stage == &stages_.back()) return;
      activate_run<Lanes<T>, T>(Tanh{}, nets, values_.data() + stage.at, nullptr, stage.units);
      x = values_.data() + stage.at;
    }
  }

  /// After `forward`.
  NEURETTE_INLINE T output(Index o) const noexcept {
    return stages_.size() == 1 ? nets_[o] : nets_[stages_.back().at + o] + nets_[first_units_ + o];
  }

 private:
  struct Stage {
    PackedLink<T> link;
    Index weights;  ///< Where they start.
    Index at;       ///< Where its nets and values start.
    Index units;
  };

  Index first_units_;
  std::vector<Stage> stages_;
  Vector<T> weights_;
  Vector<T> nets_;
  Vector<T> values_;
};

}  // namespace neurette::detail
