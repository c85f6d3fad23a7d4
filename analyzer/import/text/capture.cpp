#include "analyzer/import/text/capture.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analyzer/import/common/spelling.h"
#include "analyzer/names/name_text.h"

namespace cudiff {
namespace {

constexpr double kNearlyAllPercent = 98;

void add_sizes(std::vector<TableRow>& transfers, const std::vector<TableRow>& sizes) {
  std::map<std::string_view, std::optional<int64_t>> by_name;
  for (const TableRow& row : sizes) by_name[row.name] = row.bytes;
  for (TableRow& row : transfers) row.bytes = by_name[row.name];
}

}  // namespace

std::optional<Section> SummaryRows::section_of(const TextRow& row) {
  const TableLayout& layout = row.layout();
  if (const std::string_view type = row.text(Field::type); !type.empty()) {
    in_calls_ = contains(type, "API");
    in_other_part_ = !*in_calls_ && !contains(type, "GPU") && type != "CUDA_KERNEL" && type != "MEMORY_OPER";
  }
  const std::string_view name = row.text(Field::name);
  const std::optional<WorkKind> kind = work_kind_named(name);
  if (in_other_part_ || !kind) return std::nullopt;
  if (kind != WorkKind::kernel)
    return layout.kind() == TableKind::sizes ? Section::transfer_sizes : Section::transfers;
  if (layout.kind() == TableKind::sizes || layout.count_field() == Field::operations) return std::nullopt;
  if (layout.is_nsys() && !layout.has(Field::type)) {
    if (layout.has(Field::instances)) return Section::kernels;
    // Calls to the operating system have the same header.
    return is_cuda_call_name(name) ? std::optional(Section::calls) : std::nullopt;
  }
  return in_calls_.value_or(is_cuda_call_name(name)) ? Section::calls : Section::kernels;
}

void SummaryRows::add(const TextRow& row) {
  const std::optional<Section> section = section_of(row);
  if (!section) return;
  TableRow entry{.kind = section == Section::calls ? RowKind::api : RowKind::kernel,
                 .name = demangle(row.text(Field::name))};
  if (section == Section::transfers) {
    entry.kind = work_kind_named(entry.name) == WorkKind::copy ? RowKind::copy : RowKind::memset;
    entry.direction = copy_direction_in(entry.name);
  }
  entry.durations.count = row.integer(row.layout().count_field()).value_or(0);
  if (section == Section::transfer_sizes) {
    entry.bytes = row.integer(Field::total_size);
  } else {
    entry.durations.total = row.integer(Field::total_time).value_or(0);
    entry.durations.min = row.integer(Field::minimum);
    entry.durations.median = row.integer(Field::median);
    entry.durations.max = row.integer(Field::maximum);
    entry.durations.deviation = row.integer(Field::deviation);
  }
  if (section != Section::transfer_sizes && is_total(row, entry)) {
    had_total_row_ = true;
    return;
  }
  all_time_ += double(entry.durations.total);
  all_count_ += double(entry.durations.count);
  // nvprof's shares of API time sum to 100 by themselves.
  const bool counts_towards_whole =
      section != Section::calls || (row.layout().is_nsys() && row.layout().has(Field::type));
  if (const std::optional<CellNumber> percent = row.number(Field::percent); percent && counts_towards_whole) {
    percent_ += percent->value;
    listed_time_ += double(entry.durations.total);
    // Under some locales the fraction is dropped.
    percent_resolution_ +=
        percent->value == double(int64_t(percent->value)) && percent->value > 0 ? 1 : percent->resolution;
  }
  if (entry.durations.count > 0) sections_[*section].push_back(std::move(entry));
}

/// A kernel may be called "sum", or take as long as those above it, so either sign needs a second one.
bool equals_sum(const Distribution& row, double count, double time) {
  constexpr double kRounding = 1e-3;
  return double(row.count) == count && std::abs(double(row.total) - time) <= time * kRounding;
}

bool SummaryRows::is_total(const TextRow& row, const TableRow& entry) const {
  const bool is_sum = equals_sum(entry.durations, all_count_, all_time_);
  const std::optional<CellNumber> percent = row.number(Field::percent);
  const bool is_whole = percent && percent->value >= 99 && percent_ > 2;
  const bool lacks_average = row.layout().has(Field::average) && row.text(Field::average).empty();
  return int(is_total_label(entry.name)) + int(is_sum) + int(is_whole || lacks_average) >= 2;
}

double SummaryRows::whole_time() const {
  if (percent_ == 0) return 0;
  return percent_ + percent_resolution_ >= kNearlyAllPercent ? listed_time_ : listed_time_ * 100 / percent_;
}

std::optional<PasteSide> side_labelled_by(std::string_view line) {
  constexpr size_t kLongestLabel = 60;
  if (line.size() > kLongestLabel) return std::nullopt;
  const auto first = std::ranges::find_if(line, name_text::is_letter);
  const std::string word =
      name_text::lower({first, std::find_if_not(first, line.end(), name_text::is_word_char)});
  if (name_text::is_any(word, {"before", "old", "base", "baseline"})) return PasteSide::before;
  if (name_text::is_any(word, {"after", "new", "candidate"})) return PasteSide::after;
  return std::nullopt;
}

void Capture::add_row(TableRow row) {
  const Section section = row.kind == RowKind::kernel ? Section::kernels
                          : row.kind == RowKind::api  ? Section::calls
                                                      : Section::transfers;
  sections[section].push_back(std::move(row));
}

bool Capture::note_unlisted(double listed, double whole) {
  if (listed * 100 >= whole * kNearlyAllPercent) return false;
  losses.unlisted_time = saturating_sum(
      losses.unlisted_time, Nanoseconds(std::llround(std::min(whole - listed, kLargestCellValue))));
  losses.warnings.push_back(
      fmt::format("A table is incomplete: its rows cover {:.0f}% of the time.", listed * 100 / whole));
  return true;
}

bool Capture::has_gpu_work() const {
  return sections.contains(Section::kernels) || sections.contains(Section::transfers) ||
         (events && events->has_gpu_work());
}

void Capture::finish_into(FileContents& contents) && {
  if (events && (events->has_gpu_work() || !has_gpu_work())) {
    if (!events->has_calls() && sections.contains(Section::calls)) {
      int64_t& count = contents.tabled_call_counts[contents.traces.size()];
      for (const TableRow& row : sections[Section::calls])
        count = std::min(count + row.durations.count, int64_t{1} << 60);
    }
    Trace& trace = contents.traces.emplace_back(std::move(*events).finish());
    environment.devices = std::move(trace.environment.devices);
    trace.environment = std::move(environment);
    losses.untimed_records += trace.losses.untimed_records;
    std::ranges::move(trace.losses.warnings, std::back_inserter(losses.warnings));
    trace.losses = std::move(losses);
    return;
  }

  SummaryTables& tables =
      contents.tables.emplace_back(SummaryTables{std::move(environment), std::move(losses), {}, {}});
  tables.coverage = {.kernels = sections.contains(Section::kernels),
                     .copies = sections.contains(Section::transfers),
                     .api_calls = sections.contains(Section::calls),
                     .timeline = false};
  add_sizes(sections[Section::transfers], sections[Section::transfer_sizes]);
  for (const Section section : {Section::kernels, Section::transfers, Section::calls}) {
    std::ranges::move(sections[section], std::back_inserter(tables.rows));
  }
}

}  // namespace cudiff
