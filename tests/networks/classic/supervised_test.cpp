#include "neurette/networks/cmac.hpp"
#include "neurette/networks/feedforward.hpp"
#include "neurette/networks/mixture_of_experts.hpp"
#include "neurette/networks/rbf_rules.hpp"
#include "neurette/optim/adam.hpp"
#include "neurette/optim/levenberg_marquardt.hpp"
#include "neurette/training/train.hpp"
#include "samples.hpp"

namespace supervised_test {
using namespace classic;

TEST_CASE("One hidden unit and a skip solve XOR") {
  const Matrix x{{0, 0}, {0, 1}, {1, 0}, {1, 1}};
  const Matrix y{{0}, {1}, {1}, {0}};
  nn::Feedforward<double> net({2, 1, 1}, {.seed = GENERATE(range(0, 5)), .skips = {{0, 2}}});
  CHECK(train(net, x, y, nn::LevenbergMarquardt{}, {.goal = 1e-10}).stop == nn::Stop::goal);
  const Matrix hidden = ((x * net.weights(0, 1).transpose()).array() + net.bias(1)[0]).tanh();
  const Matrix by_hand = (hidden * net.weights(1, 2) + x * net.weights(0, 2).transpose()).array() + net.bias(2)[0];
  CHECK(test::distance(by_hand, y) < 1e-4);
}

TEST_CASE("Masked weights stay exactly zero under any rule") {
  const int seed = GENERATE(1, 2, 3);
  nn::Random random(seed);
  const Matrix x = random.normal_matrix<double>(40, 3);
  const Matrix y = random.normal_matrix<double>(40, 2);
  const Matrix mask{{1, 0, 1}, {0, 1, 0}};
  nn::Feedforward<double> net({3, 4, 2, 2}, {.seed = seed, .skips = {{0, 2}}});
  net.set_mask(0, 2, mask);
  CHECK(train(net, x, y, nn::Adam{.rate = 0.01, .batch_size = 8}, {.max_epochs = 5}).epochs == 5);
  CHECK(train(net, x, y, nn::LevenbergMarquardt{}, {.max_epochs = 5}).epochs == 5);
  CHECK(net.weights(0, 2).cwiseSign().cwiseAbs() == mask);
  CHECK_REFUSED("row 1, column 0 (counted from 0) was removed", net.set_weights(0, 2, Matrix::Ones(2, 3)));
  net.set_weights(0, 2, mask);
  CHECK(net.weights(0, 2) == mask);
  CHECK_REFUSED("expected 0 or 1", net.set_mask(0, 2, 2 * mask));
  CHECK_REFUSED("nothing connects layer 0 to layer 3", net.weights(0, 3));
  CHECK_REFUSED("already connected", nn::Feedforward<double>({2, 2, 1}, {.skips = {{0, 1}}}));
}

TEST_CASE("An RBF network follows its formula, in batches and in its runner") {
  nn::Random random(1);
  nn::Rbf<double> net(3, GENERATE(1, 7, 37), GENERATE(1, 2));
  net.parameters() = random.uniform_matrix<double>(net.parameters().size(), 1);
  const Matrix x = random.normal_matrix<double>(65, 3);
  const Matrix y = net.predict(x);
  nn::RbfRunner<double> run = net.runner();
  Vector expected;
  for (Index row = 0; row < x.rows(); row += 16) {
    expected = net.bias();
    for (Index j = 0; j < net.units(); ++j) {
      const double distance = (x.row(row) - net.centres().row(j)).norm() / net.widths()[j];
      expected += net.weights().col(j) * std::exp(-distance * distance / 2);
    }
    Vector output(net.outputs());
    run(std::array{x(row, 0), x(row, 1), x(row, 2)}, nn::detail::span_of(output));
    CHECK(test::distance(y.row(row).transpose(), expected) + test::distance(output, expected) < 1e-12);
  }
}

TEST_CASE("One centre a row interpolates exactly") {
  const int seed = GENERATE(range(0, 4));
  nn::Random random(seed);
  const Matrix x = random.uniform_matrix<double>(40, 3);
  const Matrix y = random.normal_matrix<double>(40, 2);
  nn::Rbf<double> net(3, 40, 2);
  train(net, x, y, nn::KMeansCentres{.ridge = 0}, {.seed = seed});
  CHECK(test::distance(net.predict(x), y) < 1e-8);
  train(net, x, y, nn::OrthogonalLeastSquares{.ridge = 0}, {.seed = seed});
  CHECK(test::distance(net.predict(x), y) < 1e-8);
  net = nn::Rbf<double>(3, 40, 2);
  net.centres() = x;
  train(net, x, y, nn::OutputRidge{.ridge = 0});
  CHECK(test::distance(net.predict(x), y) < 1e-7);
}

TEST_CASE("RBF networks beat a linear fit on concrete, and a gradient rule refines them") {
  const int seed = GENERATE(1, 2, 3);
  const Matrix table = standardised("concrete.csv", 9);
  const Matrix x = table.leftCols(8);
  const Matrix y = table.rightCols(1);
  std::vector<double> kept(x.rows(), 1);
  std::vector<double> held_out(x.rows(), 0);
  for (Index row = seed; row < x.rows(); row += 5) std::swap(kept[row], held_out[row]);
  const nn::TrainOptions options{.max_epochs = 60, .seed = seed, .row_weights = kept};
  nn::Mlp<double> line({8, 1});
  train(line, x, y, nn::LevenbergMarquardt{}, options);

  nn::Rbf<double> net(8, 60);
  train(net, x, y, nn::KMeansCentres{}, options);
  CHECK(net.loss(x, y, held_out) < 0.8 * line.loss(x, y, held_out));
  train(net, x, y, nn::OrthogonalLeastSquares{.candidates = 300}, options);
  CHECK(net.loss(x, y, held_out) < 0.6 * line.loss(x, y, held_out));
  net = nn::Rbf<double>(8, 10);
  const double direct = train(net, x, y, nn::KMeansCentres{}, options).loss;
  CHECK(train(net, x, y, nn::LevenbergMarquardt{}, options).loss < direct / 3);
  CHECK(net.loss(x, y, held_out) < 0.5 * line.loss(x, y, held_out));
}

TEST_CASE("Orthogonal least squares finds the true centres, and stops at a goal or by validation") {
  nn::Random random(GENERATE(1, 2, 3));
  const Matrix x = Vector::LinSpaced(101, -5, 5);
  nn::Rbf<double> truth(1, 2);
  truth.centres() << -3, 2.5;
  truth.weights() << 1, -1;
  truth.set_widths({0.5, 0.5});
  Matrix y = truth.predict(x);
  nn::Rbf<double> net(1, 30);
  CHECK(train(net, x, y, nn::OrthogonalLeastSquares{.width = 0.5}, {.goal = 1e-6}).stop == nn::Stop::goal);
  REQUIRE(net.units() == 2);
  CHECK(net.centres().prod() == Approx(-7.5));

  y += 0.05 * random.normal_matrix<double>(101, 1);
  net = nn::Rbf<double>(1, 30);
  std::vector<Index> every_third;
  for (Index row = 1; row < x.rows(); row += 3) every_third.push_back(row);
  const nn::Report report =
      train(net, x, y, nn::OrthogonalLeastSquares{.width = 0.5}, {.validation_rows = every_third, .patience = 4});
  CHECK(report.stop == nn::Stop::validation);
  CHECK(net.units() == report.best_epoch);
  CHECK(report.validation_history[net.units() - 1] == Approx(report.validation_loss).epsilon(1e-6));
  CHECK_REFUSED("30 units, but only 9 training rows",
                train(net = nn::Rbf<double>(1, 30), x.topRows(9), y.topRows(9), nn::KMeansCentres{}));
}

template <class Runner>
void check_online_update(Runner run) {
  const std::array input{0.3, -0.2};
  const std::array target{2.0};
  std::array output{0.0};
  CHECK(test::allocations_in([&] { run.update(input, target, 0.25) && run(input, output); }) == 0);
  CHECK(output[0] == Approx(0.5));
  const Vector before = run.parameters();
  CHECK_FALSE(run.update(std::array{test::nan, 0.0}, target, 0.5));
  CHECK_FALSE(run.update(std::array{test::infinity, 0.0}, target, 0.5));
  CHECK_FALSE(run.update(input, std::array{test::infinity}, 0.5));
  CHECK_FALSE(run.update(input, input, 0.5));
  CHECK_FALSE(run.update(input, target, 3));
  CHECK(run.parameters() == before);
  CHECK_FALSE(run(target, output));
  CHECK(std::isnan(output[0]));
}

TEST_CASE("Online updates move the output by their rate, allocate nothing, and skip bad samples") {
  check_online_update(nn::Rbf<double>(2, 11).runner());
  check_online_update(nn::Cmac<double>({-1, -1}, {1, 1}).runner());
  check_online_update(nn::Cmac<double>({-1, -1}, {1, 1}, 1, {.max_cells = 256}));
}

TEST_CASE("What a CMAC learns in one region leaves the others unchanged") {
  nn::Random random(GENERATE(1, 2, 3));
  nn::Cmac<double> net({-1, -1}, {1, 1});
  const Matrix near = random.uniform_matrix<double>(500, 2, -1, -0.13);
  const Matrix far = random.uniform_matrix<double>(500, 2, 0.13, 1);
  CHECK(train(net, near, near.rowwise().norm(), nn::AlbusRule{}).loss < 2e-4);
  CHECK(net.predict(far).isZero(0));
  const Matrix before = net.predict(near);
  CHECK(train(net, far, -far.rowwise().sum(), nn::AlbusRule{}).loss < 5e-4);
  CHECK(net.predict(near) == before);
  CHECK(net({1e300, 5}) == net({1, 1}));
  CHECK_REFUSED("the range of input 1 (counted from 0) is 2 to 2", nn::Cmac<double>({0, 2}, {1, 2}));
  CHECK_REFUSED("expected finite ends", nn::Cmac<double>({0}, {test::infinity}));
}

TEST_CASE("A hashed CMAC learns a path through many inputs, and spreads its tiles evenly") {
  nn::Cmac<double> net(Vector::Constant(10, -1), Vector::Ones(10), 1, {.max_cells = 1 << 14});
  CHECK((net.is_hashed() && net.cells() == 1 << 14));
  Matrix x(2001, 10);
  for (Index i = 0; i < x.size(); ++i) x.data()[i] = std::sin(0.0006 * (i % 2001) * (1.0 + std::floor(i / 2001.0)));
  train(net, x.topRows(2000), x.col(9).head(2000), nn::AlbusRule{});
  CHECK(net.loss(x, x.col(9)) < 1e-3);
  // As many random tiles as cells leave 1 / e of the cells empty.
  const Matrix anywhere = nn::Random(1).uniform_matrix<double>(1024, 10);
  net.parameters().setZero();
  const auto empty = (net.gradient(anywhere, Matrix::Ones(1024, 1)).array() == 0).count();
  CHECK(static_cast<double>(empty) / (1 << 14) == Approx(std::exp(-1)).margin(0.02));
}

TEST_CASE("A CMAC beside a PD loop cuts a pendulum's tracking error tenfold") {
  nn::Random random(GENERATE(1, 2, 3));
  const double mass = random.uniform(0.8, 1.5);
  const double swing = random.uniform(0.7, 1.2);
  nn::Cmac<double> net({-1.3, -2.1}, {1.3, 2.1});
  const auto last_cycle_error = [&](double rate) {
    constexpr double period = 0.005;
    constexpr double frequency = std::numbers::pi / 2;
    double angle = 0, speed = 0, squares = 0;
    for (int k = 0; k < 800 * 15; ++k) {
      const std::array wanted{swing * std::sin(frequency * k * period),
                              swing * frequency * std::cos(frequency * k * period)};
      const double feedback = 40 * (wanted[0] - angle) + 10 * (wanted[1] - speed);
      std::array feedforward{0.0};
      net(wanted, feedforward);
      net.adjust(wanted, std::array{rate * feedback});
      if (k >= 800 * 14) squares += std::pow(wanted[0] - angle, 2);
      speed += period * ((feedback + feedforward[0] - 0.3 * speed) / mass - 9.8 * std::sin(angle));
      angle += period * speed;
    }
    return std::sqrt(squares / 800);
  };
  const double alone = last_cycle_error(0);
  CHECK(last_cycle_error(0.02) < alone / 10);
}

TEST_CASE("The gate of a mixture finds the regimes of a piecewise function") {
  const int seed = GENERATE(range(0, 5));
  nn::Random random(seed);
  const auto regime = [](double u) { return u < -0.3 ? 0 : (u < 0.4 ? 1 : 2); };
  const std::array slopes{-1.5, 2.0, -1.0};
  const std::array offsets{-1.0, 0.0, 0.2};
  const Matrix x = random.uniform_matrix<double>(300, 1);
  Matrix y = 0.02 * random.normal_matrix<double>(300, 1);
  for (Index row = 0; row < 300; ++row) y(row, 0) += offsets[regime(x(row, 0))] + slopes[regime(x(row, 0))] * x(row, 0);
  nn::MixtureOfExperts<double> net({1, 1}, 3, {.seed = seed});
  train(net, x, y, nn::LevenbergMarquardt{}, {.max_epochs = 200});
  for (const double u : {-0.9, -0.4, -0.2, 0.3, 0.5, 0.9}) {
    Index chosen = 0;
    CHECK(net.gate()({u}).maxCoeff(&chosen) > 0.95);
    CHECK(net.expert(chosen).weights(0)(0, 0) == Approx(slopes[regime(u)]).margin(0.05));
    CHECK(net({u})[0] == Approx(offsets[regime(u)] + slopes[regime(u)] * u).margin(0.03));
  }
}

TEST_CASE("A mixture's loss follows its formula") {
  const nn::MixtureOfExperts<double> net({2, 3, 2}, 4, {.gate_hidden = {3}, .noise = 0.5});
  const Matrix x{{0.3, -0.8}};
  const Matrix y{{0.5, 0.1}};
  double likelihood = 0;
  for (Index e = 0; e < 4; ++e) {
    likelihood += net.gate()(x)[e] * std::exp(-(net.expert(e).predict(x) - y).squaredNorm() / 0.5);
  }
  CHECK(net.loss(x, y) == Approx(-0.25 * std::log(likelihood)).epsilon(1e-12));
}

}  // namespace supervised_test
