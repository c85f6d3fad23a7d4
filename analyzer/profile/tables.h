#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analyzer/model/profile.h"

namespace cudiff {

enum class RowKind : uint8_t { kernel, copy, memset, api };

/// One line of a profiler's summary.
struct TableRow {
  RowKind kind = RowKind::kernel;
  std::string name;  ///< Kernels and API calls, as printed. Rows may share a name.
  CopyDirection direction = CopyDirection::unknown;
  Distribution durations;        ///< Count and total, and whatever else was printed.
  std::optional<int64_t> bytes;  ///< In all.
  MemoryKind host_memory = MemoryKind::unknown;
  LaunchShape launch;
  KernelCounters counters;
};

/// A file that has totals but no events.
struct SummaryTables {
  Environment environment;
  Losses losses;
  Coverage coverage;  ///< Which tables the file has. `timeline` is ignored.
  std::vector<TableRow> rows;
};

Profile reduce(const SummaryTables& tables);

/// Makes tables comparable when some are cut short. In every table, one operation then stands for the rows
/// that it lacks and those that another may lack, if their time is known. Nothing if none is cut short, or
/// some input is not a table.
std::optional<std::array<std::vector<Run>, 2>> pool_unlisted_rows(std::span<const Run> base,
                                                                  std::span<const Run> candidate);

}  // namespace cudiff
