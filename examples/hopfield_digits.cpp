// A Hopfield network restores digits from noise, and a BAM names them.
#include <cstdio>
#include <neurette/io/plot/chart.hpp>
#include <neurette/networks/bam.hpp>
#include <neurette/networks/hopfield.hpp>

namespace nn = neurette;

constexpr int digits = 4, height = 10, width = 8;
constexpr const char* picture[height] = {"..####.. ...##... .#####.. .....##.", ".######. ..###... #######. ....###.",
                                         "##....## .####... .....##. ...####.", "##....## ...##... .....##. ..##.##.",
                                         "##....## ...##... ....##.. .##..##.", "##....## ...##... ...##... ##...##.",
                                         "##....## ...##... ..##.... ########", "##....## ...##... .##..... ########",
                                         ".######. ...##... ######## .....##.", "..####.. ...##... ######## .....##."};

int main() {
  nn::Matrix<double> patterns(digits, height * width);
  for (int digit = 0; digit < digits; ++digit) {
    for (int i = 0; i < height * width; ++i) {
      patterns(digit, i) = picture[i / width][digit * (width + 1) + i % width] == '#' ? 1 : -1;
    }
  }
  // Digits share much of their background, which the pseudo-inverse rule allows for.
  nn::Hopfield<double> memory(height * width, {.storage = nn::Storage::pseudo_inverse});
  std::printf("digits that the memory cannot hold: %zu\n", memory.store(patterns).unstable.size());

  const nn::Matrix<double> codes{{1, 1, 1, 1}, {1, -1, 1, -1}, {1, 1, -1, -1}, {1, -1, -1, 1}};
  nn::Bam<double> names(height * width, codes.cols());
  std::printf("pairs that the BAM cannot hold: %zu\n", names.store(patterns, codes).unstable.size());

  nn::Random random(1);
  nn::Matrix<double> sheet = nn::Matrix<double>::Constant(2 * height + 1, digits * (width + 1) - 1, NAN);
  for (int digit = 0; digit < digits; ++digit) {
    nn::Vector<double> noisy = patterns.row(digit);
    for (double& pixel : noisy) pixel = random.uniform() < 0.2 ? -pixel : pixel;
    const nn::Vector<double> clean = memory.recall(noisy);
    nn::Index code = 0;
    (codes * names.recall(noisy).y).maxCoeff(&code);
    const auto wrong = [&](const nn::Vector<double>& seen) {
      return (seen.transpose() - patterns.row(digit)).lpNorm<1>() / 2;
    };
    std::printf("digit %c: %2.0f wrong pixels before, %.0f after; the BAM reads %c\n", "0124"[digit], wrong(noisy),
                wrong(clean), "0124"[code]);
    sheet.block(0, digit * (width + 1), height, width) = noisy.reshaped<Eigen::RowMajor>(height, width);
    sheet.block(height + 1, digit * (width + 1), height, width) = clean.reshaped<Eigen::RowMajor>(height, width);
  }
  nn::Chart("Noisy digits, and below them what the memory recalls").heat_map(sheet).save("hopfield_digits.svg");
}
