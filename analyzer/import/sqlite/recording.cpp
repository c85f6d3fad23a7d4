#include "analyzer/import/sqlite/recording.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "analyzer/import/common/damage.h"
#include "analyzer/import/common/finishing.h"
#include "analyzer/import/common/spelling.h"
#include "analyzer/import/sqlite/id_map.h"
#include "analyzer/import/sqlite/recording_libraries.h"
#include "analyzer/import/sqlite/recording_stacks.h"
#include "analyzer/model/thresholds.h"
#include "analyzer/model/trace_builder.h"
#include "collector/format/schema.h"

namespace cudiff {
namespace {

class RecordingReader {
 public:
  explicit RecordingReader(TableReader& tables) : tables_(tables) {}

  /// The numbers only save reallocating.
  Trace read(size_t gpu_events, size_t api_calls) && {
    builder_.reserve(gpu_events, api_calls);
    tables_.scan("strings", {"id", "text"},
                 [&](const TableRecord& row) { strings_.set(row[0], builder_.string(row.text(1))); });
    stacks_.read(tables_, strings_, builder_);
    graph_problems_ = read_library_calls(tables_, builder_);
    read_kernels();
    read_transfers();
    read_host_events();
    return std::move(builder_).finish();
  }

 private:
  struct KernelConfig {
    Work work;
    std::array<Index, 2> ids{kNoIndex, kNoIndex};  ///< Launched alone, and in a graph.
  };

  /// Every event table starts with a start and a duration.
  static Nanoseconds duration_of(const TableRecord& row) { return row.optional(1).value_or(-1); }

  /// The tables of GPU events go on with device, stream, correlation and graph node.
  static bool is_in_graph(const TableRecord& row) { return row[5] != 0; }

  void add_gpu_event(const TableRecord& row, Index work) {
    Index problem = kNoIndex;
    if (!graph_problems_.empty()) {
      if (const auto node = graph_problems_.find(row[5]); node != graph_problems_.end())
        problem = node->second;
    }
    builder_.add_gpu_event(row[0], duration_of(row), work, builder_.stream(int(row[2]), row[3]),
                           Correlation(row[4]), problem, stacks_.of_graph_node(row[5]));
  }

  void read_kernels() {
    IdMap<KernelConfig> configs;
    tables_.scan("kernel_configs",
                 {"grid_x", "grid_y", "grid_z", "block_x", "block_y", "block_z", "registers",
                  "static_shared_bytes", "dynamic_shared_bytes", "local_bytes", "id", "name"},
                 [&](const TableRecord& row) {
                   configs.set(row[10],
                               {.work = {.name = strings_.at(row[11]), .launch = launch_shape_at(row, 0)}});
                 });
    tables_.scan("kernel_code", {"config", "hash", "stack_bytes", "from_ptx"}, [&](const TableRecord& row) {
      KernelCode& code = configs.at(row[0]).work.code;
      const std::string hash = row.text(1).substr(0, 2 * sizeof code.hash);
      std::from_chars(hash.data(), hash.data() + hash.size(), code.hash, 16);
      code.stack_bytes = int32_t(row.optional(2).value_or(-1));
      code.from_ptx = row[3] != 0;
    });
    int64_t kernels = 0, repeats = 0, previous_correlation = 0;
    tables_.scan("kernel_events",
                 {"start", "duration", "device", "stream", "correlation", "graph_node", "config"},
                 [&](const TableRecord& row) {
                   KernelConfig& config = configs.at(row[6]);
                   config.work.in_graph = is_in_graph(row);
                   Index& id = config.ids[config.work.in_graph];
                   if (id == kNoIndex) id = builder_.work(config.work);
                   add_gpu_event(row, id);
                   ++kernels;
                   repeats += !config.work.in_graph && row[4] != 0 &&
                              std::exchange(previous_correlation, row[4]) == row[4];
                 });
    note_repeated_correlations(repeats, kernels);
  }

  /// Once CUPTI has missed the end of a driver call, it gives all later work of that thread one correlation.
  void note_repeated_correlations(int64_t repeats, int64_t kernels) {
    constexpr int64_t kMostKernelsOfOneCall = 64;
    if (repeats <= kMostKernelsOfOneCall || double(repeats) < threshold::kSome * double(kernels)) return;
    Losses& losses = builder_.trace().losses;
    losses.dropped_records += repeats;
    losses.warnings.emplace_back(
        "CUPTI gave many kernels the same correlation, so their launches are unknown.");
  }

  void read_transfers() {
    const auto add = [&](const TableRecord& row, Work work) {
      work.in_graph = is_in_graph(row);
      add_gpu_event(row, builder_.work(work));
    };
    tables_.scan("copy_events",
                 {"start", "duration", "device", "stream", "correlation", "graph_node", "bytes", "direction",
                  "source", "destination"},
                 [&](const TableRecord& row) {
                   add(row, copy_work(stored_enum(row[7], CopyDirection::peer_to_peer),
                                      stored_enum(row[8], MemoryKind::managed),
                                      stored_enum(row[9], MemoryKind::managed), row.optional(6)));
                 });
    tables_.scan("memset_events",
                 {"start", "duration", "device", "stream", "correlation", "graph_node", "bytes"},
                 [&](const TableRecord& row) { add(row, memset_work(row.optional(6))); });
  }

  void read_host_events() {
    tables_.scan("api_events", {"start", "duration", "thread", "name", "correlation", "?stack"},
                 [&](const TableRecord& row) {
                   builder_.add_api_call(row[0], duration_of(row), strings_.at(row[3]),
                                         builder_.thread(row[2]), Correlation(row[4]), stacks_.of_id(row[5]));
                 });
    tables_.scan("range_events", {"start", "duration", "thread", "name"}, [&](const TableRecord& row) {
      builder_.add_range(row[0], duration_of(row), row.is_null(3) ? StringId(0) : strings_.at(row[3]),
                         builder_.thread(row[2]), RangeKind::annotation);
    });
  }

  TableReader& tables_;
  TraceBuilder builder_;
  IdMap<StringId> strings_;
  RecordedStacks stacks_;
  GraphProblems graph_problems_;
};

}  // namespace

bool is_recording(const sqlite::Database& database) {
  return database.query_integer("PRAGMA application_id") == format::kApplicationId;
}

bool is_unfinished_recording(const sqlite::Database& database) {
  const int64_t version = database.query_integer("PRAGMA user_version").value_or(0);
  if (version > format::kFormatVersion) {
    throw Error(fmt::format("recording format {} is newer than this cudiff reads ({}); upgrade cudiff",
                            version, format::kFormatVersion));
  }
  if (!database.query_integer("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = 'meta'")) {
    throw Error("corrupt recording: the table meta is missing");
  }
  return database.query_integer("SELECT value FROM meta WHERE key = 'complete'") != 1;
}

Trace read_recording(TableReader& tables) {
  const size_t gpu_events = tables.expect_rows({"kernel_events", "copy_events", "memset_events"});
  const size_t api_calls = tables.expect_rows({"api_events"});
  tables.expect_rows({"range_events"});
  Trace trace = RecordingReader(tables).read(gpu_events, api_calls);
  read_recording_context(tables, trace);
  keep_used_devices(trace);
  drop_mistimed_events(trace);
  return trace;
}

SlicedTrace slice_recording(const WithTables& with_tables, const Slicing& slicing,
                            const ReadProgress& progress) {
  constexpr size_t kLandmarksPerSlice = 128;
  SlicedTrace sliced{.events_per_landmark = std::max<size_t>(slicing.slice_events / kLandmarksPerSlice, 1)};
  const auto index =
      std::make_shared<const TimeIndex>(with_tables, sliced.events_per_landmark, slicing.threads, progress);
  sliced.landmarks = index->landmarks();
  if (!sliced.landmarks.empty()) sliced.context.windows = {index->extent()};
  sliced.context.losses.untimed_records = index->untimed_rows();
  with_tables([&](TableReader& tables) { read_recording_context(tables, sliced.context); });

  const auto page_events =
      std::make_shared<const std::vector<PageEvent>>(std::move(sliced.context.page_events));
  sliced.read = [=, windows = sliced.context.windows](Interval time) {
    Trace trace;
    with_tables([&](TableReader& tables) {
      tables.set_filter([&](std::string_view table) { return index->conditions(table, time); });
      trace = RecordingReader(tables).read(
          index->rows_near({"kernel_events", "copy_events", "memset_events"}, time),
          index->rows_near({"api_events"}, time));
    });
    trace.windows = windows;
    std::ranges::copy_if(*page_events, std::back_inserter(trace.page_events), [&](const PageEvent& event) {
      return event.time.start >= time.start && event.time.start < time.end;
    });
    drop_mistimed_events(trace);
    return trace;
  };
  sliced.read_whole = [with_tables] {
    Trace trace;
    with_tables([&](TableReader& tables) { trace = read_recording(tables); });
    return trace;
  };
  return sliced;
}

}  // namespace cudiff
