#include "analyzer/import/sqlite/table_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <exception>
#include <numeric>
#include <vector>

#include "analyzer/import/common/spelling.h"
#include "analyzer/import/io/unicode.h"

namespace cudiff {
namespace {

/// Rows reach an aggregate function faster than they can be stepped through.
struct Scan {
  const std::function<void(const TableRecord&)>& on_row;
  const size_t* places;
  const ReadProgress& progress;
  size_t& scanned_rows;
  size_t expected_rows;
  std::exception_ptr failure;

  static void step(sqlite3_context* context, int /*count*/, sqlite3_value** values) {
    Scan& scan = *static_cast<Scan*>(sqlite3_user_data(context));
    try {
      scan.on_row(TableRecord(values, scan.places));
      if (++scan.scanned_rows % 16384 == 0) {
        scan.progress(double(scan.scanned_rows) / double(std::max(scan.expected_rows, scan.scanned_rows)));
      }
    } catch (...) {
      scan.failure = std::current_exception();
      sqlite3_result_error(context, "stopped", -1);
    }
  }
};

}  // namespace

std::string TableRecord::text(int column) const {
  const auto* characters = reinterpret_cast<const char*>(sqlite3_value_text(value(column)));
  std::string text = characters != nullptr ? characters : "";
  repair_utf8(text);
  return text;
}

std::string_view TableRecord::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_value_blob(value(column)));
  return {data, size_t(sqlite3_value_bytes(value(column)))};
}

Device device_at(const TableRecord& row, std::string name) {
  return {.id = int(row[0]),
          .name = std::move(name),
          .compute_major = row.optional(2),
          .compute_minor = row.optional(3),
          .sm_count = row.optional(4),
          .memory_bytes = row.optional(5)};
}

[[gnu::flatten]] LaunchShape launch_shape_at(const TableRecord& row, int first_column) {
  const auto field = [&](int index) { return launch_field(row.optional(first_column + index)); };
  const int64_t static_shared = field(7);
  return {.grid = {field(0), field(1), field(2)},
          .block = {field(3), field(4), field(5)},
          .registers = field(6),
          .shared_bytes = static_shared < 0 ? -1 : launch_field(static_shared + std::max(field(8), 0)),
          .local_bytes = field(9)};
}

TableReader::TableReader(sqlite::Database database, ReadProgress progress)
    : database_(std::move(database)), progress_(std::move(progress)) {
  database_.execute("BEGIN");  // All tables are read as of one moment.
}

bool has_table(const sqlite::Database& database, std::string_view table) {
  sqlite::Statement query =
      database.prepare("SELECT 1 FROM sqlite_master WHERE type = 'table' AND rootpage > 0 AND name = ?");
  query.bind(1, table);
  return query.step();
}

std::optional<int64_t> TableReader::column_number(std::string_view table, std::string_view column) const {
  sqlite::Statement query = database_.prepare("SELECT cid FROM pragma_table_info(?) WHERE name = ?");
  query.bind(1, table);
  query.bind(2, column);
  return query.step() ? query.optional_integer(0) : std::nullopt;
}

int64_t most_rows_in(const sqlite::Database& database) {
  constexpr int64_t kSmallestRowBytes = 8;
  return database.query_integer("PRAGMA page_count").value_or(0) *
         database.query_integer("PRAGMA page_size").value_or(0) / kSmallestRowBytes;
}

size_t TableReader::expect_rows(std::initializer_list<std::string_view> tables) {
  const int64_t most = most_rows_in(database_);
  size_t rows = 0;
  for (const std::string_view table : tables) {
    if (!has_table(table)) continue;
    const auto last = database_.query_integer(fmt::format("SELECT max(rowid) FROM {}", table));
    rows += std::clamp<int64_t>(last.value_or(0), 0, most);
  }
  expected_rows_ += rows;
  return rows;
}

void TableReader::scan(std::string_view table, Columns columns,
                       const std::function<void(const TableRecord&)>& on_row) {
  if (!has_table(table)) return;
  std::vector<std::string> arguments;
  std::vector<std::optional<int64_t>> numbers;
  for (std::string_view column : columns) {
    const bool is_optional = column.starts_with('?');
    column.remove_prefix(is_optional ? 1 : 0);
    numbers.push_back(column_number(table, column));
    const bool present = column == "rowid" || numbers.back();
    if (!present && !is_optional) throw Error(fmt::format("table {} lacks the column {}", table, column));
    arguments.push_back(present ? fmt::format("[{}]", column) : "NULL");
  }
  // SQLite parses a row's header as far as each column needs, which is quickest in one go.
  const auto rightmost = size_t(std::ranges::max_element(numbers) - numbers.begin());
  std::vector<size_t> places(columns.size());
  std::iota(places.begin(), places.end(), 0);
  std::swap(arguments[0], arguments[rightmost]);
  std::swap(places[0], places[rightmost]);

  Scan scan{on_row, places.data(), progress_, scanned_rows_, expected_rows_, nullptr};
  sqlite3_create_function(database_.handle(), "cudiff_scan", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, &scan,
                          nullptr, Scan::step, [](sqlite3_context*) {});
  try {
    for (const std::string& condition : filter_ ? filter_(table) : std::vector<std::string>{"1"}) {
      database_.query_integer(fmt::format("SELECT cudiff_scan({}) FROM {} WHERE {}",
                                          fmt::join(arguments, ", "), table, condition));
    }
  } catch (const sqlite::Error&) {
    if (scan.failure) std::rethrow_exception(scan.failure);
    throw;
  }
}

Interval cupti_time(const TableRecord& row) {
  const Interval time{row[0], row[1]};
  if (time.end == 0 || !is_plausible_time(time.start) || !is_plausible_time(time.end)) return {0, -1};
  return time;
}

Work cupti_copy(int64_t copy_kind, int64_t source_kind, int64_t destination_kind,
                std::optional<int64_t> bytes) {
  using enum CopyDirection;
  // Kinds 3 to 7 involve arrays. Nsight Systems adds 11 to 13 for unified memory.
  constexpr std::array kDirections{
      CopyDirection::unknown, host_to_device,   device_to_host,   host_to_device,   device_to_host,
      device_to_device,       device_to_device, device_to_device, device_to_device, host_to_host,
      peer_to_peer,           host_to_device,   device_to_host,   device_to_device};
  constexpr int64_t kFirstUnified = 11;
  const auto memory = [copy_kind](int64_t kind) {
    if (copy_kind >= kFirstUnified || kind == 5 || kind == 7) return MemoryKind::managed;
    if (kind == 1) return MemoryKind::pageable;
    return kind == 2 ? MemoryKind::pinned : MemoryKind::unknown;
  };
  return copy_work(kDirections[uint64_t(copy_kind) < kDirections.size() ? copy_kind : 0], memory(source_kind),
                   memory(destination_kind), bytes);
}

}  // namespace cudiff
