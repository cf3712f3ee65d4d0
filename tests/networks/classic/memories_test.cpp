#include <algorithm>

#include "neurette/networks/bam.hpp"
#include "neurette/networks/continuous_hopfield.hpp"
#include "neurette/networks/hopfield.hpp"
#include "samples.hpp"

namespace memories_test {
using namespace classic;

TEST_CASE("200 Hopfield units recall 10 patterns with 15% flipped, and the energy never rises") {
  const int seed = GENERATE(range(0, 5));
  nn::Random random(seed);
  const Matrix stored = patterns(random, 10, 200);
  nn::Hopfield<double> memory(200);
  memory.store(stored.topRows(4));
  CHECK(memory.store(stored.bottomRows(6)).holds_all());
  CHECK(test::distance(memory.weights(), (stored.transpose() * stored - 10 * Matrix::Identity(200, 200)) / 200) == 0);
  for (Index p = 0; p < 10; ++p) CHECK(memory.recall(flipped(stored, p, 30, random)) == stored.row(p).transpose());

  Matrix states = patterns(random, 2, 200);
  const double start = memory.energy(states.row(1));
  nn::Report report = memory.settle(states.row(1), {.seed = seed});
  CHECK(report.stop == nn::Stop::converged);
  CHECK(report.loss == Approx(memory.energy(states.row(1))));
  report.history.insert(report.history.begin(), start);
  CHECK((never_rises(report.history) && report.loss < start));
}

TEST_CASE("The pseudo-inverse rule stores correlated patterns that Hebb's cannot") {
  nn::Random random(GENERATE(range(0, 5)));
  const Matrix base = patterns(random, 1, 100);
  Matrix stored(13, 100);
  for (Index p = 0; p < 12; ++p) stored.row(p) = flipped(base, 0, 20, random);
  stored.row(12) = stored.row(0);
  CHECK(nn::Hopfield<double>(100).store(stored).unstable.size() > 6);
  nn::Hopfield<double> memory(100, {nn::Storage::pseudo_inverse});
  CHECK(memory.store(stored).holds_all());
  for (Index p = 0; p < 12; ++p) CHECK(memory.recall(flipped(stored, p, 5, random)) == stored.row(p).transpose());
}

TEST_CASE("A recall that does not settle is reported, and bad patterns are refused") {
  nn::Hopfield<double> memory(2);
  memory.store(Matrix{{1, -1}});
  Vector state = Vector::Ones(2);
  const nn::Report report = memory.settle(state, {.max_sweeps = 9, .synchronous = true});
  CHECK((report.stop == nn::Stop::max_epochs && report.epochs == 9));
  CHECK_REFUSED("had not settled after 1000 sweeps", memory.recall(state, {.synchronous = true}));
  CHECK(memory.recall(state).sum() == 0);
  CHECK_REFUSED("has 0 at row 1, column 0 (counted from 0); expected +1 or -1", memory.store(Matrix{{1, 1}, {0, 1}}));
  CHECK_REFUSED("has 3 values; expected 2", memory.recall({1, 1, 1}));
  CHECK_REFUSED("expected 1 to 16384", nn::Hopfield<double>(1'000'000));
}

TEST_CASE("The energy of a continuous Hopfield network falls to a fixed point") {
  nn::Random random(GENERATE(range(0, 5)));
  const Matrix half = random.normal_matrix<double>(12, 12);
  const Matrix weights = half + half.transpose();
  const Vector bias = random.normal_matrix<double>(12, 1);
  const nn::ContinuousHopfield<double> net(weights, bias, {-1, 2, 2});
  Vector outputs = random.uniform_matrix<double>(12, 1);
  const double start = net.energy(outputs);
  const nn::Report report = net.settle(outputs);
  CHECK(report.stop == nn::Stop::converged);
  CHECK((never_rises(report.history) && report.history.front() < start));
  CHECK(test::distance(outputs, (weights * outputs + bias).array().tanh()) < 1e-5);
  outputs = net.neutral();
  CHECK(net.settle(outputs, {.max_steps = 3}).stop == nn::Stop::max_epochs);
  CHECK_REFUSED("expected symmetric weights", nn::ContinuousHopfield<double>(half, bias));
  CHECK_REFUSED("expected outputs from -1 to 1", net.energy(Vector::Constant(12, 2)));
}

TEST_CASE("A continuous Hopfield network solves an assignment problem") {
  const Matrix costs = nn::Random(GENERATE(range(0, 5))).uniform_matrix<double>(5, 5, 0, 100);
  const auto cost = [&](const std::vector<Index>& jobs) {
    double sum = 0;
    for (Index worker = 0; worker < 5; ++worker) sum += costs(worker, jobs[worker]);
    return sum;
  };
  std::vector<Index> jobs{0, 1, 2, 3, 4};
  std::vector<Index> best = jobs;
  while (std::next_permutation(jobs.begin(), jobs.end())) best = cost(jobs) < cost(best) ? jobs : best;
  CHECK(nn::solve_assignment(costs) == best);
  jobs = nn::solve_assignment(Matrix::Ones(5, 5));
  CHECK(std::is_permutation(jobs.begin(), jobs.end(), best.begin()));
}

TEST_CASE("A BAM recalls noisy pairs from either side, and reports those that it cannot hold") {
  nn::Random random(GENERATE(range(0, 5)));
  const Matrix x = patterns(random, 40, 120);
  const Matrix y = patterns(random, 40, 80);
  nn::Bam<double> memory(120, 80);
  CHECK(memory.store(x.topRows(4), y.topRows(4)).holds_all());
  for (Index p = 0; p < 4; ++p) {
    for (const auto& pair :
         {memory.recall(flipped(x, p, 18, random)), memory.recall_backward(flipped(y, p, 12, random))}) {
      CHECK((pair.x == x.row(p).transpose() && pair.y == y.row(p).transpose()));
      CHECK((pair.report.stop == nn::Stop::converged && never_rises(pair.report.history)));
    }
  }
  CHECK(memory.recall(flipped(x, 0, 18, random), 1).report.stop == nn::Stop::max_epochs);
  const std::vector<Index> unstable = memory.store(x.bottomRows(36), y.bottomRows(36)).unstable;
  CHECK(unstable.size() > 30);
  const Matrix forward = (x * memory.weights().transpose()).cwiseSign();
  const Matrix backward = (y * memory.weights()).cwiseSign();
  for (Index p = 0; p < 40; ++p) {
    CHECK((forward.row(p) == y.row(p) && backward.row(p) == x.row(p)) ==
          (std::count(unstable.begin(), unstable.end(), p) == 0));
  }
}

}  // namespace memories_test
