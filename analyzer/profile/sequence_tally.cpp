#include "analyzer/profile/sequence_tally.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include "analyzer/util/statistics.h"

namespace cudiff {

void SequenceTally::LaunchGapSums::add(const StepEvent& event, const Catalog& catalog) {
  host += event.before;
  if (event.before.blocking_call != kNoIndex)
    blocking_operation = catalog.of_call(event.before.blocking_call).operation;
  call_time = saturating_sum(call_time, event.call_time);
  gap_in_step += event.gap;
  if (event.gap > 0) causes += event.share.gap;
  host_in_step += event.before.working;
}

void SequenceTally::LaunchGapSums::end_step() {
  gaps.add(std::exchange(gap_in_step, 0));
  host_times.add(std::exchange(host_in_step, 0));
}

SequenceTally::SequenceTally(Reduction& reduction) : reduction_(reduction) {
  const Slice& slice = *reduction.slice;
  typical_wall_ = double(slice.plan.steps[slice.plan.typical.front()].wall.duration());
  for (const size_t step : slice.plan.typical) {
    const PlannedStep& typical = slice.plan.steps[step];
    KindSums& kind = kinds_.emplace_back();
    kind.typical_start = typical.host.start;
    kind.sites_of_operation.resize(reduction.profile.operations.size());
    if (typical.size() > kMostSites) continue;
    kind.sites.resize(typical.size());
    std::map<Index, uint16_t> streams;
    for (Index index = 0; index < typical.size(); ++index) {
      const Index row = slice.launches.row(typical.first + index);
      LaunchSite& site = kind.sites[index].typical;
      site.set_context(reduction.names.context_of(slice.trace.gpu.call[row]));
      site.operation = slice.catalog.of_row(row).operation;
      site.variant = slice.catalog.of_row(row).variant;
      site.stream = streams.try_emplace(slice.trace.gpu.stream[row], uint16_t(streams.size())).first->second;
      kind.sites_of_operation[site.operation].push_back(index);
    }
  }
}

void SequenceTally::begin_slice() {
  runs_in_step_.resize(reduction_.profile.operations.size());
  for (KindSums& kind : kinds_) kind.sites_of_operation.resize(runs_in_step_.size());
}

void SequenceTally::begin_step(const PlannedStep& step) {
  step_ = &step;
  events_in_step_ = 0;
  kinds_[step.kind].walls.add(step.wall.duration());
  // The time after the step's last launch is credited to its first, so that is the pair which it lies
  // between.
  if (step.size() > 0)
    previous_operation_ =
        reduction_.slice->catalog.of_row(reduction_.slice->launches.row(step.end - 1)).operation;
}

void SequenceTally::add_event(const StepEvent& event) {
  add_transition(event);
  auto& [step, runs] = runs_in_step_[event.entry->operation];
  if (std::exchange(step, steps_done_) != steps_done_) runs = 0;
  KindSums& kind = kinds_[step_->kind];
  const std::vector<Index>& sites = kind.sites_of_operation[event.entry->operation];
  if (runs >= sites.size()) return;
  SiteSums& site = kind.sites[sites[runs++]];
  site.add(event, reduction_.slice->catalog);
  site.end_step();
  site.durations.add(event.duration);
  site.exposed += event.share.exposed;
}

void SequenceTally::note_continuing(const PlannedStep& step, Index position) {
  KindSums& kind = kinds_[step.kind];
  if (step.host.start == kind.typical_start && position < kind.sites.size())
    kind.sites[position].typical.continues = true;
}

Index SequenceTally::find_transition(Index before, Index after) {
  // Mostly it is the one that the step before had here.
  if (events_in_step_ == recent_transitions_.size() && events_in_step_ < kMostSites)
    recent_transitions_.push_back(kNoIndex);
  Index& recent = recent_transitions_[std::min(events_in_step_++, recent_transitions_.size() - 1)];
  if (recent != kNoIndex && transitions_[recent].before == before && transitions_[recent].after == after)
    return recent;

  const uint64_t pair = uint64_t{before} << 32 | after;
  if (const auto known = transition_ids_.find(pair); known != transition_ids_.end())
    return recent = known->second;
  if (transitions_.size() == kMostTransitions) return kNoIndex;
  transitions_.emplace_back().before = before;
  transitions_.back().after = after;
  return recent = transition_ids_[pair] = Index(transitions_.size() - 1);
}

void SequenceTally::add_transition(const StepEvent& event) {
  const Index index =
      find_transition(std::exchange(previous_operation_, event.entry->operation), event.entry->operation);
  if (index == kNoIndex) return;
  TransitionSums& sums = transitions_[index];
  if (!std::exchange(sums.in_step, true)) transitions_in_step_.push_back(index);
  sums.add(event, reduction_.slice->catalog);
  ++sums.count;
  if (event.share.gap[IdleCause::loading] > 0) {
    ++sums.loading_count;
    sums.loading_gaps += double(event.gap);
  }
  if (const double pause = event.pause(); pause > 0) {
    ++sums.pause_count;
    sums.pauses += pause;
    sums.pause_squares += squared(pause);
  }
  if (event.gap > sums.longest_gap) {
    sums.longest_gap = event.gap;
    sums.longest_call = event.call;
  }
}

void SequenceTally::end_step() {
  const double long_time = threshold::kMinorShare * typical_wall_;
  for (const Index transition : transitions_in_step_) {
    TransitionSums& sums = transitions_[transition];
    if (const auto time = double(std::max(sums.host_in_step, sums.gap_in_step)); time > long_time)
      sums.stalls.push_back({steps_done_, time});
    sums.end_step();
    sums.in_step = false;
  }
  transitions_in_step_.clear();
  ++steps_done_;
}

void SequenceTally::end_slice() {
  for (TransitionSums& sums : transitions_) {
    const std::optional<Index> call = std::exchange(sums.longest_call, std::nullopt);
    if (!call) continue;
    const bool host_was_elsewhere = double(sums.longest_gap) > threshold::kLongestDispatchNs &&
                                    2 * sums.causes[IdleCause::no_call] > sums.causes.total();
    sums.context = host_was_elsewhere ? reduction_.names.context_before(*call, sums.longest_gap)
                                      : reduction_.names.context_of(*call);
  }
}

void SequenceTally::describe_stalls(const TransitionSums& sums, Transition& transition) const {
  transition.pauses = float(sums.pauses / double(steps_done_));
  transition.pauses_are_random =
      sums.pause_count >= threshold::kFewestPauses &&
      sums.pause_squares * sums.pause_count / squared(sums.pauses) - 1 > squared(threshold::kRandomVariation);
  transition.loading_gaps = float(sums.loading_gaps / double(steps_done_));
  transition.loading_count = sums.loading_count;

  if (sums.stalls.empty()) return;
  const double longest = std::ranges::max(sums.stalls, {}, &Occasion::excess).excess;
  const double usual = std::max(transition.host_time.median, transition.gap.median);
  std::vector<Occasion> stalls;
  double total = 0;
  for (const Occasion& stall : sums.stalls) {
    if (stall.excess < std::max(threshold::kAtypicalRatio * usual, threshold::kMinorShare * longest))
      continue;
    total += stalls.emplace_back(Occasion{stall.step, stall.excess - usual}).excess;
  }
  const Recurrence recurrence = recurrence_of(stalls, total, steps_done_);
  if (!recurrence.random)
    transition.gap.outlier_error = transition.host_time.outlier_error = recurrence.error;
}

LaunchGap SequenceTally::launch_gap(const LaunchGapSums& sums, int64_t steps, const ContextIds& context) {
  const auto mean = [&](auto total) { return float(double(total) / double(steps)); };
  LaunchGap result{.gap = sums.gaps.spread(steps),
                   .call_time = mean(sums.call_time),
                   .host_time = sums.host_times.spread(steps),
                   .no_call_time = mean(sums.host.no_call),
                   .synchronizations_before = mean(sums.host.synchronizations),
                   .allocations_before = mean(sums.host.allocations)};
  std::ranges::transform(sums.causes.by_cause, result.gap_causes.by_cause.begin(), mean);
  result.blocking_call = sums.blocking_operation;
  result.set_context(context);
  return result;
}

StepKind SequenceTally::finish_kind(const KindSums& sums) {
  const int64_t steps = sums.walls.count();
  StepKind result{.count = steps, .wall = sums.walls.spread(steps)};
  result.sites.reserve(sums.sites.size());
  for (const SiteSums& from : sums.sites) {
    LaunchSite& site = result.sites.emplace_back(from.typical);
    static_cast<LaunchGap&>(site) = launch_gap(from, steps, from.typical);
    site.duration = from.durations.spread(steps);
    site.exposed = float(from.exposed / double(steps));
  }
  return result;
}

void SequenceTally::finish() {
  Steps& steps = reduction_.profile.steps;
  for (const KindSums& kind : kinds_) {
    if (kind.walls.count() > 0) steps.kinds.push_back(finish_kind(kind));
  }
  std::ranges::stable_sort(steps.kinds, std::greater{}, &StepKind::count);

  std::ranges::stable_sort(transitions_, std::greater{},
                           [](const TransitionSums& sums) { return sums.causes.total(); });

  steps.transitions.reserve(transitions_.size());
  for (const TransitionSums& sums : transitions_) {
    steps.transitions.push_back({launch_gap(sums, steps.steady_count, sums.context), sums.before, sums.after,
                                 float(double(sums.count) / double(steps.steady_count))});
    describe_stalls(sums, steps.transitions.back());
  }
}

}  // namespace cudiff
