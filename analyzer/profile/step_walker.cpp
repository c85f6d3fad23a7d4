#include "analyzer/profile/step_walker.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace cudiff {

void StepWalker::walk_ahead() {
  std::promise<Batch> all;
  all.set_value(walk({}, std::numeric_limits<size_t>::max()));
  next_batch_ = all.get_future();
  has_walked_ahead_ = true;
}

std::span<const StepPart> StepWalker::next_batch() {
  constexpr size_t kBatchResults = 8192;  // Worth a thread, and small enough to stay in the cache.
  Batch used = std::exchange(batch_, next_batch_.valid() ? next_batch_.get() : walk({}, kBatchResults));
  if (has_more())
    next_batch_ = std::async(std::launch::async, &StepWalker::walk, this, std::move(used), kBatchResults);
  return batch_.parts;
}

StepWalker::Batch StepWalker::walk(Batch batch, size_t most_results) {
  if (!has_more()) return {};
  std::vector<StepEvent>& events = batch.events;
  batch.parts.clear();
  // Takes the memory back from the caller's core in one sweep. Line by line, each store would wait for it.
  std::ranges::fill(events, StepEvent{});
  events.clear();
  events.reserve(std::min<size_t>(most_results, slice_.launches.size()));  // The parts point into it.
  while (has_more() && batch.parts.size() + events.size() < most_results) {
    StepPart& part = batch.parts.emplace_back();
    if (!step_has_more_events()) part.devices = walk_step(slice_.plan.steps[steps_walked_++]);
    part.step = step_;
    part.first = position_ - step_->first;
    const size_t earlier = events.size();
    while (step_has_more_events() && events.size() < most_results) events.push_back(walk_event());
    part.events = std::span(events).subspan(earlier);
  }
  return batch;
}

bool StepWalker::step_has_more_events() const {
  return step_ != nullptr && step_->role == StepRole::steady && position_ < step_->end;
}

const std::vector<DeviceStep>& StepWalker::walk_step(const PlannedStep& step) {
  step_ = &step;
  devices_ = &sweep_.sweep(step);
  device_started_.assign(devices_->size(), false);
  position_ = step.first;
  latest_call_ = kNoIndex;
  if (step.role == StepRole::steady) {
    std::tie(before_, tail_) = host_margins();
    before_ += tail_;
  }
  return *devices_;
}

std::pair<HostStretch, HostStretch> StepWalker::host_margins() const {
  const Launches& launches = slice_.launches;
  const HostCalls& calls = slice_.calls;
  Index first = step_->first;
  Index end = step_->end;
  while (first < end && launches.call(first) == kNoIndex) ++first;
  while (first < end && launches.call(end - 1) == kNoIndex) --end;
  if (first == end) return {};
  const Index opening = launches.call(first);
  const Index closing = launches.call(end - 1);
  const Interval host = step_->host;
  return {calls.stretch({host.start, launches.time(first)}, calls.first_from(host.start), opening, opening),
          calls.stretch({launches.time(end - 1), host.end}, closing, closing, opening)};
}

StepEvent StepWalker::walk_event() {
  const Trace& trace = slice_.trace;
  const Index row = slice_.launches.row(position_++);
  StepEvent event{.row = row,
                  .call = trace.gpu.call[row],
                  .duration = trace.gpu.duration[row],
                  .share = sweep_.share_of(row),
                  .before = before_,
                  .entry = &slice_.catalog.of_row(row)};
  event.gap = event.own_gap = Nanoseconds(event.share.gap_total);
  if (const size_t device = sweep_.device_of(row); !device_started_[device]) {
    device_started_[device] = true;
    event.share.gap += (*devices_)[device].trailing;
    event.gap += Nanoseconds((*devices_)[device].trailing.total());
  }
  if (event.call != kNoIndex && event.call != latest_call_) {
    event.call_time = trace.api.duration[event.call];
    latest_call_ = event.call;
  }

  const bool is_last = position_ == step_->end;
  const Index next = is_last ? kNoIndex : slice_.launches.call(position_);
  before_ = next == kNoIndex || latest_call_ == kNoIndex
                ? HostStretch{}
                : slice_.calls.stretch({trace.api.start[latest_call_], trace.api.start[next]}, latest_call_,
                                       latest_call_, next);
  event.blocking_call_after = is_last ? tail_.blocking_call : before_.blocking_call;
  return event;
}

}  // namespace cudiff
