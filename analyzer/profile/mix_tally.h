#pragma once

#include <map>
#include <vector>

#include "analyzer/profile/reduction.h"
#include "analyzer/steps/recurrence.h"

namespace cudiff {

/// Gathers how the steady steps differ in their work: how often each operation runs, and on which sizes.
class MixTally {
 public:
  explicit MixTally(Reduction& reduction) : reduction_(reduction) {}

  void begin_slice();

  /// `continues` is as LaunchSite::continues.
  void add_event(const StepEvent& event, bool continues);
  void add_call(Index call);
  void end_step(const PlannedStep& step);
  void finish();

 private:
  struct PointSums : SizePoint {
    double count_in_step = 0;
    double time_in_step = 0;
    double means = 0;  ///< Of the mean duration in each step.
    double squares = 0;
  };
  struct OperationSums {
    CountSeries counts;
    int64_t count_in_step = 0;
    int64_t steps = 0;
    std::map<double, PointSums> points;  ///< By size.
  };
  void count(Index operation);
  PointSums& point_of(const StepEvent& event);

  Reduction& reduction_;
  std::vector<OperationSums> sums_;
  std::vector<PointSums*> point_of_bucket_;
  std::vector<Index> operations_in_step_;
  std::vector<PointSums*> points_in_step_;
  double flops_in_step_ = 0;
  double blocks_in_step_ = 0;
  double pauses_in_step_ = 0;
  int64_t steps_done_ = 0;
};

}  // namespace cudiff
