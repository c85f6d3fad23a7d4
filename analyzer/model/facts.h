#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/util/both.h"

namespace cudiff {

enum class Unit : uint8_t { ns, bytes, bytes_per_second, count, share, ratio, tflops, megahertz, text };

/// The name that scripts see, spelt as the enumerator.
std::string_view to_string(Unit unit);

struct FactKind {
  std::string_view name;  ///< Scripts see it, so it never changes.
  Unit unit;
};

/// Everything that a finding or a note can state.
inline constexpr FactKind kFactKinds[] = {
    // Of an operation.
    {"calls_per_step", Unit::count},
    {"launches_per_step", Unit::count},
    {"kernels_per_step", Unit::count},
    {"copies_per_step", Unit::count},
    {"ns_per_step", Unit::ns},
    {"ns_per_call", Unit::ns},
    {"exposed_ns_per_step", Unit::ns},
    {"gpu_ns_per_step", Unit::ns},
    {"moving_ns_per_step", Unit::ns},
    {"fused_ns_per_step", Unit::ns},
    {"shortest_call_ns", Unit::ns},
    {"longest_call_ns", Unit::ns},
    {"tflops", Unit::tflops},
    {"gflop_per_step", Unit::count},
    {"threads_per_step", Unit::count},
    {"operation_count", Unit::count},
    {"changed_count", Unit::count},
    {"typical_ratio", Unit::ratio},
    {"other_kernels", Unit::count},
    {"replaced", Unit::text},
    {"others_replaced", Unit::count},
    {"followers", Unit::count},
    {"followers_ns_per_step", Unit::ns},
    // Of a kernel's launch, and the library call that it serves.
    {"registers", Unit::count},
    {"local_bytes", Unit::bytes},
    {"shared_bytes", Unit::bytes},
    {"occupancy", Unit::share},
    {"achieved_occupancy", Unit::share},
    {"compute_throughput", Unit::share},
    {"memory_throughput", Unit::share},
    {"alignment_bytes", Unit::bytes},
    {"grid", Unit::text},
    {"same_grid", Unit::text},
    {"block", Unit::text},
    {"kernel", Unit::text},
    {"kernel_traits", Unit::text},
    {"label", Unit::text},
    {"precision", Unit::text},
    {"odd_sizes", Unit::text},
    {"function", Unit::text},
    {"type", Unit::text},
    {"compute_type", Unit::text},
    {"math_mode", Unit::text},
    {"fast_accumulation", Unit::text},
    {"workspace_bytes", Unit::bytes},
    {"library", Unit::text},
    {"library_version", Unit::text},
    {"engine", Unit::text},
    {"knobs", Unit::text},
    {"layout", Unit::text},
    {"code_hash", Unit::text},
    {"from_ptx", Unit::text},
    {"stack_bytes", Unit::bytes},
    {"planning_ns_per_step", Unit::ns},
    {"loads_per_step", Unit::count},
    // Of collectives.
    {"bytes_per_call", Unit::bytes},
    {"transfer_ns_per_step", Unit::ns},
    {"waiting_ns_per_step", Unit::ns},
    {"bus_bytes_per_second", Unit::bytes_per_second},
    {"late_rank", Unit::text},
    {"others_waiting_ns_per_step", Unit::ns},
    // Of managed memory.
    {"bytes_to_gpu_per_step", Unit::bytes},
    {"bytes_to_host_per_step", Unit::bytes},
    {"faults_per_step", Unit::count},
    {"paging_ns_per_step", Unit::ns},
    // Of copies.
    {"bytes_per_step", Unit::bytes},
    {"bytes_per_copy", Unit::bytes},
    {"pageable_bytes_per_step", Unit::bytes},
    {"span_ns_per_step", Unit::ns},
    {"ideal_ns_per_step", Unit::ns},
    {"copy_bytes_per_second", Unit::bytes_per_second},
    {"burst_bytes_per_second", Unit::bytes_per_second},
    {"link_bytes_per_second", Unit::bytes_per_second},
    {"copy_share_of_link", Unit::share},
    {"burst_share_of_link", Unit::share},
    {"link", Unit::text},
    {"assumed_link", Unit::text},
    {"direction", Unit::text},
    {"round_trips_per_step", Unit::count},
    {"round_trip_gpu_ns", Unit::ns},
    {"round_trip_bytes", Unit::bytes},
    {"p50_ns", Unit::ns},
    {"p99_ns", Unit::ns},
    // Of GPU memory.
    {"peak_bytes", Unit::bytes},
    {"growth_bytes_per_step", Unit::bytes},
    {"used_bytes", Unit::bytes},
    {"capacity_bytes", Unit::bytes},
    {"steps_left", Unit::count},
    {"time_left_ns", Unit::ns},
    // Of the host.
    {"call_ns_per_step", Unit::ns},
    {"between_calls_ns_per_step", Unit::ns},
    {"around_calls_ns_per_step", Unit::ns},
    {"host_ns_per_step", Unit::ns},
    {"host_slowness", Unit::ratio},
    {"framework_cost", Unit::ratio},
    {"synchronizations_per_step", Unit::count},
    {"graph_launches_per_step", Unit::count},
    {"nodes_per_graph", Unit::count},
    {"idle_ns_per_step", Unit::ns},
    {"site_idle_ns_per_step", Unit::ns},
    {"launch_idle_ns_per_step", Unit::ns},
    {"no_call_idle_ns_per_step", Unit::ns},
    {"launching_idle_ns_per_step", Unit::ns},
    {"gpu_ns_per_launch", Unit::ns},
    {"idle_ns_per_launch", Unit::ns},
    {"stall_share", Unit::share},
    {"stall_ns", Unit::ns},
    {"seen_ns_per_step", Unit::ns},
    {"same_line_ns_per_step", Unit::ns},
    {"location_share", Unit::share},
    {"host_state", Unit::text},
    {"blocked_on", Unit::text},
    {"starved_by", Unit::text},
    {"callee", Unit::text},
    {"callee_share", Unit::share},
    {"waiter", Unit::text},
    {"backward_share", Unit::share},
    {"other_lines", Unit::text},
    {"before", Unit::text},
    {"after", Unit::text},
    // Of a step, and of the time outside the steady steps.
    {"step_ns", Unit::ns},
    {"first_step_ns", Unit::ns},
    {"share_of_step", Unit::share},
    {"gpu_busy_share", Unit::share},
    {"compute_ns_per_step", Unit::ns},
    {"collective_ns_per_step", Unit::ns},
    {"hidden_ns_per_step", Unit::ns},
    {"streams", Unit::count},
    {"periodic_ns", Unit::ns},
    {"occasions", Unit::count},
    {"startup_ns", Unit::ns},
    {"before_gpu_work_ns", Unit::ns},
    {"warm_up_ns", Unit::ns},
    {"startup_call_ns", Unit::ns},
    {"jit_ns", Unit::ns},
    {"module_loading_ns", Unit::ns},
    // Of the machine.
    {"gpu", Unit::text},
    {"device", Unit::count},
    {"sm_clock_mhz", Unit::megahertz},
    {"memory_clock_mhz", Unit::megahertz},
    {"throttling", Unit::text},
    {"throttled_share", Unit::share},
    {"other_processes", Unit::count},
    {"submitted_idle_ns_per_step", Unit::ns},
    {"interrupted_ns_per_step", Unit::ns},
    // Of a verdict and its caveats.
    {"value", Unit::ratio},
    {"added_ns", Unit::ns},
    {"share", Unit::share},
    {"threshold", Unit::share},
    {"low", Unit::share},
    {"high", Unit::share},
    {"runs", Unit::count},
    {"ranks", Unit::count},
    {"records", Unit::count},
    {"count", Unit::count},
    {"ratio", Unit::ratio},
    {"early_ns", Unit::ns},
    {"late_ns", Unit::ns},
    {"name", Unit::text},
    {"run", Unit::text},
    {"text", Unit::text},
};

constexpr bool is_fact(std::string_view name) {
  return std::ranges::count(kFactKinds, name, &FactKind::name) == 1;
}

/// An entry of kFactKinds. A name that is not listed there does not compile.
struct FactId : FactKind {
  consteval FactId(const char* listed_name)
      : FactKind(*std::ranges::find(kFactKinds, std::string_view(listed_name), &FactKind::name)) {}
};

/// A number. What describes one run, or both sides alike, has only a candidate.
struct Metric : FactKind, Both<std::optional<double>> {};

/// A value that is no number, such as a kernel's name or a library's version. Empty means unknown.
struct Attribute : FactKind, Both<std::string> {};

/// Evidence as data. Reports turn it into sentences.
struct Facts {
  std::vector<Metric> metrics;
  std::vector<Attribute> attributes;

  // Each replaces an earlier value, and returns this object.
  Facts& set(FactId id, const Both<std::optional<double>>& values);
  Facts& set(FactId id, const Both<double>& values) {
    return set(id, Both<std::optional<double>>{values.base, values.candidate});
  }
  Facts& set(FactId id, double value) { return set(id, Both<std::optional<double>>{std::nullopt, value}); }
  Facts& set(FactId id, const Both<std::string>& values);
  Facts& set(FactId id, const std::string& value) { return set(id, Both<std::string>{"", value}); }

  /// Sets it only if both sides know it and they differ. A negative number is unknown.
  void set_change(FactId id, const Both<double>& values);
  void set_change(FactId id, const Both<std::string>& values);

  /// Null if it is not set.
  const Metric* metric(std::string_view name) const;
  const Attribute* attribute(std::string_view name) const;
};

}  // namespace cudiff
