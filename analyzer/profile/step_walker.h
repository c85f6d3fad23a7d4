#pragma once

#include <future>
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
  Index blocking_call_after = kNoIndex;  ///< The last call that waited before the next launch.
  // Set as it is tallied.
  Catalog::Entry entry;
  bool continues = false;  ///< As LaunchSite::continues.

  /// The idle time before it if the host made no CUDA call for long; else 0.
  double pause() const {
    const double outside = share.gap[IdleCause::no_call];
    return outside > threshold::kLongestDispatchNs && share.gap[IdleCause::loading] == 0 ? outside : 0;
  }
};

/// Takes a slice's steps in order, and describes each event of the steady ones. While the caller uses one
/// batch of results, another thread prepares the next.
class StepWalker {
 public:
  explicit StepWalker(const Slice& slice) : slice_(slice), sweep_(slice) {}

  /// Does the work of all later calls now, at the cost of holding their results.
  void walk_ahead();

  // The results last until the next call of either.
  /// Has an entry for each device in use.
  const std::vector<DeviceStep>& next_step() {
    if (steps_taken_ == batch_.steps.size()) take_next_batch();
    return batch_.steps[steps_taken_++];
  }
  /// To be called once for each event of a steady step.
  StepEvent& next_event() {
    if (events_taken_ == batch_.events.size()) take_next_batch();
    return batch_.events[events_taken_++];
  }

 private:
  /// It may begin and end within a step.
  struct Batch {
    std::vector<std::vector<DeviceStep>> steps;
    std::vector<StepEvent> events;
  };

  void take_next_batch();
  /// Fills `batch`, whose memory it reuses.
  Batch walk(Batch batch, size_t most_results);
  bool step_has_more_events() const;
  bool has_more() const { return step_has_more_events() || steps_walked_ < slice_.plan.steps.size(); }
  const std::vector<DeviceStep>& walk_step(const PlannedStep& step);
  StepEvent walk_event();
  /// What the host did before the step's first launch, and after its last.
  std::pair<HostStretch, HostStretch> host_margins() const;

  static constexpr size_t kCacheLineBytes = 64;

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

  // The caller's side, apart from what the other thread writes.
  alignas(kCacheLineBytes) Batch batch_;
  size_t steps_taken_ = 0;
  size_t events_taken_ = 0;
  std::future<Batch> next_batch_;  ///< Last, so that its thread ends before the rest is destroyed.
};

}  // namespace cudiff
