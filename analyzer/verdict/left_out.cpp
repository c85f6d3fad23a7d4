#include "analyzer/verdict/left_out.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analyzer/model/thresholds.h"
#include "analyzer/names/patterns.h"
#include "analyzer/profile/step_meaning.h"

namespace cudiff::analysis {
namespace {

Note doubt(Topic topic, const Both<double>& times) {
  Note note = Note(topic, times.delta() > 0).with("ns_per_step", times);
  note.prevents_verdict = true;
  return note;
}

double steady_gpu_time(const Profile& run) {
  return run.time_per_step(is_on_gpu) * run.steps.recorded_steady_count();
}

/// A shorter run may end before rare work comes, and in a job with random steps some is missing by chance.
std::optional<Note> change_in_rare_work(const Evidence& evidence) {
  const Mix& mix = evidence.subjects.mix;
  const Both<double> steps =
      evidence.subjects.mean([](const Profile& run) { return run.steps.recorded_steady_count(); });
  if (steps.differ_by(threshold::kClearly) && steps.delta() * mix.rare.delta() > 0) return std::nullopt;
  const double chance = mix.varies ? threshold::kChanceDeviations * std::sqrt(mix.rare_variance) : 0;
  if (!evidence.could_decide(mix.rare.delta()) || std::abs(mix.rare.delta()) <= chance) return std::nullopt;
  return doubt(Topic::rare_work_changed, mix.rare).with("name", mix.costliest_rare);
}

/// The kernels that every run launches equally often before or after its steady steps. Where they hold most
/// of the GPU's time, the loop was not the job, and they decide.
std::optional<Note> change_outside_steps(const Evidence& evidence) {
  struct Outside {
    const Operation* operation = nullptr;
    std::vector<int64_t> counts;
    Both<Sample> times;
  };
  const Subjects& subjects = evidence.subjects;
  std::map<std::string_view, Outside> by_key;
  for (const SideId side : kSides) {
    for (const Profile* run : subjects[side].runs) {
      for (const Operation& operation : run->operations) {
        if (!is_compute(operation.kind)) continue;
        int64_t count = 0;
        double time = 0;
        for (const Variant& variant : operation.variants) {
          count += variant.file_count - variant.steady.count;
          time += double(variant.file_total - variant.steady.total);
        }
        // Warm-up steps run the loop's own kernels, with cold caches and clocks.
        const bool is_of_loop = operation.steady.count > 0;
        if (count == 0 || is_of_loop || matches_any(evidence.options.ignored_operations, *run, operation))
          continue;
        Outside& outside = by_key[operation.key];
        outside.operation = &operation;
        outside.counts.push_back(count);
        outside.times[side].add(time);
      }
    }
  }
  std::erase_if(by_key, [&](const auto& each) {
    const std::vector<int64_t>& counts = each.second.counts;
    return size_t(std::ranges::count(counts, counts.front())) < subjects.run_count();
  });
  const double in_steps = subjects.mean(steady_gpu_time).smaller();
  double all_outside = 0;
  for (const auto& [key, outside] : by_key)
    all_outside += std::min(outside.times.base.mean(), outside.times.candidate.mean());
  std::optional<Note> largest;
  double most = evidence.options.threshold * (in_steps + all_outside);
  for (const auto& [key, outside] : by_key) {
    const Test test = test_change(outside.times, firm_noise(threshold::kNoticeably));
    if (test.significance() != Significance::significant || std::abs(test.delta()) <= most) continue;
    most = std::abs(test.delta());
    largest = doubt(Topic::outside_changed, test).with("name", outside.operation->label);
    largest->prevents_verdict = all_outside < in_steps;
  }
  return largest;
}

/// A recording may end anywhere in its last steps.
std::optional<Note> change_after_steps(const Evidence& evidence) {
  const Subjects& subjects = evidence.subjects;
  if (!subjects.all(knows_recurrence)) return std::nullopt;
  const Both<double> times =
      subjects.mean([](const Profile& run) { return double(run.steps.gpu_time_after); });
  const double step = subjects
                          .mean([](const Profile& run) {
                            return double(run.steps.gpu_busy.max.value_or(0)) / run.steps.weight;
                          })
                          .larger();
  const double limit = 2 * step + std::max(evidence.options.threshold, threshold::kSome) *
                                      subjects.mean(steady_gpu_time).larger();
  if (std::abs(times.delta()) <= limit || !times.differ_by(threshold::kMarkedly)) return std::nullopt;
  return doubt(Topic::tail_changed, times);
}

/// For version 1 Profiles, whose steps leave out periodic work.
std::optional<Note> change_set_aside(const Evidence& evidence) {
  const Test test = test_change(evidence.subjects.sample([](const Profile& run) {
    return time_set_aside(run.steps) * run.steps.weight;
  }),
                                fading_noise(noise::kHost, evidence.subjects.run_count()));
  if (test.significance() == Significance::none || !evidence.could_decide(test.delta())) return std::nullopt;
  return doubt(Topic::aside_changed, test);
}

}  // namespace

std::vector<Note> changes_left_out(const Evidence& evidence) {
  std::vector<Note> changes;
  if (!evidence.subjects.coverage.timeline) return changes;
  for (const auto find : {change_in_rare_work, change_outside_steps, change_after_steps, change_set_aside}) {
    if (std::optional<Note> change = find(evidence)) changes.push_back(std::move(*change));
  }
  return changes;
}

}  // namespace cudiff::analysis
