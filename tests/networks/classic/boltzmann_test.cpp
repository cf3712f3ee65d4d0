#include "neurette/networks/rbm.hpp"
#include "samples.hpp"

namespace boltzmann_test {
using namespace classic;

Vector bits_of(Index code, Index count) {
  Vector bits(count);
  for (Index i = 0; i < count; ++i) bits[i] = static_cast<double>(code >> i & 1);
  return bits;
}

nn::Boltzmann<double> random_machine(Index visible, Index hidden, int seed) {
  nn::Boltzmann<double> machine(visible, hidden);
  machine.parameters() = nn::Random(seed).uniform_matrix<double>(machine.parameters().size(), 1);
  return machine;
}

TEST_CASE("Sampled frequencies match the exact distribution") {
  const int seed = GENERATE(1, 2, 3);
  const double temperature = GENERATE(1.0, 2.0);
  const nn::Boltzmann<double> machine = random_machine(4, 3, seed);
  Vector exact = Vector::Zero(16);
  for (Index code = 0; code < 128; ++code) {
    const Vector s = bits_of(code, 7);
    exact[code % 16] += std::exp((s.dot(machine.weights() * s) / 2 + s.dot(machine.bias())) / temperature);
  }
  exact /= exact.sum();
  CHECK(test::distance(machine.probabilities(temperature), exact) < 1e-12);
  const Matrix samples = machine.sample(20'000, {.seed = seed, .temperature = temperature, .sweeps = 2});
  const Vector codes = samples * Vector(Eigen::Vector4d(1, 2, 4, 8));
  Vector frequencies = Vector::Zero(16);
  for (const double code : codes) frequencies[static_cast<Index>(code)] += 1.0 / 20'000;
  CHECK(test::distance(frequencies, exact) < 0.012);
}

TEST_CASE("Annealing finds the state of least energy, around the units that are held") {
  const int seed = GENERATE(range(0, 5));
  const nn::Boltzmann<double> machine = random_machine(10, 0, seed);
  double least = test::infinity;
  for (Index code = 1; code < 1024; code += 4) least = std::min(least, machine.energy(bits_of(code, 10)));
  Vector state = bits_of(1, 10);
  const nn::Report report = machine.anneal(state, {.seed = seed, .held = {0, 1}});
  CHECK((report.stop == nn::Stop::converged && state[0] == 1 && state[1] == 0));
  CHECK(machine.energy(state) == Approx(least));
  CHECK(report.loss == Approx(least));
  CHECK_REFUSED("limited to 24", nn::Boltzmann<double>(20, 5).probabilities());
  CHECK_REFUSED("expected 0 or 1", machine.energy(-Vector::Ones(10)));
}

const Matrix stripes{{1, 1, 0, 0, 0, 0}, {0, 0, 1, 1, 0, 0}, {0, 0, 0, 0, 1, 1}, {1, 1, 1, 1, 0, 0}};

TEST_CASE("Learning lowers the exact KL divergence") {
  const int seed = GENERATE(1, 2, 3);
  nn::Boltzmann<double> machine(6, 2, {.seed = seed});
  CHECK(machine.kl_divergence(stripes) == Approx(std::log(16)).margin(0.2));
  train(machine, stripes, nn::BoltzmannRule{}, {.seed = seed});
  CHECK(machine.kl_divergence(stripes) < 0.3);

  const Matrix x = stripes.replicate(35, 1);
  for (const nn::ContrastiveDivergence& rule : {nn::ContrastiveDivergence{.rate = 0.3},
                                                {.rate = 0.1, .persistent = true, .epochs = 300},
                                                {.rate = 0.5, .batch_size = 100, .steps = 5, .epochs = 400}}) {
    nn::Rbm<double> restricted(6, 4, {.seed = seed});
    train(restricted, x, rule, {.seed = seed});
    CHECK(restricted.general().kl_divergence(x) < 0.7);
    CHECK(test::distance(restricted.reconstruct(stripes).array().round(), stripes) == 0);
  }
}

TEST_CASE("Hidden units let a Boltzmann machine learn parity, which pairs of units cannot") {
  const int seed = GENERATE(1, 2);
  const Matrix parity{{0, 0, 0}, {0, 1, 1}, {1, 0, 1}, {1, 1, 0}};
  nn::Boltzmann<double> machine(3, 4, {.seed = seed, .range = 1});
  train(machine, parity.replicate(4, 1), nn::BoltzmannRule{.rate = 1}, {.max_epochs = 2000, .seed = seed});
  CHECK(machine.kl_divergence(parity) < std::log(2) / 2);
}

TEST_CASE("A restricted machine's features, reconstruction and free energy follow their formulas") {
  nn::Random random(1);
  nn::Rbm<double> machine(GENERATE(3, 70), GENERATE(2, 19));
  machine.parameters() = random.uniform_matrix<double>(machine.parameters().size(), 1);
  const Matrix x = random.uniform_matrix<double>(GENERATE(1, 65), machine.visible(), 0, 1);
  const auto layer = [](const Matrix& nets, const Vector& bias) -> Matrix {
    return 1 / (1 + (-(nets.rowwise() + bias.transpose())).array().exp());
  };
  const Matrix w = machine.weights();
  const Matrix features = layer(x * w.transpose(), machine.hidden_bias());
  CHECK(test::distance(machine.predict(x), features) < 1e-12);
  CHECK(test::distance(machine.reconstruct(x), layer(features * w, machine.visible_bias())) < 1e-12);
  if (machine.visible() + machine.hidden() > 10) return;
  const Vector chances = machine.general().probabilities();
  CHECK(machine.free_energy({1, 0, 1}) - machine.free_energy({0, 1, 0}) == Approx(std::log(chances[2] / chances[5])));
  CHECK_REFUSED("expected values from 0 to 1", train(machine, -x, nn::ContrastiveDivergence{}));
}

TEST_CASE("A long chain of contrastive divergence steps along the exact gradient of the KL divergence") {
  nn::Rbm<double> machine(6, 3, {.seed = GENERATE(1, 2), .range = 1});
  const Vector start = machine.parameters();
  const Vector exact = test::finite_differences(
      [machine](const Vector& w) mutable {
        machine.parameters() = w;
        return machine.general().kl_divergence(stripes);
      },
      start);
  train(machine, stripes.replicate(5000, 1), nn::ContrastiveDivergence{1, 20'000, 10, false, 1});
  CHECK(test::distance(start - machine.parameters(), exact) < 0.015);
}

}  // namespace boltzmann_test
