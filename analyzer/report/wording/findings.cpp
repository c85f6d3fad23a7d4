#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analyzer/report/wording.h"
#include "analyzer/report/wording/source.h"
#include "analyzer/report/wording/template.h"
#include "analyzer/util/plain_text.h"

namespace cudiff {
namespace {

constexpr size_t kMostNamed = 3;

// Lines of evidence that several symptoms share.
constexpr Template kTiming = "{$timing}";
constexpr Template kParts = "{$parts}";
constexpr Template kKernels = "was {$base_kernels}, now {$kernels}";
constexpr Template kBytes = "{bytes_per_step} {$per}";
constexpr Template kLibraryCall =
    "<called through {function}><; engine {engine}><; engine settings {knobs}><; layout {layout}><; type "
    "{type}><; compute type {compute_type}><; math mode {math_mode}><; "
    "FP8 fast accumulation {fast_accumulation}><; workspace {workspace_bytes.changed}><; {library} "
    "{library_version.changed}><; {library} {library_version.same} on both sides>";
constexpr Template kLink =
    "<across whole bursts {burst_bytes_per_second}><; the link carries {link_bytes_per_second} one way "
    "({link})><; the link carries at most {link_bytes_per_second} one way ({assumed_link})>";
constexpr Template kPageable =
    "pageable {pageable_bytes_per_step} {$per}<; host time in the calls {call_ns_per_step}>";
constexpr Template kHostTime =
    "<host time in these calls {call_ns_per_step}><; GPU idle {idle_ns_per_step} {$per}>";
constexpr Template kGapTime =
    "GPU idle there {site_idle_ns_per_step} {$per}<; host time outside CUDA calls {host_ns_per_step}>";
constexpr Template kMessages = "{bytes_per_call} per message, {bytes_per_step} {$per}";
constexpr Template kTransfer =
    "<transfer {transfer_ns_per_step}, waiting for other ranks {waiting_ns_per_step}><; bus bandwidth "
    "{bus_bytes_per_second}>";
constexpr Template kPaging =
    "{bytes_to_gpu_per_step} to the GPU and {bytes_to_host_per_step} to the host {$per}<, in "
    "{faults_per_step} page faults>";
constexpr Template kSubmitted =
    "work that was already launched waits for {submitted_idle_ns_per_step} {$per}";
constexpr Template kOtherProcesses = "other processes on the GPU, by NVML: {other_processes}";
constexpr Template kStall = "it comes in {stall_share} of the steps, for {stall_ns} each time";
constexpr Template kAllKernels =
    "{changed_count} of {operation_count} operations are [slower|faster]; the median change is "
    "{typical_ratio.ratio}";
constexpr Template kMachine =
    "<GPU {gpu}><; SM clock {sm_clock_mhz}><; memory clock {memory_clock_mhz}><; throttling {throttling}>";
constexpr Template kBandwidth =
    "{copy_bytes_per_second}< ({copy_share_of_link} of the link)> inside the copies, "
    "{burst_bytes_per_second}< ({burst_share_of_link} of the link)> from first call to last byte";
constexpr Template kLinkRate =
    "the link carries {link_bytes_per_second} one way: <{link}><{assumed_link}, assumed from the GPU's "
    "model>";
constexpr Template kFirstStep =
    "the first step, left out of these numbers, took {first_step_ns} against {step_ns} later";
constexpr Template kExposed =
    "that is {share_of_step} of the step, most of it {$operation}; kernels take {compute_ns_per_step}";

Template headline_of_group(Cause cause) {
  switch (cause) {
    case Cause::kernel_replaced:
      return "{operation_count} operations run on other, [slower|faster] kernels";
    case Cause::misaligned:
      return "{operation_count} operations run on [misaligned|better aligned] data";
    case Cause::extra_gpu_work:
      return "{operation_count} operations are [new or do more|gone or do less] work";
    case Cause::workload_changed:
      return "{operation_count} operations work on [larger|smaller] sizes";
    default:
      return "{operation_count} operations are [slower|faster]";
  }
}

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long templates span several literals.
/// The headline, then the lines of evidence.
std::vector<Template> templates_of(const Finding& finding) {
  switch (finding.symptom) {
    case Symptom::operations_together:
      return {headline_of_group(finding.cause), kParts};
    case Symptom::slower:
      return {"{$counted} is [slower|faster]",
              kTiming,
              "other code: hash {code_hash.changed}<; stack frame {stack_bytes}> || same code: hash "
              "{code_hash.same} on both sides<; other processes on the GPU {other_processes}>",
              "compiled from PTX by the driver, for want of code for this GPU: {from_ptx}",
              "only some calls changed: the shortest stay at {shortest_call_ns.now}, the longest go "
              "{longest_call_ns}",
              "<the same kernel, {kernel}><; launched with the same grid ({same_grid}), block and "
              "registers><; registers {registers}><; local memory reserved (spills) {local_bytes}><; shared "
              "memory {shared_bytes}><; occupancy {occupancy}><; grid {grid}><; block {block}>",
              "<achieved occupancy {achieved_occupancy}><; compute throughput {compute_throughput}><; memory "
              "throughput {memory_throughput}>",
              kLibraryCall,
              "threads launched {threads_per_step.ratio}",
              kLink};
    case Symptom::slower_in_sum:
      return {"Kernels are [slower|faster] in sum, though none stands out", kParts};
    case Symptom::other_kernel:
      return {
          "{$counted}: cuDNN picks engine {engine.now}, was {engine.base} || {library} picks another kernel "
          "for {$counted} || Another kernel runs for {$counted}",
          kTiming, kKernels, kLibraryCall};
    case Symptom::other_operation:
      return {"{$operation} runs in place of {label.base}", kTiming, kKernels, kLibraryCall};
    case Symptom::other_kernels:
      return {"Other kernels do the work of {$operation}", kTiming, kKernels, kLibraryCall};
    case Symptom::off_cudnn:
      return {"{$operation} no longer runs on cuDNN", kTiming, kKernels};
    case Symptom::onto_cudnn:
      return {"{$operation} now runs on cuDNN", kTiming, kKernels};
    case Symptom::fused_attention:
      return {"{$fusion} fused attention kernels", kTiming, kKernels};
    case Symptom::fused_compiled:
      return {"{$fusion} compiled (Triton) kernels", kTiming, kKernels};
    case Symptom::other_precision:
      return {
          "{operation_count} operations run in {precision.now} instead of {precision.base} || {$counted} "
          "runs in {precision.now} instead of {precision.base}",
          "<the largest of {operation_count}, {$operation}: >{$timing}", kKernels, kLibraryCall,
          "{followers:other operation} whose type changed with it: {followers_ns_per_step} {$per}"};
    case Symptom::other_alignment:
      return {"{$counted} runs on [misaligned|better aligned] data", kTiming,
              "alignment {alignment_bytes}<; was {label.base}>", kKernels};
    case Symptom::operation_new:
      return {"{$operation} [is new|no longer runs]", kTiming, kBytes};
    case Symptom::operation_recounted:
      return {"{$operation} runs {calls_per_step:time} {$per}, not {calls_per_step.base}", kTiming, kBytes};
    case Symptom::more_bytes:
      return {"{$counted} moves [more|less] data", kTiming, kBytes};
    case Symptom::more_conversions:
      return {"{$counted} spends [more|less] time converting and copying data", kTiming,
              "conversions and copies {moving_ns_per_step} {$per}", kKernels, kLibraryCall};
    case Symptom::more_layout_changes:
      return {"The GPU spends [more|less] time converting between layouts", kParts};
    case Symptom::more_fills:
      return {"The GPU spends [more|less] time filling memory", kParts};
    case Symptom::more_casts:
      return {"The GPU spends [more|less] time copying and casting", kParts};
    case Symptom::part_repeated:
      return {
          "A part of the model runs [more|less] often: {operation_count} operations, in {calls_per_step} "
          "calls {$per}",
          kParts};
    case Symptom::now_pageable:
      return {"{$operation} [now|no longer] uses pageable host memory<, in {calls_per_step.changed} pieces>",
              kTiming, kPageable, kLink};
    case Symptom::new_pageable:
      return {"{$operation} with pageable host memory [is new|no longer runs]", kTiming, kPageable, kLink};
    case Symptom::more_pieces:
      return {"{$operation} is done in {calls_per_step:piece} {$per}, not {calls_per_step.base}",
              "{bytes_per_copy} per copy, {bytes_per_step} {$per}", "inside the copies {$timing}", kHostTime,
              kLink};
    case Symptom::more_syncs:
      return {
          "The host syncs with the GPU {synchronizations_per_step:time} {$per}, not "
          "{synchronizations_per_step.base}",
          "{$call_counts} {$per}", "GPU idle {idle_ns_per_step} {$per}, mostly between {before} and {after}"};
    case Symptom::blocking_launches:
      return {"[Every launch waits for its kernel|Launches no longer wait for their kernels] to end",
              kHostTime};
    case Symptom::more_allocations:
      return {"Memory is allocated or freed {calls_per_step:time} {$per}, not {calls_per_step.base}",
              "{$call_counts} {$per}", kHostTime};
    case Symptom::call_slower:
      return {"{$counted} takes [more|less] time on the host", kTiming, kHostTime};
    case Symptom::call_recounted:
      return {"{$operation} is called {calls_per_step:time} {$per}, not {calls_per_step.base}", kTiming,
              kHostTime};
    case Symptom::compiles:
      return {
          "{library} [compiles or plans|no longer compiles or plans] in steady steps || Code [is|is no "
          "longer] compiled or loaded in steady steps",
          "{loads_per_step} loads of code {$per}; GPU idle {idle_ns_per_step}, mostly between {before} and "
          "{after}",
          kStall, "planning {count:problem} takes {planning_ns_per_step} {$per}<, the longest for {label}>"};
    case Symptom::graph_replaced:
      return {
          "Kernels are [launched one by one, no longer replayed from a CUDA graph|replayed from a CUDA "
          "graph, no longer launched one by one]",
          "graph launches {graph_launches_per_step} and kernel launches {launches_per_step} {$per}",
          kHostTime};
    case Symptom::graph_split:
      return {
          "[A CUDA graph broke into several|Several CUDA graphs were joined]: "
          "{graph_launches_per_step:graph launch/graph launches} {$per}, not {graph_launches_per_step.base}",
          "{nodes_per_graph} operations in each<; kernel launches outside them {launches_per_step} {$per}>",
          kHostTime};
    case Symptom::more_launches:
      return {
          "The GPU waits [longer|less] for the host, which launches {launches_per_step:operation} {$per}, "
          "not {launches_per_step.base}",
          kParts, kHostTime};
    case Symptom::host_slower:
      return {"The host is [slower|faster] at launching work, all through the step", kHostTime,
              "of that, with the host in no CUDA call {no_call_idle_ns_per_step}; launching "
              "{launching_idle_ns_per_step}",
              "time between CUDA calls changed {framework_cost.ratio} against the calls themselves, which "
              "points to the framework and not the machine"};
    case Symptom::longer_gap:
      return {"The GPU waits [longer|less] for the host between {before} and {after}", kGapTime, kStall,
              kParts};
    case Symptom::host_busy:
    case Symptom::loader_wait:
      return {"The GPU waits [longer|less] {$host}", "GPU idle meanwhile {seen_ns_per_step} {$per}", kStall};
    case Symptom::host_hidden:
      return {
          "The host spends longer in {$place}",
          "{seen_ns_per_step} {$per}; the GPU has work queued meanwhile, so the step hardly shows it yet"};
    case Symptom::host_seen:
      return {"The GPU waits {seen_ns_per_step} {$per} {$host}", kStall};
    case Symptom::less_overlap:
      return {"{$counted} overlaps [less|more] with other work",
              "it runs for {ns_per_step} {$per}, and holds up the step for {exposed_ns_per_step}",
              "time hidden behind other work, over all operations: {hidden_ns_per_step}",
              "streams in use: {streams}"};
    case Symptom::collective_slower:
      return {"{$counted} takes [more|less] time", kTiming, kKernels, kMessages, kTransfer};
    case Symptom::collective_waits:
      return {"{$counted} waits [longer|less] for rank {late_rank} || {$counted} takes [more|less] time",
              kTiming, kKernels, kTransfer,
              "its fastest call still takes {shortest_call_ns.now}, so the change may lie in waiting for "
              "other ranks"};
    case Symptom::more_messages:
      return {
          "{$operation} is done in {calls_per_step.now} {$size} messages {$per}, not {calls_per_step.base}",
          kTiming, kMessages, kTransfer};
    case Symptom::other_message_size:
      return {"{$counted} sends {$size} messages", kTiming, kMessages, kTransfer};
    case Symptom::more_paging:
      return {
          "{$operation} waits [longer|less] for managed memory to migrate || The host waits [longer|less] "
          "for managed memory to migrate",
          kTiming, kPaging, "{stall_ns} of this is the GPU waiting while the host faults pages back"};
    case Symptom::other_process:
      return {"Another process [now|no longer] takes turns on the GPU", kSubmitted,
              "interrupted kernels take {interrupted_ns_per_step} {$per}, most of all {$operation}",
              kOtherProcesses};
    case Symptom::shared_gpu:
      return {"Another process takes turns on the GPU", kSubmitted, kOtherProcesses};
    case Symptom::paging:
      return {
          "Managed memory migrates on demand for {paging_ns_per_step} {$per}<, mostly under {$operation}>",
          kPaging};
    case Symptom::compiled_from_ptx:
      return {
          "{kernels_per_step:kernel launch/kernel launches} {$per} run code that the driver compiled from "
          "PTX",
          "they take {gpu_ns_per_step}, most of it {$operation}<; compiling took {jit_ns}>"};
    case Symptom::startup_longer:
      return {"Start-up takes {startup_ns.change} [longer|less]", "{startup_ns} until the first steady step",
              "<before the first GPU work {before_gpu_work_ns}><; warm-up steps {warm_up_ns}><; in CUDA "
              "calls {startup_call_ns}><; JIT compilation {jit_ns}><; loading modules {module_loading_ns}>"};
    case Symptom::other_gpu:
      return {"The same kernels run [slower|faster] on another GPU model", kAllKernels, kMachine};
    case Symptom::other_clock:
      return {"The same kernels run [slower at a lower|faster at a higher] GPU clock", kAllKernels, kMachine};
    case Symptom::all_kernels_slower:
      return {"Nearly all kernels run [slower|faster], with no change in how they are launched", kAllKernels,
              kMachine};
    case Symptom::other_sizes:
      return {"{$counted} works on [larger|smaller] sizes", kTiming,
              "was {label.base} || its sizes vary from step to step"};
    case Symptom::other_work:
      return {"The two sides do different amounts of work", "GPU time {gpu_ns_per_step} {$per}"};
    case Symptom::higher_peak:
      return {"Peak GPU memory is {peak_bytes.change} [higher|lower]", "{peak_bytes} ({peak_bytes.ratio})"};
    case Symptom::memory_grows:
      return {finding.worse ? Template("GPU memory grows by {growth_bytes_per_step.now} per step<, not "
                                       "{growth_bytes_per_step.base}>")
                            : Template("GPU memory grows less: {growth_bytes_per_step} per step"),
              "GPU {device} has {used_bytes} of {capacity_bytes} in use: at this rate it is full in "
              "{steps_left:step} ({time_left_ns})",
              "peak {peak_bytes}"};
    case Symptom::tiny_copies:
      return {"Tiny copies are bound by calls, not bytes: {$copies}",
              "they take {span_ns_per_step}: {gpu_ns_per_step} on the GPU<, {call_ns_per_step} in the CUDA "
              "calls><, {between_calls_ns_per_step} on the host between calls>",
              "batched, the same {bytes_per_step} would take about {ideal_ns_per_step}"};
    case Symptom::pageable_copies:
      return {"Pageable memory is copied: {$copies}", kBandwidth, kLinkRate, kFirstStep,
              "they take {span_ns_per_step}; from pinned memory they would take about {ideal_ns_per_step}"};
    case Symptom::split_transfer:
      return {"A transfer is split into pieces: {$copies}", kBandwidth, kLinkRate, kFirstStep,
              "the copies span {span_ns_per_step}, and the link is busy for {gpu_ns_per_step} of that"};
    case Symptom::below_link_rate:
      return {"Copies run far below the link's rate: {$copies}", kBandwidth, kLinkRate, kFirstStep};
    case Symptom::bound_by_copies:
      return {"The step is bound by copies: {$copies}",
              "copies run with no kernel beside them for {exposed_ns_per_step}, {share_of_step} of the step; "
              "kernels take {compute_ns_per_step}",
              kBandwidth, kLinkRate};
    case Symptom::exposed_copies:
      return {"Copies run with no kernel beside them for {exposed_ns_per_step} per step", kExposed};
    case Symptom::exposed_collectives:
      return {"Collectives run with no kernel beside them for {exposed_ns_per_step} per step", kExposed};
    case Symptom::syncs:
      return {"The host syncs with the GPU {synchronizations_per_step:time} {$per}",
              "the GPU is then idle for {idle_ns_per_step} {$per}, longest between {before} and {after}",
              "a round trip takes {p50_ns} (p50), {p99_ns} (p99); it has {round_trip_gpu_ns} of GPU work and "
              "returns {round_trip_bytes}"};
    case Symptom::gap:
      return {"The GPU is idle for {idle_ns_per_step} {$per} while the host makes no CUDA call",
              "{site_idle_ns_per_step} of it between {before} and {after}", kStall};
    case Symptom::many_launches:
      return {"The GPU often waits for the host's next launch: {launches_per_step:launch/launches} {$per}",
              "each gives the GPU {gpu_ns_per_launch} of work and leaves it idle for {idle_ns_per_launch}",
              "the GPU is busy {gpu_busy_share} of the time; tracing slows the host, so untraced the saving "
              "is smaller"};
    case Symptom::allocations:
      return {"Memory is allocated and freed in the steady state: {calls_per_step:call} per step",
              "{$call_counts} per step"};
    case Symptom::misaligned_gemms:
      return {"Misaligned GEMMs take {gpu_ns_per_step} {$per}: {$operation}< and {count:other}>",
              "aligned to {alignment_bytes}<: {odd_sizes}>", "its kernel is {kernel_traits}"};
    case Symptom::plain_fp32:
      return {"Large GEMMs take {gpu_ns_per_step} {$per} in fp32, without tensor cores",
              "the largest is {$operation}"};
    case Symptom::layout_changes:
      return {"Tensors are converted between layouts by {kernels_per_step:kernel} {$per}"};
    case Symptom::throttled:
      return {"GPU {device} was throttled in {throttled_share} of the samples",
              "<reason: {throttling}><; mean clock {sm_clock_mhz}>"};
  }
  return {""};
}
// NOLINTEND(bugprone-suspicious-missing-comma)

std::string timing_text(const Facts& facts, const Template::Texts& texts) {
  const Template time =
      "{ns_per_call} per call ({ns_per_call.ratio}) || {ns_per_step.changed} {$per} ({ns_per_step.ratio}) || "
      "{ns_per_step} {$per}";
  const Template rest =
      "{$time}<, {tflops} TFLOP/s><, {copy_bytes_per_second}><, in {launches_per_step} launches> || "
      "{launches_per_step} launches";
  return rest.fill(facts, true, {{"time", time.fill(facts, true, texts)}});
}

std::string kernel_list(std::vector<std::string> names) {
  if (const size_t count = names.size(); count > kMostNamed) {
    names.resize(kMostNamed);
    names.push_back(fmt::format("{} more", count - kMostNamed));
  }
  return fmt::format("{}", fmt::join(names, " + "));
}

Template::Texts texts_of(const Finding& finding, bool has_steps) {
  Template::Texts texts{{"per", has_steps ? "per step" : "in all"}, {"operation", finding.operation}};
  texts["counted"] = Template("{$operation} ({calls_per_step.now} {$per})").fill(finding, true, texts);
  texts["copies"] = Template("{copies_per_step:copy/copies} {direction} of {bytes_per_copy} {$per}")
                        .fill(finding, true, texts);
  texts["host"] = host_activity_text(finding);
  if (finding.context.location) texts["place"] = name_with_position(*finding.context.location);
  texts["timing"] = timing_text(finding, texts);
  const Attribute* labels = finding.attribute("label");
  const bool in_headline =
      labels && finding.kernels == labels->map([](const std::string& label) { return std::vector{label}; });
  if (!in_headline)
    texts.insert({{"base_kernels", kernel_list(finding.kernels.base)},
                  {"kernels", kernel_list(finding.kernels.candidate)}});
  if (const Metric* fused = finding.metric("fused_ns_per_step")) {
    texts["fusion"] = fused->base > fused->candidate ? "Separate kernels do the work of"
                                                     : "The work of separate kernels is done by";
  }
  if (const Metric* sizes = finding.metric("bytes_per_call"))
    texts["size"] = sizes->candidate > sizes->base ? "larger" : "smaller";
  std::vector<std::string> counts;
  counts.reserve(finding.parts.size());
  for (const FindingPart& part : finding.parts)
    counts.push_back(part.operation + Template(" {calls_per_step}").fill(part, true, {}));
  texts["call_counts"] = fmt::format("{}", fmt::join(counts, ", "));
  return texts;
}

void add_part_lines(std::vector<std::string>& lines, const std::vector<FindingPart>& parts,
                    const std::string& per) {
  const Template line =
      "{$operation}< and {other_kernels:other}><, in place of {replaced}>< and {others_replaced:other}>: "
      "{$timing}<, in {calls_per_step.changed} calls> || also between {before} and {after}: "
      "{site_idle_ns_per_step}";
  for (size_t index = 0; index < std::min(parts.size(), kMostNamed); ++index) {
    const FindingPart& part = parts[index];
    lines.push_back(line.fill(
        part, true, {{"operation", part.operation}, {"timing", timing_text(part, {{"per", per}})}}));
  }
  if (parts.size() > kMostNamed) lines.push_back(fmt::format("and {} more", parts.size() - kMostNamed));
}

}  // namespace

FindingText words_of(const Finding& finding, bool has_steps) {
  const Template::Texts texts = texts_of(finding, has_steps);
  const auto fill = [&](const Template& line) { return line.fill(finding, finding.worse, texts); };
  const std::vector<Template> lines = templates_of(finding);
  FindingText text{
      fill(lines.front()),
      {source_text(finding), fill("{same_line_ns_per_step} of this is in other kernels of that line"),
       fill("{launch_idle_ns_per_step} of this is the GPU waiting for the launches")},
      words_of(finding.advice)};
  for (const Template& line : std::span(lines).subspan(1)) {
    if (line == kParts) add_part_lines(text.evidence, finding.parts, texts.at("per"));
    text.evidence.push_back(fill(line));
  }
  text.evidence.push_back(
      fill("around these calls the host also spends {around_calls_ns_per_step} [more|less] outside CUDA"));
  text.evidence.push_back(
      fill("this makes rank {late_rank} late: the others wait for {others_waiting_ns_per_step} {$per} in "
           "collectives"));
  std::erase(text.evidence, "");

  if (const Attribute* runs = finding.attribute("run"); runs && finding.advice == Advice::reproduce_gemm) {
    text.next = fmt::format("cudiff repro {} --base {} --operation {} -o repro/", shell_word(runs->candidate),
                            shell_word(runs->base), shell_word(finding.attribute("name")->candidate));
  }
  return text;
}

}  // namespace cudiff
