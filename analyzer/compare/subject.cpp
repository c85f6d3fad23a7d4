#include "analyzer/compare/subject.h"

#include <cmath>
#include <unordered_map>

#include <set>
#include "analyzer/compare/levels.h"
#include "analyzer/compare/reweigh.h"
#include "analyzer/profile/regroup.h"
#include "analyzer/profile/step_meaning.h"

namespace cudiff::analysis {
namespace {

/// Whether a version 1 Profile left enough periodic work out of its steps to matter.
bool set_work_aside(const Profile* run) {
  return time_set_aside(run->steps) > threshold::kSlightly * run->steps.wall.mean();
}

/// For runs that share nothing by which their steps could be matched. Where they count very different numbers
/// of steps, only the whole files can confirm what the steps say.
bool steps_contradict_totals(const Profile& base, const Profile& candidate) {
  const Both<double> steps{double(base.steps.count), double(candidate.steps.count)};
  if (!steps.differ_by(threshold::kGreatly)) return false;
  const Both<double> per_step{base.time_per_step(is_on_gpu), candidate.time_per_step(is_on_gpu)};
  const Both<double> whole{per_step.base * steps.base, per_step.candidate * steps.candidate};
  return per_step.differ_by(threshold::kGreatly) &&
         (per_step.delta() * whole.delta() < 0 || !whole.differ_by(threshold::kMarkedly));
}

double busy_time(const Profile& run, int device) {
  const auto found = std::ranges::find(run.breakdowns, device, &TimeBreakdown::device);
  return found == run.breakdowns.end() ? 0 : found->busy();
}

}  // namespace

int64_t Subject::fewest_steps() const {
  int64_t fewest = first().steps.steady_count;
  for (const Profile* run : runs) fewest = std::min(fewest, run->steps.steady_count);
  return fewest;
}

Subjects::Subjects(const Both<std::span<const Run>>& runs, const Both<std::vector<size_t>>& processes) {
  for (const SideId side : kSides) {
    (*this)[side].name = runs[side].front().name;
    (*this)[side].processes = processes[side];
    (*this)[side].jobs = runs[side];
    for (size_t run = 0; run < runs[side].size(); ++run) {
      (*this)[side].runs.push_back(&runs[side][run].ranks[processes[side][run]]);
    }
  }
  for (const SideId side : kSides) (*this)[side].originals = (*this)[side].runs;
  use_common_keys();
  use_common_level();
  if (!all([](const Profile& run) { return !has_mix(run); })) mix = equalize_mix(all_editable());

  const Profile& first = base.first();
  coverage.kernels = all([](const Profile& run) { return run.coverage.kernels; });
  coverage.copies = all([](const Profile& run) { return run.coverage.copies; });
  coverage.api_calls = all([](const Profile& run) { return run.coverage.api_calls; });
  coverage.timeline = all([&](const Profile& run) {
    // A run with no loop lasts from its first record to its last, so that depends on the kinds recorded.
    const bool same_span = run.steps.has_loop() == first.steps.has_loop() &&
                           (run.steps.has_loop() || run.coverage.api_calls == first.coverage.api_calls);
    return run.coverage.timeline && !run.breakdowns.empty() && same_span;
  });
  same_tracer = all([&](const Profile& run) {
    return run.environment.tracer == first.environment.tracer &&
           run.environment.tracer_settings == first.environment.tracer_settings;
  });

  if (coverage.timeline) use_common_device();
  repetition = common_count_ratio(base.first(), candidate.first());
}

std::vector<const Profile*> Subjects::all_runs() const {
  std::vector<const Profile*> runs = base.runs;
  runs.insert(runs.end(), candidate.runs.begin(), candidate.runs.end());
  return runs;
}

Profile& Subjects::editable(SideId side, size_t run) {
  const Profile*& current = (*this)[side].runs[run];
  Profile& copy = copies_[side].try_emplace(run, *current).first->second;
  current = &copy;
  return copy;
}

Both<std::vector<Profile*>> Subjects::all_editable() {
  Both<std::vector<Profile*>> runs;
  for (const SideId side : kSides) {
    for (size_t run = 0; run < (*this)[side].runs.size(); ++run) runs[side].push_back(&editable(side, run));
  }
  return runs;
}

void Subjects::use_common_level() {
  const std::vector<const Profile*> runs = all_runs();
  const auto loops = std::ranges::count_if(runs, [](const Profile* run) { return run->steps.has_loop(); });
  const bool all_timed =
      all([](const Profile& run) { return run.coverage.timeline && !run.breakdowns.empty(); });
  if (loops == 0 && all_timed) return;
  if (loops < std::ssize(runs))
    return use_whole_files(loops > 0 && all_timed ? WholeFiles::steps_on_one_side : WholeFiles::no);
  const bool all_old = all([](const Profile& run) { return !knows_recurrence(run); });
  if (!all_old && std::ranges::any_of(runs, set_work_aside)) return use_whole_files(WholeFiles::old_profile);

  // The innermost of the runs' loops is the step of all.
  const Profile* finest = runs.front();
  for (const Profile* run : runs) {
    const std::optional<LevelRatio> ratio = run == finest ? LevelRatio{} : level_ratio(*run, *finest);
    if (!ratio && steps_contradict_totals(*finest, *run)) return use_whole_files(WholeFiles::steps_disagree);
    if (ratio && ratio->steps < 1) finest = run;
  }
  for (const SideId side : kSides) {
    for (size_t run = 0; run < (*this)[side].runs.size(); ++run) {
      const Profile* own = (*this)[side].runs[run];
      const std::optional<LevelRatio> ratio = own == finest ? std::nullopt : level_ratio(*own, *finest);
      if (ratio && !ratio->anchor.empty()) change_level(editable(side, run), *ratio);
    }
  }
}

void Subjects::use_whole_files(WholeFiles reason) {
  whole_files = reason;
  const std::vector<const Profile*> read = all_runs();
  const Profile* stepped =
      *std::ranges::max_element(read, {}, [](const Profile* run) { return run->steps.has_loop(); });
  const double steps = reason == WholeFiles::steps_disagree ? 1 : std::max(double(stepped->steps.count), 1.0);
  std::set<std::string> start_up;
  for (const Operation& operation : stepped->operations) {
    if (operation.steady.count == 0) start_up.insert(operation.key);
  }
  const size_t position = size_t(std::ranges::find(read, stepped) - read.begin());
  const Both<std::vector<Profile*>> runs = all_editable();
  for (const SideId side : kSides) {
    for (Profile* run : runs[side]) take_whole_file(*run);
  }

  // Files of different length are brought to that of one, and start-up work does not grow with it.
  const Profile& unit = *all_runs()[position];
  Both<std::vector<double>> lengths;
  bool same_length = true;
  for (const SideId side : kSides) {
    for (const Profile* run : runs[side]) {
      lengths[side].push_back(reason == WholeFiles::steps_disagree ? 1 : common_count_ratio(unit, *run));
      same_length &= std::abs(lengths[side].back() - 1) < threshold::kSlightly;
    }
    steps_per_unit[side] = lengths[side].front();
  }
  for (const SideId side : kSides) {
    for (size_t index = 0; index < runs[side].size(); ++index) {
      Profile& run = *runs[side][index];
      std::vector<Weights> weights(run.operations.size());
      for (size_t operation = 0; operation < weights.size(); ++operation) {
        const double factor = !same_length && start_up.contains(run.operations[operation].key)
                                  ? 0
                                  : 1 / (steps * lengths[side][index]);
        weights[operation] = {factor, factor, factor};
      }
      reweigh(run, weights);
    }
  }
}

void Subjects::use_common_device() {
  if (all([](const Profile& run) { return run.breakdowns.size() == 1; })) return;
  std::set<int> ids;
  for (const Profile* run : all_runs()) {
    for (const TimeBreakdown& breakdown : run->breakdowns) ids.insert(breakdown.device);
  }
  for (const int id : ids) {
    const Test test = test_change(sample([&](const Profile& run) { return busy_time(run, id); }),
                                  firm_noise(noise::kOneKernel));
    devices.push_back({id, test.change(double(ids.size()))});
  }
  devices_side_by_side = !all([](const Profile& run) {
    double busy = 0;
    for (const TimeBreakdown& breakdown : run.breakdowns) busy += breakdown.busy();
    return busy <= (1 + threshold::kNoticeably) * run.breakdowns.front().total();
  });
  // Of GPUs that work side by side, the one that changed most is compared, if any stands out.
  const DeviceRow& changed = *std::ranges::max_element(devices, {}, [](const DeviceRow& row) {
    return row.busy.shift == Shift::none || row.busy.base == 0 || row.busy.candidate == 0
               ? 0
               : std::abs(row.busy.delta());
  });
  const double busiest = mean([](const Profile& run) { return run.breakdowns.front().busy(); }).smaller();
  const bool stands_out = changed.busy.shift != Shift::none && changed.busy.base > 0 &&
                          changed.busy.candidate > 0 &&
                          std::abs(changed.busy.delta()) > threshold::kSlightly * busiest;
  if (devices_side_by_side && !stands_out) return;
  const Both<std::vector<Profile*>> runs = all_editable();
  for (const SideId side : kSides) {
    for (Profile* run : runs[side])
      devices_side_by_side ? focus_on_device(*run, changed.device) : join_devices(*run);
  }
}

bool Subjects::covers(OperationKind kind) const {
  if (kind == OperationKind::api) return coverage.api_calls;
  return kind == OperationKind::copy || kind == OperationKind::memset ? coverage.copies : coverage.kernels;
}

void Subjects::use_common_keys() {
  ProblemKeys common;
  for (const SideId side : kSides) {
    for (const Profile* run : (*this)[side].runs) {
      const ProblemKeys keys = problem_keys(*run);
      common = {common.gemm && keys.gemm, common.convolution && keys.convolution,
                common.attention && keys.attention, common.transposes && keys.transposes};
    }
  }
  const auto rekey = [&](const ShapeFamilies& families, const auto& needs_it) {
    for (const SideId side : kSides) {
      for (size_t run = 0; run < (*this)[side].runs.size(); ++run) {
        if (!needs_it(*(*this)[side].runs[run])) continue;
        Profile& copy = editable(side, run);
        copy = regroup(std::move(copy), common, families);
      }
    }
  };
  regrouped = !all([&](const Profile& run) { return problem_keys(run) == common; });
  rekey({}, [&](const Profile& run) { return problem_keys(run) != common; });
  const ShapeFamilies families = common_families(all_runs());
  rekey(families, [&](const Profile& run) {
    return std::ranges::any_of(
        run.operations, [&](const Operation& each) { return each.shape && families.contains(*each.shape); });
  });
}

}  // namespace cudiff::analysis
