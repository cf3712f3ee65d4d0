// Three ways to look at iris without its labels: principal components, clusters and a Kohonen map.
#include <cstdio>
#include <neurette/data/scalers.hpp>
#include <neurette/io/csv.hpp>
#include <neurette/io/plot/chart.hpp>
#include <neurette/networks/competitive.hpp>
#include <neurette/networks/hebbian.hpp>
#include <neurette/networks/som.hpp>

namespace nn = neurette;

int main() {
  const nn::Table iris = nn::read_csv(NEURETTE_EXAMPLE_DATA "/iris.csv");
  const auto raw = iris.matrix<double>({"Sepal.Length", "Sepal.Width", "Petal.Length", "Petal.Width"});
  nn::StandardScaler<double> scaler;
  scaler.fit(raw);
  const nn::Matrix<double> x = scaler.transform(raw);

  nn::HebbianLayer<double> components(4, 2);
  train(components, x, nn::Oja{});
  std::printf("two components hold %.1f%% of the variance\n",
              100 * components.predict(x).squaredNorm() / x.squaredNorm());

  nn::CompetitiveLayer<double> clusters(3, 4);
  train(clusters, x, nn::KMeans{});
  const std::vector<nn::Index> sizes = clusters.hits(x);
  std::printf("k-means finds clusters of %td, %td and %td flowers\n", sizes[0], sizes[1], sizes[2]);

  nn::Som<double> map(10, 10, 4);
  train(map, x, nn::Kohonen{});
  std::printf("the map has quantisation error %.3f and topographic error %.3f\n", map.quantisation_error(x),
              map.topographic_error(x));

  nn::Chart chart("U-matrix of iris: a ridge parts setosa from the rest", "grid column", "grid row");
  chart.heat_map(map.u_matrix());
  const nn::Matrix<double> places = map.positions()(map.winners(x), Eigen::indexing::all) +
                                    nn::Random(1).uniform_matrix<double>(x.rows(), 2, -0.25, 0.25);
  for (nn::Index first = 0; first < x.rows(); first += 50) {
    chart.points(places.col(0).segment(first, 50), places.col(1).segment(first, 50),
                 {iris.column("Species").label(first), static_cast<int>(first / 50) + 1});
  }
  chart.size(560, 520).save("kohonen_map.svg");
}
