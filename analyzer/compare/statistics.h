#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "analyzer/model/comparison.h"
#include "analyzer/model/thresholds.h"
#include "analyzer/util/both.h"

/// The one test behind every metric. docs/method.md explains it.
namespace cudiff::analysis {

/// A metric that cannot be negative, measured once in each run of a side.
struct Sample {
  std::vector<double> runs;
  double step_variance = 0;  ///< Summed over the runs: how uncertain their steps alone leave each value.

  void add(double value, double variance = 0);
  double mean() const;
};

/// What is assumed of a metric's variation between runs before any is seen.
struct Noise {
  double relative = 0;  ///< Standard deviation over mean.
  double weight = 0;    ///< The assumption counts as this many degrees of freedom.
};

/// For metrics that are tested in large numbers, where a few will seem steady by luck.
inline Noise firm_noise(double relative) { return {relative, 10}; }

/// For a single metric whose noise depends on the machine: from 3 runs per side, the runs alone decide.
inline Noise fading_noise(double relative, size_t runs_in_all) {
  return {relative, std::max(0.0, 12 - 2 * double(runs_in_all))};
}

enum class Significance : uint8_t { none, unconfirmed, significant };

struct Test : Both<double> {
  std::optional<Bounds> interval;  ///< 95%, of the difference.
  double p = 1;
  double run_deviation = 0;        ///< Relative, as it was estimated.
  bool rests_on_one_step = false;  ///< One odd step could have made the change, so it is not confirmed.

  /// `family` is the number of metrics among which this one was picked.
  Significance significance(double family = 1) const;
  Change change(double family = 1) const;
};

/// A t-test of the logarithm of the ratio, with a variance that blends `noise` and what the runs show.
/// Swapping the sides leaves `p` as it is.
Test test_change(const Both<Sample>& samples, const Noise& noise);

/// Whether a count per step differs by more than the choice of steps and runs explains.
bool count_changed(const Both<Sample>& counts, int64_t steps);

/// The runs per side with which a relative change of `change` would be significant more often than not.
int runs_to_resolve(double run_deviation, double change);

/// The variance of the mean of `steps` steps.
double variance_of_mean(const Spread& spread, int64_t steps);
/// Likewise for a metric of a run's steady steps. Neighbouring steps are alike, which makes them count for
/// less.
double variance_of_mean(const Steps& steps, Distribution Steps::* metric);

}  // namespace cudiff::analysis
