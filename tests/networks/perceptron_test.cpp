#include "neurette/networks/two_layer_perceptron.hpp"
#include "support/plain_network.hpp"

namespace perceptron_test {

/// A column of the lowest `count` bits of a value.
nn::Matrix<double> bits(unsigned value, nn::Index count) {
  nn::Matrix<double> column(count, 1);
  for (nn::Index k = 0; k < count; ++k) column(k, 0) = (value >> k) & 1U;
  return column;
}

TEST_CASE("the rule learns 14 of the 16 functions of two inputs") {
  const int seed = GENERATE(range(0, 5));
  for (unsigned table = 0; table < 16; ++table) {
    nn::Perceptron<double> gate(2, 1, {.seed = seed});
    const nn::Report report =
        train(gate, test::two_bits, bits(table, 4), nn::PerceptronRule{.rate = 0.1}, {.max_epochs = 100});
    const bool separable = table != 0b0110 && table != 0b1001;
    CHECK(report.stop == (separable ? nn::Stop::goal : nn::Stop::max_epochs));
    CHECK((gate.predict(test::two_bits) == bits(table, 4)) == separable);
  }
}

TEST_CASE("the worked perceptron example, step by step") {
  const nn::Matrix<double> x{{1, -2, 0}, {0, 1.5, -0.5}, {-1, 1, 0.5}};
  const nn::Matrix<double> d{{-1}, {-1}, {1}};
  nn::Perceptron<double, nn::Sign> start(3);
  start.weights() << 1, -1, 0;
  start.bias() << -0.5;

  const nn::Matrix<double> after{{0.8, -0.6, 0, -0.7}, {0.8, -0.6, 0, -0.7}, {0.6, -0.4, 0.1, -0.5}};
  const std::array nets{2.5, -1.6, -2.1};
  auto unit = start;
  for (nn::Index row = 0; row < 3; ++row) {
    CHECK(unit.weights().row(0).dot(x.row(row)) + unit.bias()[0] == Approx(nets[row]));
    train(unit, x.row(row), d.row(row), nn::PerceptronRule{.rate = 0.1}, {.max_epochs = 1});
    CHECK(test::distance(unit.parameters().transpose(), after.row(row)) < 1e-12);
  }
  const nn::Report report = train(start, x, d, nn::PerceptronRule{.rate = 0.1}, {.shuffle = false});
  CHECK(report.epochs == 5);
  CHECK(report.stop == nn::Stop::goal);
  CHECK(test::distance(start.parameters(), Eigen::Vector4d(-0.2, 0.3, 0.5, -0.3)) < 1e-12);
}

TEST_CASE("keep_best ends on the best epoch") {
  nn::Random random(GENERATE(1, 2, 3));
  const nn::Matrix<double> x = random.uniform_matrix<double>(80, 2);
  nn::Matrix<double> y(80, 1);
  for (nn::Index row = 0; row < 80; ++row) y(row, 0) = x(row, 0) + 0.4 * random.normal() > 0 ? 1 : 0;
  nn::Perceptron<double> unit(2);
  const nn::Report report = train(unit, x, y, nn::PerceptronRule{.keep_best = true}, {.max_epochs = 50});
  CHECK(report.loss == *std::min_element(report.history.begin(), report.history.end()));
  CHECK(report.loss == Approx((unit.predict(x) - y).squaredNorm() / 160));
}

TEST_CASE("two layers realise XOR and all 256 functions of three inputs") {
  nn::TwoLayerPerceptron<double> gate(2);
  train(gate, test::two_bits, test::xor_targets, nn::PerceptronRule{});
  CHECK(gate.predict(test::two_bits) == test::xor_targets);
  CHECK(gate({1, 0})[0] == 1);
  CHECK_REFUSED("0.5 at row 0, column 1", gate({1, 0.5}));

  nn::Matrix<double> x(8, 3);
  for (unsigned row = 0; row < 8; ++row) x.row(row) = bits(row, 3).transpose();
  int realised = 0;
  for (unsigned table = 0; table < 256; ++table) {
    nn::TwoLayerPerceptron<double> network(3);
    train(network, x, bits(table, 8), nn::PerceptronRule{});
    realised += network.predict(x) == bits(table, 8) ? 1 : 0;
  }
  CHECK(realised == 256);
}

TEST_CASE("a perceptron refuses targets that it cannot give") {
  nn::Perceptron<double> gate(2);
  const nn::Vector<double> before = gate.parameters();
  const nn::Matrix<double> bipolar{{-1}, {-1}, {-1}, {1}};
  CHECK_REFUSED("run from -1 to 1, but the output activation gives only 0 and 1",
                train(gate, test::two_bits, bipolar, nn::PerceptronRule{}));
  CHECK_REFUSED("rate is 0", train(gate, test::two_bits, test::xor_targets, nn::PerceptronRule{.rate = 0}));
  CHECK(gate.parameters() == before);
  nn::Perceptron<double, nn::Sign> sign(2);
  CHECK_REFUSED("only -1 and 1", train(sign, test::two_bits, test::xor_targets, nn::PerceptronRule{}));
}

}  // namespace perceptron_test
