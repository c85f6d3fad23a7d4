#pragma once

#include <future>
#include <span>
#include <vector>

#include "analyzer/model/thresholds.h"
#include "analyzer/profile/device_sweep.h"

namespace cudiff {

/// All that is known of one GPU event in a steady step.
struct StepEvent {
  Index row = 0;
  Index call = kNoIndex;
  Nanoseconds duration = 0;
  Nanoseconds call_time = 0;  ///< 0 for all but the first event of a call.
  Nanoseconds own_gap = 0;    ///< As `share.gap`, without the idle time at the end of the step.
  Nanoseconds gap = 0;        ///< The sum of `share.gap`.
  EventShare share;
  HostStretch before;
  Index blocking_call_after = kNoIndex;   ///< The last call that waited before the next launch.
  const Catalog::Entry* entry = nullptr;  ///< Its bucket's, which may be set after the walk.

  /// The idle time before it if the host made no CUDA call for long; else 0.
  double pause() const {
    const double outside = share.gap[IdleCause::no_call];
    return outside > threshold::kLongestDispatchNs && share.gap[IdleCause::loading] == 0 ? outside : 0;
  }
};

/// A step, or as much of it as fits into a batch.
struct StepPart {
  const PlannedStep* step = nullptr;
  Index first = 0;                    ///< The position of its first event within the step.
  std::vector<DeviceStep> devices;    ///< Each that is in use. Only in the first part.
  std::span<const StepEvent> events;  ///< None unless the step is steady.

  bool is_first() const { return first == 0; }
  /// For a steady step.
  bool is_last() const { return first + events.size() == step->size(); }
};

/// Takes a slice's steps in order, and describes each event of the steady ones. While the caller uses one
/// batch of results, another thread prepares the next.
class StepWalker {
 public:
  explicit StepWalker(const Slice& slice) : slice_(slice), sweep_(slice) {}

  /// Makes one batch of everything now, at the cost of holding it.
  void walk_ahead();
  bool has_walked_ahead() const { return has_walked_ahead_; }
  /// Empty at the end. It lasts until the next call.
  std::span<const StepPart> next_batch();

 private:
  struct Batch {
    std::vector<StepPart> parts;
    std::vector<StepEvent> events;
  };

  /// Fills `batch`, whose memory it reuses.
  Batch walk(Batch batch, size_t most_results);
  bool step_has_more_events() const;
  bool has_more() const { return step_has_more_events() || steps_walked_ < slice_.plan.steps.size(); }
  const std::vector<DeviceStep>& walk_step(const PlannedStep& step);
  StepEvent walk_event();
  /// What the host did before the step's first launch, and after its last.
  std::pair<HostStretch, HostStretch> host_margins() const;

  const Slice& slice_;
  DeviceSweep sweep_;
  size_t steps_walked_ = 0;
  const PlannedStep* step_ = nullptr;
  const std::vector<DeviceStep>* devices_ = nullptr;
  std::vector<bool> device_started_;
  Index position_ = 0;
  Index latest_call_ = kNoIndex;
  HostStretch before_;
  HostStretch tail_;

  bool has_walked_ahead_ = false;
  Batch batch_;
  std::future<Batch> next_batch_;  ///< Last, so that its thread ends before the rest is destroyed.
};

}  // namespace cudiff
