#include "neurette/networks/mixture_of_experts.hpp"
#include "neurette/networks/rbf_rules.hpp"
#include "neurette/networks/rbm.hpp"
#include "samples.hpp"

#ifdef _OPENMP
namespace classic_threads_test {
using namespace classic;

std::vector<Matrix> results_on(int threads) {
  const int before = omp_get_max_threads();
  omp_set_num_threads(threads);
  const Matrix x = nn::Random(1).uniform_matrix<double>(12'001, 12, 0, 1);
  const Matrix y = x.rowwise().norm();
  nn::Rbf<double> rbf(12, 20);
  train(rbf, x, y, nn::KMeansCentres{}, {.max_epochs = 3});
  const nn::MixtureOfExperts<double> mixture({12, 3, 1}, 3);
  std::vector<Matrix> results{rbf.predict(x), rbf.gradient(x, y), mixture.gradient(x, y),
                              nn::Rbm<double>(12, 20).reconstruct(x)};
  omp_set_num_threads(before);
  return results;
}

TEST_CASE("The classic networks give the same bits on any number of threads") {
  CHECK((results_on(1) == results_on(3)));
}

}  // namespace classic_threads_test
#endif
