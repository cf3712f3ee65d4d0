#pragma once

// Everything that needs only Eigen.

#include "neurette/data/class_coder.hpp"
#include "neurette/data/metrics.hpp"
#include "neurette/data/rows.hpp"
#include "neurette/data/scalers.hpp"
#include "neurette/data/split.hpp"
#include "neurette/networks/fixed_mlp.hpp"
#include "neurette/networks/hidden_size.hpp"
#include "neurette/networks/mlp.hpp"
#include "neurette/networks/neuron.hpp"
#include "neurette/networks/perceptron.hpp"
#include "neurette/networks/two_layer_perceptron.hpp"
#include "neurette/optim/adam.hpp"
#include "neurette/optim/backprop.hpp"
#include "neurette/optim/lbfgs.hpp"
#include "neurette/optim/levenberg_marquardt.hpp"
#include "neurette/optim/rprop.hpp"
#include "neurette/training/train.hpp"
