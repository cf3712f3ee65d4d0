// FANN in float. Work: one, gradient, online.
#include <floatfann.h>

#include "benchmarks/peers/job.hpp"

int main(int argc, char** argv) {
  bench::Job job(argc, argv);
  const std::vector<unsigned> sizes(job.sizes.begin(), job.sizes.end());
  fann* net = fann_create_standard_array(sizes.size(), sizes.data());
  fann_set_activation_function_hidden(net, FANN_SIGMOID_SYMMETRIC);
  fann_set_activation_steepness_hidden(net, 1);
  fann_set_activation_function_output(net, FANN_LINEAR);
  fann_set_activation_steepness_output(net, 1);
  fann_set_train_error_function(net, FANN_ERRORFUNC_LINEAR);
  fann_set_learning_rate(net, 1e-3F);
  fann_set_training_algorithm(net, job.work == "online" ? FANN_TRAIN_INCREMENTAL : FANN_TRAIN_BATCH);

  fann_train_data* data = fann_create_train(job.rows, sizes.front(), sizes.back());
  for (long row = 0; row < job.rows; ++row) {
    std::copy_n(job.noise(sizes.front()).begin(), sizes.front(), data->input[row]);
    std::copy_n(job.noise(sizes.back()).begin(), sizes.back(), data->output[row]);
  }
  job.print(bench::best([&] {
    if (job.work == "one") {
      for (long row = 0; row < job.rows; ++row) bench::keep(fann_run(net, data->input[row]));
    } else {
      fann_train_epoch(net, data);
    }
  }));
  fann_destroy_train(data);
  fann_destroy(net);
}
