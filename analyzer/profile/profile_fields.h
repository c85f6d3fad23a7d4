#pragma once

#include "analyzer/model/profile.h"

/// The fields that a Profile file holds, by their stored names. Reading and writing both follow these lists.
/// Fields may be added; none may be renamed or change its meaning.
namespace cudiff::profile_fields {

/// `Fields<T>::each(visit)` calls `visit(name, pointer to member)` for each stored field.
template <typename Struct>
struct Fields;

/// The greatest stored value of an enumeration.
template <typename Enum>
inline constexpr Enum kLast = Enum::kNoLastValueIsDeclared;
template <>
inline constexpr auto kLast<CopyDirection> = CopyDirection::peer_to_peer;
template <>
inline constexpr auto kLast<CodeOrigin> = CodeOrigin::generated;
template <>
inline constexpr auto kLast<HostState> = HostState::starved;
template <>
inline constexpr auto kLast<IdleSource> = IdleSource::before_call;
template <>
inline constexpr auto kLast<LaneKind> = LaneKind::host_samples;
template <>
inline constexpr auto kLast<MemoryKind> = MemoryKind::managed;
template <>
inline constexpr auto kLast<OperationKind> = OperationKind::api;
template <>
inline constexpr auto kLast<ProblemKind> = ProblemKind::collective;
template <>
inline constexpr auto kLast<StepRole> = StepRole::partial;
template <>
inline constexpr auto kLast<StepSource> = StepSource::tables;
template <>
inline constexpr auto kLast<WorkKind> = WorkKind::memset;

#define AS(name, stored) visit(stored, &Self::name)
#define F(name) AS(name, #name)
#define CUDIFF_FIELDS(Struct, ...)                    \
  template <>                                         \
  struct Fields<Struct> {                             \
    using Self = Struct;                              \
    static void each(auto&& visit) { (__VA_ARGS__); } \
  }

CUDIFF_FIELDS(Device, F(id), F(name), F(compute_major), F(compute_minor), AS(sm_count, "multiprocessors"),
              F(memory_bytes), F(integrated), F(pcie_generation), F(pcie_width), F(power_limit_mw));
CUDIFF_FIELDS(Library, F(version), F(build_id));
CUDIFF_FIELDS(Environment, F(tracer), F(tracer_version), F(tracer_settings), AS(synthetic, "constructed"),
              F(run_id), F(host), F(command), F(pid), F(rank), F(world_size), F(wall_clock_ns), F(devices),
              F(libraries), F(packages), F(git_commit), F(variables), F(cpu_quota), F(cpu_count));
CUDIFF_FIELDS(Losses, F(incomplete), F(dropped_records), F(untimed_records), F(warnings), F(unlisted_time));
CUDIFF_FIELDS(Coverage, F(kernels), F(copies), F(api_calls), F(timeline));
CUDIFF_FIELDS(Totals, F(kernel_count), F(kernel_total_ns), F(memcpy_count), F(memcpy_bytes), F(api_count));

CUDIFF_FIELDS(GemmShape, F(m), F(n), F(k), F(batch), F(transpose_a), F(transpose_b));
CUDIFF_FIELDS(LibraryCall, F(function), F(leading_dimensions), F(strides), F(types), F(compute_type),
              F(scale_type), F(math_mode), F(alignments), F(beta_is_zero), F(row_major), F(epilogue),
              F(workspace_bytes), F(algorithm), F(fast_accumulation), F(engine), F(layout));
CUDIFF_FIELDS(Problem, F(kind), F(shape), F(call), F(description), F(work_flops));
CUDIFF_FIELDS(LaunchShape, F(grid), F(block), F(registers), F(shared_bytes), F(local_bytes));
CUDIFF_FIELDS(KernelCode, F(hash), F(stack_bytes), F(from_ptx));
CUDIFF_FIELDS(Work, F(kind), F(name), F(launch), F(bytes), F(direction), F(host_memory), F(in_graph),
              F(on_demand), F(code));

CUDIFF_FIELDS(Interval, F(start), F(end));
CUDIFF_FIELDS(Distribution, F(count), F(total), F(min), F(median), F(max), F(deviation), F(quantiles));
CUDIFF_FIELDS(Spread, F(mean), F(median), F(deviation), F(outlier_share), F(outlier_mean), F(outlier_error));
CUDIFF_FIELDS(Recurrence, F(occasions), F(error), F(random));
CUDIFF_FIELDS(SizePoint, F(size), F(count), F(time), F(steps), F(variation));
CUDIFF_FIELDS(IdleTimes<float>, F(by_cause));
CUDIFF_FIELDS(IdleTimes<double>, F(by_cause));

CUDIFF_FIELDS(SourceFrame, F(function), F(file), F(line), F(origin));
CUDIFF_FIELDS(FrameLink, F(caller), F(frame));
CUDIFF_FIELDS(CallStack, F(innermost), F(framework_operator), F(backward_node));
CUDIFF_FIELDS(CallStacks, F(frames), F(links), F(stacks));
CUDIFF_FIELDS(StackUse, F(stack), F(count), F(total));
CUDIFF_FIELDS(IdleUse, F(stack), F(state), F(detail), F(holder), F(source), F(total), F(longest));

CUDIFF_FIELDS(KernelCounters, F(occupancy), F(compute_throughput), F(memory_throughput));
CUDIFF_FIELDS(Variant, F(work), F(problem), F(device), F(range), F(framework_operator), F(outer_operator),
              F(steady), F(bytes), F(call_time), F(file_count), F(file_total), F(stack), F(by_stack),
              F(idle_before), F(running_before), F(counters));
// Keys, labels and the metrics that follow from `steady` are made anew on reading.
CUDIFF_FIELDS(Operation, F(kind), F(shape), F(steady), F(time_spread), F(exposed_per_step), F(flops_per_step),
              F(series), F(first_duration), F(recurrence), F(size_varies), F(sizes), F(variants));

CUDIFF_FIELDS(Step, F(time), F(role), F(count), F(gpu_busy), F(gpu_events));
CUDIFF_FIELDS(LaunchGap, F(gap), F(gap_causes), F(call_time), F(host_time), F(no_call_time),
              F(synchronizations_before), F(allocations_before), F(blocking_call), F(range),
              F(framework_operator), F(outer_operator), F(stack));
CUDIFF_FIELDS(LaunchSite, Fields<LaunchGap>::each(visit), F(operation), F(variant), F(stream), F(continues),
              F(duration), F(exposed));
CUDIFF_FIELDS(Transition, Fields<LaunchGap>::each(visit), F(before), F(after), F(count_per_step), F(pauses),
              F(pauses_are_random), F(loading_gaps), F(loading_count));
CUDIFF_FIELDS(StepKind, F(count), F(wall), AS(sites, "places"));
CUDIFF_FIELDS(TimelineEvent, F(start), F(duration), F(id));
CUDIFF_FIELDS(Lane, F(kind), F(name), F(events));
CUDIFF_FIELDS(ExampleStep, F(number), F(time), F(lanes), F(events_left_out));
CUDIFF_FIELDS(PeriodicWork, F(occasions), F(time), F(usual_wall));
CUDIFF_FIELDS(SizedSteps, F(sizes), F(walls), F(pauses));
CUDIFF_FIELDS(Steps, F(source), F(marker), F(count), F(steady_count), AS(series, "course"), F(wall),
              F(gpu_busy), F(wall_error), F(gpu_busy_error), F(periodic), F(sized), F(gpu_time_after),
              F(kinds), F(transitions), F(typical), F(atypical));

CUDIFF_FIELDS(TimeBreakdown, F(device), F(compute), F(exposed_copies), F(exposed_collectives), F(idle),
              F(overlapped));
CUDIFF_FIELDS(CopyBursts, F(direction), F(host_memory), F(single), F(bursts), F(copies), F(bytes),
              F(gpu_time), F(span), F(call_time), F(between_calls));
CUDIFF_FIELDS(RoundTrips, F(latency), F(gpu_time), F(bytes));
CUDIFF_FIELDS(Startup, F(to_steady_state), F(to_first_gpu_work), F(recorded), F(warm_up), F(in_calls), F(jit),
              F(module_loading));
CUDIFF_FIELDS(DeviceState, F(device), F(samples), F(sm_clock_mhz), F(memory_clock_mhz), F(power_mw),
              F(throttle_reasons), F(throttled_share), F(other_processes));
CUDIFF_FIELDS(CollectiveGroup, F(kernel), F(collective), F(ranks), F(bytes), F(count), F(time), F(ids),
              F(durations));
CUDIFF_FIELDS(Collectives, F(groups), F(series), F(steps_per_point));
CUDIFF_FIELDS(Paging, F(kernel), F(bytes_to_gpu), F(bytes_to_host), F(faults), F(time));
CUDIFF_FIELDS(Planning, F(problems), F(time), F(costliest));
CUDIFF_FIELDS(MemoryTrend, F(device), F(bytes_per_second), F(used_bytes));
CUDIFF_FIELDS(Profile, F(environment), F(losses), F(coverage), F(totals), F(names), F(stacks), F(problems),
              F(operations), F(steps), AS(breakdowns, "accounts"), F(bursts), F(round_trips), F(collectives),
              F(paging), F(planning), F(startup), F(device_states), F(peak_gpu_memory_bytes), F(memory),
              F(cpu_time), F(recorded_time));
CUDIFF_FIELDS(Run, F(name), F(ranks));

#undef F
#undef AS
#undef CUDIFF_FIELDS

}  // namespace cudiff::profile_fields
