#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <utility>

#include "analyzer/names/call_name.h"
#include "analyzer/names/name_text.h"
#include "analyzer/steps/step_plan.h"
#include "analyzer/util/error.h"

namespace cudiff {
namespace {

/// "ProfilerStep#12" gives "ProfilerStep", and "step 3/100" "step".
std::string_view without_step_number(std::string_view name) {
  return name.substr(0, name.find_last_not_of("0123456789 #_-:=/.[]()") + 1);
}

/// Whether one of the name's words, in snake or camel case, is one that people use for a step.
bool sounds_like_step(std::string_view name) {
  using namespace name_text;
  std::string spaced;
  for (size_t at = 0; at < name.size(); ++at) {
    if (at > 0 && is_upper(name[at]) && !is_upper(name[at - 1])) spaced += ' ';
    spaced += name[at];
  }
  spaced = lower(spaced);
  return !has_any(spaced, {"optim", "sched"}) &&
         std::ranges::any_of(pieces(spaced, is_letter), [](std::string_view word) {
           return is_any(word, {"step", "steps", "iter", "iteration", "batch", "minibatch"});
         });
}

bool matches_marker(const std::string& name, const std::string& marker) {
  std::string pattern;
  for (const char c : marker)
    pattern += c == '[' || c == '?' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return without_step_number(name) == marker || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

/// The ranges of one name.
struct MarkSeries {
  std::vector<StringId> names;
  std::vector<Index> rows;
};

std::map<std::string, MarkSeries> gather_marks(const Trace& trace, const std::string& marker) {
  std::map<std::string, MarkSeries> all;
  std::vector<MarkSeries*> series_of(trace.strings.size());
  std::vector<bool> seen(trace.strings.size());
  const HostRanges& ranges = trace.ranges;
  for (Index row = 0; row < ranges.size(); ++row) {
    const StringId id = ranges.name[row];
    const std::string& name = trace.strings[id];
    if (!seen[id]) {
      seen[id] = true;
      const bool eligible = ranges.kind[row] == RangeKind::annotation || name.starts_with("ProfilerStep");
      if (marker.empty() ? eligible && sounds_like_step(name) : matches_marker(name, marker)) {
        series_of[id] = &all[marker.empty() ? std::string(without_step_number(name)) : marker];
        series_of[id]->names.push_back(id);
      }
    }
    if (!series_of[id]) continue;
    // One that starts inside another, nested or on a second thread, belongs to the same step.
    std::vector<Index>& rows = series_of[id]->rows;
    const bool inside =
        !rows.empty() && (ranges.start[row] == ranges.start[rows.back()] ||
                          ranges.start[row] + ranges.duration[row] / 2 < ranges.end(rows.back()));
    if (!inside) rows.push_back(row);
  }
  return all;
}

/// Whether the marks hold most of the work, and do not just name one phase of each step.
bool marks_cover_work(const Trace& trace, const Launches& launches, const std::vector<Index>& rows) {
  const HostRanges& ranges = trace.ranges;
  const double spanned =
      launches.first_from(ranges.end(rows.back())) - launches.first_from(ranges.start[rows.front()]);
  // Set-up may hold any number of launches, but marks that stop early belong to the set-up themselves.
  const double after = launches.size() - launches.first_from(ranges.end(rows.back()));
  if (rows.size() < 2 || spanned == 0 || after > 9 * spanned) return false;
  size_t covering = 0;
  double inside = 0;
  Index first = launches.first_from(ranges.start[rows.front()]);
  for (size_t mark = 0; mark < rows.size(); ++mark) {
    const double within = launches.first_from(ranges.end(rows[mark])) - first;
    inside += within;
    if (mark + 1 == rows.size()) break;
    const Index next = launches.first_from(ranges.start[rows[mark + 1]]);
    const double until_next = next - std::exchange(first, next);
    covering += until_next > 0 && (ranges.duration[rows[mark]] == 0 || within >= 0.7 * until_next);
  }
  // Marks of an inner loop cover their own stretch well, but leave much work between their groups.
  return covering * 2 >= rows.size() - 1 && (inside == 0 || inside >= 0.5 * spanned);
}

}  // namespace

std::optional<StepPlan> steps_from_marks(const Trace& trace, const Launches& launches,
                                         const std::string& step_marker) {
  const std::map<std::string, MarkSeries> all = gather_marks(trace, step_marker);
  auto chosen = step_marker.empty() ? all.find("ProfilerStep") : all.begin();
  if (chosen == all.end()) {
    for (auto entry = all.begin(); entry != all.end(); ++entry) {
      const std::vector<Index>& rows = entry->second.rows;
      const bool is_outer = chosen == all.end() || rows.size() < chosen->second.rows.size();
      if (is_outer && marks_cover_work(trace, launches, rows)) chosen = entry;
    }
    if (chosen == all.end()) return std::nullopt;
  }

  StepPlan plan{.source = StepSource::marks, .marker = chosen->first};
  plan.is_marker.resize(trace.strings.size());
  for (const StringId name : chosen->second.names) plan.is_marker[name] = true;
  const std::vector<Index>& rows = chosen->second.rows;
  const auto position_at = [&](Nanoseconds time) {
    return std::max(launches.first_from(time), launches.leftovers());
  };
  for (size_t mark = 0; mark < rows.size(); ++mark) {
    Interval host{trace.ranges.start[rows[mark]], trace.ranges.end(rows[mark])};
    if (mark + 1 < rows.size()) {
      host.end = trace.ranges.start[rows[mark + 1]];
    } else if (host.duration() == 0 && launches.size() > 0) {
      host.end = std::max(host.end, launches.time(launches.size() - 1) + 1);
    }
    const Index first = mark == 0 ? position_at(host.start) : plan.steps.back().end;
    plan.steps.push_back({.first = first, .end = position_at(host.end), .host = host});
  }
  // A profiler that stops after a step leaves the empty beginning of the next.
  while (plan.steps.size() > 1 && plan.steps.back().size() == 0) plan.steps.pop_back();
  if (step_marker.empty() && plan.steps.back().size() == 0) return std::nullopt;
  return plan;
}

StepPlan steps_from_anchor(const Trace& trace, const Launches& launches, const HostCalls& calls,
                           KernelNames& kernels, const std::string& step_marker) {
  std::vector<bool> is_anchor;
  for (const Work& work : trace.works) {
    const std::string& name = trace.strings[work.name];
    is_anchor.push_back(work.kind == WorkKind::kernel &&
                        (matches_marker(name, step_marker) ||
                         matches_marker(kernels[name].brief, step_marker) ||
                         matches_marker(kernels[name].normalized, step_marker)));
  }
  StepPlan plan{.source = StepSource::marks, .marker = step_marker, .rule = {.follows_launches = true}};
  const auto begin_step = [&](Index position, Nanoseconds time) {
    if (!plan.steps.empty() && position == plan.steps.back().first) return;
    if (!plan.steps.empty())
      std::tie(plan.steps.back().end, plan.steps.back().host.end) = std::pair(position, time);
    plan.steps.push_back({.first = position, .host = {time, time}});
  };
  for (Index position = launches.leftovers(); position < launches.size(); ++position) {
    if (!is_anchor[trace.gpu.work[launches.row(position)]]) continue;
    Index first = position;
    while (launches.continues_call(first)) --first;
    begin_step(first, launches.time(first));
    while (position + 1 < launches.size() && launches.shares_call(position + 1)) ++position;
  }
  std::map<StringId, bool> names;
  for (Index call = plan.steps.empty() ? Index(0) : Index(trace.api.size()); call < trace.api.size();
       ++call) {
    const auto [named, is_new] = names.try_emplace(trace.api.name[call]);
    if (is_new) named->second = matches_marker(normalize_call_name(trace.strings[named->first]), step_marker);
    if (named->second && calls.is_outermost(call))
      begin_step(std::max(launches.first_from(trace.api.start[call]), launches.leftovers()),
                 trace.api.start[call]);
  }
  return plan;
}

}  // namespace cudiff
