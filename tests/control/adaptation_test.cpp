#include "fixtures.hpp"
#include "neurette/control/adaptive_plant.hpp"

namespace adaptation_test {
using fixtures::Matrix;
using nn::Index;
using nn::detail::span_of;

TEST_CASE("the recursive filter solves weighted least squares") {
  nn::RecursiveFilter<double> filter(3, 1e6, 0.9);
  nn::Vector<double> w = nn::Vector<double>::Zero(3);
  Matrix normal = Matrix::Zero(3, 3);
  nn::Vector<double> right = w;
  nn::Random random(1);
  for (int k = 0; k < 100; ++k) {
    const nn::Vector<double> x = random.normal_matrix<double>(3, 1);
    const double y = random.normal();
    filter.forget();
    CHECK(filter.measure(span_of(x), y - x.dot(w), span_of(w)));
    normal = 0.9 * normal + x.lazyProduct(x.transpose());
    right = 0.9 * right + y * x;
  }
  CHECK(test::distance(normal.lazyProduct(w), right) < 1e-8);
  CHECK(test::distance(normal.lazyProduct(filter.covariance()), Matrix::Identity(3, 3)) < 1e-8);
}

TEMPLATE_TEST_CASE("the covariance stays bounded and positive when the input stops varying", "", float, double) {
  nn::RecursiveFilter<TestType> filter(6, 10, 0.9);
  nn::Vector<TestType> w = nn::Vector<TestType>::Zero(6);
  const nn::Vector<TestType> x = nn::Random(1).normal_matrix<TestType>(6, 1);
  const auto learn = [&](int steps, TestType y) {
    for (int k = 0; k < steps; ++k) {
      filter.forget();
      filter.measure(span_of(x), y - x.dot(w), span_of(w));
    }
    return std::abs(x.dot(w) - y);
  };
  CHECK(learn(20000, 1) < 1e-4);
  Matrix covariance = filter.covariance().template cast<double>();
  CHECK(covariance.diagonal().maxCoeff() < 40);
  CHECK(test::distance(covariance, covariance.transpose()) < 1e-5);
  CHECK(Eigen::LLT<Eigen::Ref<Matrix>>(covariance).info() == Eigen::Success);
  CHECK(learn(100, 2) < 1e-3);
}

TEST_CASE("an adapter finds a teacher's weights, and least squares leaves the hidden ones") {
  const nn::Mlp<double> teacher({2, 4, 2}, {.seed = 1, .linear_path = true});
  for (const nn::Adaptation& rule :
       {nn::Adaptation(nn::RecursiveLeastSquares{}), nn::Adaptation(nn::ExtendedKalman{})}) {
    nn::Mlp<double> start = teacher;
    start.weights(1).setZero();
    start.linear_path().setOnes();
    if (rule.all_weights) start.weights(0) *= 1.5;
    nn::Adapter adapter(start, rule);
    const nn::RowMajorMatrix<double> x = nn::Random(2).normal_matrix<double>(1500, 2);
    const nn::RowMajorMatrix<double> y = teacher.predict(x);
    CHECK(test::allocations_in([&] {
            for (Index k = 0; k < x.rows(); ++k) adapter.update({&x(k, 0), 2}, {&y(k, 0), 2});
          }) == 0);
    CHECK(test::distance(adapter.network().predict(x.topRows(50)), y.topRows(50)) < (rule.all_weights ? 0.02 : 1e-4));
    CHECK((adapter.network().weights(0) == start.weights(0)) == !rule.all_weights);

    const nn::Vector<double> weights = adapter.network().parameters();
    const Matrix covariance = adapter.filter().covariance();
    for (const double bad : {test::nan, test::infinity, 1e200}) {
      CHECK(!adapter.update(std::array{bad, 0.0}, std::array{0.0, 0.0}));
      CHECK(!adapter.update(std::array{0.0, 0.0}, std::array{0.0, bad}));
    }
    CHECK(adapter.skipped() == 6);
    CHECK(adapter.network().parameters() == weights);
    CHECK(adapter.filter().covariance() == covariance);
  }
}

TEST_CASE("an adaptive plant learns a new gain, through dead readings") {
  nn::AdaptivePlant<double> adaptive(fixtures::plant('A'));
  plants::Plant changed{'A', 1.3};
  nn::Random random(1);
  double miss = 0;
  CHECK(test::allocations_in([&] {
          for (int k = 0; k < 400; ++k) {
            const double u = random.uniform(-2, 2);
            adaptive.update(u, k % 50 == 10 ? test::nan : changed.y);
            miss = std::abs(adaptive.predicted()[0] - changed.y);
            changed.step(u);
          }
        }) == 0);
  CHECK(adaptive.skipped() == 8);
  CHECK(miss < 0.02);
  CHECK(std::abs(adaptive.plant().linearise({0}, {0}).C(0, 2) - 1.3) < 0.02);
}

}  // namespace adaptation_test
