#include "neurette/networks/competitive.hpp"
#include "neurette/networks/hebbian.hpp"
#include "neurette/networks/som.hpp"
#include "samples.hpp"

namespace unsupervised_test {
using namespace classic;

std::vector<Index> plain_winners(const Matrix& centres, const Matrix& x) {
  std::vector<Index> winners(x.rows());
  for (Index row = 0; row < x.rows(); ++row) {
    (centres.rowwise() - x.row(row)).rowwise().squaredNorm().minCoeff(&winners[row]);
  }
  return winners;
}

TEST_CASE("Both forms of the nearest-centre kernel agree with the plain formula, far from the origin too") {
  nn::Random random(1);
  const Index inputs = GENERATE(1, 19);
  const Matrix x = random.normal_matrix<double>(GENERATE(0, 1, 63, 65), inputs).array() + 1e9;
  nn::CompetitiveLayer<double> layer(GENERATE(1, 5, 17, 43), inputs);
  layer.weights() = random.normal_matrix<double>(layer.units(), inputs).array() + 1e9;
  layer.weights().bottomRows(1) = layer.weights().topRows(1);
  const std::vector<Index> expected = plain_winners(layer.weights(), x);
  CHECK(layer.winners(x) == expected);
  CHECK(layer.winners(nn::RowMajorMatrix<double>(x)) == expected);
  nn::detail::CentreLanes<double> lanes({layer.weights().data(), layer.units(), inputs});
  for (Index row = 0; row < x.rows(); row += 7) {
    lanes.measure(&x(row, 0), x.rows());
    CHECK(lanes.winner() == expected[row]);
  }
}

TEST_CASE("k-means with bounds takes the same steps as plain Lloyd") {
  nn::Random random(GENERATE(1, 2, 3));
  const Matrix x = random.normal_matrix<double>(700, 3);
  nn::CompetitiveLayer<double> layer(9, 3);
  Matrix centres = layer.weights() = x.topRows(9);
  const nn::Report report = train(layer, x, nn::KMeans{.tolerance = 0});
  CHECK((report.stop == nn::Stop::converged && report.epochs > 8));
  for (const double reported : report.history) {
    const std::vector<Index> winners = plain_winners(centres, x);
    centres.setZero();
    for (Index row = 0; row < x.rows(); ++row) {
      centres.row(winners[row]) += x.row(row) / std::count(winners.begin(), winners.end(), winners[row]);
    }
    double loss = 0;
    for (Index row = 0; row < x.rows(); ++row) loss += (x.row(row) - centres.row(winners[row])).squaredNorm() / 1400;
    CHECK(reported == Approx(loss).epsilon(1e-10));
  }
  CHECK(test::distance(layer.weights(), centres) < 1e-12);
}

TEMPLATE_TEST_CASE("A competitive layer recovers separated clusters, with no dead units", "", nn::KMeans,
                   nn::WinnerTakesAll) {
  const int seed = GENERATE(range(0, 5));
  const Matrix centres = 10 * Matrix::Identity(6, 6);
  Matrix x = 0.5 * nn::Random(seed).normal_matrix<double>(600, 6);
  for (Index row = 0; row < 600; ++row) x.row(row) += centres.row(row / 100);
  nn::CompetitiveLayer<double> layer(6, 6);
  if (GENERATE(false, true)) layer.weights().setConstant(1000);
  CHECK(train(layer, x, TestType{}, {.seed = seed}).stop == nn::Stop::converged);
  CHECK(layer.hits(x) == std::vector<Index>(6, 100));
  CHECK(test::distance(layer.predict(centres), centres) < 0.25);
}

TEST_CASE("Several starts keep k-means out of the poor minimum of iris") {
  const Matrix x = standardised("iris.csv", 4);
  const auto worst_loss = [&](const nn::KMeans& rule) {
    double worst = 0;
    for (int seed = 0; seed < 40; ++seed) {
      nn::CompetitiveLayer<double> layer(3, 4);
      worst = std::max(worst, train(layer, x, rule, {.seed = seed}).loss);
    }
    return worst;
  };
  CHECK(worst_loss({}) < 0.5);
  CHECK(worst_loss({.starts = 1}) > 0.6);
}

TEST_CASE("k-means weighs rows, and copes with fewer distinct rows than units") {
  nn::CompetitiveLayer<double> layer(2, 1);
  train(layer, Matrix{{0}, {1}, {10}, {500}}, nn::KMeans{}, {.row_weights = {3, 1, 1, 0}});
  CHECK((layer.weights().minCoeff() == 0.25 && layer.weights().maxCoeff() == 10));
  layer = nn::CompetitiveLayer<double>(3, 1);
  CHECK(train(layer, Matrix::Ones(5, 1), nn::KMeans{}).loss == 0);
  CHECK(layer.winner({test::nan}) == -1);
  layer.weights().setZero();
  CHECK_REFUSED("scale the data", train(layer, Matrix{{1e200}, {-1e200}, {0}, {3e200}}, nn::KMeans{}));
}

TEST_CASE("Kohonen maps of iris are no worse than MiniSom's") {
  // MiniSom 2.3.6, 10 by 10, 10,000 steps: the means of ten seeds for sigma 1, 1.5 and 3, which it shrinks to a third.
  struct Peer {
    double final_radius, quantisation, topographic;
  };
  const Peer peer =
      GENERATE(Peer{0.3, 0.1358, 0.1567}, Peer{nn::Kohonen{}.final_radius, 0.1930, 0.0393}, Peer{1, 0.3244, 0.0080});
  const Matrix x = standardised("iris.csv", 4);
  double quantisation = 0;
  double topographic = 0;
  for (int seed = 0; seed < 10; ++seed) {
    nn::Som<double> map(10, 10, 4);
    train(map, x, nn::Kohonen{.final_radius = peer.final_radius}, {.seed = seed});
    quantisation += map.quantisation_error(x) / 10;
    topographic += map.topographic_error(x) / 10;
  }
  CHECK(quantisation <= peer.quantisation);
  CHECK(topographic <= peer.topographic);
}

TEST_CASE("Every form of Kohonen's rule orders a map over a square") {
  const int seed = GENERATE(1, 2, 3);
  const Matrix x = nn::Random(seed).uniform_matrix<double>(1000, 2);
  nn::Som<double> map(6, 7, 2, {GENERATE(nn::Grid::rectangular, nn::Grid::hexagonal)});
  CHECK(train(map, x, nn::Kohonen{.batch = GENERATE(false, true)}, {.seed = seed}).stop == nn::Stop::converged);
  CHECK(map.quantisation_error(x) < 0.13);
  CHECK(map.topographic_error(x) < 0.02);
}

TEST_CASE("One step of Kohonen's rule follows its formula") {
  nn::Random random(1);
  nn::Som<double> map(4, 5, 2, {GENERATE(nn::Grid::rectangular, nn::Grid::hexagonal)});
  Matrix expected = map.weights() = random.uniform_matrix<double>(20, 2);
  const bool batch = GENERATE(false, true);
  const Matrix x = random.uniform_matrix<double>(9, 2);
  Matrix sums = Matrix::Zero(20, 3);
  for (Index row = 0; row < x.rows(); ++row) {
    const Index winner = plain_winners(expected, x.row(row))[0];
    for (Index unit = 0; unit < 20; ++unit) {
      const double h = std::exp(-(map.positions().row(unit) - map.positions().row(winner)).squaredNorm() / 8);
      sums.row(unit) += h * Eigen::RowVector3d(x(row, 0), x(row, 1), 1);
      if (!batch) expected.row(unit) += 0.3 * h * (x.row(row) - expected.row(unit));
    }
  }
  for (Index unit = 0; unit < 20 && batch; ++unit) expected.row(unit) = sums.row(unit).head(2) / sums(unit, 2);
  train(map, x, nn::Kohonen{0.3, 0.3, 2, 2, 1, batch}, {.shuffle = false});
  CHECK(test::distance(map.weights(), expected) < 1e-12);
}

TEST_CASE("The U-matrix has the mean distance to each unit's neighbours") {
  nn::Som<double> square(2, 2, 1);
  nn::Som<double> hexagons(2, 2, 1, {nn::Grid::hexagonal});
  square.weights() = hexagons.weights() = Matrix{{0}, {1}, {2}, {6}};
  CHECK(test::distance(square.u_matrix(), Matrix{{3, 7.0 / 3}, {7.0 / 3, 5}}) < 1e-12);
  CHECK(test::distance(hexagons.u_matrix(), Matrix{{1.5, 7.0 / 3}, {7.0 / 3, 4.5}}) < 1e-12);
}

TEST_CASE("Oja's rule finds the principal components at any scale and offset") {
  const int seed = GENERATE(range(0, 4));
  nn::Random random(seed);
  const Vector normal = random.normal_matrix<double>(4, 1).normalized();
  const Matrix axes = Matrix::Identity(4, 4) - 2 * normal * normal.transpose();
  const Matrix spread = Eigen::Vector4d(3, 2, 1, 0.5).asDiagonal() * axes;
  const Matrix x = GENERATE(1e-6, 1e4) * ((random.normal_matrix<double>(5000, 4) * spread).array() + 100);
  nn::HebbianLayer<double> layer(4, 2, {.seed = seed});
  CHECK(train(layer, x, nn::Oja{}, {.seed = seed}).stop == nn::Stop::converged);
  for (Index k = 0; k < 2; ++k) {
    CHECK(std::abs(layer.weights().row(k).dot(axes.row(k))) > 0.995);
    CHECK(layer.weights().row(k).norm() == Approx(1).margin(0.005));
  }
}

TEST_CASE("Hebb's rule follows its formula, stores orthonormal keys, and says when it runs away") {
  nn::HebbianLayer<double> unit(2);
  unit.weights() << 1, 0.5;
  train(unit, Matrix{{2, -1}}, nn::Hebb{.rate = 0.1});
  CHECK(test::distance(unit.weights(), Matrix{{1.3, 0.35}}) < 1e-15);
  CHECK(train(unit, Matrix{{2, -1}}, nn::Hebb{.rate = 1, .epochs = 900}).stop == nn::Stop::diverged);
  CHECK(unit.weights().allFinite());

  const Matrix keys{{0.6, 0.8}, {-0.8, 0.6}};
  const Matrix values{{1, 2, 3}, {-4, 0, 5}};
  nn::HebbianLayer<double> memory(2, 3, {.range = 0});
  train(memory, keys, values, nn::Hebb{.rate = 1});
  CHECK(test::distance(memory.predict(keys), values) < 1e-14);
}

}  // namespace unsupervised_test
