#include "neurette/networks/fixed_mlp.hpp"

// Two rectifiers that make |x|.
int main() {
  static constexpr std::array<float, 7> weights{1, -1, 0, 0, 1, 1, 0};
  const neurette::FixedMlp<float, neurette::Sizes<1, 2, 1>, neurette::Relu> magnitude(weights);
  return magnitude(Eigen::Matrix<float, 1, 1>(-3.0F))[0] == 3 ? 0 : 1;
}
