// Ceres on one thread, with an analytic Jacobian, one hidden layer and one output. Work: lm, one iteration of
// Levenberg-Marquardt by dense normal equations.
#include <ceres/ceres.h>

#include "benchmarks/peers/job.hpp"

namespace {

/// All rows as one residual block, which spares Ceres its cost for each block.
class Residuals : public ceres::CostFunction {
 public:
  explicit Residuals(bench::Job& job) : x_(Eigen::MatrixXd::Random(job.sizes[0] + 1, job.rows)), units_(job.sizes[1]) {
    x_.bottomRows(1).setOnes();
    y_ = (3 * x_.row(0).array()).sin() * x_.row(1).array() + 0.1 * Eigen::RowVectorXd::Random(job.rows).array();
    set_num_residuals(static_cast<int>(job.rows));
    mutable_parameter_block_sizes()->push_back(static_cast<int>(size()));
  }

  long size() const { return (x_.rows() + 1) * units_ + 1; }

  bool Evaluate(const double* const* parameters, double* residuals, double** jacobians) const override {
    const Eigen::Map<const Eigen::MatrixXd> first(parameters[0], units_, x_.rows());
    const Eigen::Map<const Eigen::VectorXd> second(parameters[0] + first.size(), units_);
    Eigen::MatrixXd hidden = first * x_;
    hidden = 1 - 2 / ((2 * hidden.array()).exp() + 1);  // tanh, vectorised in Eigen 3.4 too
    Eigen::Map<Eigen::RowVectorXd>(residuals, x_.cols()) =
        (second.transpose() * hidden - y_).array() + parameters[0][size() - 1];
    Eigen::VectorXd delta(units_);
    for (long row = 0; jacobians != nullptr && jacobians[0] != nullptr && row < x_.cols(); ++row) {
      double* line = jacobians[0] + row * size();
      delta = second.array() * (1 - hidden.col(row).array().square());
      Eigen::Map<Eigen::MatrixXd>(line, units_, x_.rows()).noalias() = delta * x_.col(row).transpose();
      Eigen::Map<Eigen::VectorXd>(line + first.size(), units_) = hidden.col(row);
      line[size() - 1] = 1;
    }
    return true;
  }

 private:
  Eigen::MatrixXd x_;
  Eigen::RowVectorXd y_;
  long units_;
};

}  // namespace

int main(int argc, char** argv) {
  bench::Job job(argc, argv);
  if (job.sizes.size() != 3 || job.sizes[2] != 1) return 1;
  auto residuals = std::make_unique<Residuals>(job);
  std::vector<double> weights = job.noise<double>(residuals->size(), 0.3);
  ceres::Problem problem;
  problem.AddResidualBlock(residuals.release(), nullptr, weights.data());
  ceres::Solver::Options options;
  options.linear_solver_type = ceres::DENSE_NORMAL_CHOLESKY;
  options.logging_type = ceres::SILENT;
  options.max_num_iterations = 10;
  options.function_tolerance = options.gradient_tolerance = options.parameter_tolerance = 0;
  ceres::Solver::Summary summary;
  ceres::Solve(options, &problem, &summary);
  // The fastest iteration that took its step, as only those need a new Jacobian.
  double least = bench::not_run;
  for (const ceres::IterationSummary& iteration : summary.iterations) {
    if (iteration.iteration > 0 && iteration.step_is_successful)
      least = std::fmin(least, iteration.iteration_time_in_seconds);
  }
  return job.print(least);
}
