#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "neurette/kernels/lanes.hpp"

namespace neurette::detail {

/// The one matrix product under all batch kernels:
///
///     C[m][:] = (start + sum_k A(m, k) B[k][:]) * scale[m][:]
///
/// Entries of A are broadcast and the rows of B and C lie in the lanes, so `width` is a whole number of registers.
template <Real T>
struct Product {
  Index rows = 0;
  Index depth = 0;
  Index width = 0;
  const T* a = nullptr;  ///< A(m, k) = a[m * a_row + k * a_depth]
  Index a_row = 0;
  Index a_depth = 0;
  const T* b = nullptr;  ///< B[k] = b + k * b_stride
  Index b_stride = 0;
  T* c = nullptr;  ///< C[m] = c + m * c_stride
  Index c_stride = 0;
  bool accumulate = false;   ///< start = C
  const T* bias = nullptr;   ///< Otherwise start = bias[m], or 0.
  const T* scale = nullptr;  ///< Laid out as C; optional.
};

/// `blocks` blocks of Rows rows by Packets registers, each summed in registers.
template <Real T, int Rows, int Packets>
void product_blocks(const Product<T>& p, Index row, Index blocks, Index lane) noexcept {
  using V = Lanes<T>;
  const Index a_row = p.a_row;
  const Index a_depth = p.a_depth;
  const Index b_stride = p.b_stride;
  const Index c_stride = p.c_stride;
  for (; blocks > 0; --blocks, row += Rows) {
    V sums[Rows][Packets];
    T* c = p.c + row * c_stride + lane;
    if (p.accumulate) {
      NEURETTE_UNROLL
      for (int i = 0; i < Rows * Packets; ++i) {
        sums[i / Packets][i % Packets] = V::load(c + i / Packets * c_stride + i % Packets * V::size);
      }
    } else {
      static constexpr T zeros[Rows] = {};
      const T* bias = p.bias != nullptr ? p.bias + row : zeros;
      NEURETTE_UNROLL
      for (int i = 0; i < Rows * Packets; ++i) sums[i / Packets][i % Packets] = V(bias[i / Packets]);
    }

    const T* a = p.a + row * a_row;
    const T* b = p.b + lane;
    NEURETTE_UNROLL_TWO
    for (Index k = p.depth; k > 0; --k, a += a_depth, b += b_stride) {
      V values[Packets];
      NEURETTE_UNROLL
      for (int n = 0; n < Packets; ++n) values[n] = V::load(b + n * V::size);
      NEURETTE_UNROLL
      for (int m = 0; m < Rows; ++m) {
        const V weight(a[m * a_row]);
        NEURETTE_UNROLL
        for (int n = 0; n < Packets; ++n) sums[m][n] = mul_add(weight, values[n], sums[m][n]);
      }
    }

    if (p.scale != nullptr) {
      const T* scale = p.scale + row * c_stride + lane;
      NEURETTE_UNROLL
      for (int i = 0; i < Rows * Packets; ++i) {
        V& sum = sums[i / Packets][i % Packets];
        sum = sum * V::load(scale + i / Packets * c_stride + i % Packets * V::size);
      }
    }
    NEURETTE_UNROLL
    for (int i = 0; i < Rows * Packets; ++i) {
      sums[i / Packets][i % Packets].store(c + i / Packets * c_stride + i % Packets * V::size);
    }
  }
}

/// A strip of C that is Packets registers wide, in blocks of nearly equal height so that none is left too low to
/// hide the latency of its multiply-adds.
template <Real T, int Packets>
void product_strip(const Product<T>& p, Index lane) noexcept {
  constexpr int tallest = Packets == 1 ? 9 : std::min(6, std::max(2, (Lanes<T>::registers - Packets - 2) / Packets));
  static constexpr auto kernels = []<int... Rows>(std::integer_sequence<int, Rows...>) {
    return std::array{&product_blocks<T, Rows + 1, Packets>...};
  }
  (std::make_integer_sequence<int, tallest>{});
  const Index blocks = (p.rows + tallest - 1) / tallest;
  const Index spare = blocks * tallest - p.rows;
  const Index height = tallest - (spare < blocks ? 0 : static_cast<int>(spare) / static_cast<int>(blocks));
  const Index lower = blocks * height - p.rows;
  kernels[height - 1](p, 0, blocks - lower, lane);
  if (lower > 0) kernels[height - 2](p, (blocks - lower) * height, lower, lane);
}

template <Real T>
void multiply(const Product<T>& p) noexcept {
  constexpr Index size = Lanes<T>::size;
  if (p.rows == 0) return;
  Index lane = 0;
  // Wide strips need many registers, or few rows. They also spare broadcasts, which cost a shuffle in 16-byte
  // registers.
  if (Lanes<T>::registers >= 32 || p.rows <= 2 || sizeof(Lanes<T>) == 16) {
    for (; p.width - lane >= 4 * size && p.width - lane != 5 * size; lane += 4 * size) product_strip<T, 4>(p, lane);
    if (p.width - lane >= 3 * size) {
      product_strip<T, 3>(p, lane);
      lane += 3 * size;
    }
  }
  for (; p.width - lane >= 2 * size; lane += 2 * size) product_strip<T, 2>(p, lane);
  if (lane < p.width) product_strip<T, 1>(p, lane);
}

}  // namespace neurette::detail
