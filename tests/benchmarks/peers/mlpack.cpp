// mlpack's FFN in float with ensmallen's Adam, on one thread. Work: adam, in batches of 64.
#include <mlpack/core.hpp>
#include <mlpack/methods/ann.hpp>

#include "benchmarks/peers/job.hpp"

int main(int argc, char** argv) {
  using arma::fmat;
  const bench::Job job(argc, argv);
  mlpack::FFN<mlpack::MeanSquaredErrorType<fmat>, mlpack::GlorotInitialization, fmat> net;
  for (std::size_t l = 1; l < job.sizes.size(); ++l) {
    net.Add<mlpack::Linear<fmat>>(job.sizes[l]);
    if (l + 1 < job.sizes.size()) net.Add<mlpack::TanH<fmat>>();
  }
  const fmat x = 2 * arma::randu<fmat>(job.sizes.front(), job.rows) - 1;
  const fmat y = 2 * arma::randu<fmat>(job.sizes.back(), job.rows) - 1;
  constexpr int epochs = 10;
  ens::Adam adam(1e-3, 64, 0.9, 0.999, 1e-8, epochs * job.rows, -1, true);
  return job.print(bench::best([&] { net.Train(x, y, adam); }), epochs);
}
