#include "analyzer/import/sqlite/nvtx_ranges.h"

#include <algorithm>

#include "analyzer/import/common/spelling.h"

namespace cudiff {

void NvtxRanges::add(Interval time, std::string_view text, int64_t thread, RangeKind kind) {
  constexpr std::string_view kSizes = ", sizes = ";
  // PyProf's markers are Python dicts that hold call stacks and paths.
  if (text.starts_with("{'")) return;
  if (text.find(',') == text.npos) {
    return builder_.add_range(time.start, time.duration(), builder_.string(text), builder_.thread(thread),
                              kind);
  }
  const size_t sizes = text.find(kSizes);
  const size_t name_end = std::min({text.find(", seq = "), text.find(", op_id = "), sizes});
  const std::string_view name = text.substr(0, name_end);
  Index problem = kNoIndex;
  if (name_end != text.npos && !is_annotation_name(name)) kind = RangeKind::framework_operator;
  if (sizes != text.npos) {
    const std::string_view rest = text.substr(sizes + kSizes.size());
    const std::string qualified = (contains(name, "::") ? "" : "aten::") + std::string(name);
    problem = problems_.intern(builder_, qualified, {rest.substr(0, rest.find(", input_op_ids")), "", ""});
  }
  builder_.add_range(time.start, time.duration(), builder_.string(name), builder_.thread(thread), kind,
                     problem);
}

}  // namespace cudiff
