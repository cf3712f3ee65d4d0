#include "neurette/networks/mlp.hpp"

#include "support/plain_network.hpp"

namespace mlp_test {

/// A user's own activation.
struct Softsign {
  double operator()(double net) const { return net / (1 + std::abs(net)); }
  double derivative(double net, double) const { return 1 / ((1 + std::abs(net)) * (1 + std::abs(net))); }
};

template <class Network>
void check_derivatives(Network start) {
  const Network net = test::scrambled(start, 3, 0.8);
  nn::Random random;
  const nn::Matrix<double> x = random.uniform_matrix<double>(11, net.inputs());
  nn::Matrix<double> y = random.uniform_matrix<double>(11, net.outputs(), 0.1, 0.9);
  for (nn::Index row = 0; row < y.rows(); ++row) y.row(row) /= y.row(row).sum();
  const auto loss_at = [&](const nn::Vector<double>& w) {
    start.parameters() = w;
    return start.loss(x, y);
  };
  CHECK(test::distance(net.gradient(x, y), test::finite_differences(loss_at, net.parameters())) < 1e-8);
  const nn::Matrix<double> jacobian = net.jacobian(x.row(0));
  for (nn::Index k = 0; k < net.outputs(); ++k) {
    const auto output_at = [&](const nn::Vector<double>& at) { return net(at)[k]; };
    CHECK(test::distance(jacobian.row(k).transpose(), test::finite_differences(output_at, x.row(0))) < 1e-8);
  }
}

TEST_CASE("every activation and loss matches finite differences") {
  const std::vector<nn::Index> sizes{3, 5, 4, 2};
  const nn::MlpOptions options{.linear_path = GENERATE(false, true)};
  const std::vector<nn::AnyActivation> smooth{nn::Linear{0.7, 0.2}, nn::Ramp{1.5, 1.2}, nn::Sigmoid{-1, 3, 2},
                                              nn::Tanh{},           nn::Relu{},         nn::Gaussian{}};
  for (const nn::AnyActivation& f : smooth) {
    INFO(f.name());
    check_derivatives(nn::AnyMlp<double>(sizes, options, f, nn::Softmax{}));
    check_derivatives(nn::AnyMlp<double>(sizes, options, nn::Tanh{}, f));
  }
  check_derivatives(nn::AnyMlp<double>(sizes, {.loss = nn::Loss::cross_entropy}, nn::Tanh{}, nn::Sigmoid{}));
  check_derivatives(nn::Mlp<double, Softsign, nn::PerUnit>(sizes, options, {}, {nn::Linear{}, nn::Sigmoid{}}));
}

TEST_CASE("each output unit has its own activation") {
  nn::Mlp<double, Softsign, nn::PerUnit> net({1, 2}, {}, {}, {nn::Relu{}, nn::Sign{}});
  net.weights(0) << 1, 1;
  CHECK(net.predict(nn::Matrix<double>{{-2}, {3}}) == nn::Matrix<double>{{0, -1}, {3, 1}});
}

TEST_CASE("cross-entropy stays exact where the outputs saturate") {
  nn::AnyMlp<float> softmax({1, 2}, {}, nn::Tanh{}, nn::Softmax{});
  softmax.weights(0) << 1, -1;
  CHECK(softmax.loss(nn::Matrix<float>{{500}}, nn::Matrix<float>{{0, 1}}) == Approx(1000));
  nn::AnyMlp<float> logistic({1, 1}, {.loss = nn::Loss::cross_entropy}, nn::Tanh{}, nn::Sigmoid{});
  logistic.weights(0) << 1;
  CHECK(logistic.loss(nn::Matrix<float>{{500}}, nn::Matrix<float>{{0}}) == Approx(500));
  CHECK(logistic.loss(nn::Matrix<float>{{0}}, nn::Matrix<float>{{1}}) == Approx(std::log(2)));
}

TEST_CASE("the trace is a step worked by hand") {
  nn::Mlp<double> net({2, 1, 1});
  net.parameters() << 0.5, -1, 0.25, 2, 0.1;
  const nn::Trace<double> trace = net.trace({1, 2}, {1});
  const double hidden = std::tanh(-1.25);
  const double error = 2 * hidden + 0.1 - 1;
  const double delta = 2 * error * (1 - hidden * hidden);
  CHECK(trace.layers[0].net[0] == Approx(-1.25));
  CHECK(trace.layers[0].output[0] == Approx(hidden));
  CHECK(trace.layers[1].delta[0] == Approx(error));
  CHECK(trace.layers[1].weight_gradient(0, 0) == Approx(error * hidden));
  CHECK(test::distance(trace.layers[0].weight_gradient, nn::Matrix<double>{{delta, 2 * delta}}) < 1e-14);
  CHECK(trace.loss == Approx(error * error / 2));
}

TEST_CASE("row weight 2 is the row twice, and 0 the row left out") {
  const auto net = test::scrambled(nn::Mlp<double>({2, 3, 1}));
  const nn::Matrix<double> x{{1, 2}, {1, 2}, {5, 6}};
  const nn::Matrix<double> y{{1}, {1}, {3}};
  const nn::Matrix<double> weighted_x{{1, 2}, {3, 4}, {5, 6}};
  const nn::Matrix<double> weighted_y{{1}, {2}, {3}};
  CHECK(net.loss(weighted_x, weighted_y, {2, 0, 1}) == Approx(net.loss(x, y)).epsilon(1e-14));
  CHECK(test::distance(net.gradient(weighted_x, weighted_y, {2, 0, 1}), net.gradient(x, y)) < 1e-14);
}

TEST_CASE("float and double agree") {
  const auto precise = test::scrambled(nn::Mlp<double>({2, 30, 20, 2}));
  const nn::AnyMlp<float> single(precise);
  const test::Curve<double> data;
  CHECK(test::distance(single.predict(data.x), precise.predict(data.x)) < 1e-5);
  CHECK(test::distance(single.gradient(data.x, data.y), precise.gradient(data.x, data.y)) < 1e-5);
}

TEST_CASE("start weights follow their rules") {
  const nn::Mlp<double> glorot({40, 60, 1}, {.seed = 2});
  CHECK(glorot.weights(0).cwiseAbs().maxCoeff() == Approx(std::sqrt(0.06)).epsilon(0.01));
  CHECK(glorot.bias(0).isZero());
  CHECK(glorot.parameters() == nn::Mlp<double>({40, 60, 1}, {.seed = 2U}).parameters());
  CHECK(glorot.parameters() != nn::Mlp<double>({40, 60, 1}, {.seed = 3}).parameters());
  const nn::Mlp<double> uniform({40, 60, 1}, {.start = nn::Start::uniform});
  CHECK(uniform.parameters().cwiseAbs().maxCoeff() == Approx(0.3).epsilon(0.01));
  const nn::Mlp<double> spread({2, 9, 1}, {.start = nn::Start::nguyen_widrow});
  for (nn::Index unit = 0; unit < 9; ++unit) CHECK(spread.weights(0).row(unit).norm() == Approx(0.7 * 3));
  CHECK(spread.bias(0).cwiseAbs().maxCoeff() <= 2.1);
}

TEST_CASE("a network that makes no sense is refused") {
  using Any = nn::AnyMlp<double>;
  CHECK_REFUSED("number of layers", Any({3}));
  CHECK_REFUSED("size of layer 1 is 0", Any({3, 0, 1}));
  CHECK_REFUSED("the limit is", Any({100000, 100000, 1}));
  CHECK_REFUSED("output layer only", Any({3, 3, 2}, {}, nn::Softmax{}));
  CHECK_REFUSED("Softmax on 1 output", Any({3, 3, 1}, {}, nn::Tanh{}, nn::Softmax{}));
  CHECK_REFUSED("trained with cross-entropy",
                Any({3, 2}, {.loss = nn::Loss::squared_error}, nn::Tanh{}, nn::Softmax{}));
  CHECK_REFUSED("cross-entropy needs", Any({3, 2}, {.loss = nn::Loss::cross_entropy}));
  CHECK_REFUSED("Ramp's limit is -1", Any({3, 3, 1}, {}, nn::Ramp{1, -1}));
  CHECK_REFUSED("PerUnit has 1 activations; expected 2",
                nn::Mlp<double, Softsign, nn::PerUnit>({3, 2}, {}, {}, {nn::Tanh{}}));
  const Any net({3, 3, 1});
  CHECK_REFUSED("layer is 2; expected 0 to 1", net.weights(2));
  CHECK_REFUSED("no linear path", net.linear_path());
  CHECK_REFUSED("x has 2 columns; expected 3", net.predict(test::two_bits));
  CHECK_REFUSED("the sample is 4 by 2", net(test::two_bits));
}

}  // namespace mlp_test
