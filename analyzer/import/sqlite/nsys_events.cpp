#include "analyzer/import/sqlite/nsys_events.h"

#include <algorithm>
#include <set>
#include <utility>

#include "analyzer/import/common/spelling.h"
#include "analyzer/import/sqlite/table_reader.h"
#include "analyzer/names/name_text.h"
#include "analyzer/util/plain_text.h"

namespace cudiff {
namespace {

int64_t process_key(int64_t global_id) { return global_id >> 24; }

constexpr std::string_view kNsysKernels = "CUPTI_ACTIVITY_KIND_KERNEL";
constexpr std::string_view kNsysCopies = "CUPTI_ACTIVITY_KIND_MEMCPY";
constexpr std::string_view kNsysMemsets = "CUPTI_ACTIVITY_KIND_MEMSET";
constexpr std::string_view kNsysGraphs = "CUPTI_ACTIVITY_KIND_GRAPH_TRACE";

/// The last number in a message, which may have commas between its digits.
std::optional<int64_t> last_number_in(std::string text) {
  std::erase(text, ',');
  const size_t last = text.find_last_of("0123456789");
  if (last == text.npos) return std::nullopt;
  return leading_integer(std::string_view(text).substr(text.find_last_not_of("0123456789", last) + 1));
}

/// Nsight Systems also says "Not all CUDA events might have been collected" of whole traces, such as any that
/// it stops before the job ends. So only a message with a count adds to the lost records.
void note_diagnostic(const std::string& text, Losses& losses) {
  constexpr size_t kMostWarnings = 4;
  const std::string lower = name_text::lower(text);
  const bool states_loss = name_text::has_any(lower, {"dropped", " lost", "incomplete"});
  const bool suspects_loss = name_text::has_any(lower, {"not all", "overflow", "could not allocate"});
  if (!name_text::has_any(text, {"CUDA", "CUPTI"}) || !(states_loss || suspects_loss)) return;
  if (const std::optional<int64_t> count = states_loss ? last_number_in(text) : std::nullopt) {
    if (count == 0) return;
    (contains(lower, "incomplete") ? losses.untimed_records : losses.dropped_records) +=
        std::max(0, launch_field(count));
  }
  const std::string warning = "Nsight Systems reports: " + elide(text, 200);
  if (losses.warnings.size() < kMostWarnings && std::ranges::count(losses.warnings, warning) == 0)
    losses.warnings.push_back(warning);
}

constexpr int64_t kFirstMigrationKind = 11;
constexpr int64_t kMigrationAskedFor = 1;
constexpr int64_t kMigrationEvicts = 4;

void add_migration(Trace& trace, Interval time, const Work& work, int64_t cause) {
  if (time.duration() < 0) return;
  const bool to_host = work.direction == CopyDirection::device_to_host;
  PageEvent& event = trace.page_events.emplace_back(PageEvent{time});
  (to_host ? event.bytes_to_host : event.bytes_to_gpu) = work.bytes.value_or(0);
  event.by_host = to_host && cause != kMigrationEvicts;
}

}  // namespace

NsysEvents::Process& NsysEvents::process_of(int64_t global_id) {
  Process& process =
      global_id == 0 && !processes_.empty() ? processes_.begin()->second : processes_[process_key(global_id)];
  // Most exports hold one process, so the first that a table names gets room for all its rows.
  if (gpu_rows_ + call_rows_ > 0)
    process.builder.reserve(std::exchange(gpu_rows_, 0), std::exchange(call_rows_, 0));
  return process;
}

NsysEvents::Process* NsysEvents::known_process(int64_t global_id) {
  const auto found = processes_.find(process_key(global_id));
  return found == processes_.end() ? nullptr : &found->second;
}

/// Strings enter a Trace only when an event names them: the others include the job's environment.
StringId NsysEvents::name_in(Process& process, int64_t id) const {
  if (const StringId* name = process.names.find(id)) return *name;
  process.names.set(id, process.builder.string(demangle(referenced(strings_, id))));
  return process.names.at(id);
}

const std::string& NsysEvents::text_of(int64_t id) const {
  static const std::string none;
  const auto found = strings_.find(id);
  return found == strings_.end() ? none : found->second;
}

void NsysEvents::read_calls(TableReader& tables) {
  call_rows_ = tables.expect_rows({kNsysCalls});
  const std::string_view chain = tables.has_table(kNsysCallChains) ? "?callchainId" : "?";
  tables.scan(kNsysCalls, {"start", "end", "globalTid", "correlationId", "nameId", chain},
              [&](const TableRecord& row) {
                const Interval time = cupti_time(row);
                const int64_t thread = row[2];
                Process& process = process_of(thread);
                process.builder.add_api_call(time.start, time.duration(), name_in(process, row[4]),
                                             process.builder.thread(thread & kNsysIdMask),
                                             Correlation(row[3]), row.is_null(5) ? 0 : uint32_t(row[5]) + 1);
              });
}

void NsysEvents::read_gpu_events(TableReader& tables) {
  gpu_rows_ = tables.expect_rows({kNsysKernels, kNsysCopies, kNsysMemsets, kNsysGraphs});
  const auto add = [](TraceBuilder& builder, const TableRecord& row, Work work) {
    work.in_graph = row[6] != 0;
    const Interval time = cupti_time(row);
    builder.add_gpu_event(time.start, time.duration(), builder.work(work),
                          builder.stream(int(row[2]), row[3]), Correlation(row[4]));
  };
  tables.scan(kNsysKernels,
              {"start", "end", "deviceId", "streamId", "correlationId", "?globalPid", "?graphNodeId",
               "demangledName", "gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ",
               "?registersPerThread", "?staticSharedMemory", "?dynamicSharedMemory", "?localMemoryPerThread"},
              [&](const TableRecord& row) {
                Process& process = process_of(row[5]);
                add(process.builder, row,
                    {.name = name_in(process, row[7]), .launch = launch_shape_at(row, 8)});
              });
  tables.scan(kNsysCopies,
              {"start", "end", "deviceId", "streamId", "correlationId", "?globalPid", "?graphNodeId",
               "copyKind", "?srcKind", "?dstKind", "bytes", "?migrationCause"},
              [&](const TableRecord& row) {
                // Kinds of memory are numbered from 0 here, one less than in CUPTI.
                const auto kind = [&](int column) {
                  return std::clamp<int64_t>(row.optional(column).value_or(-1), -1, 99) + 1;
                };
                TraceBuilder& builder = process_of(row[5]).builder;
                Work work = cupti_copy(row[7], kind(8), kind(9), row.optional(10));
                work.on_demand = row[7] >= kFirstMigrationKind && row[11] != kMigrationAskedFor;
                if (work.on_demand) add_migration(builder.trace(), cupti_time(row), work, row[11]);
                add(builder, row, work);
              });
  tables.scan(
      kNsysMemsets,
      {"start", "end", "deviceId", "streamId", "correlationId", "?globalPid", "?graphNodeId", "bytes"},
      [&](const TableRecord& row) { add(process_of(row[5]).builder, row, memset_work(row.optional(7))); });
  tables.scan(
      kNsysGraphs, {"start", "end", "deviceId", "streamId", "correlationId", "?globalPid", "?graphId"},
      [&](const TableRecord& row) {
        Process& process = process_of(row[5]);
        process.has_whole_graphs = true;
        const StringId name = process.builder.string(std::string(kWholeGraphName) + std::to_string(row[6]));
        add(process.builder, row, {.name = name});
      });
}

void NsysEvents::read_ranges(TableReader& tables) {
  constexpr int64_t kMark = 34;
  constexpr int64_t kPushPop = 59;
  constexpr int64_t kStartEnd = 60;
  constexpr int64_t kDomainCreated = 75;
  std::set<std::pair<int64_t, int64_t>> library_domains;
  size_t rows = tables.expect_rows({"NVTX_EVENTS"});
  tables.scan("NVTX_EVENTS", {"start", "end", "eventType", "globalTid", "text", "?textId", "?domainId"},
              [&](const TableRecord& row) {
                const int64_t type = row[2];
                const int64_t thread = row[3];
                const std::string own_text = row.text(4);
                const std::string& text = own_text.empty() && !row.is_null(5) ? text_of(row[5]) : own_text;
                const std::pair domain{process_key(thread), row[6]};
                if (type == kDomainCreated &&
                    (text == "cuBLAS" || text == "cuDNN" || text == "NCCL" || text == "CCCL")) {
                  library_domains.insert(domain);
                }
                const Interval time = type == kMark ? Interval{row[0], row[0]} : cupti_time(row);
                if ((type != kMark && type != kPushPop && type != kStartEnd) || time.duration() < 0) return;
                Process& process = processes_[process_key(thread)];
                if (rows > 0) process.builder.reserve(0, 0, std::exchange(rows, 0));
                process.ranges.add(
                    time, text, thread & kNsysIdMask,
                    library_domains.contains(domain) ? RangeKind::library_call : RangeKind::annotation);
              });
}

void NsysEvents::read_extras(TableReader& tables) {
  tables.scan("CUPTI_ACTIVITY_KIND_OVERHEAD", {"start", "end", "?globalTid", "?nameId"},
              [&](const TableRecord& row) {
                Process* process = known_process(row[2]);
                if (const Interval time = cupti_time(row); process != nullptr && time.duration() >= 0) {
                  process->builder.trace().overheads.push_back({time, overhead_kind_in(text_of(row[3]))});
                }
              });
  tables.scan("CUDA_UM_GPU_PAGE_FAULT_EVENTS", {"start", "end", "?globalPid", "?numberOfPageFaults"},
              [&](const TableRecord& row) {
                Process* process = known_process(row[2]);
                if (const Interval time = cupti_time(row); process != nullptr && time.duration() >= 0)
                  process->builder.trace().page_events.push_back(
                      {.time = time, .faults = std::max<int64_t>(row[3], 1)});
              });
  tables.scan("CUDA_UM_CPU_PAGE_FAULT_EVENTS", {"start", "?globalPid"}, [&](const TableRecord& row) {
    if (Process* process = known_process(row[1]); process != nullptr && is_plausible_time(row[0]))
      process->builder.trace().page_events.push_back(
          {.time = {row[0], row[0]}, .faults = 1, .by_host = true});
  });
  tables.scan("MPI_RANKS", {"?globalTid", "?rank"}, [&](const TableRecord& row) {
    if (Process* process = known_process(row[0])) process->rank = row.optional(1);
  });
  tables.scan("DIAGNOSTIC_EVENT", {"?globalPid", "?text"}, [&](const TableRecord& row) {
    for (auto& [key, process] : processes_) {
      // Messages about the whole session have no process.
      const bool applies =
          key == process_key(row[0]) || row[0] <= 0 || (process_key(row[0]) & kNsysIdMask) == 0;
      if (applies) note_diagnostic(row.text(1), process.builder.trace().losses);
    }
  });
}

void NsysEvents::take_calls(NsysEvents&& other) {
  for (auto& [key, process] : other.processes_)
    processes_[key].builder.take_api_calls(std::move(process.builder));
}

void NsysEvents::take_ranges(NsysEvents&& other) {
  for (auto& [key, process] : other.processes_) {
    if (processes_.contains(key)) processes_[key].builder.take_ranges(std::move(process.builder));
  }
}

}  // namespace cudiff
