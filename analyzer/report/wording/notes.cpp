#include <fmt/format.h>

#include <algorithm>

#include "analyzer/report/wording.h"
#include "analyzer/report/wording/template.h"

namespace cudiff {
namespace {

Template template_of(Topic topic) {
  switch (topic) {
    case Topic::incomparable:
      return "The sides cannot be compared; see the warnings.";
    case Topic::no_change:
      return "No change of {threshold} or more is significant.";
    case Topic::no_other_change:
      return "Apart from ignored operations, no change of {threshold} or more is significant.";
    case Topic::small_findings:
      return "The findings [add|save] only {share} of the step.";
    case Topic::ignored_left_out:
      return "A change of {added_ns.signed} in ignored operations is left out.";
    case Topic::step_changed:
      return "Step time is [up|down] {share}, {$beyond}.";
    case Topic::step_unconfirmed:
      return "Step time is [up|down] {share}, but noise between runs could explain that.";
    case Topic::step_across_tracers:
      return "Step time is [up|down] {share}, but the sides were traced differently.";
    case Topic::findings_add_up:
      return "The significant findings [add|save] {share} of the step, {$beyond}.";
    case Topic::gpu_time_changed:
      return "GPU time is [up|down] {share}, {$beyond}.";
    case Topic::operations_add_up:
      return "The operations that changed [add|save] {share} of the GPU's time, {$beyond}.";
    case Topic::gpu_time_unconfirmed:
      return "GPU time is [up|down] {share}, but noise between runs could explain that.";
    case Topic::gpu_time_outweighed:
      return "GPU time is [up|down] {share}, but the change in idle time outweighs that.";
    case Topic::only_idle_saved:
      return "The step is shorter only through less idle time, which differs from host to host.";
    case Topic::sizes_explain:
      return "Some operations work on other sizes, which explains a change of {added_ns.signed}.";
    case Topic::change_unconfirmed:
      return "A change of {added_ns.signed} {$per} is not confirmed: noise could explain it.";
    case Topic::own_threshold:
      return "{name} changed from {ns_per_step.base} to {ns_per_step.now} {$per}, beyond its own threshold "
             "of {threshold}.";
    case Topic::operation_slower:
      return "{name} takes {ratio} times as long, although the total is within the threshold.";
    case Topic::rare_work_changed:
      return "Work that comes too rarely to be compared takes {ns_per_step} per step, most of it {name}.";
    case Topic::outside_changed:
      return "Outside the steady steps, {name} takes [more|less] time for the same launches: {ns_per_step} "
             "in all.";
    case Topic::tail_changed:
      return "After the last step the GPU works for {ns_per_step}, which the steps leave out.";
    case Topic::aside_changed:
      return "Periodic work takes {ns_per_step} per step, and these Profiles do not say in what. Export them "
             "again.";
    case Topic::unlike_run_matters:
      return "The other runs show no change, but one was left out; see the warnings.";
    case Topic::untraced_changed:
      return "Untraced, {name} changed {value.ratio}. || Untraced, the job's own metric changed "
             "{value.ratio}.";
    case Topic::untraced_unconfirmed:
      return "Untraced, {name} changed {value.ratio}, but noise between runs could explain that. || "
             "Untraced, the job's own metric changed {value.ratio}, but noise between runs could explain "
             "that.";
    case Topic::synthetic:
      return "{text}";
    case Topic::incomplete:
      return "The recording is incomplete: its end is missing.";
    case Topic::dropped_records:
      return "The tracer dropped {records:record}.";
    case Topic::untimed_records:
      return "The tracer could not time {records:record}.";
    case Topic::from_input:
      return "{text}";
    case Topic::lossy_ranks:
      return "Records are missing only from rank {name}< and {count} more>.";
    case Topic::missing_ranks:
      return "There is no file for rank {name}< and {count} more> of {ranks}, so a delay there shows only as "
             "time in collectives.";
    case Topic::more_warnings:
      return "There are {count} more such warnings about later runs.";
    case Topic::other_gpus:
      return "The sides ran on different GPUs: {gpu.base} against {gpu.now}.";
    case Topic::mixed_gpus:
      return "The runs of each side mix GPU models: {gpu}.";
    case Topic::other_program:
      return "The sides do different work: they have next to no kernel in common, and launch "
             "{launches_per_step} {$per}.";
    case Topic::more_repetitions:
      return "The sides do different amounts of work: nearly every operation runs {ratio} times as often "
             "{$per}.";
    case Topic::other_problem_sizes:
      return "The sides do different amounts of work: the GEMMs have other sizes, {gflop_per_step} GFLOP "
             "{$per}.";
    case Topic::other_grid_sizes:
      return "The sides do different amounts of work: {changed_count} of {operation_count} kernels run on "
             "about {ratio} times as many threads.";
    case Topic::little_in_common:
      return "Check that both sides run the same job: the kernels that they share take {share.base} of the "
             "base's kernel time and {share.now} of the candidate's.";
    case Topic::other_rank_count:
      return "The jobs have different numbers of ranks: {ranks.base} against {ranks.now}.";
    case Topic::scaled:
      return "Its file marks no steps and holds {ratio} times the other side's calls, so its numbers are "
             "scaled to match.";
    case Topic::one_side_on_gpu:
      return "Only one side ran anything on the GPU.";
    case Topic::no_common_records:
      return "The sides have no kind of GPU record in common.";
    case Topic::mixed_tracers:
      return "The runs come from different tracers ({name}), which slow the host unequally.";
    case Topic::mixed_loops:
      return "Some runs have no steps, and count as a whole.";
    case Topic::step_unresolved:
      return "Step time alone could have changed by {low.signed} to {high.signed}<; about {runs} runs per "
             "side would resolve {threshold}>.";
    case Topic::gpu_time_unresolved:
      return "GPU time alone could have changed by {low.signed} to {high.signed}<; about {runs} runs per "
             "side would resolve {threshold}>.";
    case Topic::busiest_gpu:
      return "GPU time and idle time are those of GPU {device}; the GPUs work side by side.";
    case Topic::drift:
      return "Its steps go from {early_ns} early in the run to {late_ns} late in it, so the mean depends on "
             "the run's length.";
    case Topic::one_run:
      return "With one run per side, the noise between runs is assumed, not measured.";
    case Topic::no_loop:
      return "No loop was found, so the numbers are for the whole run, start-up included.";
    case Topic::few_steps:
      return "With fewer than 3 steady steps, a single stall can pass for a change.";
    case Topic::other_tracer:
      return "The sides were traced differently, which slows the host differently: changes in host time "
             "cannot be confirmed.";
    case Topic::no_api_calls:
      return "Without API calls on both sides, what the host did while the GPU was idle is unknown.";
    case Topic::steps_on_one_side:
      return "Steps were found on one side only, so only GPU time is compared. --step-marker names the step.";
    case Topic::no_timeline:
      return "Without a timeline there are only totals: wall time, idle time and overlap are unknown.";
    case Topic::serialized:
      return "Kernels were replayed or serialised, so only their durations count.";
    case Topic::no_activity:
      return "The run holds no CUDA activity.";
    case Topic::no_copies:
      return "Copies are not compared, because not all files record them.";
    case Topic::no_kernels:
      return "Kernels are not compared, because not all files record them.";
    case Topic::regrouped:
      return "Not all files hold the same detail on problem sizes, so operations are matched on what all "
             "have.";
    case Topic::periodic_work:
      return "The steps include periodic work: {periodic_ns} on {occasions:occasion}, or {share} of their "
             "time. The others take {step_ns}.";
    case Topic::old_profile:
      return "A version 1 Profile leaves periodic work out of its steps, so only the GPU time of whole files "
             "is compared. Export it again.";
    case Topic::other_mix:
      return "The candidate was given [more|less] work per step ({ratio.ratio} in GPU time). That is taken "
             "out, and is no regression.";
    case Topic::unlike_run:
      return "{name} is left out: its kernels take {ns_per_step.now} {$per}, and those of the other runs "
             "{ns_per_step.base}.";
    case Topic::foreign_run:
      return "{name} is left out: it is another job, with {share} of its kernel time in common with the "
             "other runs.";
    case Topic::runs_differ:
      return "Its runs are no repeats of one job: {name.base} and {name.now} have {share} of their kernel "
             "time in common. || "
             "Its runs are unlike: the kernels of {name.base} take {ns_per_step.base} {$per}, and those of "
             "{name.now} {ns_per_step.now}.";
    case Topic::steps_disagree:
      return "The sides have {count.base} and {count.now} steps, and no work by which to match them, so the "
             "numbers are for whole files. --step-marker names the step.";
    case Topic::old_steps_unfit:
      return "A version 1 Profile does not hold this job's steps as cudiff reads them now. Export it again "
             "from its recording.";
    case Topic::marker_unused:
      return "--step-marker {name} does not apply: a Profile or a table has no events to cut anew.";
    case Topic::step_is_run:
      return "the whole run";
    case Topic::step_is_marked:
      return "from one {name} to the next";
    case Topic::step_is_token:
      return "one token: from one {name} to the next";
    case Topic::step_is_micro_batch:
      return "a micro-batch, {count} per optimizer step";
    case Topic::step_is_update:
      return "one optimizer step<: from one {name} to the next>";
    case Topic::step_is_iteration:
      return "one iteration<: from one {name} to the next>";
    case Topic::equal_mix:
      return "steps differ in their work, so both sides are weighed to the same counts and sizes<; waiting "
             "for requests ({waiting_ns_per_step} per step) is left out>";
    case Topic::rest_ignored:
      return "mostly in ignored operations";
    case Topic::rest_filled:
      return "[less idle time, which the added GPU work fills|more idle time, in place of the GPU work "
             "saved]";
    case Topic::rest_host_speed:
      return "unexplained; the host's time per call changed {host_slowness.ratio} overall";
    case Topic::straggler_in_collectives:
      return "it spends {collective_ns_per_step.now} per step in collectives, where the others spend "
             "{collective_ns_per_step.base}<; its kernels take {added_ns} more>";
    case Topic::straggler_steps:
      return "its steps take {step_ns.now}, and the others' {step_ns.base}<; its kernels take {added_ns} "
             "more>";
  }
  return "";
}

struct BudgetWords {
  std::string_view name;
  std::string_view label;
  std::string_view needs;  ///< What a run lacks if it gives no value.
};

constexpr BudgetWords kBudgetWords[] = {
    {"step_mean", "mean step time", "steps"},
    {"step_p50", "step p50", "steps"},
    {"step_p99", "step p99", "steps"},
    {"step_max", "the longest step", "steps"},
    {"gpu_time", "GPU time per step", "steps"},
    {"startup", "start-up", "steps recorded from the start of the process"},
    {"round_trip_p50", "round-trip p50", "blocking round trips"},
    {"round_trip_p99", "round-trip p99", "blocking round trips"},
    {"host_to_device", "host-to-device bandwidth", "such copies of known size"},
    {"device_to_host", "device-to-host bandwidth", "such copies of known size"},
    {"synchronizations", "syncs per step", "steps with API calls"},
    {"allocations", "allocations and releases per step", "steps with API calls"},
    {"launches", "launches per step", "steps with API calls"},
    {"pageable_copies", "pageable copies per step", "steps whose copies name their kind of memory"},
    {"peak_gpu_memory", "peak GPU memory", "record of all its allocations"},
    {"memory_growth", "GPU memory growth per step", "record of allocations over enough steps"},
    {"memory_threshold", "the rise in peak GPU memory", "record of all allocations on both sides"},
};

}  // namespace

std::string sentence_of(const Note& note, bool has_steps) {
  const auto fill = [&](const Template& text, const Template::Texts& texts = {}) {
    return text.fill(note, note.worse, texts);
  };
  const std::string beyond =
      (fill("{share}") == fill("{threshold}") ? "just " : "") + fill("beyond the threshold of {threshold}");
  const std::string subject = !note.side ? note.run : *note.side == SideId::base ? "Base" : "Candidate";
  return (subject.empty() ? "" : subject + ": ") +
         fill(template_of(note.topic), {{"per", has_steps ? "per step" : "in all"}, {"beyond", beyond}});
}

std::vector<std::string> sentences_of(const std::vector<Note>& notes, bool has_steps) {
  std::vector<std::string> sentences;
  sentences.reserve(notes.size());
  for (const Note& note : notes) sentences.push_back(sentence_of(note, has_steps));
  return sentences;
}

std::string step_text(const Note& meaning, const Both<StepCoverage>& coverage) {
  const auto shares = [](double base, double candidate) {
    const Both<std::string> texts{format_percent(base), format_percent(candidate)};
    return texts.base == texts.candidate ? texts.base : texts.base + " and " + texts.candidate;
  };
  std::string text = fmt::format("{}; covers {} of GPU time", sentence_of(meaning),
                                 shares(coverage.base.gpu, coverage.candidate.gpu));
  if (coverage.base.wall && coverage.candidate.wall)
    text += fmt::format(", {} of wall time", shares(*coverage.base.wall, *coverage.candidate.wall));
  return text;
}

std::string sentence_of(const BudgetResult& budget) {
  const auto* words = std::ranges::find(kBudgetWords, budget.name, &BudgetWords::name);
  if (words == std::end(kBudgetWords)) throw std::logic_error("a budget has no wording");
  const std::string measured =
      !budget.measured ? fmt::format("unknown, since the run has no {}", words->needs)
                       : format_value(*budget.measured, budget.unit) +
                             (budget.runs > 1 ? fmt::format(" (median of {} runs)", budget.runs) : "");
  return fmt::format("{}: {}; the budget is at {} {}", words->label, measured,
                     budget.is_minimum ? "least" : "most", format_value(budget.limit, budget.unit));
}

}  // namespace cudiff
