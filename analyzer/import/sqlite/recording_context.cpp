#include <algorithm>
#include <map>

#include "analyzer/import/common/spelling.h"
#include "analyzer/import/sqlite/recording.h"

namespace cudiff {
namespace {

void read_meta(TableReader& tables, Trace& trace) {
  Environment& environment = trace.environment;
  environment.tracer = "cudiff";
  trace.losses.incomplete = true;
  tables.scan("meta", {"key", "value"}, [&](const TableRecord& row) {
    if (row.is_null(1)) return;
    const std::string key = row.text(0);
    const int64_t count = std::clamp<int64_t>(row[1], 0, int64_t{1} << 50);
    if (key == "run_id") environment.run_id = row.text(1);
    if (key == "host") environment.host = row.text(1);
    if (key == "command") environment.command = row.text(1);
    if (key == "constructed") environment.synthetic = row.text(1);
    if (key == "collector_version") environment.tracer_version = row.text(1);
    if (key == "python_version") environment.packages["python"] = row.text(1);
    if (key == "git_commit") environment.git_commit = row.text(1);
    if (key == "pid") environment.pid = row[1];
    if (key == "rank") environment.rank = row[1];
    if (key == "world_size") environment.world_size = row[1];
    if (key == "wall_clock_ns") environment.wall_clock_ns = row[1];
    if (key == "cpu_quota") environment.cpu_quota = row.real(1);
    if (key == "cpu_count") environment.cpu_count = row[1];
    if (key == "process_start_ns" && is_plausible_time(row[1])) trace.process_start = row[1];
    if (key == "complete") trace.losses.incomplete = row[1] != 1;
    if (key == "dropped_records") trace.losses.dropped_records += count;
    if (key == "untimed_records") trace.losses.untimed_records += count;
  });
}

void read_setup(TableReader& tables, Environment& environment) {
  // Only what changes the cost of tracing. CUPTI's records of calls cost more in windows. Callbacks cost
  // what records do in a whole job.
  bool has_windows = false, has_callbacks = false;
  tables.scan("settings", {"name", "value"}, [&](const TableRecord& row) {
    const std::string name = row.text(0);
    if (name == "gemm" || name == "all_apis") environment.tracer_settings[name] = row.text(1);
    if (name == "api_timing") has_callbacks = row.text(1) == "callbacks";
    if (name == "delay_ns" || name == "duration_ns" || name == "profiler_api" || name == "on_demand")
      has_windows |= row[1] != 0;
  });
  if (has_windows && !has_callbacks) environment.tracer_settings["windows"] = "1";
  tables.scan("variables", {"name", "value"},
              [&](const TableRecord& row) { environment.variables[row.text(0)] = row.text(1); });
  tables.scan("packages", {"name", "version"},
              [&](const TableRecord& row) { environment.packages[row.text(0)] = row.text(1); });
  tables.scan("libraries", {"name", "version", "build_id", "path"}, [&](const TableRecord& row) {
    if (contains(row.text(3), ".cpython-")) return;  // Version 1 took CuPy's modules for what they wrap.
    environment.libraries.try_emplace(row.text(0), Library{row.text(1), row.text(2)});
  });
  tables.scan("devices",
              {"id", "name", "compute_major", "compute_minor", "multiprocessors", "memory_bytes",
               "integrated", "pcie_generation", "pcie_width", "power_limit_mw"},
              [&](const TableRecord& row) {
                Device& device = environment.devices.emplace_back(device_at(row, row.text(1)));
                device.pcie_generation = row.optional(7);
                device.pcie_width = row.optional(8);
                device.power_limit_mw = row.optional(9);
                if (!row.is_null(6)) device.integrated = row[6] != 0;
              });
}

/// A window that a killed job left open lasts until the last event.
void read_windows(TableReader& tables, Trace& trace) {
  const Nanoseconds last_event = trace.windows.empty() ? 0 : trace.windows.back().end;
  std::vector<Interval> windows;
  tables.scan("windows", {"start", "end"}, [&](const TableRecord& row) {
    const Interval window{row[0], std::max(row[0], row.optional(1).value_or(last_event))};
    if (is_plausible_time(window.start) && is_plausible_time(window.end)) windows.push_back(window);
  });
  if (windows.empty()) return;
  std::ranges::sort(windows, {}, &Interval::start);
  trace.windows = std::move(windows);
}

/// CUPTI reports only the allocations that are made while it records.
bool saw_every_allocation(TableReader& tables) {
  bool all = true;
  tables.scan("settings", {"name", "value"}, [&](const TableRecord& row) {
    const std::string name = row.text(0);
    if (name == "delay_ns" || name == "every_ns" || name == "profiler_api" || name == "on_demand")
      all &= row[1] == 0;
  });
  return all;
}

void read_memory(TableReader& tables, Trace& trace) {
  tables.scan("device_samples", {"time", "device", "?memory_used_bytes"}, [&](const TableRecord& row) {
    if (const auto bytes = plausible_bytes(row.optional(2)))
      trace.memory_used.push_back({row[0], int(row[1]), *bytes});
  });
  tables.scan("memory_events", {"time", "device", "bytes", "kind"}, [&](const TableRecord& row) {
    if (row[3] == int64_t(MemoryKind::device)) trace.memory_held.push_back({row[0], int(row[1]), row[2]});
  });
  for (auto* levels : {&trace.memory_used, &trace.memory_held})
    std::ranges::stable_sort(*levels, {}, &MemoryLevel::time);
  std::map<int, double> held;
  for (MemoryLevel& change : trace.memory_held) {
    // Memory allocated before recording began may be released during it.
    double& bytes = held[change.device];
    bytes = std::clamp(bytes + double(change.bytes), 0.0, 1e18);
    change.bytes = int64_t(bytes);
  }
  if (!trace.memory_held.empty() && saw_every_allocation(tables)) {
    trace.peak_gpu_memory_bytes =
        plausible_bytes(std::ranges::max(trace.memory_held, {}, &MemoryLevel::bytes).bytes);
  }
}

void read_page_events(TableReader& tables, Trace& trace) {
  using enum format::UnifiedMemoryKind;
  constexpr int64_t kAskedFor = 1;
  tables.scan(
      "unified_memory_events", {"start", "duration", "kind", "amount", "cause"}, [&](const TableRecord& row) {
        if (!is_plausible_time(row[0]) || !is_plausible_time(row[1]) || row[1] < 0 || row[4] == kAskedFor)
          return;
        constexpr int64_t kEviction = 4;
        const auto is = [&](format::UnifiedMemoryKind kind) { return row[2] == int64_t(kind); };
        PageEvent& event = trace.page_events.emplace_back(PageEvent{{row[0], row[0] + row[1]}});
        (is(cpu_fault) || is(gpu_fault) ? event.faults
         : is(device_to_host)           ? event.bytes_to_host
                                        : event.bytes_to_gpu) = plausible_bytes(row[3]).value_or(0);
        event.by_host = is(cpu_fault) || (is(device_to_host) && row[4] != kEviction);
      });
}

void read_overheads(TableReader& tables, Trace& trace) {
  tables.scan("overhead_events", {"start", "duration", "kind"}, [&](const TableRecord& row) {
    if (!is_plausible_time(row[0]) || !is_plausible_time(row[1]) || row[1] < 0) return;
    trace.overheads.push_back(
        {{row[0], row[0] + row[1]}, stored_enum(row[2], OverheadKind::launch_queue_full)});
  });
}

void read_samples(TableReader& tables, Trace& trace) {
  tables.scan("device_samples",
              {"time", "device", "sm_clock_mhz", "memory_clock_mhz", "power_mw", "throttle_reasons",
               "?other_processes"},
              [&](const TableRecord& row) {
                trace.device_samples.push_back({row[0], int(row[1]), row.optional(2), row.optional(3),
                                                row.optional(4), row.optional(5), row.optional(6)});
              });
  std::ranges::stable_sort(trace.device_samples, {}, &DeviceSample::time);
  tables.scan("process_samples", {"cpu_ns", "collector_cpu_ns"}, [&](const TableRecord& row) {
    if (row[1] >= 0 && row[0] > row[1])
      trace.cpu_time = std::max(trace.cpu_time.value_or(0), row[0] - row[1]);
  });
}

}  // namespace

void read_recording_context(TableReader& tables, Trace& trace) {
  read_meta(tables, trace);
  read_setup(tables, trace.environment);
  read_windows(tables, trace);
  read_overheads(tables, trace);
  read_samples(tables, trace);
  read_page_events(tables, trace);
  read_memory(tables, trace);
  std::vector<std::string>& warnings = trace.losses.warnings;
  tables.scan("notes", {"text"}, [&](const TableRecord& row) {
    if (std::string note = row.text(0); std::ranges::count(warnings, note) == 0)
      warnings.push_back(std::move(note));
  });
}

}  // namespace cudiff
