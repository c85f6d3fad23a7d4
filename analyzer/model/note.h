#pragma once

#include "analyzer/model/facts.h"

namespace cudiff {

/// What a Note says.
enum class Topic : uint8_t {
  // Reasons for a verdict.

  incomparable,
  no_change,
  no_other_change,
  small_findings,
  ignored_left_out,
  step_changed,
  step_unconfirmed,
  step_across_tracers,
  findings_add_up,
  gpu_time_changed,
  operations_add_up,
  gpu_time_unconfirmed,
  gpu_time_outweighed,
  only_idle_saved,
  sizes_explain,
  change_unconfirmed,
  own_threshold,
  operation_slower,
  rare_work_changed,
  outside_changed,
  tail_changed,
  aside_changed,
  unlike_run_matters,
  untraced_changed,
  untraced_unconfirmed,
  // Warnings.
  synthetic,
  incomplete,
  dropped_records,
  untimed_records,
  from_input,
  lossy_ranks,
  missing_ranks,
  more_warnings,
  other_gpus,
  mixed_gpus,
  other_program,
  more_repetitions,
  other_problem_sizes,
  other_grid_sizes,
  little_in_common,
  other_rank_count,
  scaled,
  one_side_on_gpu,
  no_common_records,
  mixed_tracers,
  mixed_loops,
  other_mix,
  unlike_run,
  foreign_run,
  runs_differ,
  steps_disagree,
  old_steps_unfit,
  marker_unused,
  // Limits.
  step_unresolved,
  gpu_time_unresolved,
  busiest_gpu,
  drift,
  one_run,
  no_loop,
  few_steps,
  other_tracer,
  no_api_calls,
  steps_on_one_side,
  no_timeline,
  serialized,
  no_activity,
  no_copies,
  no_kernels,
  regrouped,
  periodic_work,
  old_profile,
  // What one step is.
  step_is_run,
  step_is_marked,
  step_is_token,
  step_is_micro_batch,
  step_is_update,
  step_is_iteration,
  // How the mix of work was taken out.
  equal_mix,
  // The change that no finding claims.
  rest_ignored,
  rest_filled,
  rest_host_speed,
  // The rank that the others wait for.
  straggler_in_collectives,
  straggler_steps,
};

/// A statement about runs or their comparison, as data. report/wording.h words it.
struct Note : Facts {
  explicit Note(Topic about, bool is_worse = true) : topic(about), worse(is_worse) {}

  template <typename Value>
  Note&& with(FactId id, const Value& value) && {
    set(id, value);
    return std::move(*this);
  }

  Topic topic;
  bool worse;
  bool prevents_verdict = false;  ///< Of a warning: the sides cannot be compared at all.
  std::optional<SideId> side;     ///< Set if it is about one side of a comparison.
  std::string run;                ///< Set if it is about one run among several.
};

/// What every report carries beside its numbers.
struct Caveats {
  std::vector<Note> synthetic;  ///< How synthetic or edited data was made.
  std::vector<Note> warnings;   ///< Lost records, another GPU, other work.
  std::vector<Note> limits;     ///< What these runs could not have shown.
};

}  // namespace cudiff
