#include "analyzer/profile/reducer.h"

#include <algorithm>
#include <cmath>
#include <future>

#include "analyzer/names/name_collisions.h"
#include "analyzer/profile/operations.h"

namespace cudiff {

Reducer::Reducer(const Trace& run, Slice& model, double scale) : run_(run), steps_(begin(model, scale)) {}

Reduction& Reducer::begin(Slice& model, double scale) {
  Profile& profile = reduction_.profile;
  profile.environment = run_.environment;
  profile.losses = run_.losses;
  profile.coverage = run_.coverage;
  profile.totals = zero_totals(run_.coverage);
  profile.peak_gpu_memory_bytes = run_.peak_gpu_memory_bytes;
  profile.cpu_time = run_.cpu_time;
  for (const Interval& window : run_.windows)
    profile.recorded_time = saturating_sum(profile.recorded_time, window.duration());
  profile.steps.source = model.plan.source;
  profile.steps.marker = model.plan.marker;
  const auto steady = std::ranges::count(model.plan.steps, StepRole::steady, &PlannedStep::role);
  reduction_.expected_steps = std::max<int64_t>(std::llround(double(steady) * scale), 1);
  turn_to(model);
  return reduction_;
}

void Reducer::turn_to(Slice& slice) {
  reduction_.slice = &slice;
  reduction_.names.turn_to(slice);
  table_.enter(slice);
}

void Reducer::add_steps(Slice& slice, StepWalker& walker) {
  turn_to(slice);
  table_.count(slice);
  operations_.begin_slice();
  mix_.begin_slice();
  sequence_.begin_slice();
  for (std::span<const StepPart> batch; !(batch = walker.next_batch()).empty();) {
    // Slices take turns here, so this bounds what more cores gain. Otherwise the walker has the second core.
    std::future<void> order =
        std::async(walker.has_walked_ahead() ? std::launch::async : std::launch::deferred, [&] {
          for (const StepPart& part : batch) tally_order(part);
        });
    for (const StepPart& part : batch) tally_operations(part);
    order.get();
  }
  steps_.end_slice();
  operations_.end_slice();
  sequence_.end_slice();
  beneath_.add_slice();
  startup_.add(slice);
}

void Reducer::tally_order(const StepPart& part) {
  const PlannedStep& step = *part.step;
  if (part.is_first()) steps_.add_step(step, part.devices);
  if (step.role != StepRole::steady) return;
  if (part.is_first()) sequence_.begin_step(step);
  for (const StepEvent& event : part.events) {
    sequence_.add_event(event);
    transfers_.add_event(event);
  }
  if (!part.is_last()) return;
  sequence_.end_step();
  transfers_.end_step();
}

void Reducer::tally_operations(const StepPart& part) {
  const Slice& slice = *reduction_.slice;
  const PlannedStep& step = *part.step;
  if (step.role != StepRole::steady) return;
  for (Index position = part.first; const StepEvent& event : part.events) {
    const bool continues = operations_.add_event(event);
    mix_.add_event(event, continues);
    if (continues) sequence_.note_continuing(step, position);
    ++position;
  }
  if (!part.is_last()) return;
  const ApiCalls& api = slice.trace.api;
  for (Index call = slice.calls.first_from(step.host.start);
       call < api.size() && api.start[call] < step.host.end; ++call) {
    if (!slice.calls.is_outermost(call)) continue;
    operations_.add_call(call);
    mix_.add_call(call);
  }
  operations_.end_step();
  mix_.end_step(step);
}

void Reducer::add_sums(const SliceSums& sums) {
  stacks_.add_slice(sums.stacks);
  examples_.add_slice(sums.standouts);
}

Profile Reducer::finish(std::vector<Index>& new_index) {
  Profile& profile = reduction_.profile;
  steps_.finish();
  operations_.finish();
  mix_.finish();
  sequence_.finish();
  transfers_.finish();
  beneath_.finish();
  stacks_.finish();
  examples_.finish(steps());
  profile.startup = startup_.finish(run_, steps(), profile.steps.has_loop());
  profile.device_states = measure_device_states(run_, steps());
  profile.memory = measure_memory(run_, steps());
  new_index = sort_operations(profile);
  resolve_name_collisions(profile);
  return std::move(profile);
}

}  // namespace cudiff
