#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/import/common/contents.h"
#include "analyzer/import/text/event_rows.h"

namespace cudiff {

/// The parts that summary tables are made of. One table may hold several.
enum class Section { kernels, transfers, transfer_sizes, calls };

/// One summary table's rows.
class SummaryRows {
 public:
  /// `in_calls`: what the heading above the table says it lists, if it says.
  explicit SummaryRows(std::optional<bool> in_calls) : in_calls_(in_calls) {}

  void add(const TextRow& row);

  std::map<Section, std::vector<TableRow>>& sections() { return sections_; }
  /// The time of the rows that share one 100%, and the time that 100% stands for (0 if it is not known).
  double listed_time() const { return listed_time_; }
  double whole_time() const;
  bool had_total_row() const { return had_total_row_; }

 private:
  std::optional<Section> section_of(const TextRow& row);
  bool is_total(const TextRow& row, const TableRow& entry) const;

  std::optional<bool> in_calls_;
  bool in_other_part_ = false;
  std::map<Section, std::vector<TableRow>> sections_;
  double percent_ = 0;
  double percent_resolution_ = 0;
  double listed_time_ = 0;
  double all_time_ = 0;  ///< Of all rows so far.
  double all_count_ = 0;
  bool had_total_row_ = false;
};

/// Whether a row repeats the count and time of the others, as far as a table prints them.
bool equals_sum(const Distribution& row, double count, double time);

enum class PasteSide { before, after };

/// The side that a line such as "**Before**" or "After the upgrade:" introduces.
std::optional<PasteSide> side_labelled_by(std::string_view line);

/// Where a table stands in its text.
struct TableOrigin {
  int64_t line = 0;
  std::optional<int> rank;  ///< From a launcher's prefix.
  std::optional<PasteSide> side;
  bool follows_other_text = false;
  bool joins_previous = false;  ///< The tool itself lists it as another process of the same run.
};

/// All that a text says about one process.
struct Capture {
  Environment environment;
  Losses losses;
  std::map<Section, std::vector<TableRow>> sections;  ///< An empty one is known to have no rows.
  std::optional<EventRows> events;
  TableOrigin origin;       ///< Of its first table.
  std::string fingerprint;  ///< Equal for two views of one profile, such as a table sorted in two ways.

  bool has_gpu_work() const;
  void add_row(TableRow row);
  /// Notes, and returns, whether rows with `listed` nanoseconds of GPU time fall short of the `whole`.
  bool note_unlisted(double listed, double whole);
  /// Greater for the view of a profile that says more.
  std::pair<bool, int64_t> detail() const {
    return {environment.tracer_settings.empty(), -losses.unlisted_time};
  }
  bool is_empty() const { return sections.empty() && !events; }
  /// Adds a Trace if there are events, else tables: a summary of the same events is not counted again.
  void finish_into(FileContents& contents) &&;
};

}  // namespace cudiff
