#include "neurette/networks/mlp.hpp"
#include "neurette/optim/backprop.hpp"
#include "neurette/training/train.hpp"

int main() {
  neurette::Mlp<double, neurette::Threshold> net({1, 2, 1});
  const neurette::Matrix<double> data{{0}, {1}};
  train(net, data, data, neurette::Backprop{});
}
