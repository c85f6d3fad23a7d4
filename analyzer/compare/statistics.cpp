#include "analyzer/compare/statistics.h"
#include "analyzer/util/statistics.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>
#include <utility>

namespace cudiff::analysis {
namespace {

using threshold::kSignificantLevel;
using threshold::kUnconfirmedLevel;

using StudentsT = boost::math::students_t_distribution<
    double, boost::math::policies::policy<boost::math::policies::promote_double<false>>>;

double critical_value(double freedom, double level) { return quantile(StudentsT(freedom), 1 - level / 2); }

double sum_of_squares(const Sample& sample) {
  const double mean = sample.mean();
  double sum = 0;
  for (const double value : sample.runs) sum += squared(value - mean);
  return sum;
}

}  // namespace

void Sample::add(double value, double variance) {
  runs.push_back(value);
  step_variance += variance;
}

double Sample::mean() const {
  return runs.empty() ? 0 : std::accumulate(runs.begin(), runs.end(), 0.0) / double(runs.size());
}

Significance Test::significance(double family) const {
  if (p * family < kSignificantLevel && !rests_on_one_step) return Significance::significant;
  return p * family < kUnconfirmedLevel ? Significance::unconfirmed : Significance::none;
}

Change Test::change(double family) const {
  Change result{base, candidate, interval};
  if (interval) result.p = p;
  if (significance(family) == Significance::significant) result.shift = delta() > 0 ? Shift::up : Shift::down;
  return result;
}

Test test_change(const Both<Sample>& samples, const Noise& noise) {
  Test test{samples.map([](const Sample& sample) { return sample.mean(); })};
  if (!(test.larger() > 0) || !std::isfinite(test.delta())) return test;
  const bool as_ratio = test.smaller() > 0;

  double squares = 0;
  double from_steps = 0;
  double runs = 0;
  double inverse_runs = 0;
  double least_error = 0;  // Squared. A side with few runs cannot borrow the steadier steps of the other.
  double delta_variance = 0;
  for (const SideId side : kSides) {
    const double unit = squared(as_ratio ? test[side] : test.larger());
    squares += sum_of_squares(samples[side]) / unit;
    from_steps += samples[side].step_variance / unit;
    runs += double(samples[side].runs.size());
    inverse_runs += 1 / double(samples[side].runs.size());
    const double mean_variance = samples[side].step_variance / squared(double(samples[side].runs.size()));
    least_error += mean_variance / unit;
    delta_variance += mean_variance;
  }
  from_steps /= runs;
  const double freedom = noise.weight + runs - 2;
  if (freedom <= 0) return test;

  // Runs that agree better than their own steps allow do so by luck, or share a one-off stall.
  const double blended = (noise.weight * (squared(noise.relative) + from_steps) + squares) / freedom;
  test.run_deviation = std::sqrt(std::max({blended, from_steps, 1e-12}));
  const double error = std::max(test.run_deviation * std::sqrt(inverse_runs), std::sqrt(least_error));
  const double effect = as_ratio ? std::log(test.candidate / test.base) : test.delta() / test.larger();
  if (!std::isfinite(effect / error)) return test;

  test.p = 2 * cdf(StudentsT(freedom), -std::abs(effect) / error);
  // On the logarithm, one stall is significant if only it is long enough. The sum of n equal stalls is the
  // root of n times its own error.
  test.rests_on_one_step = squared(test.delta()) < threshold::kFewestStalls * delta_variance;
  const double margin = critical_value(freedom, 0.05) * error;
  const auto as_difference = [&](double value) {
    return as_ratio ? test.base * std::expm1(std::min(value, 50.0)) : test.larger() * value;
  };
  test.interval = Bounds{as_difference(effect - margin), as_difference(effect + margin)};
  return test;
}

bool count_changed(const Both<Sample>& counts, int64_t steps) {
  const auto means = counts.map([](const Sample& sample) { return sample.mean(); });
  const double change = std::abs(means.delta());
  const double squares = sum_of_squares(counts.base) + sum_of_squares(counts.candidate);
  const auto is_whole = [](double count) { return std::abs(count - std::round(count)) < 1e-3; };
  if (squares < 1e-6 && is_whole(means.base) && is_whole(means.candidate)) return change > 0.5;

  // Something periodic may fall once or twice more into one recording than into another.
  const double runs = double(counts.base.runs.size() + counts.candidate.runs.size());
  const double error = runs > 2 ? std::sqrt(squares / (runs - 2) * 4 / runs) : 0;
  return change * double(steps) > 2.5 && change > threshold::kNoticeably * means.larger() &&
         change > threshold::kOutlierDeviations * error;
}

int runs_to_resolve(double run_deviation, double change) {
  constexpr int kMostRuns = 10'000;
  int runs = 3;
  while (runs < kMostRuns &&
         critical_value(2 * runs - 2, kSignificantLevel) * run_deviation * std::sqrt(2.0 / runs) >
             std::log1p(change)) {
    runs += runs < 10 ? 1 : runs < 100 ? 5 : runs < 1000 ? 50 : 500;
  }
  return runs;
}

double variance_of_mean(const Spread& spread, int64_t steps) {
  const double share = spread.outlier_share;
  const auto count = double(std::max<int64_t>(steps, 1));
  const double excess = double(spread.outlier_mean) - spread.median;
  const double of_outliers = spread.outlier_error > 0 && share > 0
                                 ? squared(spread.outlier_error * share * excess)
                                 : share * (1 - share) * squared(excess) / count;
  return squared(spread.deviation) / count + of_outliers;
}

double variance_of_mean(const Steps& steps, Distribution Steps::* metric) {
  const Distribution& distribution = steps.*metric;
  if (distribution.count == 0) return 0;
  if (const auto error = metric == &Steps::wall ? steps.wall_error : steps.gpu_busy_error)
    return squared(*error);
  double squares = 0;
  double products = 0;
  double previous = 0;
  for (const Step& step : steps.series) {
    if (step.role != StepRole::steady) continue;
    const double value =
        (metric == &Steps::wall ? step.mean_wall() : step.mean_gpu_busy()) - distribution.mean();
    squares += squared(value);
    products += value * std::exchange(previous, value);
  }
  // The effective size of a first-order autoregressive sample.
  const double correlation = squares > 0 ? std::clamp(products / squares, 0.0, 0.9) : 0;
  const double count = double(distribution.count) * (1 - correlation) / (1 + correlation);
  return squared(double(distribution.deviation.value_or(0))) / std::max(count, 1.0);
}

}  // namespace cudiff::analysis
