#include "analyzer/import/text/report_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analyzer/import/common/finishing.h"
#include "analyzer/import/common/spelling.h"
#include "analyzer/import/io/limits.h"
#include "analyzer/import/text/lines.h"

namespace cudiff {
namespace {

constexpr std::string_view kOnlyMetrics =
    "nvprof's metrics and events hold no times; profile without --metrics and --events";

int open_brackets(std::string_view name) {
  int depth = 0;
  for (const char c : name) depth += int(c == '(' || c == '<') - int(c == ')' || c == '>');
  return depth;
}

/// Two reports on the same calls or kernels, such as cuda_gpu_sum and cuda_gpu_kern_sum, agree in these.
bool have_equal_totals(const std::vector<TableRow>& a, const std::vector<TableRow>& b) {
  const auto totals = [](const std::vector<TableRow>& rows) {
    std::pair<double, double> sums;
    for (const TableRow& row : rows) {
      sums.first += double(row.durations.count);
      sums.second += double(row.durations.total);
    }
    return sums;
  };
  return totals(a) == totals(b);
}

class LineError : public Error {
 public:
  LineError(int64_t line, std::string_view cause) : Error(fmt::format("line {}: {}", line, cause)) {}
};

template <typename Action>
void at_line(int64_t number, Action action) {
  try {
    action();
  } catch (const LineError&) {
    throw;
  } catch (const Error& error) {
    throw LineError(number, error.what());
  }
}

}  // namespace

void ReportReader::read(Input& input) {
  LineReader lines(input);
  try {
    while (const std::optional<std::string_view> line = lines.next())
      at_line(lines.number(), [&] { read_line(*line, lines.number()); });
    end_table();
    end_tool_table();
  } catch (const LineError& error) {
    if (is_from_profiler_) throw;
    throw ForeignFile(error.what());
  }
  if (input.is_cut_off()) note_cut_off(capture().losses);
}

void ReportReader::read_line(std::string_view whole_line, int64_t number) {
  const std::string_view line = layout_ ? without_prefix(whole_line, layout_->prefix()) : whole_line;
  if (line.find_first_not_of(" \t,;\"") == line.npos) return;
  if (layout_ && (read_row(line, number) || (!has_rows_ && layout_->take_subheader(line)))) return;
  if ((tool_table_ && tool_table_->read_line(whole_line)) || begin_tool_table(whole_line, number)) return;

  if (std::optional<TableLayout> layout = TableLayout::from_header(whole_line)) {
    if (tool_table_ && layout->kind() == TableKind::other) return;
    const bool repeats = layout_ && !interrupted_ && layout_->kind() == TableKind::events &&
                         layout->kind() == TableKind::events &&
                         layout->columns().size() == layout_->columns().size();
    if (!repeats) begin_table(std::move(*layout), whole_line, number);
  } else if (const size_t label = whole_line.find("GPU activities:");
             label != whole_line.npos && !layout_ && !in_nvtx_) {
    // A paste that starts below the header.
    begin_table(*TableLayout::from_header(fmt::format("{} Type  Time(%)  Time  Calls  Avg  Min  Max  Name",
                                                      trim(whole_line.substr(0, label)).substr(0, 200))),
                whole_line, number);
    read_row(whole_line.substr(label), number);
  } else if (layout_ && !interrupted_ && layout_->is_partial_total(line)) {
    has_total_row_ = true;
  } else if (layout_ && !interrupted_ && layout_->is_damaged_row(line)) {
    damaged_lines_.push_back(number);
  } else if (!join_wrapped_name(line)) {
    interrupted_ = true;
    read_other_line(whole_line, number);
  }
}

bool ReportReader::begin_tool_table(std::string_view line, int64_t number) {
  for (const auto start : {start_torch_table, start_ncu_report, start_cuda_jl_table}) {
    std::unique_ptr<ToolTable> table = start(line);
    if (!table) continue;
    end_table();
    end_tool_table();
    is_from_profiler_ = true;
    origin_ = paste_.take_origin(line, number);
    tool_table_ = std::move(table);
    tool_table_->read_line(line);
    return true;
  }
  return false;
}

void ReportReader::end_tool_table() {
  const std::unique_ptr<ToolTable> table = std::move(tool_table_);
  if (!table) return;
  at_line(origin_.line, [&] {
    try {
      paste_.add_run(table->finish(), origin_);
    } catch (const ForeignFile& reason) {
      refusal_ = reason.what();
    }
  });
}

bool ReportReader::read_row(std::string_view line, int64_t number) {
  constexpr size_t kMostHeldRows = 10'000;
  std::optional<Cells> cells = layout_->split_row(line);
  if (!cells) return false;
  const bool learns = summary_ || !style_.is_known();
  for (size_t column = 0; learns && column < cells->size(); ++column) {
    style_.observe((*cells)[column], quantity_of(layout_->columns()[column].field));
  }
  rows_.push_back({number, std::move(*cells)});
  has_rows_ = true;
  interrupted_ = false;
  wrapped_rest_.clear();
  if (style_.is_known() || rows_.size() > kMostHeldRows) take_rows(1);
  return true;
}

/// A log may break a long line. The pieces count only once they close the name's brackets.
bool ReportReader::join_wrapped_name(std::string_view line) {
  if (rows_.empty() || layout_->delimiter() != 0 || layout_->is_nsys() || interrupted_) return false;
  std::string& name = rows_.back().cells[layout_->position(Field::name)];
  const bool is_message = contains(line, "==") || trim(line).ends_with("calls:");
  if (is_message || name.size() + wrapped_rest_.size() > limits::kLineBytes / 64 || open_brackets(name) <= 0)
    return false;
  wrapped_rest_ += line;
  if (open_brackets(name) + open_brackets(wrapped_rest_) == 0) name += std::exchange(wrapped_rest_, {});
  return true;
}

void ReportReader::read_other_line(std::string_view line, int64_t number) {
  paste_.read_line(line, number);
  if (contains(line, "==cudiff==")) return;
  if (contains(line, "Metric result:") || contains(line, "Event result:")) {
    refusal_ = kOnlyMetrics;
  } else if (contains(line, "Self CPU time total:") && !layout_) {
    refusal_ = "torch.profiler's table lacks its header; paste it whole";
  } else if (contains(line, "ERR_NVGPUCTRPERM")) {
    refusal_ = "Nsight Compute was not allowed to read the GPU's counters, so it timed no kernel";
  }
  const bool is_heading = contains(line, " result:") || contains(line, "Profiling application:") ||
                          contains(line, "API calls:") || contains(line, "Statistics") ||
                          contains(line, " ** ") || contains(line, "SKIPPED:") || contains(line, "Device \"");
  if (is_heading || rule_starts(line).size() > 1) end_table();

  if (contains(line, "Profiling application:") || contains(line, "Profiling result:")) {
    end_tool_table();
    is_from_profiler_ = true;
    paste_.begin_capture();
    in_calls_ = false;
    in_nvtx_ = per_device_ = false;
    if (const auto pid = leading_integer(text_after(line, "=="))) capture().environment.pid = pid;
  } else if (contains(line, "NVTX result:")) {
    in_nvtx_ = true;  // Each range lists its kernels and calls again.
  } else if (contains(line, "API calls:")) {
    in_calls_ = true;
  } else if (contains(line, "Device \"")) {
    per_device_ = true;
  } else if (contains(line, "invalid records")) {
    capture().losses.untimed_records += std::max(0, launch_field(leading_integer(text_after(line, "Found"))));
  } else if (contains(line, "No kernels were profiled") && !in_nvtx_) {
    for (const Section section : {Section::kernels, Section::transfers}) capture().sections[section];
  } else if (contains(line, "does not contain CUDA kernel data")) {
    capture().sections[Section::kernels];
  } else if (contains(line, "does not contain GPU memory data")) {
    capture().sections[Section::transfers];
  }
}

void ReportReader::begin_table(TableLayout layout, std::string_view header, int64_t number) {
  end_table();
  if (tool_table_) {
    end_tool_table();
    paste_.begin_capture();
  }
  origin_ = paste_.take_origin(header, number);
  is_from_profiler_ |= layout.is_distinctive();
  if (in_nvtx_ && !layout.is_nsys()) return;
  if (layout.kind() == TableKind::times || layout.kind() == TableKind::sizes) summary_.emplace(in_calls_);
  if (layout.kind() == TableKind::events && layout.has(Field::device) && capture().events &&
      capture().events->has_gpu_work()) {
    paste_.begin_capture();
  }
  layout_ = std::move(layout);
}

void ReportReader::take_rows(size_t leaving) {
  // Unquoted, a number between commas cannot have a decimal comma.
  if (!rows_.empty() && layout_->delimiter() == ',' && !style_.is_known())
    style_.observe("0.5", Quantity::time);
  for (; rows_.size() > leaving; rows_.pop_front()) {
    const TextRow row(*layout_, rows_.front().cells, style_);
    if (!summary_ && !capture().events) capture().events.emplace();
    at_line(rows_.front().line, [&] { summary_ ? summary_->add(row) : capture().events->add(row); });
  }
}

void ReportReader::end_table() {
  if (!layout_) return;
  take_rows(0);
  if (!damaged_lines_.empty() && !has_rows_) {
    throw LineError(
        damaged_lines_.front(),
        "the row does not fit the columns of its header; keep the table's own spacing, or print it as CSV");
  }
  if (refusal_ != kOnlyMetrics) {
    refusal_ =
        layout_->kind() == TableKind::other
            ? "the table lacks a column: it needs a name, and a total and a count or a start and a duration"
            : "the table has no rows about CUDA";
  }
  if (layout_->kind() == TableKind::other && !layout_->has(Field::foreign) && layout_->is_distinctive())
    unread_table_line_ = origin_.line;
  if (summary_) merge_summary();
  if (!capture().is_empty() && capture().origin.line == 0) capture().origin = origin_;
  if (has_total_row_ || (summary_ && summary_->had_total_row()))
    capture().losses.warnings.emplace_back(kTotalRowWarning);
  if (has_rows_) capture().environment.tracer = layout_->is_nsys() ? "Nsight Systems" : "nvprof";
  if (!damaged_lines_.empty()) {
    capture().losses.dropped_records += int64_t(damaged_lines_.size());
    capture().losses.warnings.push_back(fmt::format(
        "Rows that could not be read are left out, the first on line {}.", damaged_lines_.front()));
  }
  layout_.reset();
  summary_.reset();
  damaged_lines_.clear();
  has_rows_ = has_total_row_ = interrupted_ = false;
}

void ReportReader::merge_summary() {
  auto& sections = summary_->sections();
  std::erase_if(sections, [&](const auto& section) {
    const auto known = capture().sections.find(section.first);
    return !per_device_ && known != capture().sections.end() &&
           have_equal_totals(known->second, section.second);
  });
  const bool conflicts = std::ranges::any_of(sections, [&](const auto& section) {
    const auto known = capture().sections.find(section.first);
    return known != capture().sections.end() && !known->second.empty();
  });
  if (conflicts && !per_device_) paste_.begin_capture();

  const bool on_gpu = sections.contains(Section::kernels) || sections.contains(Section::transfers);
  const bool is_cut_short =
      on_gpu && capture().note_unlisted(summary_->listed_time(), summary_->whole_time());
  if (on_gpu && !is_cut_short && !layout_->is_nsys()) {
    // nvprof lists kernels and copies together, so what a whole table lacks did not happen.
    for (const Section section : {Section::kernels, Section::transfers}) sections[section];
  }
  for (auto& [section, rows] : sections)
    std::ranges::move(rows, std::back_inserter(capture().sections[section]));
}

FileContents ReportReader::finish() && {
  if (paste_.is_empty()) throw ForeignFile(refusal_);
  if (unread_table_line_ > 0 && !capture().is_empty() && !capture().has_gpu_work()) {
    capture().losses.warnings.push_back(
        fmt::format("The table on line {} is left out: it lacks a column.", unread_table_line_));
  }
  FileContents contents = std::move(paste_).finish();
  contents.is_generic_table = !is_from_profiler_;
  return contents;
}

}  // namespace cudiff
