#include "analyzer/report/document/document.h"

#include <algorithm>
#include <numeric>

namespace cudiff::document {

std::span<const std::vector<Cell>> Table::most_important(size_t count) const {
  count = std::min(count, rows.size());
  return latest_matter ? std::span(rows).last(count) : std::span(rows).first(count);
}

void Table::drop_empty_columns() {
  for (size_t column = columns.size(); column-- > 0;) {
    if (std::ranges::any_of(rows, [&](const auto& row) { return !row[column].text.empty(); })) continue;
    columns.erase(columns.begin() + column);
    for (std::vector<Cell>& row : rows) row.erase(row.begin() + column);
  }
}

std::vector<size_t> Document::heaviest_items(size_t count) const {
  std::vector<size_t> positions(items.size());
  std::iota(positions.begin(), positions.end(), 0);
  std::erase_if(positions, [&](size_t position) { return position > 0 && items[position].minor; });
  if (positions.size() <= count) return positions;
  std::stable_sort(positions.begin() + 1, positions.end(),
                   [&](size_t left, size_t right) { return items[left].weight > items[right].weight; });
  positions.resize(count);
  std::ranges::sort(positions);
  return positions;
}

}  // namespace cudiff::document
