#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "analyzer/profile/slice.h"

namespace cudiff {

/// The sampler does not look at a thread that calls CUDA more often.
inline constexpr Nanoseconds kShortestSampledPause = 100'000;

struct IdleSum {
  double total = 0;
  Interval longest;

  void add(double time, Interval gap) {
    total += time;
    if (gap.duration() > longest.duration()) longest = gap;
  }
};

/// Where the time of a slice's steady steps went, by its Catalog's buckets and its Trace's stacks.
struct StackSums {
  std::vector<std::vector<StackUse>> uses;     ///< By bucket, then by stack.
  std::vector<std::vector<StackUse>> running;  ///< Likewise, for Variant::running_before.
  /// By bucket. The last part of the key is an activity if the source is `sampled`, else a stack.
  std::vector<std::map<std::pair<IdleSource, uint32_t>, IdleSum>> idle;
};

/// Empty if the Trace has no stacks.
StackSums sum_stacks(const Slice& slice);

}  // namespace cudiff
