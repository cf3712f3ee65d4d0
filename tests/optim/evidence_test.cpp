#include <Eigen/Cholesky>

#include "neurette/networks/mlp.hpp"
#include "neurette/optim/levenberg_marquardt.hpp"
#include "neurette/training/train.hpp"
#include "support/check.hpp"

namespace evidence_test {

using Numbers = nn::Matrix<double>;

TEST_CASE("on a linear model Bayesian regularisation ends at MacKay's fixed point") {
  nn::Random random(1);
  Numbers design = random.normal_matrix<double>(30, 9);
  design.col(8).setOnes();
  const Numbers y = 4 * design * random.normal_matrix<double>(9, 1) + 2 * random.normal_matrix<double>(30, 1);
  nn::Mlp<double> net({8, 1});
  nn::Trainer<double, nn::LevenbergMarquardt> trainer({.bayesian = true});
  trainer.train(net, design.leftCols(8), y, {.max_epochs = 100});
  const auto& state = trainer.state();
  const Numbers precision = state.beta() * design.transpose() * design + state.alpha() * Numbers::Identity(9, 9);
  const Numbers covariance = precision.llt().solve(Numbers::Identity(9, 9));
  const Numbers w = state.beta() * covariance * design.transpose() * y;
  const double gamma = 9 - state.alpha() * covariance.trace();
  CHECK(test::distance(net.parameters(), w) < 1e-5);
  CHECK(std::abs(state.effective_weights() - gamma) < 1e-5);
  CHECK(std::abs(state.alpha() - gamma / w.squaredNorm()) < 1e-5);
  CHECK(std::abs(state.beta() - (30 - gamma) / (design * w - y).squaredNorm()) < 1e-5);
}

TEST_CASE("a prior for each group switches off the weights that do not matter") {
  nn::Random random(2);
  const Numbers x = random.normal_matrix<double>(40, 20);
  const Numbers y = 3 * x.col(0) - 2 * x.col(1) + random.normal_matrix<double>(40, 1);
  const auto stray_weights = [&](const std::vector<nn::Index>& groups) {
    nn::Mlp<double> net({20, 1});
    nn::train(net, x, y, nn::LevenbergMarquardt{.bayesian = true, .groups = groups, .evidence_every = 2});
    return net.parameters().tail(19).norm();
  };
  std::vector<nn::Index> groups(21, 1);
  groups[0] = groups[1] = 0;
  CHECK(stray_weights(groups) < 0.7 * stray_weights({}));
  CHECK_REFUSED("groups has 2 entries; expected 21", stray_weights({0, 1}));
  CHECK_REFUSED("a weight's group is 5", stray_weights({0, 5}));
}

}  // namespace evidence_test
