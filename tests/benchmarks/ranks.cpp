// Training on two MPI ranks beside one, and the parts of an iteration's cost. It starts itself under mpirun.
#include "benchmarks/bench.hpp"

#ifdef NEURETTE_MPIEXEC

#include <neurette/mpi.hpp>
#include <neurette/networks/mlp.hpp>
#include <neurette/optim/levenberg_marquardt.hpp>
#include <neurette/optim/rprop.hpp>

namespace {

namespace nn = neurette;

/// The least of five runs' seconds, each as long as its slowest rank.
template <class Work>
double slowest(Work work) {
  double least = std::numeric_limits<double>::infinity();
  for (int round = 0; round < 5; ++round) {
    MPI_Barrier(MPI_COMM_WORLD);
    least = std::min(least, bench::once([&] {
                       work();
                       MPI_Barrier(MPI_COMM_WORLD);
                     }));
  }
  return least;
}

/// Prints the milliseconds for an epoch of each rule on 8-30-1 in double, then for each one's reduction alone.
void work() {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const nn::Matrix<double> all = nn::Random().uniform_matrix<double>(100000, 8);
  const nn::Matrix<double> x = all.middleRows(rank * all.rows() / ranks, all.rows() / ranks);
  const nn::Matrix<double> y = x.col(0).cwiseProduct(x.col(1));
  const auto epoch = [&](const auto& rule, int epochs) {
    return 1e3 / epochs * slowest([&] {
             nn::Mlp<double> net({8, 30, 1});
             nn::mpi::train(MPI_COMM_WORLD, net, x, y, rule, {.max_epochs = epochs});
           });
  };
  const auto reduction = [&](std::size_t size) {
    std::vector<double> values(size);
    return 1e3 / 100 * slowest([&] {
             for (int i = 0; i < 100; ++i) nn::detail::Ranks(MPI_COMM_WORLD).sum(values);
           });
  };
  const std::array times{epoch(nn::Rprop{}, 20), epoch(nn::LevenbergMarquardt{}, 4), reduction(303), reduction(45754)};
  for (const double time : times) {
    if (rank == 0) std::printf("%g\n", time);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1) {
    MPI_Init(&argc, &argv);
    work();
    return MPI_Finalize();
  }
  const auto run = [&](int ranks) {
    std::vector<double> times = bench::numbers_from(
        "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_btl=self,vader " NEURETTE_MPIEXEC " -n " +
        std::to_string(ranks) + " '" + argv[0] + "' work");
    times.resize(4, bench::not_run);
    return times;
  };
  const std::vector<double> one = run(1);
  const std::vector<double> two = run(2);
  bench::compare("2 ranks: Rprop 8-30-1", two[0], "1 rank", one[0], 1.7, "ms");
  bench::compare("2 ranks: Levenberg-Marquardt 8-30-1", two[1], "1 rank", one[1], 1.7, "ms");
  std::printf("On 2 ranks, summing a gradient takes %.4f ms and the normal equations %.4f ms.\n", two[2], two[3]);
}

#else

int main() { bench::compare("2 ranks", bench::not_run, "1 rank", bench::not_run, 1.7, "ms"); }

#endif
