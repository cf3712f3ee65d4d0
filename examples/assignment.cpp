// A continuous Hopfield network gives four jobs to four workers at the least cost.
#include <cstdio>
#include <neurette/networks/continuous_hopfield.hpp>

namespace nn = neurette;

int main() {
  const nn::Matrix<double> hours{{9, 2, 7, 8}, {6, 4, 3, 7}, {5, 8, 1, 8}, {7, 6, 9, 4}};
  const nn::ContinuousHopfield<double> net = nn::assignment_network(hours);
  nn::Vector<double> outputs = net.neutral();
  const double start = net.energy(outputs);
  const nn::Report report = net.settle(outputs);
  std::printf("%s after %td steps; the energy fell from %.3f to %.3f\n", to_string(report.stop).data(), report.epochs,
              start, report.loss);
  const std::vector<nn::Index> jobs = nn::solve_assignment(hours);  // settles, and also breaks ties
  double total = 0;
  for (nn::Index worker = 0; worker < 4; ++worker) {
    const nn::Index job = jobs[worker];
    std::printf("worker %td takes job %td (output %.2f)\n", worker, job, outputs[4 * worker + job]);
    total += hours(worker, job);
  }
  std::printf("%.0f hours in all\n", total);
}
