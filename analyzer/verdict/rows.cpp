#include "analyzer/verdict/rows.h"

#include <numeric>
#include <unordered_set>

#include <cmath>
#include "analyzer/compare/collectives.h"
#include "analyzer/compare/environment.h"
#include "analyzer/compare/ranks.h"
#include "analyzer/model/distribution.h"
#include "analyzer/profile/locate.h"
#include "analyzer/profile/step_meaning.h"

namespace cudiff::analysis {
namespace {

constexpr size_t kMostRowVariants = 24;

std::optional<Location> in_run(const Subject& subject, size_t run, std::optional<Interval> time) {
  return time ? std::optional(Location{run, subject.processes[run], *time}) : std::nullopt;
}

std::optional<Location> locate(const Subject& subject, const Member& member, Instance instance) {
  return in_run(subject, member.run,
                locate_operation(subject.runs[member.run]->steps, member.operation, instance));
}

/// Of kernels that took one another's place, the costliest that `side` alone has shows the change best.
std::optional<Location> locate(const Subjects& subjects, const Pair& pair, SideId side, Instance instance) {
  const Usage& usage = pair[side];
  if (!usage.present()) return std::nullopt;
  const auto operation_of = [&](SideId owner, const Member& member) -> const Operation& {
    return subjects[owner].runs[member.run]->operations[member.operation];
  };
  std::unordered_set<std::string_view> shared;
  for (const Member& member : pair[opposite(side)].members)
    shared.insert(operation_of(opposite(side), member).key);
  const Member* best = &usage.members[usage.lead];
  const auto rank = [&](const Member& member) {
    const Operation& operation = operation_of(side, member);
    return std::pair(!shared.contains(operation.key), operation.time_per_step);
  };
  for (const Member& member : usage.members) {
    if (member.run == best->run && rank(member) > rank(*best)) best = &member;
  }
  return locate(subjects[side], *best, instance);
}

std::optional<Distribution> pooled_durations(const Subject& subject, const Usage& usage) {
  std::vector<Distribution> parts;
  for (const Member& member : usage.members) {
    const Operation& operation = subject.runs[member.run]->operations[member.operation];
    if (member.variants.size() == operation.variants.size()) {
      parts.push_back(operation.steady);
      continue;
    }
    for (const Index variant : member.variants) parts.push_back(operation.variants[variant].steady);
  }
  return parts.size() == 1 ? parts.front() : merge(parts);
}

std::optional<RowSide> make_row_side(const Subject& subject, const Usage& usage) {
  if (!usage.present()) return std::nullopt;
  RowSide side{usage.members[usage.lead].operation, usage.operation->label, usage.count, usage.time,
               pooled_durations(subject, usage)};
  const bool moves_bytes = usage.bytes > 0 && !is_compute(usage.operation->kind);
  if (moves_bytes) side.bytes_per_call = usage.bytes / usage.count;
  if (moves_bytes && usage.time > 0) side.gigabytes_per_second = usage.bytes / usage.time;
  if (const double rate = usage.teraflops(); rate > 0) side.tflops = rate;
  for (const Use& use : usage.uses) {
    if (side.variants.size() == kMostRowVariants) side.variants.push_back({"others"});
    if (side.variants.size() <= kMostRowVariants) {
      const bool is_kernel = !use.kernel->brief.empty();
      const bool is_helper = is_problem(usage.operation->kind) && !is_kernel;
      side.variants.push_back({is_kernel   ? use.kernel->brief
                               : is_helper ? (use.work().kind == WorkKind::copy ? "copy" : "memset")
                                           : usage.operation->label,
                               is_kernel ? use.profile->name_of(*use.variant) : "", use.work(),
                               describe(use.kernel->traits),
                               use.problem() ? use.problem()->call.workspace_bytes : std::nullopt});
    }
    side.variants.back().count_per_step += use.count;
    side.variants.back().ns_per_step += use.time;
  }
  side.location = locate(subject, usage.members[usage.lead], Instance::typical);
  side.keys = {usage.operation->key};
  for (const Member& member : usage.members) {
    const std::string& key = subject.runs[member.run]->operations[member.operation].key;
    if (std::ranges::count(side.keys, key) == 0) side.keys.push_back(key);
  }
  return side;
}

}  // namespace

Side make_side(std::span<const Run> runs, const Subject& subject) {
  const Profile& first = subject.first();
  Side side{runs.size(), runs.front().ranks.size()};
  side.has_loop = first.steps.has_loop();
  side.tracer = first.environment.tracer;
  side.gpu = gpu_model(first);
  for (const Run& run : runs) {
    for (const Profile& profile : run.ranks) {
      add_losses(side.losses, profile.losses);
      if (side.synthetic.empty()) side.synthetic = profile.environment.synthetic;
    }
  }
  std::vector<double> step_counts;
  std::vector<double> gpu_shares;
  std::vector<double> wall_shares;
  std::vector<Distribution> walls;
  std::vector<Distribution> round_trips;
  for (const Profile* run : subject.runs) {
    StepSeries& series = side.steps.emplace_back();
    for (const Step& step : run->steps.series) {
      series.wall_ns.push_back(step.mean_wall());
      series.steady.push_back(step.role == StepRole::steady);
    }
    step_counts.push_back(std::round(double(run->steps.wall.count) / run->steps.weight));
    const StepCoverage coverage = coverage_of(*run);
    gpu_shares.push_back(coverage.gpu);
    if (coverage.wall) wall_shares.push_back(*coverage.wall);
    if (run->steps.wall.count > 0) walls.push_back(run->steps.wall);
    if (run->round_trips.latency.count > 0) round_trips.push_back(run->round_trips.latency);
  }
  const size_t typical = median_run(runs);
  side.collectives =
      MatchedCollectives(runs[typical]).rows(subject.processes[typical], subject.runs[typical]->steps.weight);
  side.heat_map = heat_map_of(runs[typical]);
  side.coverage.gpu = median_of(gpu_shares);
  if (!wall_shares.empty()) side.coverage.wall = median_of(wall_shares);
  side.steady_steps = size_t(median_of(step_counts));
  if (!walls.empty()) side.step_times = merge(walls);
  if (!round_trips.empty()) side.round_trips = merge(round_trips);
  if (first.steps.typical)
    side.typical_step = Location{0, subject.processes.front(), first.steps.typical->time};
  return side;
}

std::vector<OperationRow> make_rows(const Subject& subject) {
  const Profile& profile = subject.first();
  KernelNames names;
  std::vector<OperationRow> rows;
  for (Index index = 0; index < profile.operations.size(); ++index) {
    const Operation& operation = profile.operations[index];
    Usage usage{{{0, index, std::vector<Index>(operation.variants.size())}}};
    std::iota(usage.members[0].variants.begin(), usage.members[0].variants.end(), 0);
    measure_usage(usage, subject, false, false, names);
    if (usage.uses.empty()) continue;
    rows.push_back({.kind = operation.kind,
                    .name = operation.label,
                    .range = profile.context_of(operation.variants.front()).range,
                    .match = Match::candidate_only,
                    .candidate = make_row_side(subject, usage),
                    .time = {0, usage.time}});
  }
  return rows;
}

OperationRow make_row(const Evidence& evidence, const Pair& pair) {
  OperationRow row{pair.kind(),
                   pair.name(),
                   pair.other_kernels(),
                   pair.context().range,
                   pair.match,
                   make_row_side(evidence.subjects.base, pair.base),
                   make_row_side(evidence.subjects.candidate, pair.candidate),
                   pair.time.change(),
                   pair.ignored};
  if (evidence.significance(pair) != Significance::significant || pair.time.delta() == 0) {
    row.time.shift = Shift::none;
  } else {
    row.time.shift = pair.time.delta() > 0 ? Shift::up : Shift::down;
  }
  return row;
}

Finding make_finding(const Evidence& evidence, const Claim& claim) {
  Finding finding = claim;
  Both<std::optional<Location>> locations;
  const auto instance = [&](SideId side) {
    return side == claim.faulty_side() ? Instance::worst : Instance::typical;
  };
  if (!claim.rows.empty()) {
    const Pair& pair = evidence.pairs[claim.rows.front()];
    if (pair.candidate.present())
      finding.operation_id = pair.candidate.members[pair.candidate.lead].operation;
    for (const SideId side : kSides) locations[side] = locate(evidence.subjects, pair, side, instance(side));
  }
  for (const SideId side : kSides) {
    const Subject& subject = evidence.subjects[side];
    const SiteGap* site_gap = claim.site ? &evidence.host.sites[*claim.site][side] : nullptr;
    if (!site_gap || !site_gap->longest) continue;
    const Transition& transition = *site_gap->longest;
    const Steps& steps = subject.runs[site_gap->run]->steps;
    // Host work that is hidden leaves no gap to zoom in on.
    const std::optional<Interval> time = claim.symptom == Symptom::host_hidden && steps.typical
                                             ? steps.typical->time
                                             : locate_gap(steps, transition, instance(side));
    if (time) locations[side] = in_run(subject, site_gap->run, time);
    if (side == claim.faulty_side() && finding.context.range.empty() && finding.context.stack.empty()) {
      finding.context = evidence.subjects[side].runs[site_gap->run]->context_of(transition);
    }
  }
  finding.base_location = locations.base;
  finding.location = locations.candidate;
  return finding;
}

}  // namespace cudiff::analysis
