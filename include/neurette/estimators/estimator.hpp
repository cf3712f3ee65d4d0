#pragma once

#include <string>
#include <utility>
#include <vector>

#include "neurette/estimators/estimator_runner.hpp"
#include "neurette/estimators/fit_report.hpp"
#include "neurette/estimators/importance.hpp"
#include "neurette/estimators/sample.hpp"
#include "neurette/estimators/search.hpp"

namespace neurette {

/// What Regressor and Classifier share: an Encoder that makes features of the user's inputs, and an Ensemble on them.
///
/// Calls on matrices take a column for each of `inputs()` and never impute: NaN in, NaN out. Calls on tables find
/// their columns by name, and fill missing cells.
template <Real T>
class Estimator {
 public:
  using Scalar = T;  ///< float or double.

  bool is_fitted() const noexcept { return !ensemble_.members().empty(); }  ///< `fit` has succeeded.
  const FitOptions& options() const noexcept { return options_; }           ///< As given.

  const FitReport& report() const { return fitted().report_; }                   ///< That of the last fit.
  const std::vector<InputColumn>& inputs() const { return encoder().inputs(); }  ///< Names, ranges, categories.
  const std::vector<std::string>& target_names() const {
    return fitted().targets_;
  }                                                                   ///< y, or y1, y2, ... for a matrix.
  const Encoder<T>& encoder() const { return fitted().encoder_; }     ///< From inputs to features.
  const Ensemble<T>& ensemble() const { return fitted().ensemble_; }  ///< From features to outputs.

  /// For each input, its share of how much the predictions move when it is shuffled among the rows.
  const std::vector<double>& importance() const { return fitted().importance_; }

  /// The predictions behind the report's errors. Model files do not keep them.
  const HeldOut& held_out() const { return fitted().held_out_; }

  /// How the training file was read. It is saved with the model, and `fit` leaves it alone.
  ///@{
  ReaderChoices& reader_choices() noexcept { return reader_choices_; }
  const ReaderChoices& reader_choices() const noexcept { return reader_choices_; }
  ///@}

  /// The RowFlag bits of each row.
  ///@{
  std::vector<unsigned> flags(const MatrixView<T>& x) const { return encoder_.flags(checked(x)); }
  std::vector<unsigned> flags(const Table& table) const {
    return encoder().flags(MatrixView<Wide>(input_values(table)));
  }
  ///@}

  /// A table's inputs as a matrix: categories by position, -1 for an unknown one, and NaN for missing cells.
  Matrix<detail::Deferred<double, T>> input_values(const Table& table) const {
    return detail::read_inputs<Wide>(table, inputs());
  }

 protected:
  using Wide = detail::Deferred<double, T>;   ///< The scalar of the user's training data.
  using Narrow = detail::Deferred<float, T>;  ///< The scalar that networks are trained in.
  using Source = detail::Source<Wide>;        ///< Training data.
  using Scored = detail::Scored<Narrow>;      ///< Held-out outputs.

  /// Throws on bad options.
  explicit Estimator(FitOptions options) : options_(std::move(options)) { options_.check(); }

  /// x, if it has the right columns.
  const MatrixView<T>& checked(const MatrixView<T>& x) const {
    detail::require_columns("x", x, std::ssize(inputs()));
    return x;
  }

  /// A table's inputs, with the missing cells filled.
  Matrix<Wide> imputed(const Table& table) const {
    Matrix<Wide> values = input_values(table);
    encoder_.impute(values);
    return values;
  }

  /// Calls use(first row, moments) for each block of rows, so that the features of all rows are never held at once.
  template <Real S, class Use>
  void for_each_block(const MatrixView<S>& values, Use use) const {
    const Index block = std::clamp<Index>((Index{1} << 18) / ensemble_.inputs(), 64, 8192);
    for (Index first = 0; first < values.rows(); first += block) {
      const MatrixView<S> part = values.middle_rows(first, std::min(block, values.rows() - first));
      use(first, ensemble_.moments(encoder_.encode(part)));
    }
  }

  /// d (ensemble's mean) / d input at one sample.
  Matrix<T> mean_jacobian(const VectorView<T>& x) const {
    detail::require_size("the sample", x, std::ssize(inputs()));
    const Matrix<T> by_features = ensemble_.jacobian(encoder_.encode(x.as_row()));
    Matrix<T> by_inputs = Matrix<T>::Zero(by_features.rows(), x.size());
    for (Index f = 0; f < by_features.cols(); ++f) {
      const Feature& feature = encoder_.features()[f];
      by_inputs.col(feature.input) += static_cast<T>(feature.slope(x[feature.input])) * by_features.col(f);
    }
    return by_inputs;
  }

  /// Fits this blank model to scaled or one-hot targets. The result has no outputs if the fit was cancelled.
  Scored learn(Source& source, Matrix<Wide> targets, std::vector<double> weights, bool classes) {
    remember(source.sample, source.sample.rows());
    Matrix<Wide>& values = source.sample.values;
    const bool is_searched = options_.hidden.empty() && !options_.linear && options_.max_weights == 0;
    encoder_ = Encoder<T>(std::move(source.inputs), values, options_.compress_tails && is_searched);
    targets_ = std::move(source.targets);
    report_ = {.rows = values.rows(),
               .skipped_rows = source.skipped_rows,
               .ordered = source.ordered || options_.ordered,
               .notes = std::move(source.notes)};
    impute(values);
    const detail::Problem<Narrow> problem(encoder_.template encode<Wide>(MatrixView<Wide>(values)), std::move(targets),
                                          std::move(weights), encoder_.plain_features(), classes, report_.ordered,
                                          options_);
    detail::Found<Narrow> found = detail::Search<Narrow>(problem, options_).run(report_);
    if (report_.cancelled) return {};
    std::vector<AnyMlp<T>> members;
    for (const AnyMlp<Wide>& member : found.members) members.emplace_back(member);
    ensemble_ = Ensemble<T>(std::move(members), std::move(found.shares));
    report_.members = std::ssize(ensemble_.members());
    report_.weights = ensemble_.weights();
    report_.scored_rows = std::ssize(found.scored.rows);
    importance_ = detail::importance(encoder_, ensemble_, MatrixView<Wide>(values), options_.seed);
    held_out_.rows = take_rows(source.rows, found.scored.rows);
    return std::move(found.scored);
  }

  /// Takes the place of `model`, unless the fit was cancelled, and returns the report.
  template <class Model>
  static FitReport commit(Model& fitted, Model& model) {
    FitReport report = fitted.report_;
    fitted.reader_choices_ = model.reader_choices_;
    if (!report.cancelled) model = std::move(fitted);
    return report;
  }

  /// What a model file holds.
  template <class Self, class Visit>
  static void shared_fields(Self& self, Visit& visit) {
    visit("targets", self.targets_);
    visit("encoder", self.encoder_);
    visit("ensemble", self.ensemble_);
    visit("importance", self.importance_);
    visit("reader", self.reader_choices_);
    visit("report", self.report_);
    visit("options", self.options_);
    visit("remembered", self.remembered_);
  }

  /// Checks what a model file held.
  void check_shared(Index outputs, const AnyActivation& output) const {
    options_.check();
    detail::require(is_fitted(), "the model was saved before it was fitted");
    detail::require(ensemble_.inputs() == std::ssize(encoder_.features()) && ensemble_.outputs() == outputs,
                    "the networks have ", ensemble_.inputs(), " inputs and ", ensemble_.outputs(),
                    " outputs; expected ", encoder_.features().size(), " and ", outputs);
    for (const AnyMlp<T>& member : ensemble_.members()) {
      detail::require(member.output_activation() == output, "a member's output activation is not ", output.name());
    }
    detail::require(importance_.size() == inputs().size(), "there are ", importance_.size(), " importances for ",
                    inputs().size(), " inputs");
    const std::size_t errors = report_.scored_rows > 0 ? targets_.size() : 0;
    detail::require(report_.expected_error.size() == errors && report_.linear_error.size() == errors,
                    "the report does not have one error for each target");
    const Index kept = remembered_.rows();
    detail::require(
        remembered_.targets.rows() == kept && std::ssize(remembered_.weights) == kept && kept <= report_.rows &&
            (kept == 0 ||
             (remembered_.values.cols() == std::ssize(inputs()) && remembered_.targets.cols() == std::ssize(targets_))),
        "the remembered rows do not fit the model");
    for (const double weight : remembered_.weights) detail::require_positive("a remembered row's weight", weight);
  }

  FitOptions options_;                ///< See options().
  FitReport report_;                  ///< See report().
  std::vector<std::string> targets_;  ///< See target_names().
  HeldOut held_out_;                  ///< See held_out().

 private:
  const Estimator& fitted() const {
    detail::require(is_fitted(), "the model is not fitted; call fit first");
    return *this;
  }

  void impute(Matrix<Wide>& values) {
    const Index count = encoder_.impute(values);
    report_.imputed_cells += count;
    if (count == 0) return;
    report_.notes.push_back(detail::concat("Filled ", detail::count_of(count, "missing input cell"),
                                           " with the column's median or commonest category."));
  }

  void remember(const detail::Sample<Wide>& sample, Index) {
    std::vector<Index> kept = Random(options_.seed, -5).permutation(sample.rows());
    kept.resize(std::min(sample.rows(), options_.remembered_rows));
    std::sort(kept.begin(), kept.end());
    remembered_ = sample.take(kept);
  }

  Encoder<T> encoder_;
  Ensemble<T> ensemble_;
  std::vector<double> importance_;
  ReaderChoices reader_choices_;
  detail::Sample<Wide> remembered_;
};

}  // namespace neurette
