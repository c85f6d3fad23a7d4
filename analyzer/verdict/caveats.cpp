#include "analyzer/verdict/caveats.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include <map>
#include "analyzer/compare/environment.h"
#include "analyzer/compare/old_profiles.h"
#include "analyzer/compare/ranks.h"
#include "analyzer/compare/similarity.h"

namespace cudiff {
namespace {

using namespace analysis;

constexpr size_t kMostRanksNamed = 4;
constexpr size_t kMostRunWarnings = 5;

template <typename Values>
std::string comma_list(const Values& values) {
  std::string list;
  for (const std::string& value : values) list.append(list.empty() ? "" : ", ").append(value);
  return list;
}

/// Names the first few of `count` ranks.
Note note_on_ranks(Topic topic, const std::set<int>& ranks, size_t count) {
  std::vector<std::string> named;
  for (const int rank : ranks) {
    if (named.size() < kMostRanksNamed) named.push_back(std::to_string(rank));
  }
  Note note = Note(topic).with("name", comma_list(named));
  if (count > named.size()) note.set("count", double(count - named.size()));
  return note;
}

void warn_of_ranks(std::vector<Note>& warnings, const Run& run) {
  std::set<int> present;
  std::set<int> lossy;
  int world_size = 0;
  for (const Profile& profile : run.ranks) {
    if (!profile.environment.rank) continue;
    present.insert(*profile.environment.rank);
    if (profile.losses.incomplete || profile.losses.dropped_records > 0)
      lossy.insert(*profile.environment.rank);
    world_size = std::max(world_size, profile.environment.world_size.value_or(0));
  }
  std::vector<Note> found;
  if (!lossy.empty() && lossy.size() < present.size())
    found.push_back(note_on_ranks(Topic::lossy_ranks, lossy, lossy.size()));
  // One rank alone was picked on purpose.
  if (present.size() > 1 && std::ssize(present) < world_size) {
    std::set<int> missing;
    for (int rank = 0; rank < world_size && missing.size() < kMostRanksNamed; ++rank) {
      if (!present.contains(rank)) missing.insert(rank);
    }
    found.push_back(note_on_ranks(Topic::missing_ranks, missing, size_t(world_size) - present.size())
                        .with("ranks", double(world_size)));
  }
  for (Note& note : found) {
    if (std::ranges::count(warnings, note.topic, &Note::topic) == 0) warnings.push_back(std::move(note));
  }
}

/// What is missing from some runs, summed over them and their ranks.
std::vector<Note> warnings_of_losses(std::span<const Run> runs) {
  Losses losses;
  for (const Run& run : runs) {
    for (const Profile& profile : run.ranks) add_losses(losses, profile.losses);
  }
  std::vector<Note> warnings;
  if (losses.incomplete) warnings.emplace_back(Topic::incomplete);
  if (losses.dropped_records > 0)
    warnings.push_back(Note(Topic::dropped_records).with("records", double(losses.dropped_records)));
  if (losses.untimed_records > 0)
    warnings.push_back(Note(Topic::untimed_records).with("records", double(losses.untimed_records)));
  for (const std::string& text : losses.warnings)
    warnings.push_back(Note(Topic::from_input).with("text", text));
  for (const Run& run : runs) warn_of_ranks(warnings, run);
  return warnings;
}

std::set<std::string> synthetic_origins(std::span<const Run> runs) {
  std::set<std::string> origins;
  for (const Run& run : runs) {
    for (const Profile& profile : run.ranks) origins.insert(profile.environment.synthetic);
  }
  origins.erase("");
  return origins;
}

/// The steps before a cut are whole, so a loop survives an incomplete file.
bool lost_too_much(const Profile* run) {
  const int64_t events = run->totals.kernel_count.value_or(0) + run->totals.memcpy_count.value_or(0);
  return run->losses.dropped_records > 0 ||
         double(run->losses.untimed_records) > threshold::kMostUntimed * double(events) ||
         (run->losses.incomplete && !run->steps.has_loop());
}

Note obstacle(Note note) {
  note.prevents_verdict = true;
  return note;
}

Note about(SideId side, Note note) {
  note.side = side;
  return note;
}

void warn_of_hardware(std::vector<Note>& warnings, const Subjects& subjects) {
  const auto models = subjects.map([](const Subject& side) {
    std::set<std::string> names;
    for (const Profile* run : side.runs) names.insert(gpu_model(*run));
    return comma_list(names);
  });
  if (models.smaller().empty()) return;
  if (models.base != models.candidate) {
    warnings.push_back(obstacle(Note(Topic::other_gpus).with("gpu", models)));
  } else if (models.base != gpu_model(subjects.base.first())) {
    warnings.push_back(Note(Topic::mixed_gpus).with("gpu", models.base));
  }
}

/// A new backend or precision looks like this too, so it does not stand in the way of a verdict.
void warn_of_little_in_common(std::vector<Note>& warnings, const Evidence& evidence) {
  const Similarity similarity = similarity_of(evidence.pairs);
  const bool only_renamed = !similarity.launches.differ_by(threshold::kSlightly);
  if (similarity.shares_problems || similarity.launches.smaller() == 0 || only_renamed ||
      similarity.share_in_common.smaller() > threshold::kLeastInCommon)
    return;
  warnings.push_back(Note(Topic::little_in_common).with("share", similarity.share_in_common));
}

void warn_of_work(std::vector<Note>& warnings, const Evidence& evidence, const std::vector<Claim>& claims) {
  const Subjects& subjects = evidence.subjects;
  if (const auto claim =
          std::ranges::find_if(claims, [](const Claim& each) { return each.other_work.has_value(); });
      claim != claims.end()) {
    warnings.push_back(obstacle(*claim->other_work));
  } else {
    warn_of_little_in_common(warnings, evidence);
  }
  const auto world = subjects.map(
      [](const Subject& side) { return double(side.first().environment.world_size.value_or(0)); });
  if (world.smaller() > 0 && world.delta() != 0)
    warnings.push_back(obstacle(Note(Topic::other_rank_count).with("ranks", world)));
  for (const SideId side : kSides) {
    if (std::abs(subjects.steps_per_unit[side] - 1) >= threshold::kSlightly / 2)
      warnings.push_back(about(side, Note(Topic::scaled).with("ratio", subjects.steps_per_unit[side])));
    if (const std::string& marker = subjects[side].first().steps.unused_marker; !marker.empty())
      warnings.push_back(about(side, Note(Topic::marker_unused).with("name", marker)));
  }
  if (subjects.whole_files == Subjects::WholeFiles::steps_disagree) {
    warnings.push_back(
        obstacle(Note(Topic::steps_disagree).with("count", subjects.mean([](const Profile& run) {
          return double(run.steps.count);
        }))));
  }
  if (old_steps_are_unfit(evidence)) warnings.push_back(obstacle(Note(Topic::old_steps_unfit)));
  if (const Mix& mix = subjects.mix; mix.beyond_chance && mix.work.differ_by(threshold::kNoticeably))
    warnings.push_back(Note(Topic::other_mix, mix.work.delta() > 0).with("ratio", mix.work));
  if (evidence.gpu_time <= 0)
    warnings.push_back(
        obstacle(Note(evidence.test_gpu().larger() > 0 ? Topic::one_side_on_gpu : Topic::no_common_records)));
}

/// How large a change could hide in the noise, if that is well beyond the threshold.
void add_resolution(std::vector<Note>& limits, Topic topic, const Test& test, const Evidence& evidence,
                    bool decided) {
  constexpr int kMostRunsAdvised = 500;
  if (test.significance() == Significance::significant || !test.interval || test.smaller() <= 0) return;
  const double wanted = evidence.options.threshold;
  const Bounds bounds = *test.change().relative_interval();
  if (bounds.high <= 2 * wanted || wanted <= 0) return;
  Note& note = limits.emplace_back(Note(topic).with("low", bounds.low).with("high", bounds.high));
  if (decided || bounds.low > 0 || bounds.high < 0) return;
  const int runs = runs_to_resolve(test.run_deviation, wanted);
  if (2 * size_t(runs) > evidence.subjects.run_count() && runs <= kMostRunsAdvised)
    note.set("runs", runs).set("threshold", wanted);
}

/// The median of a metric over the first and the last quarter of a run's steady steps; zeros for a short run.
Both<double> early_and_late(const Profile& run, double (Step::*metric)() const) {
  std::vector<double> values;
  for (const Step& step : run.steps.series) {
    if (step.role == StepRole::steady) values.push_back((step.*metric)());
  }
  const auto quarter = std::ssize(values) / 4;
  if (quarter < 5) return {};
  return {median_of({values.begin(), values.begin() + quarter}),
          median_of({values.end() - quarter, values.end()})};
}

/// Empty unless the steps of every run drift the same way. One run's host may do so by chance.
std::optional<Note> drift_of(const Subject& side) {
  Both<double> mean;
  std::set<int> directions;
  for (const Profile* run : side.runs) {
    const Both<double> wall = early_and_late(*run, &Step::mean_wall);
    const bool drifts = wall.differ_by(threshold::kClearly) &&
                        (side.runs.size() >= 3 ||
                         early_and_late(*run, &Step::mean_gpu_busy).differ_by(threshold::kNoticeably));
    directions.insert(!drifts ? 0 : wall.delta() > 0 ? 1 : -1);
    for (const SideId end : kSides) mean[end] += wall[end] / double(side.runs.size());
  }
  if (directions.size() > 1 || directions.contains(0)) return std::nullopt;
  return Note(Topic::drift).with("early_ns", mean.base).with("late_ns", mean.candidate);
}

}  // namespace

Caveats caveats_of_run(const Run& run, size_t shown) {
  const Profile& profile = run.ranks[shown];
  Caveats caveats{.warnings = warnings_of_losses({&run, 1})};
  for (const std::string& origin : synthetic_origins({&run, 1}))
    caveats.synthetic.push_back(Note(Topic::synthetic).with("text", origin));
  if (const auto& periodic = profile.steps.periodic; periodic && profile.steps.wall.total > 0) {
    caveats.warnings.push_back(Note(Topic::periodic_work)
                                   .with("periodic_ns", double(periodic->time))
                                   .with("occasions", double(periodic->occasions))
                                   .with("share", double(periodic->time) / double(profile.steps.wall.total))
                                   .with("step_ns", periodic->usual_wall.mean()));
  }
  if (!profile.steps.unused_marker.empty())
    caveats.warnings.push_back(Note(Topic::marker_unused).with("name", profile.steps.unused_marker));
  if (!profile.has_cuda_activity()) {
    caveats.warnings.emplace_back(Topic::no_activity);
  } else if (profile.steps.source == StepSource::tables) {
    caveats.warnings.emplace_back(Topic::no_timeline);
  } else if (!profile.coverage.timeline) {
    caveats.warnings.emplace_back(Topic::serialized);
  } else if (profile.steps.source == StepSource::whole_run) {
    caveats.warnings.emplace_back(Topic::no_loop);
  }
  return caveats;
}

Caveats caveats_of_series(std::span<const Run> runs) {
  Caveats caveats;
  for (const std::string& origin : synthetic_origins(runs))
    caveats.synthetic.push_back(Note(Topic::synthetic).with("text", origin));
  std::set<std::string> tracers;
  std::set<bool> loops;
  std::vector<Note>& warnings = caveats.warnings;
  for (const Run& run : runs) {
    const Profile& profile = leading_rank(run);
    tracers.insert(profile.environment.tracer);
    loops.insert(profile.steps.has_loop());
    for (Note& warning : warnings_of_losses({&run, 1}))
      warnings.emplace_back(std::move(warning)).run = run.name;
  }
  if (const size_t count = warnings.size(); count > kMostRunWarnings + 1) {
    warnings.erase(warnings.begin() + kMostRunWarnings, warnings.end());
    warnings.push_back(Note(Topic::more_warnings).with("count", double(count - kMostRunWarnings)));
  }
  if (tracers.size() > 1) warnings.push_back(Note(Topic::mixed_tracers).with("name", comma_list(tracers)));
  if (loops.size() > 1) warnings.emplace_back(Topic::mixed_loops);
  return caveats;
}

Caveats caveats_of_sides(const Evidence& evidence, const std::vector<Claim>& claims,
                         const Both<std::span<const Run>>& runs) {
  Caveats caveats;
  warn_of_hardware(caveats.warnings, evidence.subjects);
  warn_of_work(caveats.warnings, evidence, claims);
  const auto origins = runs.map(synthetic_origins);
  for (const SideId side : kSides) {
    for (const std::string& origin : origins[side]) {
      const bool shared = origins[opposite(side)].contains(origin);
      const Note note = Note(Topic::synthetic).with("text", origin);
      if (!shared || side == SideId::base) caveats.synthetic.push_back(shared ? note : about(side, note));
    }
    bool unusable = std::ranges::any_of(evidence.subjects[side].runs, lost_too_much);
    for (Note& warning : warnings_of_losses(runs[side])) {
      warning.prevents_verdict = std::exchange(unusable, false);
      caveats.warnings.push_back(about(side, std::move(warning)));
    }
  }
  // What an input says of itself is said once if both sides say it.
  std::map<std::string, Note*> said;
  for (Note& warning : caveats.warnings) {
    if (warning.topic != Topic::from_input || warning.prevents_verdict) continue;
    const auto [first, is_new] = said.try_emplace(warning.attribute("text")->candidate, &warning);
    if (is_new) continue;
    first->second->side.reset();
    warning.attributes.clear();
  }
  std::erase_if(caveats.warnings,
                [](const Note& each) { return each.topic == Topic::from_input && each.attributes.empty(); });
  return caveats;
}

std::vector<Note> find_limits(const Evidence& evidence, Verdict verdict) {
  const bool decided = verdict == Verdict::regression || verdict == Verdict::improvement;
  const Subjects& subjects = evidence.subjects;
  std::vector<Note> limits;
  const auto say_if = [&](bool holds, Topic topic) {
    if (holds) limits.emplace_back(topic);
  };
  if (const auto step = evidence.test_step())
    add_resolution(limits, Topic::step_unresolved, *step, evidence, decided);
  add_resolution(limits, Topic::gpu_time_unresolved, evidence.test_gpu(), evidence, decided);
  if (subjects.devices_side_by_side) {
    limits.push_back(Note(Topic::busiest_gpu).with("device", subjects.map([](const Subject& side) {
      return double(side.first().breakdowns.front().device);
    })));
  }
  for (const SideId side : kSides) {
    if (const auto drift = subjects.mix.varies ? std::nullopt : drift_of(subjects[side]))
      limits.push_back(about(side, *drift));
  }
  say_if(subjects.run_count() == 2, Topic::one_run);

  const bool has_loops = subjects.all([](const Profile& run) { return run.steps.has_loop(); });
  if (subjects.coverage.timeline) {
    say_if(!has_loops, Topic::no_loop);
    say_if(has_loops && subjects.fewest_steps() < threshold::kFewestSteps, Topic::few_steps);
    say_if(!subjects.same_tracer, Topic::other_tracer);
    say_if(!subjects.coverage.api_calls, Topic::no_api_calls);
  } else {
    say_if(subjects.whole_files == Subjects::WholeFiles::steps_on_one_side, Topic::steps_on_one_side);
    say_if(subjects.whole_files == Subjects::WholeFiles::old_profile, Topic::old_profile);
    say_if(subjects.whole_files == Subjects::WholeFiles::no, Topic::no_timeline);
  }
  say_if(!subjects.coverage.copies, Topic::no_copies);
  say_if(!subjects.coverage.kernels, Topic::no_kernels);
  say_if(subjects.regrouped, Topic::regrouped);
  return limits;
}

}  // namespace cudiff
