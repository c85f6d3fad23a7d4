#include "analyzer/profile/operation_tally.h"

#include <algorithm>
#include <utility>

#include "analyzer/profile/operations.h"

namespace cudiff {

void OperationTally::begin_slice() {
  const std::vector<Operation>& operations = reduction_.profile.operations;
  sums_.resize(operations.size());
  for (size_t operation = 0; operation < sums_.size(); ++operation)
    sums_[operation].variants.resize(operations[operation].variants.size());
}

OperationTally::VariantSums& OperationTally::add(Catalog::Entry entry, Nanoseconds duration, Index call) {
  OperationSums& sums = sums_[entry.operation];
  if (sums.in_step < 0) in_step_.push_back(entry.operation);
  sums.in_step = saturating_sum(std::max<Nanoseconds>(sums.in_step, 0), duration);
  VariantSums& variant = sums.variants[entry.variant];
  variant.durations.add(duration);
  if (duration > variant.longest) {
    variant.longest = duration;
    variant.longest_call = call;
  }
  return variant;
}

void OperationTally::close_occurrence(OperationSums& sums, OpenCall& call) {
  if (call.time >= 0) sums.occurrences.add(std::exchange(call.time, -1));
  call.variants.clear();
}

/// A range tells which kernels belong to one call. In a graph there is none: there a call's kernels are
/// neighbours, and none of them comes twice.
bool OperationTally::add_to_problem(const StepEvent& event) {
  const Trace& trace = reduction_.slice->trace;
  OperationSums& sums = sums_[event.entry->operation];
  const Index range =
      trace.works[trace.gpu.work[event.row]].in_graph ? kNoIndex : trace.problem_range(event.call);
  const Index thread = range == kNoIndex ? kNoIndex : trace.ranges.thread[range];
  const auto known = std::ranges::find(sums.open_calls, thread, &OpenCall::thread);
  OpenCall& call = known != sums.open_calls.end() ? *known : sums.open_calls.emplace_back(OpenCall{thread});
  const bool continues =
      call.time >= 0 && range == call.range &&
      (range != kNoIndex || (previous_operation_ == event.entry->operation &&
                             std::ranges::find(call.variants, event.entry->variant) == call.variants.end()));
  if (!continues) {
    close_occurrence(sums, call);
    call.time = 0;
    call.range = range;
    sums.flops += trace.problems[trace.gpu.problem[event.row]].flops();
  }
  call.time = saturating_sum(call.time, event.duration);
  if (range == kNoIndex) call.variants.push_back(event.entry->variant);
  return continues;
}

bool OperationTally::add_event(const StepEvent& event) {
  const Trace& trace = reduction_.slice->trace;
  VariantSums& variant = add(*event.entry, event.duration, event.call);
  variant.call_time = saturating_sum(variant.call_time, event.call_time);
  add_known(variant.bytes, trace.works[trace.gpu.work[event.row]].bytes);
  sums_[event.entry->operation].exposed += event.share.exposed;

  bool continues = false;
  if (is_problem(reduction_.profile.operations[event.entry->operation].kind)) {
    continues = add_to_problem(event);
  } else {
    sums_[event.entry->operation].occurrences.add(event.duration);
  }
  previous_operation_ = event.entry->operation;
  return continues;
}

void OperationTally::add_call(Index call) {
  const Catalog::Entry entry = reduction_.slice->catalog.of_call(call);
  const Nanoseconds duration = reduction_.slice->trace.api.duration[call];
  add(entry, duration, call).bytes.reset();
  sums_[entry.operation].occurrences.add(duration);
}

void OperationTally::end_step() {
  // Several blocks make one point of a series, so that points are even although the run's length is a guess.
  constexpr auto kBlocks = int64_t{8 * kMostSeriesPoints};
  const int64_t expected = reduction_.expected_steps;
  const auto block = size_t(steps_done_++ * std::min(kBlocks, expected) / expected);
  block_steps_.resize(block + 1);
  ++block_steps_[block];
  for (const Index operation : in_step_) {
    OperationSums& sums = sums_[operation];
    for (OpenCall& call : sums.open_calls) close_occurrence(sums, call);
    sums.steps.add(sums.in_step);
    sums.blocks.resize(block + 1);
    sums.blocks[block] += double(std::exchange(sums.in_step, -1));
  }
  in_step_.clear();
}

void OperationTally::end_slice() {
  for (size_t operation = 0; operation < sums_.size(); ++operation) {
    for (size_t variant = 0; variant < sums_[operation].variants.size(); ++variant) {
      if (const auto call = std::exchange(sums_[operation].variants[variant].longest_call, std::nullopt))
        reduction_.profile.operations[operation].variants[variant].set_context(
            reduction_.names.context_of(*call));
    }
  }
}

std::vector<float> OperationTally::series_of(const std::vector<double>& blocks) const {
  const size_t points = std::min(kMostSeriesPoints, block_steps_.size());
  std::vector<double> times(points);
  std::vector<double> steps(points);
  for (size_t block = 0; block < block_steps_.size(); ++block) {
    const size_t point = block * points / block_steps_.size();
    if (block < blocks.size()) times[point] += blocks[block];
    steps[point] += double(block_steps_[block]);
  }
  std::vector<float> series(points);
  std::ranges::transform(times, steps, series.begin(), std::divides{});
  return series;
}

void OperationTally::finish() {
  const auto steps = double(steps_done_);
  for (size_t index = 0; index < sums_.size(); ++index) {
    const OperationSums& sums = sums_[index];
    Operation& operation = reduction_.profile.operations[index];
    for (size_t variant = 0; variant < sums.variants.size(); ++variant) {
      const VariantSums& from = sums.variants[variant];
      Variant& to = operation.variants[variant];
      to.steady = from.durations.distribution();
      if (to.work.kind != WorkKind::kernel) to.bytes = from.bytes;
      to.call_time = from.call_time;
    }
    operation.steady = sums.occurrences.distribution();
    set_per_step(operation, steps_done_);
    operation.time_spread = sums.steps.spread(steps_done_);
    operation.exposed_per_step = sums.exposed / steps;
    if (operation.kind == OperationKind::gemm || sums.flops > 0)
      operation.flops_per_step = sums.flops / steps;
    operation.series = series_of(sums.blocks);
  }
}

}  // namespace cudiff
