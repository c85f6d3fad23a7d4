#include "analyzer/compare/line_match.h"

#include <algorithm>
#include <set>

namespace cudiff::analysis {
namespace {

/// A line is known by the names of the functions and operators that it calls. Where no operator is known, as
/// in JAX, its kernels stand in.
using Callees = std::set<std::string_view>;
using CalleesByFrame = std::map<SourceFrame, Callees>;
using CodeLine = CalleesByFrame::value_type;

CalleesByFrame callees_by_frame(const std::vector<const Profile*>& runs) {
  CalleesByFrame result;
  for (const Profile* run : runs) {
    const CallStacks& table = run->stacks;
    std::vector<Callees*> of_frame;
    of_frame.reserve(table.frames.size());
    for (const SourceFrame& frame : table.frames) of_frame.push_back(&result[frame]);
    for (const FrameLink& link : table.links) {
      if (link.caller != kNoIndex)
        of_frame[table.links[link.caller].frame]->insert(table.frames[link.frame].function);
    }
    for (StackId stack = 1; stack < table.stacks.size(); ++stack) {
      if (const SourceFrame* location = table.location_of(stack))
        of_frame[location - table.frames.data()]->insert(table[stack].framework_operator);
    }
    for (const Operation& operation : run->operations) {
      for (const Variant& variant : operation.variants) {
        for (const StackUse& use : variant.by_stack) {
          const SourceFrame* location = table.location_of(use.stack);
          if (location && is_compute(operation.kind) && table[use.stack].framework_operator.empty())
            of_frame[location - table.frames.data()]->insert(run->name_of(variant));
        }
      }
    }
  }
  return result;
}

/// 0 if nothing suggests that they are the same line.
float likeness_of(const CodeLine& one, const CodeLine& other) {
  constexpr float kSameNumber = 0.25;
  const auto shared = float(
      std::ranges::count_if(one.second, [&](std::string_view name) { return other.second.contains(name); }));
  const float all = float(one.second.size() + other.second.size()) - shared;
  return (all > 0 ? shared / all : 0) + (one.first.line == other.first.line ? kSameNumber : 0);
}

/// Pairs the lines of one function, keeping their order, as diff does. For each of the candidate's lines it
/// returns the base's, or null.
std::vector<const CodeLine*> pair_lines(const Both<std::vector<const CodeLine*>>& lines) {
  constexpr size_t kMostCells = 1'000'000;
  const size_t rows = lines.base.size();
  const size_t columns = lines.candidate.size();
  std::vector<const CodeLine*> partners(columns);
  if (rows * columns > kMostCells) {
    const auto number = [](const CodeLine* line) { return line->first.line; };
    for (size_t column = 0; column < columns; ++column) {
      const auto same = std::ranges::equal_range(lines.base, number(lines.candidate[column]), {}, number);
      if (!same.empty()) partners[column] = same.front();
    }
    return partners;
  }
  std::vector best(rows + 1, std::vector<float>(columns + 1));
  for (size_t row = rows; row-- > 0;) {
    for (size_t column = columns; column-- > 0;) {
      const float paired =
          best[row + 1][column + 1] + likeness_of(*lines.base[row], *lines.candidate[column]);
      best[row][column] = std::max({paired, best[row + 1][column], best[row][column + 1]});
    }
  }
  for (size_t row = 0, column = 0; row < rows && column < columns;) {
    if (best[row][column] == best[row + 1][column]) {
      ++row;
    } else if (best[row][column] == best[row][column + 1]) {
      ++column;
    } else {
      partners[column++] = lines.base[row++];
    }
  }
  return partners;
}

}  // namespace

LineMatch::LineMatch(const SideProfiles& runs) {
  const Both<CalleesByFrame> frames = runs.map(callees_by_frame);
  const auto files = frames.map([](const CalleesByFrame& side) {
    std::set<std::string_view> names;
    for (const CodeLine& line : side) names.insert(line.first.file);
    return names;
  });
  using Function = std::tuple<CodeOrigin, std::string_view, std::string_view>;
  std::map<Function, Both<std::vector<const CodeLine*>>> functions;
  for (const SideId side : kSides) {
    for (const CodeLine& line : frames[side]) {
      const SourceFrame& frame = line.first;
      // A file that the other side lacks may have been renamed.
      const bool keeps_name = runs.base.empty() || files[opposite(side)].contains(frame.file);
      functions[{frame.origin, keeps_name ? frame.file : std::string_view(), frame.function}][side].push_back(
          &line);
    }
  }
  const auto add_place = [&](const SourceFrame& frame) {
    places_.push_back({frame});
    return Index(places_.size() - 1);
  };
  for (const auto& [function, lines] : functions) {
    if (std::get<CodeOrigin>(function) != CodeOrigin::user) {
      const Index place = add_place((lines.candidate.empty() ? lines.base : lines.candidate).front()->first);
      places_[place].frame.line = 0;
      for (const SideId side : kSides) {
        for (const CodeLine* line : lines[side]) by_frame_[side][line->first] = place;
      }
      continue;
    }
    const std::vector<const CodeLine*> partners = pair_lines(lines);
    for (size_t index = 0; index < partners.size(); ++index) {
      const SourceFrame& frame = lines.candidate[index]->first;
      const Index place = by_frame_.candidate[frame] = add_place(frame);
      if (partners[index]) by_frame_.base[partners[index]->first] = place;
    }
    for (const CodeLine* line : lines.base) {
      const auto [entry, is_gone] = by_frame_.base.try_emplace(line->first);
      if (is_gone) entry->second = add_place(line->first);
      places_[entry->second].base_line = line->first.line;
    }
  }
  for (const SideId side : kSides) {
    for (const Profile* run : runs[side]) {
      std::vector<Index>& places = by_run_[run] = {};
      for (const SourceFrame& frame : run->stacks.frames) places.push_back(place_of(side, frame));
    }
  }
}

Index LineMatch::place_of(SideId side, const SourceFrame& frame) const {
  const auto found = by_frame_[side].find(frame);
  return found == by_frame_[side].end() ? kNoIndex : found->second;
}

Index LineMatch::location_of(const Profile& run, StackId stack) const {
  const SourceFrame* location = run.stacks.location_of(stack);
  return location ? place_of(run, Index(location - run.stacks.frames.data())) : kNoIndex;
}

WeighedVariant weigh(const SideProfiles& runs, SideId side, size_t run, Index operation, Index variant) {
  const Profile& profile = *runs[side][run];
  const Operation& owner = profile.operations[operation];
  const double steps = double(profile.steps.steady_count) * double(runs[side].size());
  return {side,
          &profile,
          &owner,
          &owner.variants[variant],
          owner.weights.count / steps,
          owner.weights.time / steps};
}

std::vector<WeighedVariant> all_variants(const SideProfiles& runs) {
  std::vector<WeighedVariant> variants;
  for (const SideId side : kSides) {
    for (size_t run = 0; run < runs[side].size(); ++run) {
      const std::vector<Operation>& operations = runs[side][run]->operations;
      for (Index operation = 0; operation < operations.size(); ++operation) {
        for (Index variant = 0; variant < operations[operation].variants.size(); ++variant)
          variants.push_back(weigh(runs, side, run, operation, variant));
      }
    }
  }
  return variants;
}

}  // namespace cudiff::analysis
