#pragma once

/// `export_c(model, "name.c")` and `to_c(model, "name")` for networks and estimators.
#include "neurette/io/c_export/cmac.hpp"
#include "neurette/io/c_export/estimator.hpp"
#include "neurette/io/c_export/feedforward.hpp"
#include "neurette/io/c_export/files.hpp"
#include "neurette/io/c_export/mlp.hpp"
#include "neurette/io/c_export/predictive.hpp"
#include "neurette/io/c_export/rbf.hpp"
