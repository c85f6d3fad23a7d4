#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "analyzer/model/work.h"
#include "analyzer/util/text.h"
#include "collector/format/demangle.h"

/// How NVIDIA's tools, and those built on CUPTI, spell things.
namespace cudiff {

using format::demangle;

/// The direction in "Memcpy HtoD (Pinned -> Device)", "MemcpyH2D" or "[CUDA memcpy Host-to-Device]".
CopyDirection copy_direction_in(std::string_view name);

/// The memory kind that `text` names: "Pageable", "pinned"...
MemoryKind memory_kind_in(std::string_view text);

Work copy_work(CopyDirection direction, MemoryKind source, MemoryKind destination,
               std::optional<int64_t> bytes);
/// From Kineto's "Memcpy HtoD (Pinned -> Device)".
Work copy_named(std::string_view name, std::optional<int64_t> bytes);
Work memset_work(std::optional<int64_t> bytes);

/// From CUPTI's description, such as "Lazy Function Loading".
OverheadKind overhead_kind_in(std::string_view description);

/// "cudaMalloc" and "cuInit", but not "cudnn::kernel(int)" or "futex".
bool is_cuda_call_name(std::string_view name);

/// PyTorch's own annotations, which some files list among the operators.
bool is_annotation_name(std::string_view name);

/// The number in a label such as "rank 3" or "[Rank3] python".
std::optional<int> rank_named_in(std::string_view label);

/// What follows `marker`, trimmed; empty if it is not there.
std::string_view text_after(std::string_view line, std::string_view marker);

/// A size that is negative, or beyond any memory, is unknown.
inline std::optional<int64_t> plausible_bytes(std::optional<int64_t> bytes) {
  return bytes >= 0 && bytes < int64_t{1} << 50 ? bytes : std::nullopt;
}

/// A field of LaunchShape.
inline int32_t launch_field(std::optional<int64_t> value) {
  return value >= 0 && value <= std::numeric_limits<int32_t>::max() ? int32_t(*value) : -1;
}

/// A grid or block from the first three numbers in "[4, 2, 1]", "(4 2 1)" or "4,2,1".
std::array<int32_t, 3> launch_extents(std::string_view text);

/// "12.4" for 12040.
std::string cuda_version_text(int64_t number);

}  // namespace cudiff
