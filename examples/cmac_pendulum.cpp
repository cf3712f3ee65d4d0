// A CMAC beside a PD loop learns the torque that a pendulum needs, from the loop's own effort.
#include <cstdio>
#include <neurette/io/plot/chart.hpp>
#include <neurette/networks/cmac.hpp>

namespace nn = neurette;

int main() {
  constexpr double period = 0.005;
  constexpr int cycle = 800;
  constexpr double frequency = 2 * std::numbers::pi / (cycle * period);
  nn::Cmac<double> torque({-1.2, -2}, {1.2, 2});  // over the wanted angle and speed

  double angle = 0, speed = frequency;
  std::vector<double> errors;
  for (int round = 0; round < 12; ++round) {
    double squares = 0;
    for (int k = 0; k < cycle; ++k) {
      const double phase = frequency * k * period;
      const std::array wanted{std::sin(phase), frequency * std::cos(phase)};
      const double correction = 40 * (wanted[0] - angle) + 10 * (wanted[1] - speed);
      std::array learned{0.0};
      torque(wanted, learned);
      if (round >= 2) torque.adjust(wanted, std::array{0.02 * correction});
      squares += std::pow(wanted[0] - angle, 2);
      speed += period * (correction + learned[0] - 0.3 * speed - 9.8 * std::sin(angle));
      angle += period * speed;
    }
    errors.push_back(std::sqrt(squares / cycle));
  }
  std::printf("RMS tracking error: %.4f rad with PD alone, %.4f rad after ten swings of learning\n", errors[1],
              errors.back());
  nn::Chart("Learning starts at swing 2", "swing", "RMS error, rad").series(errors).log_y().save("cmac_pendulum.svg");
}
