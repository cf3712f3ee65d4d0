#pragma once

// The closed loops that the examples, tests and benchmarks run on the plants of plants.hpp.

#include <neurette/control/excitation.hpp>
#include <neurette/control/narx.hpp>

#include "plants.hpp"

namespace plants {

/// A model of plant A or B from 2000 samples. Plant A needs inputs beyond 2 to follow its reference.
inline neurette::Narx<double> identify(char name, const neurette::NarxOptions& options = {}) {
  const Matrix u = training_input(name) * (name == 'A' ? 2 : 1);
  neurette::Narx<double> model(options);
  model.fit(u, respond(name, u));
  return model;
}

/// A model of the tank from 2000 s of random steps in its pump and inflow.
inline neurette::Narx<double> identify_tank(const neurette::NarxOptions& options = {}) {
  Matrix u(2000, 2);
  u.col(0) = neurette::random_steps(2000, {.low = 0, .high = 100, .shortest = 10, .longest = 60, .seed = 1});
  u.col(1) = neurette::random_steps(2000, {.low = 0, .high = 0.5, .shortest = 20, .longest = 100, .seed = 2});
  neurette::Narx<double> model(options);
  model.fit(u, Tank().respond(u));
  return model;
}

/// What a loop did, one sample a row.
struct Run {
  neurette::Vector<double> wanted, output, input;

  explicit Run(Index rows) : wanted(rows), output(rows), input(rows) {}

  /// The root mean square error over some rows.
  double error(Index first, Index count) const {
    return (output - wanted).segment(first, count).norm() / std::sqrt(static_cast<double>(count));
  }

  /// The same as a share of the reference's root mean square.
  double share(Index first, Index count) const {
    return (output - wanted).segment(first, count).norm() / wanted.segment(first, count).norm();
  }
};

/// Makes plant A or B follow its reference model from rest, with control(r(k), m(k + 1), y(k)) giving u(k). From sample
/// `change` on, the plant has another gain.
template <class Control>
Run follow(char name, Index rows, Control control, Index change = 0, double gain = 1) {
  Plant plant{name};
  Reference reference{name};
  Run run(rows);
  for (Index k = 0; k < rows; ++k) {
    if (k == change) plant.gain = gain;
    run.wanted[k] = reference.step(reference.command(k));
    run.input[k] = control(reference.command(k), run.wanted[k], plant.y);
    run.output[k] = plant.step(run.input[k]);
  }
  return run;
}

/// Runs the tank for 1200 s from rest, with control(set point, reading, inflow) giving the pump. The set point and the
/// measured inflow change in steps, and from 900 s on there is a leak that nothing measures.
template <class Control>
Run regulate_tank(Control control) {
  Tank tank;
  Run run(1200);
  for (Index k = 0; k < 1200; ++k) {
    const double inflow = k / 170 % 2 == 0 ? 0.25 : 0.05;
    run.wanted[k] = std::array{1312.5, 1450.0, 1250.0, 1400.0, 1400.0, 1400.0}[(k + 150) / 250];
    run.output[k] = tank.level();
    run.input[k] = control(run.wanted[k], tank.read(), inflow);
    tank.step(run.input[k], inflow - (k < 900 ? 0 : 0.15));
  }
  return run;
}

/// The PI controller with the least error on that run, from a grid of 24 gains by 24 reset times. It has the same
/// limits, and its integral stops while it pushes against one.
inline Run best_pi_on_tank(double du_max) {
  Run best(0);
  for (int i = 0; i < 24 * 24; ++i) {
    const double gain = 0.02 * std::pow(1.22, i % 24);
    const int grid_row = i / 24;
    const double reset_time = 3 * std::pow(1.22, grid_row);
    double u = 50;
    double integral = 50;
    const Run run = regulate_tank([&](double wanted, double reading, double) {
      const double push = gain * (wanted - reading);
      const double asked = push + integral + push / reset_time;
      u = std::clamp(std::clamp(asked, u - du_max, u + du_max), 0.0, 100.0);
      if ((asked - u) * push <= 0) integral += push / reset_time;
      return u;
    });
    if (i == 0 || run.error(0, 1200) < best.error(0, 1200)) best = run;
  }
  return best;
}

}  // namespace plants
