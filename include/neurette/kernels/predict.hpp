#pragma once

#include <array>

#include "neurette/core/parallel.hpp"
#include "neurette/kernels/tile.hpp"

namespace neurette::detail {

/// nets (+)= W input (+ b) for a few rows, with the units in the lanes. `p` has all but the weights.
/// Lanes past the last unit read the weights that follow and are never used; the last columns of the flat vector, which
/// none follow, go unit by unit.
template <Real T>
NEURETTE_INLINE void link_for_few_rows(const Link& link, const T* parameters, Index parameter_count,
                                       Product<T>&& p) noexcept {
  using V = Lanes<T>;
  const T* weights = parameters + link.offset;
  const Index readable = parameter_count - link.offset - p.width;  // the last place where a padded column can start
  const Index bias = link.inputs * link.outputs;
  for (Index row = 0; link.has_bias && row < p.rows; ++row) {
    T* nets = p.c + row * p.c_stride;
    for (Index i = 0; i < p.width; i += V::size)
      (bias <= readable ? V::load(weights + bias + i) : V(0)).store(nets + i);
    for (Index o = 0; bias > readable && o < link.outputs; ++o) nets[o] = weights[bias + o];
  }
  p.depth = bias <= readable ? link.inputs : std::min(link.inputs, (readable + link.outputs) / link.outputs);
  p.depth = std::max<Index>(p.depth, 0);
  p.b = weights;
  p.b_stride = link.outputs;
  if (p.depth > 0) multiply(p);
  for (Index row = 0; p.depth < link.inputs && row < p.rows; ++row) {
    for (Index o = 0; o < link.outputs; ++o) {
      T net = p.c[row * p.c_stride + o];
      for (Index i = p.depth; i < link.inputs; ++i) {
        net = mul_add(p.a[row * p.a_row + i * p.a_depth], weights[i * link.outputs + o], net);
      }
      p.c[row * p.c_stride + o] = net;
    }
  }
}

/// Fewer rows than lanes would leave a tile mostly empty, so here each row has one line that holds all its layers.
/// Each sum is taken in a tile's order, so a row gives the same bits in any batch.
template <Real T>
void predict_few_rows(const Graph<T>& graph, const T* parameters, const MatrixView<T>& x, Matrix<T>& outputs) {
  using V = Lanes<T>;
  const Topology& topology = *graph.topology;
  const Index rows = x.rows();
  const auto start = [&](Index layer) {
    return padded<T>(topology.first_line(layer) - topology.first_line(1)) + (layer - 1) * V::size;
  };
  const Index line = start(topology.last() + 1);
  const Index width = tile_width<T>(rows);
  const Index size = rows * line + topology.outputs() * width;
  alignas(V) std::array<T, 1024> small;
  Vector<T> large(size > std::ssize(small) ? size : 0);
  T* const lines = large.size() > 0 ? large.data() : small.data();

  for (const Link& link : topology.links()) {
    T* const nets = lines + start(link.to);
    const bool from_inputs = link.from == 0;
    link_for_few_rows<T>(link, parameters, topology.parameters(),
                         {.rows = rows,
                          .width = padded<T>(link.outputs),
                          .a = from_inputs ? x.data() : lines + start(link.from),
                          .a_row = from_inputs ? x.row_stride() : line,
                          .a_depth = from_inputs ? x.column_stride() : 1,
                          .c = nets,
                          .c_stride = line,
                          .accumulate = true});
    if (!link.completes_layer || link.to == topology.last()) continue;
    for (Index row = 0; row < rows; ++row) graph.hidden(nets + row * line, nets + row * line, nullptr, link.outputs, 1);
  }

  const T* nets = lines + start(topology.last());
  for (Index k = 0; k < outputs.cols(); ++k) {
    for (Index row = 0; row < rows; ++row) outputs(row, k) = nets[row * line + k];
  }
  if (graph.plain_output) return;
  T* const tile = lines + rows * line;
  load_tile<T>(outputs, {0, rows}, tile, width);
  graph.output(tile, tile, nullptr, outputs.cols(), width);
  store_tile(tile, width, 0, rows, outputs);
}

/// The network's outputs for each row of x.
template <Real T>
Matrix<T> predict_rows(const Graph<T>& graph, const T* parameters, const MatrixView<T>& x) {
  const Topology& topology = *graph.topology;
  require_columns("x", x, topology.inputs());
  Matrix<T> outputs(x.rows(), topology.outputs());
  if (2 * x.rows() <= Lanes<T>::size) {
    if (x.rows() > 0) predict_few_rows(graph, parameters, x, outputs);
    return outputs;
  }
  const int threads = RowSum<T>::threads(x.rows(), static_cast<double>(topology.parameters()));
  const Index width = tile_width<T>(x.rows());
  const Index share = round_up((x.rows() + threads - 1) / threads, width);
  // More columns than a cache has ways could evict one another, and are worth copying if they are read more than once.
  const bool in_place = x.row_stride() == 1 && (x.cols() <= 8 || topology.size(1) <= 6);
  for_each_task(threads, threads, [&](Index task, int) {
    Tile<T> tile(graph, width, false);
    const Index end = std::min(x.rows(), (task + 1) * share);
    for (Index first = task * share; first < end; first += width) {
      const RowSet rows(first, std::min(width, end - first));
      if (in_place && rows.size() == width) {
        tile.forward(parameters, x.data() + first, x.column_stride());
      } else {
        load_tile(x, rows, tile.values(0), width);
        tile.forward(parameters);
      }
      store_tile(tile.values(topology.last()), width, first, rows.size(), outputs);
    }
  });
  return outputs;
}

}  // namespace neurette::detail
