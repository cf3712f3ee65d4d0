// Boltzmann machines learn the distribution of bars on a 3 by 3 grid, and complete a half-seen one.
#include <cstdio>
#include <neurette/networks/rbm.hpp>

namespace nn = neurette;

int main() {
  nn::Matrix<double> bars = nn::Matrix<double>::Zero(6, 9);
  for (int i = 0; i < 9; ++i) bars(i / 3, i) = bars(3 + i % 3, i) = 1;

  nn::Rbm<double> restricted(9, 8);
  const double before = restricted.general().kl_divergence(bars);
  train(restricted, bars, nn::ContrastiveDivergence{.rate = 0.3, .steps = 5}, {.max_epochs = 2000});
  std::printf("restricted: the KL divergence fell from %.2f to %.2f\n", before,
              restricted.general().kl_divergence(bars));

  nn::Boltzmann<double> machine(9, 4);
  train(machine, bars, nn::BoltzmannRule{.rate = 0.3}, {.max_epochs = 2000});
  std::printf("general: the KL divergence is %.2f\n", machine.kl_divergence(bars));

  nn::Vector<double> state = nn::Vector<double>::Zero(machine.units());
  state[1] = state[4] = 1;
  machine.anneal(state, {.held = {1, 4}});
  std::puts("given the top two pixels of the middle column, annealing sees");
  for (int i = 0; i < 9; ++i) std::printf(i % 3 == 2 ? "%c\n" : "%c", state[i] > 0 ? '#' : '.');
}
