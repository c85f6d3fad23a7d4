#include "analyzer/compare/old_profiles.h"

#include <algorithm>
#include <set>

#include "analyzer/compare/mix.h"
#include "analyzer/model/thresholds.h"
#include "analyzer/profile/step_meaning.h"

namespace cudiff::analysis {
namespace {

/// Of a run's launches of the kernels with these keys, the share in its steady steps. 1 if it has none.
double steady_share(const Profile& run, const std::set<std::string_view>& keys) {
  double steady = 0;
  double all = 0;
  for (const Operation& operation : run.operations) {
    if (!keys.contains(operation.key)) continue;
    for (const Variant& variant : operation.variants) {
      steady += double(variant.steady.count);
      all += double(variant.file_count);
    }
  }
  return all > 0 ? steady / all : 1;
}

/// Version 1 could take a tuner's trials for the loop, and the loop for what came after it.
bool misses_loop_of(const Profile& old, const Profile& newer) {
  std::set<std::string_view> loop;
  for (const Operation& operation : newer.operations) {
    if (is_compute(operation.kind) && operation.steady.count > 0) loop.insert(operation.key);
  }
  return steady_share(old, loop) < threshold::kMost * steady_share(newer, loop);
}

}  // namespace

bool old_steps_are_unfit(const Evidence& evidence) {
  std::vector<const Profile*> old;
  std::vector<const Profile*> newer;
  for (const SideId side : kSides) {
    for (const Profile* run : evidence.subjects[side].originals) {
      if (run->steps.has_loop()) (knows_recurrence(*run) ? newer : old).push_back(run);
    }
  }
  if (old.empty()) return false;
  // A smaller change may come from another draw of counts and sizes.
  if (std::ranges::any_of(newer, [](const Profile* run) { return varies_at_random(*run); }) &&
      !evidence.test_gpu().differ_by(threshold::kGreatly))
    return true;
  return std::ranges::any_of(old, [&](const Profile* stored) {
    return std::ranges::any_of(newer, [&](const Profile* run) { return misses_loop_of(*stored, *run); });
  });
}

}  // namespace cudiff::analysis
