#include <neurette/neurette.hpp>

int main() {
  const neurette::Neuron<double, neurette::Threshold> both({1, 1}, -1.5);
  return both({1, 1}) == 1 && both({1, 0}) == 0 ? 0 : 1;
}
