#include "analyzer/profile/mix_tally.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "analyzer/profile/size_points.h"
#include "analyzer/util/statistics.h"

namespace cudiff {

void MixTally::begin_slice() {
  sums_.resize(reduction_.profile.operations.size());
  point_of_bucket_.assign(reduction_.slice->catalog.buckets().size(), nullptr);
}

void MixTally::count(Index operation) {
  if (sums_[operation].count_in_step++ == 0) operations_in_step_.push_back(operation);
}

MixTally::PointSums& MixTally::point_of(const StepEvent& event) {
  PointSums*& point = point_of_bucket_[reduction_.slice->catalog.bucket_of_row(event.row)];
  if (point) return *point;
  const Trace& trace = reduction_.slice->trace;
  const double size = is_problem(reduction_.profile.operations[event.entry->operation].kind)
                          ? trace.problems[trace.gpu.problem[event.row]].flops()
                          : size_of_work(trace.works[trace.gpu.work[event.row]]);
  point = &sums_[event.entry->operation].points[size];
  point->size = size;
  return *point;
}

void MixTally::add_event(const StepEvent& event, bool continues) {
  PointSums& point = point_of(event);
  point.time_in_step += double(event.duration);
  pauses_in_step_ += event.pause();
  if (continues) return;
  count(event.entry->operation);
  if (point.count_in_step++ == 0) points_in_step_.push_back(&point);
  const OperationKind kind = reduction_.profile.operations[event.entry->operation].kind;
  if (is_compute(kind)) (is_problem(kind) ? flops_in_step_ : blocks_in_step_) += point.size;
}

void MixTally::add_call(Index call) { count(reduction_.slice->catalog.of_call(call).operation); }

void MixTally::end_step(const PlannedStep& step) {
  for (const Index operation : operations_in_step_) {
    OperationSums& sums = sums_[operation];
    sums.counts.add(steps_done_, std::exchange(sums.count_in_step, 0));
    ++sums.steps;
  }
  for (PointSums* point : points_in_step_) {
    const double mean = point->time_in_step / point->count_in_step;
    point->means += mean;
    point->squares += squared(mean);
    point->count += std::exchange(point->count_in_step, 0);
    point->time += std::exchange(point->time_in_step, 0);
    ++point->steps;
  }
  operations_in_step_.clear();
  points_in_step_.clear();

  Steps& steps = reduction_.profile.steps;
  if (scramble(uint64_t(steps_done_++)) % uint64_t(reduction_.expected_steps) < kMostStepPoints) {
    steps.sized.sizes.push_back(float(flops_in_step_ > 0 ? flops_in_step_ : blocks_in_step_));
    steps.sized.walls.push_back(float(step.wall.duration()));
    steps.sized.pauses.push_back(float(pauses_in_step_));
  }
  flops_in_step_ = blocks_in_step_ = pauses_in_step_ = 0;
}

void MixTally::finish() {
  for (size_t index = 0; index < sums_.size(); ++index) {
    OperationSums& sums = sums_[index];
    Operation& operation = reduction_.profile.operations[index];
    operation.recurrence = sums.counts.finish(steps_done_);
    std::vector<SizePoint> points;
    for (auto& [size, point] : sums.points) {
      if (point.steps == 0) continue;
      const double mean = std::max(point.means / double(point.steps), 1.0);
      point.variation =
          float(std::sqrt(std::max(point.squares / double(point.steps) - squared(mean), 0.0)) / mean);
      operation.size_varies |= point.steps < sums.steps;
      points.push_back(point);
    }
    if (operation.size_varies || operation.recurrence->occasions > 0)
      operation.sizes = tidy_sizes(std::move(points));
  }
  SizedSteps& sized = reduction_.profile.steps.sized;
  if (std::ranges::adjacent_find(sized.sizes, std::not_equal_to{}) == sized.sizes.end()) sized = {};
}

}  // namespace cudiff
