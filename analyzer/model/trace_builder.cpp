#include "analyzer/model/trace_builder.h"

#include <algorithm>
#include <future>
#include <numeric>
#include <utility>

#include "analyzer/util/nearly_sorted.h"
#include "analyzer/util/statistics.h"

namespace cudiff {
namespace {

template <typename Value>
Index intern_into(const Value& value, std::vector<Value>& table, std::map<Value, Index>& ids) {
  const auto [entry, is_new] = ids.try_emplace(value, static_cast<Index>(table.size()));
  if (is_new) table.push_back(value);
  return entry->second;
}

/// For values that mostly repeat the `latest` one.
template <typename Value>
Index intern_repeated(const Value& value, std::vector<Value>& table, std::map<Value, Index>& ids,
                      Index& latest) {
  if (latest >= table.size() || table[latest] != value) latest = intern_into(value, table, ids);
  return latest;
}

/// For a column that stays empty until a row has a stack.
void set_last(std::vector<StackId>& column, size_t rows, StackId stack) {
  column.resize(rows);
  column.back() = stack;
}

/// Replaces each id below `count` by `new_id` of it.
template <typename Kind, typename NewId>
void renumber(std::vector<Id<Kind>>& column, size_t count, NewId new_id) {
  std::vector<Id<Kind>> ids(count);
  for (Id<Kind> id = 0; id < count; ++id) ids[id] = new_id(id);
  for (Id<Kind>& id : column) id = id < count ? ids[id] : id;
}

/// Row numbers in the order of `before`, equal rows as they came; empty if they are in order already.
template <typename Before>
std::vector<Index> sorted_rows(size_t count, Before before) {
  Index row = 1;
  while (row < count && !before(row, row - 1)) ++row;
  if (row >= count) return {};
  std::vector<Index> order(count);
  std::iota(order.begin(), order.end(), 0);
  sort_nearly_sorted(std::span(order), before);
  return order;
}

template <typename Value>
void reorder_column(std::vector<Value>& column, const std::vector<Index>& order) {
  if (column.empty()) return;
  std::vector<Value> sorted(column.size());
  for (size_t row = 0; row < order.size(); ++row) sorted[row] = column[order[row]];
  column = std::move(sorted);
}

template <typename... Columns>
void sort_by_time(Spans& spans, Columns&... columns) {
  const std::vector<Index> order = sorted_rows(spans.size(), [&](Index a, Index b) {
    return spans.start[a] != spans.start[b] ? spans.start[a] < spans.start[b]
                                            : spans.duration[a] > spans.duration[b];
  });
  if (order.empty()) return;
  reorder_column(spans.start, order);
  reorder_column(spans.duration, order);
  (reorder_column(columns, order), ...);
}

/// Fills each range's parent and each call's range. A call belongs where its midpoint lies, which
/// forgives timestamps that were rounded or taken from a second clock.
void link_ranges(Trace& trace) {
  HostRanges& ranges = trace.ranges;
  ranges.parent.assign(ranges.size(), kNoIndex);
  std::vector<std::vector<Index>> by_thread(trace.threads.size());
  for (Index row = 0; row < ranges.size(); ++row) {
    std::vector<Index>& earlier = by_thread[ranges.thread[row]];
    Index parent = earlier.empty() ? kNoIndex : earlier.back();
    while (parent != kNoIndex && ranges.end(parent) < ranges.end(row)) parent = ranges.parent[parent];
    ranges.parent[row] = parent;
    earlier.push_back(row);
  }

  ApiCalls& api = trace.api;
  api.range.assign(api.size(), kNoIndex);
  std::vector<size_t> begun(trace.threads.size());
  for (Index row = 0; row < api.size(); ++row) {
    const Nanoseconds midpoint = api.start[row] + api.duration[row] / 2;
    const std::vector<Index>& candidates = by_thread[api.thread[row]];
    size_t& count = begun[api.thread[row]];
    while (count < candidates.size() && ranges.start[candidates[count]] <= midpoint) ++count;
    while (count > 0 && ranges.start[candidates[count - 1]] > midpoint) --count;
    Index range = count == 0 ? kNoIndex : candidates[count - 1];
    while (range != kNoIndex && ranges.end(range) < midpoint) range = ranges.parent[range];
    api.range[row] = range;
  }
}

/// Replaces the correlations in `gpu.call` by API rows. Of the calls that share one (ids wrap, and a driver
/// call repeats that of the runtime call around it), the last outermost one before the event wins.
void link_launches(Trace& trace, const std::vector<Correlation>& correlations) {
  const std::vector<Index> order =
      sorted_rows(correlations.size(), [&](Index a, Index b) { return correlations[a] < correlations[b]; });
  const auto row_at = [&](size_t place) { return order.empty() ? static_cast<Index>(place) : order[place]; };
  const size_t count = correlations.size();

  size_t place = 0;
  for (size_t event = 0; event < trace.gpu.size(); ++event) {
    const Correlation wanted = std::exchange(trace.gpu.call[event], kNoIndex);
    if (wanted == 0) continue;
    // Events come nearly in launch order, so the search starts from the last answer.
    size_t low = place > 8 ? place - 8 : 0;
    size_t high = std::min(place + 8, count);
    if (low > 0 && correlations[row_at(low - 1)] >= wanted) low = 0;
    if (high < count && correlations[row_at(high)] < wanted) high = count;
    while (low < high) {
      const size_t middle = (low + high) / 2;
      if (correlations[row_at(middle)] < wanted) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    place = low;
    Index& launch = trace.gpu.call[event];
    for (size_t match = place; match < count && correlations[row_at(match)] == wanted; ++match) {
      const Index row = row_at(match);
      if (launch != kNoIndex && trace.api.start[row] > trace.gpu.start[event]) break;
      if (launch == kNoIndex || trace.api.start[row] > trace.api.end(launch)) launch = row;
    }
  }
}

void inherit_problems(Trace& trace) {
  if (trace.problems.empty()) return;
  for (size_t event = 0; event < trace.gpu.size(); ++event) {
    if (trace.gpu.problem[event] != kNoIndex) continue;
    const Index range = trace.problem_range(trace.gpu.call[event]);
    if (range != kNoIndex) trace.gpu.problem[event] = trace.ranges.problem[range];
  }
}

}  // namespace

std::optional<Interval> extent_of_events(const Trace& trace) {
  std::optional<Interval> extent;
  for (const Spans* spans : std::initializer_list<const Spans*>{&trace.gpu, &trace.api, &trace.ranges}) {
    if (spans->size() == 0) continue;
    if (!extent) extent = Interval{spans->start[0], spans->start[0]};
    extent->start = std::min(extent->start, spans->start[0]);
    for (size_t row = 0; row < spans->size(); ++row) extent->end = std::max(extent->end, spans->end(row));
  }
  return extent;
}

void erase_gpu_events(Trace& trace, std::span<const Index> rows) {
  const auto erase_from = [rows](auto& column) {
    size_t kept = 0;
    for (size_t row = 0; row < column.size(); ++row) {
      if (row - kept == rows.size() || rows[row - kept] != row) column[kept++] = column[row];
    }
    column.resize(kept);
  };
  GpuEvents& gpu = trace.gpu;
  [&](auto&... columns) { (erase_from(columns), ...); }(gpu.start, gpu.duration, gpu.work, gpu.stream,
                                                        gpu.call, gpu.problem, gpu.capture);
}

Index TraceBuilder::work(const Work& value) {
  const uint64_t hash = scramble(value.name + (uint64_t(value.launch.grid[0]) << 20) +
                                 (uint64_t(value.launch.grid[1]) << 40) + uint64_t(value.bytes.value_or(0)));
  return intern_repeated(value, trace_.works, work_ids_, recent_works_[hash % recent_works_.size()]);
}

Index TraceBuilder::problem(const Problem& value) {
  return intern_into(value, trace_.problems, problem_ids_);
}

Index TraceBuilder::stream(int device, int64_t id) {
  return intern_repeated(Stream{device, id}, trace_.streams, stream_ids_, latest_stream_);
}

Index TraceBuilder::thread(int64_t id) {
  return intern_repeated(id, trace_.threads, thread_ids_, latest_thread_);
}

void TraceBuilder::reserve(size_t gpu_events, size_t api_calls, size_t host_ranges) {
  const auto reserve_all = [](size_t rows, auto&... columns) { (columns.reserve(rows), ...); };
  GpuEvents& gpu = trace_.gpu;
  ApiCalls& api = trace_.api;
  reserve_all(gpu_events, gpu.start, gpu.duration, gpu.work, gpu.stream, gpu.call, gpu.problem, gpu.capture);
  reserve_all(api_calls, api.start, api.duration, api.name, api.thread, api_correlations_);
  HostRanges& ranges = trace_.ranges;
  reserve_all(host_ranges, ranges.start, ranges.duration, ranges.name, ranges.thread, ranges.kind,
              ranges.problem);
}

bool TraceBuilder::is_timed(Nanoseconds start, Nanoseconds duration) {
  // These bounds admit Unix time until 2116 and events of a year, and keep differences from overflowing.
  constexpr Nanoseconds kLatest = Nanoseconds{1} << 62;
  constexpr Nanoseconds kLongest = Nanoseconds{1} << 55;
  const bool timed = duration >= 0 && duration < kLongest && start > -kLongest && start < kLatest;
  if (!timed) ++trace_.losses.untimed_records;
  return timed;
}

// These run for every event, and GCC would leave each push_back a call.
[[gnu::flatten]] void TraceBuilder::add_gpu_event(Nanoseconds start, Nanoseconds duration, Index work,
                                                  Index stream, Correlation correlation, Index problem,
                                                  StackId capture) {
  if (!is_timed(start, duration)) return;
  GpuEvents& gpu = trace_.gpu;
  gpu.start.push_back(start);
  gpu.duration.push_back(duration);
  gpu.work.push_back(work);
  gpu.stream.push_back(stream);
  gpu.call.push_back(correlation);
  gpu.problem.push_back(problem);
  if (capture != 0) set_last(gpu.capture, gpu.size(), capture);
}

[[gnu::flatten]] void TraceBuilder::add_api_call(Nanoseconds start, Nanoseconds duration, StringId name,
                                                 Index thread, Correlation correlation, StackId stack) {
  if (!is_timed(start, duration)) return;
  ApiCalls& api = trace_.api;
  api.start.push_back(start);
  api.duration.push_back(duration);
  api.name.push_back(name);
  api.thread.push_back(thread);
  api_correlations_.push_back(correlation);
  if (stack != 0) set_last(api.stack, api.size(), stack);
}

[[gnu::flatten]] void TraceBuilder::add_range(Nanoseconds start, Nanoseconds duration, StringId name,
                                              Index thread, RangeKind kind, Index problem) {
  if (!is_timed(start, duration)) return;
  HostRanges& ranges = trace_.ranges;
  ranges.start.push_back(start);
  ranges.duration.push_back(duration);
  ranges.name.push_back(name);
  ranges.thread.push_back(thread);
  ranges.kind.push_back(kind);
  ranges.problem.push_back(problem);
}

void TraceBuilder::add_host_sample(Nanoseconds start, Nanoseconds duration, Index thread,
                                   const HostActivity& activity) {
  if (!is_timed(start, duration)) return;
  trace_.host_samples.push_back(
      {{start, start + duration}, thread, intern_into(activity, trace_.host_activities, activity_ids_)});
}

void TraceBuilder::adopt(const Trace& other, std::vector<StringId>& names, std::vector<Index>& threads) {
  renumber(names, other.strings.size(), [&](StringId name) { return string(other.strings[name]); });
  renumber(threads, other.threads.size(), [&](Index index) { return thread(other.threads[index]); });
  trace_.losses.untimed_records += other.losses.untimed_records;
}

void TraceBuilder::take_api_calls(TraceBuilder&& other) {
  trace_.api = std::move(other.trace_.api);
  api_correlations_ = std::move(other.api_correlations_);
  adopt(other.trace_, trace_.api.name, trace_.api.thread);
}

void TraceBuilder::take_ranges(TraceBuilder&& other) {
  trace_.ranges = std::move(other.trace_.ranges);
  adopt(other.trace_, trace_.ranges.name, trace_.ranges.thread);
  const std::vector<Problem>& problems = other.trace_.problems;
  renumber(trace_.ranges.problem, problems.size(), [&](Index index) { return problem(problems[index]); });
}

Trace TraceBuilder::finish() && {
  GpuEvents& gpu = trace_.gpu;
  HostRanges& ranges = trace_.ranges;
  if (!gpu.capture.empty()) gpu.capture.resize(gpu.size());
  if (!trace_.api.stack.empty()) trace_.api.stack.resize(trace_.api.size());
  std::ranges::stable_sort(trace_.host_samples, {}, [](const HostSample& each) { return each.time.start; });
  constexpr size_t kRangesWorthAThread = 200'000;
  const std::launch policy = ranges.size() > kRangesWorthAThread ? std::launch::async : std::launch::deferred;
  sort_by_time(trace_.api, trace_.api.name, trace_.api.thread, trace_.api.stack, api_correlations_);
  std::future<void> on_ranges = std::async(policy, [&] {
    sort_by_time(ranges, ranges.name, ranges.thread, ranges.kind, ranges.problem);
    link_ranges(trace_);
  });
  sort_by_time(gpu, gpu.work, gpu.stream, gpu.call, gpu.problem, gpu.capture);
  link_launches(trace_, std::exchange(api_correlations_, {}));
  on_ranges.get();
  inherit_problems(trace_);
  if (trace_.windows.empty()) {
    if (const std::optional<Interval> extent = extent_of_events(trace_)) trace_.windows.push_back(*extent);
  }
  return std::move(trace_);
}

}  // namespace cudiff
