// ONNX Runtime on one thread, with all graph optimisations, outputs allocated once, and the best of several batch
// sizes. Work: predict.
#include <onnxruntime_cxx_api.h>

#include <array>

#include "benchmarks/peers/job.hpp"

namespace {

// Enough of the protocol-buffer encoding to write a model; the field numbers are those of onnx.proto.
std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 128; value >>= 7U) bytes += static_cast<char>(value | 128U);
  return bytes + static_cast<char>(value);
}
std::string field(unsigned number, long value) { return varint(number << 3U) + varint(value); }
std::string field(unsigned number, const std::string& bytes) {
  return varint(number << 3U | 2U) + varint(bytes.size()) + bytes;
}

std::string tensor(const std::string& name, const std::string& dimensions, const std::vector<float>& values) {
  const std::string raw(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float));
  return field(5, dimensions + field(2, 1) + field(8, name) + field(9, raw));
}

std::string port(const std::string& name, long rows, long columns) {
  const std::string shape = field(1, field(1, rows)) + field(1, field(1, columns));
  return field(1, name) + field(2, field(1, field(1, 1) + field(2, shape)));
}

std::string model(bench::Job& job, long batch) {
  std::string graph =
      field(2, "mlp") + field(11, port("a0", batch, job.sizes.front())) + field(12, port("y", batch, job.sizes.back()));
  for (std::size_t l = 1; l < job.sizes.size(); ++l) {
    const std::string n = std::to_string(l);
    const long in = job.sizes[l - 1];
    const long out = job.sizes[l];
    const bool last = l + 1 == job.sizes.size();
    graph += tensor("w" + n, field(1, in) + field(1, out), job.noise(in * out, 0.2));
    graph += tensor("b" + n, field(1, out), job.noise(out));
    graph += field(1, field(1, "a" + std::to_string(l - 1)) + field(1, "w" + n) + field(1, "b" + n) +
                          field(2, last ? "y" : "z" + n) + field(4, "Gemm"));
    if (!last) graph += field(1, field(1, "z" + n) + field(2, "a" + n) + field(4, "Tanh"));
  }
  return field(1, 8) + field(8, field(2, 13)) + field(7, graph);
}

Ort::Value batch_of(std::vector<float>& values, long first, long rows, long columns) {
  const std::array<std::int64_t, 2> shape{rows, columns};
  return Ort::Value::CreateTensor(Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault),
                                  values.data() + first * columns, rows * columns, shape.data(), 2);
}

}  // namespace

int main(int argc, char** argv) {
  bench::Job job(argc, argv);
  const Ort::Env environment(ORT_LOGGING_LEVEL_ERROR, "peer");
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1).SetInterOpNumThreads(1).SetGraphOptimizationLevel(ORT_ENABLE_ALL);
  std::vector<float> x = job.noise(job.rows * job.sizes.front());
  std::vector<float> y(job.rows * job.sizes.back());
  double least = std::numeric_limits<double>::infinity();
  for (const long batch : {job.rows, 512L}) {
    if (job.rows % batch != 0) continue;
    const std::string bytes = model(job, batch);
    Ort::Session session(environment, bytes.data(), bytes.size(), options);
    std::vector<Ort::IoBinding> bindings;
    for (long first = 0; first < job.rows; first += batch) {
      bindings.emplace_back(session);
      bindings.back().BindInput("a0", batch_of(x, first, batch, job.sizes.front()));
      bindings.back().BindOutput("y", batch_of(y, first, batch, job.sizes.back()));
    }
    const Ort::RunOptions run;
    least = std::min(least, bench::best(
                                [&] {
                                  for (const Ort::IoBinding& binding : bindings) session.Run(run, binding);
                                },
                                0.03));
  }
  return job.print(least);
}
