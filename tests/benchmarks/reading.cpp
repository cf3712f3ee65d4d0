// read_csv beside pandas, on 200 MB of short numbers and on 200 MB of full-precision ones.
#include <filesystem>

#include "benchmarks/bench.hpp"
#include "neurette/core/random.hpp"
#include "neurette/io/csv.hpp"
#include "neurette/io/markup.hpp"

namespace nn = neurette;

int main() {
  const std::string path = (std::filesystem::temp_directory_path() / "neurette-reading.csv").string();
  for (const int digits : {5, 17}) {
    nn::Random random(digits);
    std::string block;
    for (int cell = 1; cell <= 500'000; ++cell) {
      block += nn::rounded(100 * random.normal(), digits) + (cell % 10 == 0 ? "\n" : ",");
    }
    std::string text = "a,b,c,d,e,f,g,h,i,j\n";
    while (text.size() < 200'000'000) text += block;
    nn::write_file(path, text);

    double ours = 1e9;
    double sum = 0;
    for (int round = 0; round < 2; ++round) {
      nn::Table table;
      ours = std::min(ours, bench::once([&] { table = nn::read_csv(path); }));
      sum = table.matrix("a").sum();
    }
    const std::vector<double> pandas = bench::python("reading.py", "'" + path + "'");
    std::filesystem::remove(path);
    if (pandas.size() == 2 && std::abs(pandas[1] - sum) > 1e-3) return std::puts("pandas read other values"), 1;
    bench::compare("Read 200 MB of " + std::to_string(digits) + "-digit numbers", ours, "pandas",
                   pandas.empty() ? bench::not_run : pandas[0], 1, "s");
  }
}
