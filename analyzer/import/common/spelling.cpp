#include "analyzer/import/common/spelling.h"

#include <fmt/format.h>

#include <limits>
#include <utility>

#include "analyzer/names/name_text.h"

namespace cudiff {

CopyDirection copy_direction_in(std::string_view name) {
  using enum CopyDirection;
  static constexpr std::pair<std::string_view, CopyDirection> kSpellings[] = {
      {"HtoD", host_to_device},
      {"DtoH", device_to_host},
      {"DtoD", device_to_device},
      {"HtoH", host_to_host},
      {"PtoP", peer_to_peer},
      {"H2D", host_to_device},
      {"D2H", device_to_host},
      {"D2D", device_to_device},
      {"H2H", host_to_host},
      {"P2P", peer_to_peer},
      {"HToD", host_to_device},
      {"DToH", device_to_host},
      {"DToD", device_to_device},
      {"Host-to-Device", host_to_device},
      {"Device-to-Host", device_to_host},
      {"Device-to-Device", device_to_device},
      {"Host-to-Host", host_to_host},
      {"Peer-to-Peer", peer_to_peer},
      // A CUDA array is device memory.
      {"HtoA", host_to_device},
      {"AtoH", device_to_host},
      {"AtoA", device_to_device},
      {"AtoD", device_to_device},
      {"DtoA", device_to_device},
      {"Host-to-Array", host_to_device},
      {"Array-to-Host", device_to_host},
      {"Array-to-", device_to_device},
      {"-to-Array", device_to_device},
  };
  for (const auto& [spelling, direction] : kSpellings) {
    if (contains(name, spelling)) return direction;
  }
  return unknown;
}

MemoryKind memory_kind_in(std::string_view text) {
  if (contains(text, "ageable")) return MemoryKind::pageable;
  if (contains(text, "inned")) return MemoryKind::pinned;
  if (contains(text, "anaged")) return MemoryKind::managed;
  if (contains(text, "evice")) return MemoryKind::device;
  return MemoryKind::unknown;
}

Work copy_work(CopyDirection direction, MemoryKind source, MemoryKind destination,
               std::optional<int64_t> bytes) {
  Work work{.kind = WorkKind::copy, .bytes = plausible_bytes(bytes), .direction = direction};
  if (direction == CopyDirection::host_to_device || direction == CopyDirection::host_to_host) {
    work.host_memory = source;
  } else if (direction == CopyDirection::device_to_host) {
    work.host_memory = destination;
  }
  return work;
}

Work copy_named(std::string_view name, std::optional<int64_t> bytes) {
  const size_t arrow = std::min(name.find("->"), name.size());
  return copy_work(copy_direction_in(name), memory_kind_in(name.substr(0, arrow)),
                   memory_kind_in(name.substr(arrow)), bytes);
}

Work memset_work(std::optional<int64_t> bytes) {
  return {.kind = WorkKind::memset, .bytes = plausible_bytes(bytes)};
}

OverheadKind overhead_kind_in(std::string_view description) {
  if (contains(description, "Compiler") || contains(description, "JIT")) return OverheadKind::jit;
  if (contains(description, "oading")) return OverheadKind::module_loading;
  if (contains(description, "Command Buffer Full") || contains(description, "Command buffer full"))
    return OverheadKind::launch_queue_full;
  return OverheadKind::tracer;
}

bool is_cuda_call_name(std::string_view name) {
  const size_t prefix = name.starts_with("cuda") ? 4 : 2;
  return name.starts_with("cu") && name.size() > prefix && name[prefix] >= 'A' && name[prefix] <= 'Z' &&
         name.find_first_of("(<: ") == name.npos;
}

bool is_annotation_name(std::string_view name) {
  return name.starts_with("ProfilerStep#") || name.starts_with("Optimizer.") ||
         name.starts_with("enumerate(DataLoader)");
}

std::optional<int> rank_named_in(std::string_view label) {
  const std::string lower = name_text::lower(label);
  std::string_view rest = text_after(lower, "rank");
  if (rest.find_first_of("_-=:") == 0) rest = trim(rest.substr(1));
  const int32_t rank = launch_field(leading_integer(rest));
  return rank < 0 ? std::nullopt : std::optional(rank);
}

std::string_view text_after(std::string_view line, std::string_view marker) {
  const size_t at = line.find(marker);
  return at == line.npos ? "" : trim(line.substr(at + marker.size()));
}

std::array<int32_t, 3> launch_extents(std::string_view text) {
  std::array<int32_t, 3> extents{-1, -1, -1};
  const char* at = text.data();
  const char* end = at + text.size();
  for (int32_t& extent : extents) {
    while (at != end && !is_digit(*at)) ++at;
    at = std::from_chars(at, end, extent).ptr;
  }
  return extents;
}

std::string cuda_version_text(int64_t number) {
  return fmt::format("{}.{}", number / 1000, number % 1000 / 10);
}

}  // namespace cudiff
