#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "analyzer/import/io/byte_source.h"
#include "analyzer/model/environment.h"
#include "analyzer/model/work.h"
#include "analyzer/util/error.h"
#include "analyzer/util/time.h"
#include "collector/format/sqlite.h"

namespace cudiff {

/// The values asked of one row, in the order asked. NULL reads as 0 or as empty text.
class TableRecord {
 public:
  /// `places` has the index in `values` of each column.
  TableRecord(sqlite3_value** values, const size_t* places) : values_(values), places_(places) {}

  int64_t operator[](int column) const { return sqlite3_value_int64(value(column)); }
  bool is_null(int column) const { return sqlite3_value_type(value(column)) == SQLITE_NULL; }
  std::optional<int64_t> optional(int column) const {
    const int64_t number = (*this)[column];
    if (number == 0 && is_null(column)) return std::nullopt;
    return number;
  }
  double real(int column) const { return sqlite3_value_double(value(column)); }
  /// Valid UTF-8.
  std::string text(int column) const;
  std::string_view bytes(int column) const;

 private:
  sqlite3_value* value(int column) const { return values_[places_[column]]; }

  sqlite3_value** values_;
  const size_t* places_;
};

/// A view does not count.
bool has_table(const sqlite::Database& database, std::string_view table);
/// By the size of its file.
int64_t most_rows_in(const sqlite::Database& database);

/// Reads tables by column name, whatever their order. Views are never run.
class TableReader {
 public:
  /// For a table's name, conditions in SQL. The rows that meet each are read in turn.
  using RowFilter = std::function<std::vector<std::string>(std::string_view)>;
  using Columns = std::initializer_list<std::string_view>;

  TableReader(sqlite::Database database, ReadProgress progress);
  TableReader(const TableReader&) = delete;
  TableReader& operator=(const TableReader&) = delete;

  const sqlite::Database& database() const { return database_; }
  bool has_table(std::string_view table) const { return cudiff::has_table(database_, table); }
  bool has_column(std::string_view table, std::string_view column) const {
    return column_number(table, column).has_value();
  }

  /// Holds for later scans. Null lets all rows pass.
  void set_filter(RowFilter filter) { filter_ = std::move(filter); }

  /// About how many rows the tables hold. Progress is measured against all tables passed here.
  size_t expect_rows(std::initializer_list<std::string_view> tables);

  /// An absent table has no rows. An absent column is an Error, or NULL if its name is given as "?name".
  /// "?" alone is always NULL, and saves the time of reading a column.
  void scan(std::string_view table, Columns columns, const std::function<void(const TableRecord&)>& on_row);

 private:
  std::optional<int64_t> column_number(std::string_view table, std::string_view column) const;

  sqlite::Database database_;
  ReadProgress progress_;
  RowFilter filter_;
  size_t expected_rows_ = 0;
  size_t scanned_rows_ = 0;
};

/// The row of another table that `id` refers to.
template <typename Rows>
auto& referenced(Rows& rows, int64_t id) {
  const auto found = rows.find(id);
  if (found == rows.end()) throw Error("corrupt database: a row refers to missing id " + std::to_string(id));
  return found->second;
}

/// The first of the enumeration, for a number beyond its `last`.
template <typename Enum>
Enum stored_enum(int64_t number, Enum last) {
  return number >= 0 && number <= int64_t(last) ? Enum(number) : Enum{};
}

/// From ten columns: grid, block, registers, static and dynamic shared memory, local memory.
LaunchShape launch_shape_at(const TableRecord& row, int first_column);

/// From six columns: id, name (not used), compute capability major and minor, SMs, memory.
Device device_at(const TableRecord& row, std::string name);

/// Whether a time read from a file is small enough to calculate with.
inline bool is_plausible_time(Nanoseconds time) {
  return time > -(int64_t{1} << 55) && time < int64_t{1} << 62;
}

/// From a start and an end in the first two columns. Of negative length if CUPTI could not time it.
Interval cupti_time(const TableRecord& row);

/// The kinds of memory are numbered as in CUPTI, from 1 for pageable.
Work cupti_copy(int64_t copy_kind, int64_t source_kind, int64_t destination_kind,
                std::optional<int64_t> bytes);

/// The function with a callback id, without its version suffix.
std::string runtime_call_name(int64_t callback_id);
std::string driver_call_name(int64_t callback_id);

}  // namespace cudiff
