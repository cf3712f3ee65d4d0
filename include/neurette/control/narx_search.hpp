#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "neurette/control/committee.hpp"
#include "neurette/control/narx_options.hpp"
#include "neurette/control/narx_trials.hpp"

namespace neurette::detail {

/// Chooses and trains a plant model by the free-run error on held-back rows: first linear models, then networks with
/// different lags, then of different sizes. The best are trained on with all rows and made one.
template <Real T>
class NarxSearch {
 public:
  /// A model, with each output's free-run error on held-back rows before it was trained on them.
  struct Found {
    Draft<T> draft;
    Vector<T> error;
  };

  struct Result {
    Found best;
    Found arx;
    Vector<T> one_step_error;
  };

  NarxSearch(const Signals<T>& signals, const NarxOptions& options)
      : signals_(signals),
        options_(options),
        random_(options.seed),
        horizon_(options.horizon > 0 ? options.horizon : (signals.inputs() == 0 ? 16 : 1024)),
        delays_(delays_to_try()),
        orders_(orders_to_try()),
        trials_(make_trials()) {}

  Result run() {
    const auto [arx, arx_on_all] = best_arx();
    Result result{{arx_on_all, arx.error}, {arx_on_all, arx.error}, {}};
    // A network can fit the log and still run off to a false equilibrium under other inputs.
    stress_ = made_up(arx.lags(), 1);
    sane_reach_ = 3 * reach(arx_on_all, stress_, horizon_);
    const auto offer = [&](const Vector<T>& error, std::optional<Draft<T>> draft) {
      if (!draft || !(whole_error(*draft) < (options_.hidden ? HUGE_VAL : whole_error(result.best.draft))))
        return false;
      result.best = {std::move(*draft), error};
      return true;
    };
    std::vector<PlantCandidate<T>> tuned{arx};
    trials_.train(tuned, max_rows, rounds(3));
    // A short log judges roughly, so there the simpler model keeps its place unless it is clearly beaten.
    const double margin = trials_.folds() > 1 ? 0.75 : 0.9;
    double to_beat = arx.score;
    if (tuned[0].score < margin * margin * arx.score && offer(tuned[0].error, finished({tuned[0].drafts[0]}))) {
      to_beat = tuned[0].score;
    }

    const bool is_required = options_.hidden && !options_.hidden->empty();
    const bool may_gain = goes_on(0.05) && !options_.hidden && to_beat > 1e-5;
    if (is_required || may_gain) {
      const std::vector<PlantCandidate<T>> networks = train_networks(is_required ? HUGE_VAL : to_beat);
      const PlantCandidate<T> joint = joint_of(networks);
      std::vector<Draft<T>> members;
      for (const PlantCandidate<T>& network : networks) {
        for (const Draft<T>& draft : network.drafts) members.push_back(draft);
      }
      const bool is_better = joint.score < (is_required ? HUGE_VAL : margin * to_beat);
      const bool is_kept = is_better && offer(joint.error, finished(std::move(members)));
      require(is_kept || !is_required,
              "the free run of the network that was asked for diverges on this log; leave hidden unset");
    }
    const Stretches rows = thin(with_history(signals_.recordings, result.best.draft.lags.longest()), 8000);
    result.one_step_error = FreeRun<T>(result.best.draft, signals_, cut(rows, 1)).errors().rms;
    goes_on(1);
    return result;
  }

 private:
  static constexpr Index max_rows = 100000;
  static constexpr Index max_network_inputs = 48;
  static constexpr std::size_t committee_size = 6;  ///< For each fold.

  /// As estimated, and with any long ones left out, since a smooth input feigns a dead time.
  std::vector<std::vector<Index>> delays_to_try() const {
    const Index inputs = signals_.inputs();
    std::vector<Index> delays = options_.delays;
    require(std::ssize(delays) <= std::min<Index>(1, inputs) || std::ssize(delays) == inputs, "there are ",
            delays.size(), " delays for ", inputs, " inputs");
    if (!delays.empty()) return {std::ssize(delays) == inputs ? delays : std::vector<Index>(inputs, delays[0])};
    const std::vector<Index> estimated = estimate_delays(signals_);
    for (const Index delay : estimated) delays.push_back(std::min<Index>(delay, 1));
    if (delays == estimated) return {delays};
    return {estimated, delays};
  }

  /// The orders that the log can bear.
  std::vector<Index> orders_to_try() const {
    const Index rows = rows_in(signals_.recordings);
    const Index reach = affordable_lag(signals_.recordings, 400, 0.25);
    std::vector<Index> orders{1};
    for (const Index order : {2, 3, 4, 5, 6, 8, 10, 14, 20}) {
      const Lags lags = lags_of(order, order, delays_[0]);
      const Index size = lags.regressors(signals_.outputs);
      if (lags.longest() <= reach && 12 * size <= rows && size <= 200) orders.push_back(order);
    }
    return orders;
  }

  PlantTrials<T> make_trials() const {
    std::vector<Lags> widest;
    for (const std::vector<Index>& delays : delays_) widest.push_back(lags_of(orders_.back(), orders_.back(), delays));
    const Stretches usable = with_history(signals_.recordings, widest[0].longest());
    const Index needed = 12 + 3 * lags_of(1, 1, delays_[0]).regressors(signals_.outputs);
    require(rows_in(usable) >= needed, "the log is too short: it has ", rows_in(usable), " rows after the first ",
            widest[0].longest(), " of each recording, which the lags take; expected ", needed, " or more");
    return {signals_, thin(usable, max_rows), std::move(widest), horizon_};
  }

  Lags lags_of(Index outputs, Index inputs, const std::vector<Index>& delays) const {
    Lags lags{options_.output_lags.value_or(outputs), delays.empty() ? 0 : options_.input_lags.value_or(inputs),
              delays};
    lags.check();
    return lags;
  }

  Index rounds(double usual) const { return std::max<Index>(1, std::lround(usual * options_.effort)); }

  bool goes_on(double done) {
    is_cancelled_ = is_cancelled_ || (options_.callback && !options_.callback(done));
    return !is_cancelled_;
  }

  /// The free-run error over all rows, unbroken unless the user chose a horizon.
  double whole_error(const Draft<T>& draft) const {
    return trials_.error_on_all(draft, options_.horizon > 0 ? horizon_ : max_rows);
  }

  /// Best first, where each factor of e in the number of weights must cut the error by the share `price`.
  static void rank(std::vector<PlantCandidate<T>>& candidates, double price) {
    const auto cost = [price](const PlantCandidate<T>& candidate) {
      return (candidate.score + 1e-6) * std::pow(static_cast<double>(candidate.network().parameters().size()), price);
    };
    for (auto first = candidates.begin(); first != candidates.end(); ++first) {
      std::iter_swap(first,
                     std::min_element(first, candidates.end(), [&](auto& a, auto& b) { return cost(a) < cost(b); }));
    }
  }

  void add_if_new(std::vector<PlantCandidate<T>>& candidates, const Lags& lags, const std::vector<Index>& hidden) {
    for (const PlantCandidate<T>& candidate : candidates) {
      if (candidate.lags() == lags) return;
    }
    candidates.push_back(trials_.start(lags, hidden, random_));
  }

  /// The best ARX model, and its fit to all rows.
  std::pair<PlantCandidate<T>, Draft<T>> best_arx() {
    std::vector<PlantCandidate<T>> candidates;
    for (const std::vector<Index>& delays : delays_) {
      for (const Index order : orders_) {
        for (const Index inputs : {order, (order + 1) / 2}) add_if_new(candidates, lags_of(order, inputs, delays), {});
      }
    }
    // With no feedback a model cannot diverge.
    if (signals_.inputs() > 0) add_if_new(candidates, lags_of(0, orders_.back(), delays_[0]), {});
    for (PlantCandidate<T>& candidate : candidates) trials_.judge(candidate);
    rank(candidates, 0.03);
    for (PlantCandidate<T>& candidate : candidates) {
      Draft<T> on_all = trials_.arx_on_all(candidate.lags());
      if (std::isfinite(candidate.score + whole_error(on_all))) return {std::move(candidate), std::move(on_all)};
    }
    fail("the free run of every linear model diverges on this log; if the plant is unstable, set a short horizon");
  }

  /// The networks to keep, best first. The search is given up early where they are far from `to_beat`.
  std::vector<PlantCandidate<T>> train_networks(double to_beat) {
    const Index some = std::max<Index>(2400, trials_.rows() / 10);
    std::vector<PlantCandidate<T>> candidates;
    for (const std::vector<Index>& delays : delays_) {
      for (const Index order : orders_) {
        const Lags lags = lags_of(order, order, delays);
        const bool is_tried = order == 2 || order == 3 || order == 5 || (order == 10 && delays == delays_[0]);
        if (order == 1 || (is_tried && can_bear(lags, 5))) {
          add_if_new(candidates, lags, options_.hidden.value_or(std::vector<Index>{5, 5}));
        }
      }
    }
    trials_.train(candidates, some, rounds(1));
    rank(candidates, 0.5);
    if (candidates[0].score > 3 * to_beat || !goes_on(0.3)) return {candidates[0]};
    // In a short, noisy log, which network does best is largely chance, so many are asked.
    is_committee_ = trials_.folds() > 1 && signals_.inputs() > 0 && !options_.hidden && candidates[0].score > 0.05;
    if (is_committee_) return committee_from(candidates);

    if (!options_.hidden) {
      if (candidates.size() > 2) candidates.erase(candidates.begin() + 2, candidates.end());
      trials_.train(candidates, some, rounds(2));
      if (can_bear(candidates[0].lags(), 12)) {
        std::vector<PlantCandidate<T>> wide{trials_.start(candidates[0].lags(), {12, 12}, random_)};
        trials_.train(wide, some, rounds(3));
        candidates.push_back(std::move(wide[0]));
      }
      rank(candidates, 400 / static_cast<double>(trials_.rows() + 1000));
    }
    const PlantCandidate<T> best = candidates[0];
    if (!goes_on(0.5)) return {best};
    candidates = {best};
    for (Index member = 1; member < members_for(best); ++member) {
      candidates.push_back(trials_.start(best.lags(), best.hidden(), random_));
    }
    trials_.train(candidates, max_rows, rounds(8));
    keep_near_best(candidates, 1.5);
    return candidates[0].score < 1.5 * best.score ? candidates : std::vector{best};
  }

  /// The middling orders at the delays where they do best together, with more starts. Short delays lose
  /// nothing that the lags reach, so they get the benefit of the doubt.
  std::vector<PlantCandidate<T>> committee_from(const std::vector<PlantCandidate<T>>& candidates) {
    std::vector<PlantCandidate<T>> best;
    for (const std::vector<Index>& delays : delays_) {
      std::vector<PlantCandidate<T>> group;
      for (const PlantCandidate<T>& candidate : candidates) {
        const Index order = candidate.lags().inputs;
        const bool suits = (order > 1 && order < 10 && candidate.score < 3 * candidates[0].score) ||
                           candidate.score < 1.2 * candidates[0].score;
        if (candidate.lags().delays == delays && suits) group.push_back(candidate);
      }
      if (!group.empty() && (best.empty() || joint_of(group).score < 1.25 * joint_of(best).score))
        best = std::move(group);
    }
    if (best.empty()) best = {candidates[0]};
    std::vector<PlantCandidate<T>> more;
    for (std::size_t i = 0; best.size() + i < committee_size; ++i)
      more.push_back(trials_.start(best[i % best.size()].lags(), {5, 5}, random_));
    trials_.train(more, max_rows, rounds(1));
    for (PlantCandidate<T>& candidate : more) best.push_back(std::move(candidate));
    return best;
  }

  /// Whether the log has four values for each weight of a network with two hidden layers of this width.
  bool can_bear(const Lags& lags, Index width) const {
    const Index inputs = lags.regressors(signals_.outputs);
    return inputs <= max_network_inputs && 4 * width * (inputs + width + 3) <= trials_.rows() * signals_.outputs;
  }

  static void keep_near_best(std::vector<PlantCandidate<T>>& candidates, double factor) {
    rank(candidates, 0);
    while (candidates.back().score > factor * candidates[0].score) candidates.pop_back();
  }

  /// How many networks like this to train: fewer where they are costly.
  Index members_for(const PlantCandidate<T>& candidate) const {
    if (options_.hidden || trials_.folds() > 1) return 1;
    const auto weights = static_cast<double>(candidate.network().parameters().size());
    const double work = (weights * weights + 1e4) * static_cast<double>(signals_.outputs);
    return std::min<Index>(4, std::lround(1.2e5 * options_.effort / work));
  }

  /// The score of the candidates' joint free run.
  static PlantCandidate<T> joint_of(const std::vector<PlantCandidate<T>>& candidates) {
    std::vector<Matrix<T>> misses;
    misses.reserve(candidates.size());
    for (const PlantCandidate<T>& candidate : candidates) misses.push_back(candidate.misses);
    PlantCandidate<T> joint{{}, trimmed_mean(misses)};
    joint.score_misses();
    return joint;
  }

  /// The members, trained on with all rows and made one; or the best of them, where that fits far better.
  /// None if they all run off under made-up inputs.
  std::optional<Draft<T>> finished(std::vector<Draft<T>> members) {
    if (members[0].network.layers() == 1 || goes_on(0.7)) trials_.train_on_all(members, rounds(2));
    if (is_committee_) {
      const Lags lags = members[0].lags;
      const Index order = std::min(std::clamp<Index>(lags.inputs, 3, 10), orders_.back());
      goes_on(0.85);
      members = {
          distil(std::move(members), signals_, lags_of(order, order, lags.delays), horizon_, rounds(2), random_)};
    }
    if (!options_.hidden) std::erase_if(members, [&](const Draft<T>& member) { return !is_sane(member); });
    if (members.empty()) return {};
    if (members.size() > 1) keep_calm(members);
    std::vector<double> errors;
    errors.reserve(members.size());
    for (const Draft<T>& member : members) errors.push_back(whole_error(member));
    const auto least = std::min_element(errors.begin(), errors.end());
    if (members.size() > 1 && !options_.hidden) {
      Draft<T> mean = average(members);
      if (whole_error(mean) <= 1.5 * *least && is_sane(mean)) return mean;
    }
    return members[least - errors.begin()];
  }

  /// Drops the members that go much farther than another under slow inputs. The log may not say where the plant would
  /// go, but a false equilibrium lies far out.
  void keep_calm(std::vector<Draft<T>>& members) {
    const Signals<T> slow = made_up(members[0].lags, 32);
    double least = HUGE_VAL;
    for (const Draft<T>& member : members) least = std::min(least, reach(member, slow, horizon_));
    std::erase_if(members, [&](const Draft<T>& member) { return reach(member, slow, horizon_) > 1.25 * least; });
  }

  Signals<T> made_up(const Lags& lags, Index hold) {
    constexpr Index count = 16;
    Signals<T> more = with_made_up_recordings(signals_, count, lags.longest() + 512, random_, hold);
    more.recordings.erase(more.recordings.begin(), more.recordings.end() - count);
    return more;
  }

  bool is_sane(const Draft<T>& draft) const { return reach(draft, stress_, horizon_) <= sane_reach_; }

  const Signals<T>& signals_;
  const NarxOptions& options_;
  Random random_;
  Index horizon_;
  std::vector<std::vector<Index>> delays_;
  std::vector<Index> orders_;
  PlantTrials<T> trials_;
  Signals<T> stress_;
  double sane_reach_ = 0;
  bool is_committee_ = false;
  bool is_cancelled_ = false;
};

}  // namespace neurette::detail
