// OpenCV's ANN_MLP on one thread. Work: gradient, as epochs of its one full-batch rule, less the cost of a call.
#include <opencv2/ml.hpp>

#include "benchmarks/peers/job.hpp"

int main(int argc, char** argv) {
  using cv::ml::ANN_MLP;
  bench::Job job(argc, argv);
  cv::setNumThreads(1);
  std::vector<float> x = job.noise(job.rows * job.sizes.front());
  std::vector<float> y = job.noise(job.rows * job.sizes.back(), 0.9);
  const int rows = static_cast<int>(job.rows);
  const auto data =
      cv::ml::TrainData::create(cv::Mat(x).reshape(1, rows), cv::ml::ROW_SAMPLE, cv::Mat(y).reshape(1, rows));
  const auto net = ANN_MLP::create();
  net->setLayerSizes(std::vector<int>(job.sizes.begin(), job.sizes.end()));
  net->setActivationFunction(ANN_MLP::SIGMOID_SYM, 2, 1);
  net->setTrainMethod(ANN_MLP::RPROP);
  const auto time = [&](int epochs) {
    net->setTermCriteria({cv::TermCriteria::COUNT, epochs, 0});
    return bench::best([&] { net->train(data, ANN_MLP::NO_INPUT_SCALE | ANN_MLP::NO_OUTPUT_SCALE); }, 0.03);
  };
  return job.print(time(3) - time(1), 2);
}
