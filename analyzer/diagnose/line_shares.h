#pragma once

#include <map>
#include <span>
#include <vector>

#include "analyzer/compare/line_match.h"

namespace cudiff::analysis {

// Splits of a change among the lines of the user's code. Amounts are per step, and count what the `faulty`
// side has beyond the other, so that a fault is positive in either direction.

/// One stack's part in a line's amount.
struct StackShare {
  const Profile* run = nullptr;
  ContextIds context;
  StackId waiter = 0;  ///< If `context` is that of the GIL's holder, the stack that waited for it.
  double amount = 0;
};

struct LineShare {
  Index place = kNoIndex;  ///< Of a LineMatch; kNoIndex for what has no frame of the user's.
  Both<double> amount;
  double excess = 0;
  double backward_excess = 0;      ///< The part of `excess` in the backward pass.
  std::vector<StackShare> stacks;  ///< Of the faulty side, the largest first.
};

enum class Measure : uint8_t { time, count };

/// The lines that have an excess in the events of `variants`, the largest first.
std::vector<LineShare> split_work(const LineMatch& match, std::span<const WeighedVariant> variants,
                                  SideId faulty, Measure measure);

/// The lines that the host ran for longer before the launches of `variants`, the largest excess first.
std::vector<LineShare> split_running(const LineMatch& match, std::span<const WeighedVariant> variants,
                                     SideId faulty);

/// One thing that keeps the host from feeding the GPU. A wait for the loader, a garbage collection or a lack
/// of CPU is the same thing at whichever line it strikes, and has no place.
struct Occupation {
  bool is_loading = false;
  std::optional<HostState> state;
  std::string detail;
  Index place = kNoIndex;
  bool awaits_backward = false;  ///< The work is on autograd's thread, which has no Python frames.

  auto operator<=>(const Occupation&) const = default;
};

struct OccupationShare {
  Occupation occupation;
  Both<double> idle;
  double excess = 0;
  std::vector<LineShare> lines;  ///< The largest excess first. Never empty.
};

/// What the host was seen doing in the excess of idle time before `variants`, the largest first.
std::vector<OccupationShare> split_idle(const LineMatch& match, std::span<const WeighedVariant> variants,
                                        SideId faulty);

}  // namespace cudiff::analysis
