#pragma once

#include <array>
#include <map>
#include <span>
#include <string_view>

#include "analyzer/model/trace.h"

namespace cudiff {

/// Joins GPU work to the call that launched it. It may wrap; 0 is none.
using Correlation = uint32_t;

/// From the start of the first event of any kind to the end of the last.
std::optional<Interval> extent_of_events(const Trace& trace);

/// Removes the GPU events in `rows`, which are in ascending order.
void erase_gpu_events(Trace& trace, std::span<const Index> rows);

/// Collects events in any order and links them into a Trace.
class TraceBuilder {
 public:
  /// For the fields that need no linking: environment, losses, windows, samples.
  Trace& trace() { return trace_; }

  // Each returns the same id for an equal value.
  StringId string(std::string_view text) { return trace_.strings.intern(text); }
  Index work(const Work& value);
  Index problem(const Problem& value);
  Index stream(int device, int64_t id);
  Index thread(int64_t id);

  void reserve(size_t gpu_events, size_t api_calls, size_t host_ranges = 0);

  // An event with a negative duration is counted as untimed and left out.
  /// Without `problem`, the event takes that of the innermost range around its launch that has one.
  void add_gpu_event(Nanoseconds start, Nanoseconds duration, Index work, Index stream,
                     Correlation correlation, Index problem = kNoIndex, StackId capture = 0);
  void add_api_call(Nanoseconds start, Nanoseconds duration, StringId name, Index thread,
                    Correlation correlation, StackId stack = 0);
  void add_range(Nanoseconds start, Nanoseconds duration, StringId name, Index thread, RangeKind kind,
                 Index problem = kNoIndex);
  void add_host_sample(Nanoseconds start, Nanoseconds duration, Index thread, const HostActivity& activity);

  // For a table that another thread has read into a builder of its own. This one must have none of that kind
  // yet.
  void take_api_calls(TraceBuilder&& other);
  void take_ranges(TraceBuilder&& other);

  /// Sorts and links. A trace without windows gets one that spans its events.
  Trace finish() &&;

 private:
  bool is_timed(Nanoseconds start, Nanoseconds duration);
  /// Turns the ids of `other` in two columns into this builder's, and takes over its count of untimed
  /// records.
  void adopt(const Trace& other, std::vector<StringId>& names, std::vector<Index>& threads);

  Trace trace_;
  std::vector<Correlation> api_correlations_;
  std::map<Work, Index> work_ids_;
  std::map<Problem, Index> problem_ids_;
  std::map<Stream, Index> stream_ids_;
  std::map<int64_t, Index> thread_ids_;
  std::map<HostActivity, Index> activity_ids_;
  std::array<Index, 256> recent_works_{};  ///< By a hash of a few fields.
  Index latest_stream_ = 0;
  Index latest_thread_ = 0;
};

}  // namespace cudiff
