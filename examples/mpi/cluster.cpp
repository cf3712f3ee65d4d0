// Each rank holds its own rows, and all end with the same network. Run it as: mpirun -n 4 cluster
#include <cstdio>
#include <neurette/mpi.hpp>
#include <neurette/neurette.hpp>

namespace nn = neurette;

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);

  // A real program would read this rank's file here.
  const nn::Matrix<double> x = nn::Random(rank).uniform_matrix<double>(5000, 2, 0, 100);
  const nn::Matrix<double> y = (x.col(0).array() / 20).sin() * x.col(1).array() / 100;

  nn::StandardScaler<double> scaler;
  nn::mpi::fit(MPI_COMM_WORLD, scaler, x);
  nn::Mlp<double> net({2, 12, 1});
  const nn::Report report =
      nn::mpi::train(MPI_COMM_WORLD, net, scaler.transform(x), y, nn::LevenbergMarquardt{}, {.max_epochs = 50});
  if (rank == 0) std::printf("The RMSE over the rows of all ranks is %.4f.\n", std::sqrt(2 * report.loss));
  MPI_Finalize();
}
