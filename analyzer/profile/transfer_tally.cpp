#include "analyzer/profile/transfer_tally.h"

#include <algorithm>

#include "analyzer/model/thresholds.h"

namespace cudiff {
namespace {

/// A pause ends a burst if it exceeds both this and the time to stage the last piece at 0.5 GB/s.
constexpr double kLongestPause = 1e6;
constexpr double kStagingNsPerByte = 2;

void add_bursts(CopyBursts& sum, const CopyBursts& part) {
  for (const auto field :
       {&CopyBursts::bursts, &CopyBursts::copies, &CopyBursts::bytes, &CopyBursts::gpu_time,
        &CopyBursts::span, &CopyBursts::call_time, &CopyBursts::between_calls}) {
    sum.*field = saturating_sum(sum.*field, part.*field);
  }
}

/// How long a copy waited for other work, traced or not, after it was issued and the copy before it had
/// ended at `ready`.
Nanoseconds time_queued(const Trace& trace, const StepEvent& event, const Work& copy, Nanoseconds ready) {
  if (event.call == kNoIndex) return 0;
  Nanoseconds issued = trace.api.end(event.call);
  // With nothing to stage, a long call is one that blocks.
  if (copy.host_memory == MemoryKind::pinned || copy.direction == CopyDirection::device_to_device)
    issued = std::min(issued, trace.api.start[event.call] + Nanoseconds(threshold::kStagingCallNs));
  const Nanoseconds waited = trace.gpu.start[event.row] - std::max(issued, ready);
  return double(waited) > threshold::kLongKernelNs ? waited : 0;
}

}  // namespace

void TransferTally::add_event(const StepEvent& event) {
  const Work& work = reduction_.slice->trace.works[reduction_.slice->trace.gpu.work[event.row]];
  if (reduction_.profile.operations[event.entry->operation].kind == OperationKind::copy) {
    add_to_burst(event, work);
  } else if (work.kind == WorkKind::kernel) {
    close_burst();
  }
  if (event.call != kNoIndex) add_to_trip(event, work);
}

void TransferTally::add_to_burst(const StepEvent& event, const Work& copy) {
  const Trace& trace = reduction_.slice->trace;
  const Nanoseconds start = trace.gpu.start[event.row];
  const Nanoseconds asked = event.call == kNoIndex ? start : std::min(start, trace.api.start[event.call]);
  const bool goes_on =
      copy.direction == burst_.direction && copy.host_memory == burst_.host_memory &&
      double(asked - burst_time_.end) <= std::max(kLongestPause, kStagingNsPerByte * double(latest_bytes_));
  if (!goes_on) close_burst();

  CopyBursts part{
      .copies = 1, .bytes = copy.bytes.value_or(0), .gpu_time = event.duration, .call_time = event.call_time};
  if (burst_.copies == 0) {
    burst_ = {.direction = copy.direction, .host_memory = copy.host_memory, .bursts = 1};
    burst_time_.start = burst_time_.end = std::max(asked, start - event.own_gap);
  } else if (event.call != kNoIndex && burst_call_ != kNoIndex) {
    part.between_calls = std::max<Nanoseconds>(0, trace.api.start[event.call] - trace.api.end(burst_call_));
  }
  part.span = -time_queued(trace, event, copy, burst_time_.end);
  add_bursts(burst_, part);
  burst_time_ = {std::min(burst_time_.start, start), std::max(burst_time_.end, start + event.duration)};
  burst_call_ = event.call;
  latest_bytes_ = part.bytes;
}

void TransferTally::close_burst() {
  if (burst_.copies == 0) return;
  burst_.single = burst_.copies == 1;
  burst_.span += burst_time_.duration();
  std::vector<CopyBursts>& all = reduction_.profile.bursts;
  const auto same = std::ranges::find_if(all, [&](const CopyBursts& other) {
    return other.direction == burst_.direction && other.host_memory == burst_.host_memory &&
           other.single == burst_.single;
  });
  if (same == all.end()) {
    all.push_back(burst_);
  } else {
    add_bursts(*same, burst_);
  }
  burst_ = {};
}

void TransferTally::add_to_trip(const StepEvent& event, const Work& work) {
  const ApiCalls& api = reduction_.slice->trace.api;
  if (!trip_start_) trip_start_ = api.start[event.call];
  trip_gpu_time_ = saturating_sum(trip_gpu_time_, event.duration);
  const Index blocker = event.blocking_call_after;
  if (work.direction == CopyDirection::device_to_host) {
    trip_bytes_ = saturating_sum(trip_bytes_.value_or(0), work.bytes.value_or(0));
  }
  // An upload that blocks is the first leg of a trip, not its end.
  if (blocker == kNoIndex || (work.direction == CopyDirection::host_to_device && !trip_bytes_)) return;
  if (trip_bytes_) {
    RoundTrips& trips = reduction_.profile.round_trips;
    latencies_.add(std::max<Nanoseconds>(0, api.end(blocker) - *trip_start_));
    trips.gpu_time = saturating_sum(trips.gpu_time, trip_gpu_time_);
    trips.bytes = saturating_sum(trips.bytes, *trip_bytes_);
  }
  forget_trip();
}

void TransferTally::forget_trip() {
  trip_start_.reset();
  trip_gpu_time_ = 0;
  trip_bytes_.reset();
}

void TransferTally::end_step() {
  close_burst();
  forget_trip();
}

void TransferTally::finish() { reduction_.profile.round_trips.latency = latencies_.distribution(); }

}  // namespace cudiff
