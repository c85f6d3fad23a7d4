#include "analyzer/diagnose/line_shares.h"

#include <algorithm>

namespace cudiff::analysis {
namespace {

class LineTally {
 public:
  void add(const LineMatch& match, SideId side, SideId faulty, const StackShare& share) {
    const Index place = match.location_of(*share.run, share.context.stack);
    LineShare& line = lines_[place];
    const double excess = side == faulty ? share.amount : -share.amount;
    line.place = place;
    line.amount[side] += share.amount;
    line.excess += excess;
    if (!share.run->stacks[share.context.stack].backward_node.empty()) line.backward_excess += excess;
    if (side == faulty) line.stacks.push_back(share);
  }

  std::vector<LineShare> with_excess() && {
    std::vector<LineShare> lines;
    for (auto& [place, line] : lines_) {
      if (line.excess <= 0) continue;
      std::ranges::stable_sort(line.stacks, std::greater{}, &StackShare::amount);
      lines.push_back(std::move(line));
    }
    std::ranges::stable_sort(lines, std::greater{}, &LineShare::excess);
    return lines;
  }

 private:
  std::map<Index, LineShare> lines_;
};

bool is_in_loader(const CallStacks& table, StackId stack) {
  for (Index link = table[stack].innermost; link != kNoIndex; link = table.links[link].caller) {
    if (table.frames[table.links[link].frame].file.ends_with("torch/utils/data/dataloader.py")) return true;
  }
  return false;
}

bool is_in_autograd(const CallStacks& table, StackId stack) {
  const Index link = table[stack].innermost;
  return link != kNoIndex && table.frames[table.links[link].frame].file.starts_with("torch/autograd/");
}

Occupation occupation_of(const LineMatch& match, const Profile& run, const HostActivity& activity) {
  if (activity.state == HostState::collecting_garbage || activity.state == HostState::starved)
    return {.state = activity.state, .detail = activity.detail};
  // The holder of the GIL moves from line to line too.
  if (activity.state == HostState::waiting_for_gil) return {.state = activity.state};
  if (is_in_loader(run.stacks, activity.stack)) return {.is_loading = true};
  if (activity.state == HostState::blocked && is_in_autograd(run.stacks, activity.stack))
    return {.place = match.location_of(run, activity.stack), .awaits_backward = true};
  return {false, activity.state, activity.detail, match.location_of(run, activity.stack)};
}

}  // namespace

std::vector<LineShare> split_work(const LineMatch& match, std::span<const WeighedVariant> variants,
                                  SideId faulty, Measure measure) {
  LineTally tally;
  for (const WeighedVariant& each : variants) {
    for (const StackUse& use : each.variant->by_stack) {
      // A variant keeps the ranges around one of its events only.
      const ContextIds context = use.stack == each.variant->stack
                                     ? static_cast<const ContextIds&>(*each.variant)
                                     : ContextIds{.range = each.variant->range, .stack = use.stack};
      const double amount =
          measure == Measure::time ? each.per_time * double(use.total) : each.per_count * double(use.count);
      if (amount > 0) tally.add(match, each.side, faulty, {each.run, context, 0, amount});
    }
  }
  return std::move(tally).with_excess();
}

std::vector<LineShare> split_running(const LineMatch& match, std::span<const WeighedVariant> variants,
                                     SideId faulty) {
  LineTally tally;
  for (const WeighedVariant& each : variants) {
    for (const StackUse& use : each.variant->running_before)
      tally.add(match, each.side, faulty,
                {each.run, {.stack = use.stack}, 0, each.per_count * double(use.total)});
  }
  return std::move(tally).with_excess();
}

std::vector<OccupationShare> split_idle(const LineMatch& match, std::span<const WeighedVariant> variants,
                                        SideId faulty) {
  std::map<Occupation, std::pair<Both<double>, LineTally>> tallies;
  for (const WeighedVariant& each : variants) {
    for (const IdleUse& use : each.variant->idle_before) {
      const double idle = each.per_count * double(use.total);
      if (use.source != IdleSource::sampled || idle <= 0) continue;
      auto& [total, lines] = tallies[occupation_of(match, *each.run, use)];
      total[each.side] += idle;
      const bool is_held = use.holder != 0;
      lines.add(
          match, each.side, faulty,
          {each.run, {.stack = is_held ? use.holder : use.stack}, is_held ? use.stack : StackId(0), idle});
    }
  }
  std::vector<OccupationShare> shares;
  for (auto& [occupation, tally] : tallies) {
    const double excess = tally.first[faulty] - tally.first[opposite(faulty)];
    std::vector<LineShare> lines = std::move(tally.second).with_excess();
    if (excess > 0 && !lines.empty()) shares.push_back({occupation, tally.first, excess, std::move(lines)});
  }
  std::ranges::stable_sort(shares, std::greater{}, &OccupationShare::excess);
  return shares;
}

}  // namespace cudiff::analysis
