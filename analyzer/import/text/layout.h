#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/import/text/columns.h"
#include "analyzer/import/text/lines.h"

namespace cudiff {

inline constexpr size_t kLongestHeader = 4096;

/// Whether a cell is what people and spreadsheets call a row of totals.
bool is_total_label(std::string_view cell);
inline constexpr std::string_view kTotalRowWarning = "A row of totals is left out.";

enum class TableKind { other, times, sizes, events };

/// A table's columns, and how its lines are cut into cells.
class TableLayout {
 public:
  /// Nothing unless the line is the header of some profiler's table.
  static std::optional<TableLayout> from_header(std::string_view line);

  TableKind kind() const { return kind_; }
  bool is_nsys() const { return is_nsys_; }
  char delimiter() const { return delimiter_; }          ///< 0 if blanks separate the cells.
  const std::string& prefix() const { return prefix_; }  ///< What a log put before the header.
  const std::vector<Column>& columns() const { return columns_; }
  bool has(Field field) const { return positions_[size_t(field)] >= 0; }
  size_t position(Field field) const { return positions_[size_t(field)]; }
  Field count_field() const;
  /// Whether it has a column that a table about something else, such as "name,start,duration", would not.
  bool is_distinctive() const;

  /// Takes in a line below the header that is a dashed rule or gives units; false for any other.
  bool take_subheader(std::string_view line);
  /// A cell for each column, or nothing unless the line is a whole row. Throws Error where decimal commas
  /// have split the numbers of a comma-separated row.
  std::optional<Cells> split_row(std::string_view line) const;
  /// For a line that is not a whole row: whether it has enough numbers in place to have been one.
  bool is_damaged_row(std::string_view line) const;
  /// For a line that is not a whole row: whether it holds sums, under a label or without a name.
  bool is_partial_total(std::string_view line) const;

 private:
  TableLayout(const Cells& headings, char delimiter, std::string_view prefix);
  bool starts_like_row(std::string_view line) const;
  bool take_units(std::string_view line);
  Cells split(std::string_view line) const;
  Cells split_words(std::string_view line) const;

  std::vector<Column> columns_;
  std::array<int, kFieldCount> positions_;
  TableKind kind_ = TableKind::other;
  bool is_nsys_ = false;
  char delimiter_;
  std::string prefix_;
  std::vector<size_t> rule_;
};

/// One row of a table, read by field.
class TextRow {
 public:
  TextRow(const TableLayout& layout, const Cells& cells, const NumberStyle& style)
      : layout_(layout), cells_(cells), style_(style) {}

  const TableLayout& layout() const { return layout_; }

  /// Empty for an absent column, and for the ways that the tools write an empty cell.
  std::string_view text(Field field) const;
  /// In nanoseconds or bytes, where it has a unit. Throws Error if that or its decimal mark is unknown.
  std::optional<CellNumber> number(Field field) const;
  std::optional<int64_t> integer(Field field) const;
  /// For Field::grid and Field::block.
  std::array<int32_t, 3> extents(Field field) const;

 private:
  const TableLayout& layout_;
  const Cells& cells_;
  const NumberStyle& style_;
};

}  // namespace cudiff
