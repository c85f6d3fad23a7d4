#include "analyzer/import/read_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/import/common/spelling.h"
#include "analyzer/import/io/limits.h"
#include "analyzer/import/json/chrome_trace.h"
#include "analyzer/import/sqlite/database_file.h"
#include "analyzer/import/text/report_reader.h"
#include "analyzer/import/text/stored_total_row.h"
#include "analyzer/import/xplane/xplane.h"
#include "analyzer/profile/profile_file.h"
#include "analyzer/util/plain_text.h"

namespace cudiff {
namespace {

std::string read_whole(Input& input, std::string_view what, size_t limit) {
  constexpr size_t kBlock = 1 << 20;
  std::string text;
  for (size_t count = kBlock; count == kBlock;) {
    if (text.size() >= limit)
      throw Error(fmt::format("{} larger than the limit of {} GiB", what, limit >> 30));
    const size_t size = text.size();
    text.resize(size + kBlock);
    count = read_fully(input, std::span(text).subspan(size));
    text.resize(size + count);
  }
  return text;
}

/// A log may hold a stray control character, but not one byte in fifty.
bool is_binary(std::string_view head) {
  const auto is_control = [](char c) { return static_cast<unsigned char>(c) < '\a'; };
  return size_t(std::ranges::count_if(head, is_control)) * 50 > head.size();
}

[[noreturn]] void refuse_binary(const std::filesystem::path& path, std::string_view head) {
  constexpr size_t kTarMagicAt = 257;
  if (head.starts_with("PK\x03\x04") ||
      head.substr(std::min(kTarMagicAt, head.size())).starts_with("ustar")) {
    throw ForeignFile("an archive or a workbook; unpack it, or save it as CSV");
  }
  if (head.starts_with("BZh")) throw ForeignFile("compressed with bzip2; use gzip, zstd or xz");
  if (head.starts_with("NVR")) {
    throw ForeignFile(
        "only Nsight Compute reads this format; give cudiff the output of: ncu --csv --import " +
        shell_word(path.string()));
  }
  throw ForeignFile("not a format that cudiff reads");
}

/// Programs print JSON too, so a text that only starts like it may still hold tables.
bool holds_text_report(std::string_view head) {
  return !contains(head, "\"traceEvents\"") &&
         (contains(head, "Profiling result:") || contains(head, "Time(%)") || contains(head, "Time (%)") ||
          contains(head, "CPU total %") || contains(head, "Metric Name"));
}

}  // namespace

FileContents read_profiler_file(const std::filesystem::path& path, const ReadProgress& progress,
                                std::span<const std::filesystem::path> further_reports,
                                const Slicing& slicing) {
  auto input = std::make_unique<Input>(open_file(path, progress));
  const std::string_view head = input->head();
  FileContents contents;
  if (head.empty() && input->is_cut_off()) throw Error("the compressed data is cut off");
  if (head.empty() && further_reports.empty()) throw ForeignFile("the file is empty");
  if (looks_like_sqlite(head)) {
    contents = read_database_file(path, std::move(input), slicing, progress);
  } else if (is_profile_text(head)) {
    contents.runs = decode_profiles(read_whole(*input, "a Profile", limits::kProfileBytes), path.string());
    for (Run& run : contents.runs) std::ranges::for_each(run.ranks, drop_stored_total_row);
  } else if (looks_like_json(head) && !holds_text_report(head)) {
    contents = read_chrome_trace(*input);
  } else if (looks_like_xplane(head)) {
    contents.traces.push_back(read_xplane(read_whole(*input, "an XPlane file", limits::kXplaneBytes)));
  } else if (is_nsys_report(path, head)) {
    contents = read_nsys_report(path, *input, progress);
  } else if (is_binary(head)) {
    refuse_binary(path, head);
  } else {
    ReportReader reader;
    reader.read(*input);
    for (const std::filesystem::path& report : further_reports) {
      Input further(open_file(report, progress));
      reader.read(further);
    }
    contents = std::move(reader).finish();
  }
  return contents;
}

std::optional<int> peek_rank(const std::filesystem::path& path) {
  auto input = std::make_unique<Input>(open_file(path, [](double) {}));
  if (looks_like_json(input->head())) return kineto_rank_in(input->head());
  if (!looks_like_sqlite(input->head()) || input->is_packed()) return std::nullopt;
  input.reset();
  return recording_rank_of(path);
}

}  // namespace cudiff
