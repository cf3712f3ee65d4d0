#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "neurette/control/predictive.hpp"
#include "neurette/io/c_export/controller.hpp"

/// The C form of Predictive. Each part follows the library's, whose comments give the reasons.
namespace neurette {
namespace detail::c {

/// `predict`: one row's outputs from the rows before it, and their derivatives by the regressors.
template <Real T>
void write_prediction(Writer& c, const AnyMlp<T>& network) {
  c.source("enum { LAYERS = $, WIDEST = $ };\n", network.layers(),
           *std::max_element(network.sizes().begin(), network.sizes().end()));
  int_array(c, "sizes", network.sizes());
  c.source("/* Each layer's weights, input after input, and its biases; last, any linear path. */\n");
  c.array("weights", network.parameters());
  c.source(R"(
static void predict(@_state *state, int k, int with_slopes) {
  float units[LAYERS + 1][WIDEST], deltas[2][WIDEST];
  float *row = state->rows + k * SIGNALS;
  const float *w = weights;
  for (int r = 0; r < REGRESSORS; ++r) units[0][r] = row[taps[r]];
  for (int l = 0; l < LAYERS; ++l) {
    for (int j = 0; j < sizes[l + 1]; ++j) {
      float sum = w[sizes[l] * sizes[l + 1] + j];
      for (int i = 0; i < sizes[l]; ++i) sum += w[i * sizes[l + 1] + j] * units[l][i];
      units[l + 1][j] = l + 1 < LAYERS ? tanhf(sum) : sum;
    }
    w += (sizes[l] + 1) * sizes[l + 1];
  }
  for (int o = 0; o < OUTPUTS; ++o) {
    const float *v = w;
    row[o] = units[LAYERS][o] + state->offset[o];
    for (int r = 0; LAYERS > 1 && r < REGRESSORS; ++r) row[o] += w[r * OUTPUTS + o] * units[0][r];
    if (!with_slopes) continue;
    for (int j = 0; j < OUTPUTS; ++j) deltas[LAYERS % 2][j] = j == o ? 1.0f : 0.0f;
    for (int l = LAYERS - 1; l >= 0; --l) {
      v -= (sizes[l] + 1) * sizes[l + 1];
      for (int i = 0; i < sizes[l]; ++i) {
        float sum = 0.0f;
        for (int j = 0; j < sizes[l + 1]; ++j) sum += v[i * sizes[l + 1] + j] * deltas[(l + 1) % 2][j];
        deltas[l % 2][i] = l > 0 ? sum * (1.0f - units[l][i] * units[l][i]) : sum;
      }
    }
    for (int r = 0; r < REGRESSORS; ++r) state->slopes[o][r] = deltas[0][r] + (LAYERS > 1 ? w[r * OUTPUTS + o] : 0.0f);
  }
}
)");
}

inline constexpr std::string_view observer_source = R"(
/* An extended Kalman filter on the past outputs and on an offset in each output's equation. */
static void reset_covariance(@_state *state) {
  for (int i = 0; i < STATES; ++i) {
    for (int j = 0; j < STATES; ++j) state->covariance[i][j] = 0.0f;
    state->covariance[i][i] = i < LAGGED ? noise[i % OUTPUTS] : drift[i - LAGGED];
  }
}

static void advance_covariance(@_state *state) {
  float (*p)[STATES] = state->covariance;
  for (int side = 0; side < 2; ++side) {
    for (int i = 0; i < STATES; ++i) {
      float first[OUTPUTS];
      for (int o = 0; o < OUTPUTS; ++o) {
        first[o] = p[i][LAGGED + o];
        for (int j = 0; j < FED_BACK; ++j) first[o] += state->slopes[o][j] * p[i][j];
      }
      for (int j = LAGGED - 1; j >= 0; --j) p[i][j] = j < OUTPUTS ? first[j] : p[i][j - OUTPUTS];
    }
    for (int i = 0; i < STATES; ++i) {
      for (int j = 0; j < i; ++j) {
        const float kept = p[i][j];
        p[i][j] = p[j][i];
        p[j][i] = kept;
      }
    }
  }
  for (int o = 0; o < OUTPUTS; ++o) {
    p[o][o] += drift[o];
    p[LAGGED + o][LAGGED + o] += drift[o];
  }
}

static void correct(@_state *state, const float latest[]) {
  float (*p)[STATES] = state->covariance;
  float *row = state->rows + NOW * SIGNALS;
  for (int o = 0; o < OUTPUTS; ++o) {
    if (isfinite(row[o])) continue;
    for (int i = 0; i < (NOW + 1) * OUTPUTS; ++i) {
      state->rows[i / OUTPUTS * SIGNALS + i % OUTPUTS] = scaled(i % OUTPUTS, latest[i % OUTPUTS]);
      state->offset[i % OUTPUTS] = 0.0f;
    }
    reset_covariance(state);
    return;
  }
  for (int o = 0; o < OUTPUTS; ++o) {
    const float surprise = scaled(o, latest[o]) - row[o];
    float line[STATES];
    if (!(p[o][o] >= 0.0f) || !isfinite(p[o][o])) reset_covariance(state);
    for (int i = 0; i < STATES; ++i) line[i] = p[o][i];
    for (int i = 0; i < STATES; ++i) {
      const float gain = line[i] / (line[o] + noise[o]);
      *(i < LAGGED ? row + i % OUTPUTS - i / OUTPUTS * SIGNALS : state->offset + (i - LAGGED)) += gain * surprise;
      for (int j = 0; j <= i; ++j) p[j][i] = p[i][j] -= gain * line[j];
    }
  }
}
)";

inline constexpr std::string_view plan_source = R"(
/* A plan gives each moved input a value at knots 0, 1, 2, 4, 8, ... samples ahead, and runs straight between them. */
static int knot_time(int j) { return j <= 0 ? j : 1 << (j - 1); }
static float gap(int j) { return (float)(knot_time(j) - knot_time(j - 1)); }

/* The share of knot j in the input at sample t. */
static float share(int j, int t) {
  if (t < knot_time(j)) return t > knot_time(j - 1) ? (float)(t - knot_time(j - 1)) / gap(j) : 0.0f;
  if (j == KNOTS - 1) return 1.0f;
  return t < knot_time(j + 1) ? (float)(knot_time(j + 1) - t) / gap(j + 1) : 0.0f;
}

static float planned(const float knots[], int t) {
  float sum = 0.0f;
  for (int j = 0; j < KNOTS; ++j) sum += share(j, t) * knots[j];
  return sum;
}

/* For entry a of a plan: its limits, the most that it may differ from the entry before, and how much it does. */
static float lowest(int a) { return scaled(moved[a / KNOTS], low[a / KNOTS]); }
static float highest(int a) { return scaled(moved[a / KNOTS], high[a / KNOTS]); }
static float steepest(int a) { return rate[a / KNOTS] / spread[moved[a / KNOTS]] * gap(a % KNOTS); }
static float earlier(const @_state *state, const float plan[], int a) {
  return a % KNOTS == 0 ? scaled(moved[a / KNOTS], state->u[a / KNOTS]) : plan[a - 1];
}

static void add_residual(@_state *state, const float line[], float residual, float weight) {
  for (int a = 0; a < PLAN; ++a) {
    state->gradient[a] += weight * line[a] * residual;
    for (int b = 0; b < PLAN; ++b) state->curvature[a][b] += weight * line[a] * line[b];
  }
}

/* The weighted squares of errors and moves; with derivatives, also half its gradient and Gauss-Newton matrix. */
static float cost(@_state *state, const float plan[], const float wanted[], int with_derivatives) {
  float sum = 0.0f;
  for (int a = 0; with_derivatives && a < PLAN; ++a) {
    state->gradient[a] = 0.0f;
    for (int b = 0; b < PLAN; ++b) state->curvature[a][b] = 0.0f;
  }
  for (int a = 0; a < PLAN; ++a) {
    const float weight = move_weight / gap(a % KNOTS), move = plan[a] - earlier(state, plan, a);
    float line[PLAN] = {0.0f};
    sum += weight * move * move;
    line[a] = 1.0f;
    if (a % KNOTS > 0) line[a - 1] = -1.0f;
    if (with_derivatives) add_residual(state, line, move, weight);
  }
  for (int t = 0; t <= HORIZON; ++t) {
    const int row = (NOW + t) * SIGNALS;
    for (int i = 0; i < MOVED; ++i) state->rows[row + moved[i]] = planned(plan + i * KNOTS, t);
    if (t == 0) continue;
    predict(state, NOW + t, with_derivatives);
    for (int o = 0; o < OUTPUTS; ++o) {
      const float error = state->rows[row + o] - wanted[o];
      sum += output_weights[o] * error * error;
      if (!with_derivatives) continue;
      for (int a = 0; a < PLAN; ++a) {
        float total = 0.0f;
        for (int r = 0; r < REGRESSORS; ++r) total += state->slopes[o][r] * state->by_plan[row + taps[r]][a];
        state->by_plan[row + o][a] = total;
      }
      add_residual(state, state->by_plan[row + o], error, output_weights[o]);
    }
  }
  return sum;
}

static float within(float part, float value, float change, float from, float to) {
  return change == 0.0f ? part : clamp(((change > 0.0f ? to : from) - value) / change, 0.0f, part);
}

/* Towards the minimum of the quadratic, as far as the limits allow. */
static void newton_step(@_state *state, float plan[]) {
  float (*m)[PLAN] = state->work;
  float step[PLAN], part = 1.0f;
  for (int a = 0; a < PLAN; ++a) {
    step[a] = -state->gradient[a];
    for (int b = 0; b < PLAN; ++b) m[a][b] = state->curvature[a][b];
  }
  for (int a = 0; a < PLAN; ++a) {
    if (!(m[a][a] > 0.0f)) return;
    for (int b = a + 1; b < PLAN; ++b) {
      const float factor = m[b][a] / m[a][a];
      for (int c = a + 1; c < PLAN; ++c) m[b][c] -= factor * m[a][c];
      step[b] -= factor * step[a];
    }
  }
  for (int a = PLAN - 1; a >= 0; --a) {
    for (int c = a + 1; c < PLAN; ++c) step[a] -= m[a][c] * step[c];
    step[a] /= m[a][a];
  }
  for (int a = 0; a < PLAN; ++a) {
    const float turn = step[a] - (a % KNOTS == 0 ? 0.0f : step[a - 1]);
    part = within(part, plan[a], step[a], lowest(a), highest(a));
    part = within(part, plan[a] - earlier(state, plan, a), turn, -steepest(a), steepest(a));
  }
  for (int a = 0; a < PLAN; ++a) {
    plan[a] += part * step[a];
    state->gradient[a] *= 1.0f - part;
  }
}

/* On along the limits, by shifting each run of an input's knots together. */
static void improve_plan(@_state *state, float plan[]) {
  for (int turn = 0; turn < SWEEPS * PLAN; ++turn) {
    const int first = turn % PLAN, end = first - first % KNOTS + KNOTS;
    float column[PLAN] = {0.0f}, bend = 0.0f;
    for (int last = first; last < end; ++last) {
      const float rise = plan[first] - earlier(state, plan, first);
      float down = -steepest(first) - rise, up = steepest(first) - rise, slope = 0.0f, shift;
      bend += 2.0f * column[last] + state->curvature[last][last];
      for (int a = 0; a < PLAN; ++a) column[a] += state->curvature[last][a];
      if (last + 1 < end) {
        down = fmaxf(down, plan[last + 1] - plan[last] - steepest(last + 1));
        up = fminf(up, plan[last + 1] - plan[last] + steepest(last + 1));
      }
      for (int a = first; a <= last; ++a) {
        slope += state->gradient[a];
        down = fmaxf(down, lowest(a) - plan[a]);
        up = fminf(up, highest(a) - plan[a]);
      }
      shift = clamp(-slope / bend, fminf(down, 0.0f), fmaxf(up, 0.0f));
      for (int a = first; a <= last; ++a) plan[a] += shift;
      for (int a = 0; a < PLAN; ++a) state->gradient[a] += shift * column[a];
    }
  }
}

static const float *within_limits(const @_state *state, float plan[]) {
  for (int a = 0; a < PLAN; ++a) {
    const float before = earlier(state, plan, a);
    plan[a] = clamp(clamp(plan[a], lowest(a), highest(a)), before - steepest(a), before + steepest(a));
  }
  return plan;
}

/* From the last plan, one sample on: a few leaps, and then Gauss-Newton steps. */
static void optimise(@_state *state, const float wanted[]) {
  float trial[PLAN], leapt[PLAN], best;
  for (int a = 0; a < PLAN; ++a) trial[a] = planned(state->plan + a - a % KNOTS, knot_time(a % KNOTS) + 1);
  best = cost(state, within_limits(state, trial), wanted, 0);
  for (int turn = 0; turn < MOVED * LEAPS; ++turn) {
    float there;
    for (int a = 0; a < PLAN; ++a) {
      leapt[a] = trial[a] + (a / KNOTS == turn / LEAPS ? leaps[turn % LEAPS] * (highest(a) - lowest(a)) : 0.0f);
    }
    there = cost(state, within_limits(state, leapt), wanted, 0);
    if (!(there < 0.9f * best)) continue;
    best = there;
    for (int a = 0; a < PLAN; ++a) trial[a] = leapt[a];
  }
  for (int iteration = 0;; ++iteration) {
    float here;
    for (int a = 0; a < PLAN; ++a) state->plan[a] = trial[a];
    if (iteration == ITERATIONS) return;
    here = cost(state, trial, wanted, 1);
    newton_step(state, trial);
    improve_plan(state, trial);
    for (int halved = 0; !(cost(state, trial, wanted, 0) <= here * 1.001f); ++halved) {
      if (halved == HALVINGS) return;
      for (int a = 0; a < PLAN; ++a) trial[a] = (trial[a] + state->plan[a]) / 2.0f;
    }
  }
}
)";

inline constexpr std::string_view predictive_source = R"(
static void hold(@_state *state) {
  for (int a = 0; a < PLAN; ++a) state->plan[a] = scaled(moved[a / KNOTS], state->u[a / KNOTS]);
}

int @_reset(@_state *state, const float past_u[], const float past_y[], int rows) {
  const int count = rows - NOW < 1 ? 1 : (rows - NOW > START_ROWS ? START_ROWS : rows - NOW);
  const int flags = read_log_end(past_u, past_y, rows, NOW + count, SHIFT, SIGNALS, state->rows);
  float miss[OUTPUTS] = {0.0f}, kept[OUTPUTS];
  if (flags & @@_MISSING) return flags;
  for (int o = 0; o < OUTPUTS; ++o) state->offset[o] = 0.0f;
  for (int k = NOW; k < NOW + count; ++k) {
    float *row = state->rows + k * SIGNALS;
    for (int o = 0; o < OUTPUTS; ++o) kept[o] = row[o];
    predict(state, k, 0);
    for (int o = 0; o < OUTPUTS; ++o) {
      miss[o] += kept[o] - row[o];
      row[o] = kept[o];
    }
  }
  for (int o = 0; o < OUTPUTS; ++o) state->offset[o] = miss[o] / (float)count;
  for (int i = 0; i < (NOW + 1) * SIGNALS; ++i) state->rows[i] = state->rows[i + (count - 1) * SIGNALS];
  for (int i = 0; i < MOVED; ++i) state->u[i] = past_u[(rows - 1) * INPUTS + moved[i] - OUTPUTS];
  for (int i = 0; i < (NOW + 1 + HORIZON) * SIGNALS; ++i) {
    for (int a = 0; a < PLAN; ++a) {
      const int is_planned = i / SIGNALS >= NOW && i % SIGNALS == moved[a / KNOTS];
      state->by_plan[i][a] = is_planned ? share(a % KNOTS, i / SIGNALS - NOW) : 0.0f;
    }
  }
  reset_covariance(state);
  hold(state);
  return flags;
}

int @_step(@_state *state, const float reference[], const float latest[], const float disturbances[], float u[]) {
  float *row = state->rows + NOW * SIGNALS;
  float wanted[OUTPUTS];
  int flags;
  for (int i = 0; i < NOW * SIGNALS; ++i) state->rows[i] = state->rows[i + SIGNALS];
  flags = read_signals(latest, disturbances, row);
  predict(state, NOW, 1);
  advance_covariance(state);
  if (!(flags & @@_MISSING)) correct(state, latest);
  for (int o = 0; o < OUTPUTS; ++o) {
    flags |= check(o, reference[o]);
    wanted[o] = scaled(o, reference[o]);
  }
  if (flags & @@_MISSING) {
    hold(state);
  } else {
    for (int i = SIGNALS; i < (HORIZON + 1) * SIGNALS; ++i) row[i] = row[i - SIGNALS];
    optimise(state, wanted);
    for (int i = 0; i < MOVED; ++i) flags |= move_input(i, state->plan[i * KNOTS], state->u, row);
  }
  for (int i = 0; i < MOVED; ++i) u[i] = state->u[i];
  return flags;
}
)";

}  // namespace detail::c

/// A predictive controller as C, for files called `name`: a state struct, NAME_reset and NAME_step. The C does not
/// adapt, so a controller that does is refused: export `Predictive(controller.plant(), options)` without `adapt`.
template <Real T>
CExport to_c(const Predictive<T>& controller, std::string_view name, const CExportOptions& = {}) {
  using namespace detail::c;
  detail::require(!controller.options().adapt,
                  "exported C does not adapt; to export the model as adapted so far, make a controller of plant() "
                  "without the option adapt");
  const Narx<T> plant = controller.plant();
  const AnyMlp<T>& network = plant.model().network;
  const detail::Planner<T>& planner = controller.planner();
  const detail::Observer<T>& observer = controller.observer();
  const Index p = plant.outputs();
  const Index width = plant.model().signals();
  const Index plan = planner.plan.size();
  Writer c(name);
  write_loop(c, plant, controller.loop());
  const std::string members = c.fill(
      "  float rows[$];\n  float offset[$];\n  float covariance[$][$];\n  float plan[$];\n  float u[$];\n"
      "  float slopes[$][$];\n  float by_plan[$][$];\n  float gradient[$];\n  float curvature[$][$];\n  float "
      "work[$][$];\n",
      (planner.now + std::max(planner.horizon + 1, Predictive<T>::start_rows)) * width, p, observer.size(),
      observer.size(), plan, planner.moved.size(), p, network.inputs(), planner.rows.size(), plan, plan, plan, plan,
      plan, plan);
  declare_controller(c, members, planner.now + Predictive<T>::start_rows,
                     "what the outputs should be from the next sample on,");
  c.source("/* The rows are the past, the present at NOW, and the horizon. */\n");
  c.source("enum { NOW = $, HORIZON = $, START_ROWS = $, REGRESSORS = $, FED_BACK = $, LAGGED = $, STATES = $ };\n",
           planner.now, planner.horizon, Predictive<T>::start_rows, network.inputs(), planner.fed_back,
           observer.lagged(), observer.size());
  c.source("enum { KNOTS = $, PLAN = $, ITERATIONS = $, SWEEPS = $, HALVINGS = $, LEAPS = $ };\n", planner.knots.count,
           plan, planner.iterations, detail::plan_sweeps, planner.halvings, planner.leaps.size());
  c.array("leaps", planner.leaps);
  c.source("static const float move_weight = $;\n", number(planner.move_weight));
  int_array(c, "taps", planner.taps);
  c.array("output_weights", planner.weights);
  c.array("noise", observer.noise());
  c.array("drift", observer.drift());
  write_prediction(c, network);
  for (const std::string_view part : {observer_source, plan_source, predictive_source}) c.source(part);
  const Index widest = *std::max_element(network.sizes().begin(), network.sizes().end());
  const Index a_row =
      network.parameters().size() * (planner.halvings + 2 + p) + p * plan * (network.inputs() + 2 * plan);
  c.costs.multiplies =
      planner.iterations * planner.horizon * a_row +
      (1 + std::ssize(planner.leaps) * std::ssize(planner.moved)) * planner.horizon * network.parameters().size();
  c.costs.stack_bytes = 4 * ((network.layers() + 3) * widest + 4 * plan + observer.size()) + 600;
  c.costs.code_bytes += 4200;
  return c.finish(detail::concat("A predictive controller that looks ", planner.horizon,
                                 " samples ahead through a network of sizes ", spell_sizes(network.sizes()), "."));
}

}  // namespace neurette
