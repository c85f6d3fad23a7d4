#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "analyzer/import/sqlite/id_map.h"
#include "analyzer/import/sqlite/nvtx_ranges.h"
#include "analyzer/import/sqlite/table_reader.h"

namespace cudiff {

inline constexpr std::string_view kNsysCalls = "CUPTI_ACTIVITY_KIND_RUNTIME";
inline constexpr std::string_view kNsysCallChains = "CUDA_CALLCHAINS";

/// A global id packs host and virtual machine above 24 bits each of process and thread.
inline constexpr int64_t kNsysIdMask = 0xffffff;

using NsysStrings = std::unordered_map<int64_t, std::string>;

/// Events from the tables of an Nsight Systems export, by process. Threads may fill one each.
class NsysEvents {
 public:
  /// Correlation ids are unique within a process only.
  struct Process {
    TraceBuilder builder;
    NvtxRanges ranges{builder};
    IdMap<StringId> names;
    std::optional<int> rank;
    bool has_whole_graphs = false;
  };

  /// `strings` must outlive this object.
  explicit NsysEvents(const NsysStrings& strings) : strings_(strings) {}

  void read_calls(TableReader& tables);
  void read_gpu_events(TableReader& tables);
  void read_ranges(TableReader& tables);
  /// Overheads, ranks and losses, for the processes that are known.
  void read_extras(TableReader& tables);

  void take_calls(NsysEvents&& other);
  /// Only those of the processes that are known: the others did not use CUDA.
  void take_ranges(NsysEvents&& other);

  /// Makes the process known. An id of 0 stands for the first.
  Process& process_of(int64_t global_id);
  /// By global id without its thread.
  std::map<int64_t, Process>& processes() { return processes_; }

 private:
  Process* known_process(int64_t global_id);
  StringId name_in(Process& process, int64_t id) const;
  const std::string& text_of(int64_t id) const;

  const NsysStrings& strings_;
  size_t gpu_rows_ = 0;
  size_t call_rows_ = 0;
  std::map<int64_t, Process> processes_;
};

}  // namespace cudiff
