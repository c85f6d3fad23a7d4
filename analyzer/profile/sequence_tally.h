#pragma once

#include <unordered_map>
#include <vector>

#include "analyzer/model/distribution.h"
#include "analyzer/profile/reduction.h"
#include "analyzer/steps/recurrence.h"

namespace cudiff {

/// Gathers the launch sites of each kind of step, and the transitions between operations.
class SequenceTally {
 public:
  /// The kinds of step are those of the slice at hand.
  explicit SequenceTally(Reduction& reduction);

  void begin_slice();
  void begin_step(const PlannedStep& step);
  void add_event(const StepEvent& event);
  /// The event at `position` in the step is as LaunchSite::continues. Safe while another thread adds steps.
  void note_continuing(const PlannedStep& step, Index position);
  void end_step();
  void end_slice();
  void finish();

 private:
  static constexpr uint32_t kSampledSteps = 128;
  static constexpr size_t kMostTransitions = 8192;  ///< Large models have under 1,000.

  struct LaunchGapSums {
    Sampler gaps{kSampledSteps};
    Sampler host_times{kSampledSteps};
    IdleTimes<double> causes;
    HostStretch host;
    Nanoseconds call_time = 0;
    Nanoseconds gap_in_step = 0;
    Nanoseconds host_in_step = 0;

    Index blocking_operation = kNoIndex;

    void add(const StepEvent& event, const Catalog& catalog);
    void end_step();
  };
  struct SiteSums : LaunchGapSums {
    Sampler durations{kSampledSteps};
    double exposed = 0;
    LaunchSite typical;  ///< All but the metrics.
  };
  struct TransitionSums : LaunchGapSums {
    Index before = 0;
    Index after = 0;
    int64_t count = 0;
    bool in_step = false;
    Nanoseconds longest_gap = -1;
    std::optional<Index> longest_call;  ///< Empty unless the longest gap is in this slice.
    ContextIds context;
    std::vector<Occasion> stalls;  ///< The host's time in the steps in which it was long.
    int64_t loading_count = 0;
    double loading_gaps = 0;
    double pause_count = 0;
    double pauses = 0;
    double pause_squares = 0;
  };
  struct KindSums {
    Sampler walls{1024};
    Nanoseconds typical_start = 0;  ///< Of its typical step, on the host.
    std::vector<SiteSums> sites;
    /// An event's launch site is found by its operation and by how often that has run in the step, which
    /// holds however threads and streams interleave.
    std::vector<std::vector<Index>> sites_of_operation;
  };

  /// kNoIndex once there are too many.
  Index find_transition(Index before, Index after);
  void add_transition(const StepEvent& event);
  static LaunchGap launch_gap(const LaunchGapSums& sums, int64_t steps, const ContextIds& context);
  static StepKind finish_kind(const KindSums& sums);
  void describe_stalls(const TransitionSums& sums, Transition& transition) const;

  Reduction& reduction_;
  std::vector<KindSums> kinds_;
  const PlannedStep* step_ = nullptr;
  double typical_wall_ = 0;
  std::vector<std::pair<int64_t, Index>>
      runs_in_step_;  ///< By operation: a step, and how often it ran there.
  std::vector<TransitionSums> transitions_;
  std::unordered_map<uint64_t, Index> transition_ids_;
  std::vector<Index> transitions_in_step_;
  std::vector<Index> recent_transitions_;  ///< By position in the step.
  size_t events_in_step_ = 0;
  int64_t steps_done_ = 0;
  Index previous_operation_ = 0;
};

}  // namespace cudiff
