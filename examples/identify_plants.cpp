// Identifies four nonlinear plants from 2000 samples of random input each, and simulates them under new inputs.

#include <cstdio>
#include <neurette/control/narx.hpp>
#include <neurette/data/metrics.hpp>
#include <neurette/io/plot/chart.hpp>
#include <string>

#include "plants.hpp"

namespace nn = neurette;

int main() {
  std::puts("Free-run RMSE on the test input, as a share of the output's standard deviation");
  std::puts("plant  lags  weights     NARX  linear ARX");
  for (const char name : {'A', 'B', 'C', 'D'}) {
    const plants::Matrix u = plants::training_input(name);
    nn::Narx<double> plant;
    plant.fit(u, plants::respond(name, u));

    const plants::Matrix test_u = plants::test_input(name);
    const plants::Matrix y = plants::respond(name, test_u);
    const plants::Matrix simulated = plant.simulate(test_u, y.topRows(5));
    const plants::Matrix linear = plant.arx().simulate(test_u, y.topRows(5));
    const double deviation = nn::rmse(y, y.colwise().mean().replicate(y.rows(), 1));
    std::printf("%c      %td+%td   %7td  %6.2f%%  %9.1f%%\n", name, plant.lags().outputs, plant.lags().inputs,
                plant.model().network.parameters().size(), 100 * nn::rmse(y, simulated) / deviation,
                100 * nn::rmse(y, linear) / deviation);

    nn::Chart(std::string("Free run of plant ") + name, "sample", "y")
        .series(y.col(0), {.label = "plant", .colour = nn::Style::grey, .size = 4})
        .series(simulated.col(0), {"NARX"})
        .series(linear.col(0), {.label = "linear ARX", .dashed = true})
        .save(std::string("plant_") + name + ".svg");
  }
  std::puts("Wrote plant_A.svg to plant_D.svg");
}
