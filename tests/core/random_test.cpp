#include "neurette/core/random.hpp"

#include "support/check.hpp"

namespace random_test {

TEST_CASE("random numbers have the right moments, and streams differ") {
  nn::Random random(std::size_t{7});
  const nn::Matrix<double> normal = random.normal_matrix<double>(40000, 1);
  CHECK(normal.mean() == Approx(0).margin(0.02));
  CHECK(normal.squaredNorm() / 40000 == Approx(1).margin(0.03));
  const nn::Matrix<double> uniform = random.uniform_matrix<double>(40000, 1, 2, 4);
  CHECK(uniform.mean() == Approx(3).margin(0.01));
  CHECK(uniform.minCoeff() >= 2);
  CHECK(uniform.maxCoeff() < 4);
  CHECK(nn::Random(7).bits() == nn::Random(7L).bits());
  CHECK(nn::Random(7, 1).bits() != nn::Random(7, 2).bits());
  CHECK(nn::Random(1, 2).bits() != nn::Random(2, 1).bits());
}

TEST_CASE("every order of three is as likely") {
  nn::Random random;
  std::array<int, 9> counts{};
  for (int i = 0; i < 6000; ++i) {
    const std::vector<nn::Index> order = random.permutation(3);
    ++counts[order[0] * 3 + order[1]];
  }
  for (int i = 0; i < 9; ++i) CHECK(counts[i] == Approx(i % 4 == 0 ? 0 : 1000).epsilon(0.12));
}

}  // namespace random_test
