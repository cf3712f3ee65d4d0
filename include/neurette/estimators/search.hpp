#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "neurette/estimators/allowance.hpp"
#include "neurette/estimators/contest.hpp"
#include "neurette/estimators/fit_report.hpp"
#include "neurette/estimators/menu.hpp"
#include "neurette/estimators/ridge.hpp"

namespace neurette::detail {

/// Outputs for rows by networks that did not train on them.
template <Real F>
struct Scored {
  std::vector<Index> rows = {};
  Matrix<F> mean = {};                   ///< A row for each of `rows`.
  Matrix<F> variance = {};               ///< The disagreement between the recipes.
  Matrix<F> linear = {};                 ///< The linear model's outputs.
  std::vector<double> scatter = {};      ///< For each output, the mean disagreement that `variance` lacks.
  std::vector<double> error_scale = {};  ///< For each output, the whole ensemble's error over that of `mean`.
};

/// What a search ends with.
template <Real F>
struct Found {
  std::vector<AnyMlp<Deferred<double, F>>> members = {};
  std::vector<double> shares = {};
  Scored<F> scored = {};
};

/// Finds an ensemble for a problem:
///
/// 1. A linear model and a few unlike recipes are scored on some folds, and then the neighbours of the best.
/// 2. Those that blend best are scored on more folds, which settles their shares and the error to expect.
/// 3. Several networks of each are trained on all rows. A ridge regression stands alone unless they clearly beat it.
template <Real F>
class Search {
 public:
  Search(const Problem<F>& problem, const FitOptions& options)
      : problem_(problem),
        options_(options),
        allowance_(Allowance::of(options.effort, problem.rows(), problem.classes)),
        menu_(problem, options),
        contest_(problem),
        workshop_(problem, options) {
    // Blocks of time differ too much for a few to stand for all.
    const bool all = (problem.ordered && options.effort != Effort::quick) || options.folds > 0;
    trial_folds_ = all ? problem.folds : contest_.folds_with(allowance_.trial_rows);
    scored_folds_ = all || problem.ordered ? problem.folds : contest_.folds_with(allowance_.scored_rows);
    if (options.members > 0) allowance_.members = options.members;
  }

  /// Runs the search, and writes what it chose to the report.
  Found<F> run(FitReport& report) {
    Found<F> found;
    enter_first();
    score(trial_folds_, 0.2, [](std::size_t) { return true; });
    for (int round = 1; round <= allowance_.rounds && !workshop_.cancelled() && can_choose(); ++round) {
      enter_neighbours();
      score(trial_folds_, 0.2 + 0.25 * round / allowance_.rounds, [](std::size_t) { return true; });
    }
    if (!workshop_.cancelled()) settle_shares(report);
    if (!workshop_.cancelled()) found = train_members(report);
    report.cancelled = workshop_.cancelled();
    report.folds = problem_.folds;
    return found;
  }

 private:
  using Shares = typename Contest<F>::Shares;

  /// With so few rows, each is a case of its own, as in a truth table, and holding one out says nothing of the others.
  bool can_choose() const noexcept { return problem_.rows() > 8; }

  Index weights_of(const Recipe& recipe) const noexcept {
    return recipe.weights(problem_.inputs(), problem_.outputs());
  }

  bool linear_may_win() const noexcept {
    const bool asked_for_networks =
        !options_.hidden.empty() || options_.activation || options_.rule != RuleName::automatic || options_.members > 1;
    return (options_.linear || !asked_for_networks) &&
           (options_.max_weights == 0 || weights_of({}) <= options_.max_weights);
  }

  bool is_eligible(std::size_t c) const noexcept {
    return !candidates_[c].is_linear() || (c == linear_ && linear_may_win());
  }

  void enter(Recipe recipe, int entry, const std::vector<Index>& without = {}) {
    recipe.without = without;
    candidates_.push_back(
        {recipe, weights_of(recipe), entry, 0, Matrix<F>::Zero(contest_.rows_in(scored_folds_), problem_.outputs())});
  }

  void enter_first() {
    if (!problem_.classes && problem_.plain <= 1500) {
      const Ridge<F>& ridge = ridge_.emplace(problem_, options_.linear ? options_.weight_decay : std::nullopt);
      enter({}, -1);
      candidates_[0].outputs = take_rows(ridge.held_out(), contest_.rows());
      candidates_[0].folds = problem_.folds;
    } else {
      for (const Recipe& recipe : menu_.linear()) enter(recipe, -1);
    }
    // Whether a wild target is an error or the truth is left to the held-out rows, wild ones included.
    const std::vector<Index> outliers =
        ridge_ && options_.rule == RuleName::automatic ? ridge_->outliers() : std::vector<Index>();
    const auto& entries = menu_.entries();
    for (int e = 0; e < std::ssize(entries); ++e) {
      if (!entries[e].first || !entries[e].allowed) continue;
      enter(entries[e].recipe, e);
      if (!outliers.empty()) enter(entries[e].recipe, e, outliers);
    }
    for (int e = 0; e < std::ssize(entries) && candidates_.back().is_linear(); ++e) {
      if (entries[e].allowed) enter(entries[e].recipe, e);
    }
    require(linear_may_win() || !candidates_.back().is_linear(), "max_weights is ", options_.max_weights,
            ", which is too few for the options given on ", problem_.inputs(), " features; even a linear model has ",
            weights_of({}));
  }

  /// The candidate with the least loss of those that `suits` accepts, or none.
  template <class Suits>
  Candidate<F>* best(Suits suits) {
    Candidate<F>* found = nullptr;
    for (Candidate<F>& each : candidates_) {
      if (suits(each) && (found == nullptr || each.loss < found->loss)) found = &each;
    }
    return found;
  }

  void enter_neighbours() {
    Candidate<F>* leader = best([](const Candidate<F>& c) { return !c.is_linear() && !c.followed; });
    if (leader == nullptr) return;
    leader->followed = true;
    const std::vector<Index> without = leader->recipe.without;
    double budget = allowance_.round_work * menu_.unit();
    for (const int e : menu_.entries()[leader->entry].next) {
      const auto& entry = menu_.entries()[e];
      const auto is_it = [e](const Candidate<F>& c) { return c.entry == e; };
      if (!entry.allowed || menu_.work(entry.recipe) > budget || best(is_it) != nullptr) continue;
      budget -= menu_.work(entry.recipe);
      enter(entry.recipe, e, without);
    }
  }

  /// Brings the wanted candidates up to so many folds.
  template <class Wanted>
  void score(Index folds, double done, Wanted wanted) {
    std::vector<Job<F>> jobs;
    std::vector<Candidate<F>*> owners;
    for (std::size_t c = 0; c < candidates_.size(); ++c) {
      for (Candidate<F>& each = candidates_[c]; wanted(c) && each.folds < folds; ++each.folds) {
        jobs.push_back({each.recipe, each.folds});
        owners.push_back(&each);
      }
    }
    workshop_.run(jobs, done);
    if (workshop_.cancelled()) return;
    for (std::size_t j = 0; j < jobs.size(); ++j) {
      owners[j]->outputs.middleRows(contest_.rows_in(jobs[j].fold), jobs[j].outputs.rows()) = jobs[j].outputs;
      owners[j]->done.push_back(std::move(jobs[j]));
    }
    for (Candidate<F>& each : candidates_) each.loss = contest_.loss(each.outputs, trial_folds_);
  }

  /// Trains a twin of each finalist's first network, to see how much averaging several will help.
  void measure_scatter() {
    std::vector<Job<F>> twins;
    const auto is_finalist = [&](std::size_t c) { return shares_[c] > 0 && !candidates_[c].is_linear(); };
    for (std::size_t c = 0; c < shares_.size(); ++c) {
      if (is_finalist(c)) twins.push_back({candidates_[c].recipe, 0});
    }
    workshop_.run(twins, 0.7);
    auto twin = twins.begin();
    for (std::size_t c = 0; c < shares_.size() && !workshop_.cancelled(); ++c) {
      if (is_finalist(c)) candidates_[c].scatter = contest_.scatter(candidates_[c], (twin++)->outputs);
    }
  }

  /// The best blend that is allowed: the candidate with the least share drops out until those that are left fit.
  Shares choose(Index folds) const {
    std::vector<bool> in_field(candidates_.size());
    for (std::size_t c = 0; c < in_field.size(); ++c) in_field[c] = is_eligible(c);
    while (true) {
      Shares shares =
          contest_.choose(candidates_, folds, allowance_.members, [&](std::size_t c) { return in_field[c]; });
      Index members = 0;
      Index networks = 0;
      Index weights = 0;
      std::size_t least = std::max_element(shares.begin(), shares.end()) - shares.begin();
      for (std::size_t c = 0; c < shares.size(); ++c) {
        in_field[c] = shares[c] > 0;
        if (!in_field[c]) continue;
        ++members;
        networks += candidates_[c].is_linear() ? 0 : 1;
        weights += candidates_[c].weights;
        if (shares[c] < shares[least]) least = c;
      }
      const bool fits = members <= allowance_.members && networks <= allowance_.finalists &&
                        (options_.max_weights == 0 || weights <= options_.max_weights);
      if (members == 1 || (fits && shares[least] > 0.04)) return shares;
      in_field[least] = false;
    }
  }

  Shares only(std::size_t winner) const {
    Shares shares(candidates_.size());
    shares[winner] = 1;
    return shares;
  }

  void settle_shares(FitReport& report) {
    linear_ = best([](const Candidate<F>& c) { return c.is_linear(); }) - candidates_.data();
    if (can_choose()) {
      shares_ = choose(trial_folds_);
    } else {
      // The first network is the least regularised, and passes through the rows where a line does not.
      std::size_t first = 0;
      while (first < candidates_.size() && candidates_[first].is_linear()) ++first;
      const bool is_line = problem_.folds == 0 || (!problem_.classes && candidates_[linear_].loss < 0.5);
      shares_ = only(first == candidates_.size() || (is_line && linear_may_win()) ? linear_ : first);
      report.notes.push_back(
          concat("With only ", count_of(problem_.rows(), "row"), ", the model could not be chosen on held-out rows."));
    }
    score(scored_folds_, 0.65, [&](std::size_t c) { return shares_[c] > 0 || c == linear_; });
    if (!can_choose() || workshop_.cancelled()) return;
    shares_ = choose(scored_folds_);
    const Matrix<F> blend = contest_.blend(candidates_, shares_, scored_folds_);
    if (!problem_.classes && linear_may_win() && !contest_.beats(blend, candidates_[linear_].outputs, scored_folds_)) {
      shares_ = only(linear_);
    } else if (!problem_.classes && allowance_.members >= 4 && options_.max_weights == 0) {
      measure_scatter();
      shares_ = choose(scored_folds_);
    } else if (problem_.classes && problem_.rows() < Allowance::few_labels && allowance_.members >= 10 &&
               options_.members == 0 && options_.max_weights == 0) {
      hedge();
    }
  }

  /// A few hundred labels cannot rank good candidates, so half of the shares go to all that came near the best.
  void hedge() {
    const double least = best([](const Candidate<F>&) { return true; })->loss;
    Shares near(shares_.size());
    for (std::size_t c = 0; c < near.size(); ++c) {
      const double closeness = std::pow((least + 1e-9) / (candidates_[c].loss + 1e-9), 3);
      if (is_eligible(c) && candidates_[c].folds >= scored_folds_ && closeness > 0.1) near[c] = closeness;
    }
    const double total = std::accumulate(near.begin(), near.end(), 0.0);
    for (std::size_t c = 0; c < near.size() && total > 0; ++c) shares_[c] = (shares_[c] + near[c] / total) / 2;
  }

  /// Each candidate's members: one, and then more for whichever has the most share for each, while they are allowed.
  std::vector<Index> count_members() const {
    std::vector<Index> counts(candidates_.size());
    Index members = 0;
    Index weights = 0;
    double work = 0;
    const auto add = [&](std::size_t c) {
      ++counts[c];
      ++members;
      weights += candidates_[c].weights;
      work += candidates_[c].is_linear() ? 0 : menu_.work(candidates_[c].recipe) / menu_.unit();
    };
    for (std::size_t c = 0; c < counts.size(); ++c) {
      if (shares_[c] > 0) add(c);
    }
    while (members < allowance_.members && (options_.members > 0 || work < allowance_.final_work)) {
      std::size_t pick = 0;
      double most = 0;
      for (std::size_t c = 0; c < counts.size(); ++c) {
        const bool fits = options_.max_weights == 0 || weights + candidates_[c].weights <= options_.max_weights;
        const double claim = shares_[c] / (static_cast<double>(counts[c]) + 0.5);
        if (candidates_[c].is_linear() || !fits || claim <= most) continue;
        pick = c;
        most = claim;
      }
      if (most == 0) break;
      add(pick);
    }
    return counts;
  }

  Found<F> train_members(FitReport& report) {
    const std::vector<Index> counts = count_members();
    const std::size_t leader = std::max_element(shares_.begin(), shares_.end()) - shares_.begin();
    // Where a fold is a sliver of many rows, a network that went without it is as good as a new one.
    const bool reuses = problem_.rows() >= 4000 && problem_.folds >= 10 && !problem_.ordered;
    const auto reused = [&](std::size_t c) {
      return reuses ? std::min(counts[c], std::ssize(candidates_[c].done)) : 0;
    };
    const auto is_ridge = [&](std::size_t c) { return ridge_ && c == linear_; };
    std::vector<Job<F>> jobs;
    for (std::size_t c = 0; c < counts.size(); ++c) {
      for (Index m = reused(c); m < counts[c] && !is_ridge(c); ++m) jobs.push_back({candidates_[c].recipe});
    }
    workshop_.run(jobs, 1);
    if (workshop_.cancelled()) return {};

    Found<F> found{.scored = scored(std::accumulate(counts.begin(), counts.end(), Index{0}))};
    auto job = jobs.begin();
    for (std::size_t c = 0; c < counts.size(); ++c) {
      for (Index m = 0; m < counts[c]; ++m) {
        found.shares.push_back(shares_[c] / static_cast<double>(counts[c]));
        if (is_ridge(c)) {
          found.members.push_back(ridge_->network());
          continue;
        }
        const Job<F>& member = m < reused(c) ? candidates_[c].done[m] : *job++;
        found.members.emplace_back(*member.net);
        if (c == leader && m == 0) report.history = member.report.history;
        require(member.report.stop != Stop::diverged, "training by ", to_string(member.recipe.rule),
                " diverged; lower its rate, which is ", member.recipe.rate);
      }
      const std::string model = is_ridge(c) ? concat("linear, ridge penalty ", two_digits(ridge_->decay()))
                                            : candidates_[c].recipe.describe(problem_.inputs(), problem_.outputs());
      const double loss = std::sqrt(candidates_[c].loss);
      if (problem_.folds > 0) report.trials.push_back({model, std::min(loss, 1e30), shares_[c], counts[c]});
      if (counts[c] > 0) report.chosen += concat(report.chosen.empty() ? "" : "; ", counts[c], " x ", model);
    }
    return found;
  }

  /// The blend on the held-out rows, standing for an ensemble of so many members.
  Scored<F> scored(Index members) const {
    const Index rows = contest_.rows_in(scored_folds_);
    Scored<F> result{{contest_.rows().begin(), contest_.rows().begin() + rows},
                     contest_.blend(candidates_, shares_, scored_folds_),
                     Matrix<F>::Zero(rows, problem_.outputs()),
                     contest_.blend(candidates_, only(linear_), scored_folds_)};
    for (Index k = 0; k < problem_.outputs(); ++k) {
      const double averaged_away = contest_.averaged_away(candidates_, shares_, members, k);
      double error = 1e-300;
      for (std::size_t c = 0; c < shares_.size(); ++c) {
        if (shares_[c] == 0) continue;
        for (Index i = 0; i < rows; ++i) {
          result.variance(i, k) +=
              static_cast<F>(shares_[c] * std::pow(candidates_[c].outputs(i, k) - result.mean(i, k), 2));
        }
      }
      for (Index i = 0; i < rows; ++i) {
        error += std::pow(result.mean(i, k) - problem_.y(result.rows[i], k), 2) / static_cast<double>(rows);
      }
      result.scatter.push_back(averaged_away);
      result.error_scale.push_back(std::sqrt(std::max(0.7, 1 - averaged_away / error)));
    }
    return result;
  }

  const Problem<F>& problem_;
  const FitOptions& options_;
  Allowance allowance_;
  Menu<F> menu_;
  Contest<F> contest_;
  Workshop<F> workshop_;
  Index trial_folds_ = 0;
  Index scored_folds_ = 0;
  std::optional<Ridge<F>> ridge_;
  std::vector<Candidate<F>> candidates_;
  std::size_t linear_ = 0;  ///< The best linear candidate.
  Shares shares_;
};

}  // namespace neurette::detail
