#include "analyzer/compare/mix.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "analyzer/compare/levels.h"
#include "analyzer/compare/reweigh.h"
#include "analyzer/compare/size_curve.h"
#include "analyzer/compare/statistics.h"
#include "analyzer/model/thresholds.h"
#include "analyzer/profile/step_meaning.h"
#include "analyzer/util/statistics.h"

namespace cudiff::analysis {
namespace {

using Runs = Both<std::vector<Profile*>>;
using threshold::kChanceDeviations;

/// Equal for operations that run in fixed proportion.
using Rhythm = std::pair<int64_t, int64_t>;

Rhythm rhythm_of(const Operation& operation) {
  const Recurrence recurrence = recurrence_in(operation);
  return {recurrence.occasions, recurrence.error > 0 ? std::llround(std::log(recurrence.error) * 1e4) : 0};
}

/// An operation of a run (the candidate) and of the reference (the base).
struct Counterparts : Both<const Operation*> {
  /// What brings the run's count to the reference's.
  double factor() const { return base->count_per_step / candidate->count_per_step; }
  double chance() const { return chance_in(*this); }
  bool is_random() const { return recurrence_in(*base).random && recurrence_in(*candidate).random; }
};

/// The keys of the work that a run lacks because it is rare, and not because the code changed.
std::set<std::string> find_rare_work(const Runs& runs) {
  struct Presence {
    Both<size_t> runs;
    double occasions = 0;
    double steps = 0;
    bool random = true;
    bool usual = false;  ///< Most steps of some run hold it.
  };
  std::map<std::string_view, Presence> by_key;
  Both<double> steps;
  for (const SideId side : kSides) {
    for (const Profile* run : runs[side]) {
      const double own_steps = run->steps.recorded_steady_count();
      steps[side] += own_steps;
      for (const auto& [key, operation] : compared_operations(*run)) {
        const Recurrence recurrence = recurrence_in(*operation);
        Presence& presence = by_key[key];
        ++presence.runs[side];
        presence.occasions += double(recurrence.occasions);
        presence.steps += own_steps;
        presence.random &= recurrence.random;
        presence.usual |= recurrence.occasions == 0 || operation->time_spread.median > 0;
      }
    }
  }
  std::set<std::string> rare;
  for (const auto& [key, presence] : by_key) {
    for (const SideId side : kSides) {
      if (presence.usual || presence.runs[side] == runs[side].size()) continue;
      const double lacking =
          presence.runs[side] == 0 && presence.random ? steps[side] : steps[side] / double(runs[side].size());
      if (presence.occasions / presence.steps * lacking <
          (presence.random ? threshold::kFewestExpectedOccasions : 1.5))
        rare.emplace(key);
    }
  }
  // What comes with work that every run has is a change in that work.
  for (const SideId side : kSides) {
    for (const Profile* run : runs[side]) {
      std::map<Rhythm, size_t> common;
      for (const auto& [key, operation] : compared_operations(*run)) {
        const Both<size_t>& present = by_key[key].runs;
        common[rhythm_of(*operation)] += operation->on_gpu() && present.base == runs.base.size() &&
                                         present.candidate == runs.candidate.size();
      }
      for (const auto& [key, operation] : compared_operations(*run)) {
        if (by_key[key].runs[side] == runs[side].size() &&
            common[rhythm_of(*operation)] >= threshold::kFewestInActivity)
          rare.erase(operation->key);
      }
    }
  }
  return rare;
}

/// What brings an operation to the reference's sizes, and the time that it has at the smaller of the two.
struct Resizing {
  double factor = 1;
  double time = 0;
};

/// The median by time. Larger inputs move most operations; new code with its own sizes moves a few.
double typical_factor(std::vector<Resizing> resized) {
  std::ranges::sort(resized, {}, &Resizing::factor);
  double rest = 0;
  for (const Resizing& each : resized) rest += each.time / 2;
  for (const Resizing& each : resized) {
    rest -= each.time;
    if (rest <= 0) return each.factor;
  }
  return 1;
}

/// Finds the weights that bring one run to the mix of the reference.
class Weighing {
 public:
  Weighing(const Profile& run, const Profile& reference)
      : weights(run.operations.size()), errors(run.operations.size()) {
    const auto others = compared_operations(reference);
    for (const Operation& operation : run.operations) {
      const auto found = others.find(operation.key);
      pairs_.push_back(
          {{operation.is_compared() && found != others.end() ? found->second : nullptr, &operation}});
    }
    find_activities();
    for (size_t index = 0; index < pairs_.size(); ++index)
      weights[index].amount = weights[index].time = weights[index].count = count_factor(pairs_[index]);
    weigh_sizes();
  }

  std::vector<Weights> weights;
  /// Of the time of each operation that is now at the reference's count and sizes; relative.
  std::vector<std::optional<double>> errors;
  bool beyond_chance = false;

 private:
  /// An activity is a set of operations that run in fixed proportion in both runs, as those of a prefill do.
  /// How often it runs is mix if that is random or within chance. A member that departs from it has changed.
  void find_activities() {
    std::map<Both<Rhythm>, std::vector<const Counterparts*>, ByBoth> groups;
    Both<std::map<Rhythm, size_t>> sizes;
    for (const Counterparts& pair : pairs_) {
      if (!pair.base || !pair.base->on_gpu()) continue;
      const auto rhythms = pair.map([](const Operation* operation) { return rhythm_of(*operation); });
      groups[rhythms].push_back(&pair);
      for (const SideId side : kSides) ++sizes[side][rhythms[side]];
    }
    for (const auto& [rhythms, members] : groups) {
      if (members.size() < threshold::kFewestInActivity ||
          2 * members.size() <= std::max(sizes.base[rhythms.base], sizes.candidate[rhythms.candidate]))
        continue;
      std::vector<double> factors;
      factors.reserve(members.size());
      for (const Counterparts* member : members) factors.push_back(member->factor());
      double factor = median_of(std::move(factors));
      if (std::abs(std::log(factor)) > members.front()->chance()) {
        beyond_chance |= members.front()->is_random();
        if (!members.front()->is_random()) factor = 1;
      }
      for (const SideId side : kSides) activities_[side][rhythms[side]] = {factor, rhythms[opposite(side)]};
      range_ = {std::min(range_.base, factor), std::max(range_.candidate, factor)};
    }
  }

  double count_factor(const Counterparts& pair) const {
    const auto activity_on = [&](SideId side) {
      const auto found =
          pair[side] ? activities_[side].find(rhythm_of(*pair[side])) : activities_[side].end();
      return found == activities_[side].end() ? nullptr : &found->second;
    };
    const Activity* activity = activity_on(SideId::candidate);
    if (!pair.base) return activity ? activity->factor : 1;
    if (pair.chance() == 0) return 1;
    if (activity && activity->opposite == rhythm_of(*pair.base) && pair.base->on_gpu())
      return activity->factor;
    if (!activity) activity = activity_on(SideId::base);
    // A kernel that the input picks now and then has no count to keep to.
    const auto scatter = pair.map([](const Operation* each) { return double(recurrence_in(*each).error); });
    if (!activity && pair.is_random() && is_compute(pair.base->kind) &&
        scatter.smaller() > threshold::kNoticeably)
      return pair.factor();
    // What serves several activities changes by a factor between theirs.
    const double expected =
        activity ? activity->factor : std::clamp(pair.factor(), range_.base, range_.candidate);
    if (std::abs(std::log(pair.factor() / expected)) <= pair.chance()) return pair.factor();
    return activity ? expected : std::sqrt(range_.base * range_.candidate);
  }

  /// The relative standard error of an operation's time, from blocks of steps, whatever makes them differ.
  static double error_between_blocks(const Operation& operation) {
    const auto blocks = double(operation.series.size());
    double sum = 0;
    double squares = 0;
    for (const float time : operation.series) {
      sum += time;
      squares += squared(time);
    }
    return sum > 0 && blocks > 1
               ? std::sqrt(std::max(squares * blocks / squared(sum) - 1, 0.0) / (blocks - 1))
               : 0;
  }

  /// Its time differs between steps in a way that its launch does not show.
  static bool has_hidden_size(const Operation& operation) {
    if (operation.sizes.empty())
      return operation.time_spread.deviation > threshold::kClearly * operation.time_spread.median;
    double variation = 0;
    for (const SizePoint& point : operation.sizes) variation += point.time * point.variation;
    return variation > threshold::kClearly * double(operation.steady.total);
  }

  void weigh_sizes() {
    std::vector<std::optional<double>> factors(pairs_.size());
    std::vector<Resizing> resized;
    double before = 0;
    for (size_t index = 0; index < pairs_.size(); ++index) {
      const Counterparts& pair = pairs_[index];
      if (!has_equal_count(index) ||
          (pair.chance() == 0 && !(pair.base->size_varies && pair.candidate->size_varies)))
        continue;
      const std::vector<SizePoint> own = size_points(*pair.candidate);
      const std::optional<CostRatio> cost = cost_ratio(own, size_points(*pair.base));
      if (!cost || !pair.base->on_gpu() || pair.candidate->steady.total == 0 || pair.base->steady.total == 0)
        continue;
      factors[index] = cost->ratio * pair.base->steady.mean() / pair.candidate->steady.mean();
      errors[index] = std::max(cost->error, error_at_equal_size(own));
      if (!pair.candidate->size_varies) continue;
      before += pair.candidate->time_per_step;
      resized.push_back({*factors[index], pair.candidate->time_per_step * std::min(*factors[index], 1.0)});
    }
    // A size that moves against the rest of the job comes from another launch shape, and not from the input.
    const double job = typical_factor(std::move(resized));
    const Both<double> range{1, job * job};
    for (size_t index = 0; index < pairs_.size(); ++index) {
      const Counterparts& pair = pairs_[index];
      if (!pair.candidate->on_gpu()) continue;
      double factor = pair.candidate->size_varies && (!pair.base || pair.base->size_varies) ? job : 1;
      if (factors[index]) {
        const double chance = std::exp(kChanceDeviations * std::hypot(error_between_blocks(*pair.base),
                                                                      error_between_blocks(*pair.candidate)));
        factor = std::clamp(*factors[index], range.smaller() / chance, range.larger() * chance);
        beyond_chance |= std::abs(std::log(job)) > std::log(chance) &&
                         pair.candidate->time_per_step > threshold::kSome * before;
      }
      if (has_equal_count(index) && has_hidden_size(*pair.base) && has_hidden_size(*pair.candidate) &&
          pair.candidate->steady.total > 0) {
        const double whole = pair.base->steady.mean() / pair.candidate->steady.mean();
        factor = std::clamp(whole, std::min(factor, range.smaller()), std::max(factor, range.larger()));
        if (errors[index])
          errors[index] = std::max(*errors[index],
                                   error_between_blocks(*pair.candidate) - pair.chance() / kChanceDeviations);
      }
      weights[index].time *= factor;
      const auto amounts = pair.map([](const Operation* each) {
        return each ? each->flops_per_step.value_or(each->bytes_per_step.value_or(0)) / each->count_per_step
                    : 0;
      });
      weights[index].amount *=
          factors[index] == factor && amounts.smaller() > 0 ? amounts.base / amounts.candidate : factor;
    }
  }

  bool has_equal_count(size_t index) const {
    return pairs_[index].base &&
           std::abs(pairs_[index].factor() / weights[index].count - 1) < threshold::kSlightly;
  }

  struct Activity {
    double factor = 1;
    Rhythm opposite;  ///< In the other run.
  };
  struct ByBoth {
    bool operator()(const Both<Rhythm>& one, const Both<Rhythm>& other) const {
      return std::tie(one.base, one.candidate) < std::tie(other.base, other.candidate);
    }
  };

  std::vector<Counterparts>
      pairs_;  ///< By the run's operation. The base is null where the reference lacks it.
  Both<std::map<Rhythm, Activity>> activities_;
  Both<double> range_{1, 1};  ///< The least and the greatest factor of an activity.
};

/// Once counts and sizes are equal, their scatter between steps no longer blurs the means.
void restate_errors(Profile& run, const std::vector<std::optional<double>>& errors, double resized) {
  const auto steps = double(run.steps.steady_count);
  double gpu = 0;
  for (size_t index = 0; index < errors.size(); ++index) {
    Operation& operation = run.operations[index];
    if (errors[index]) {
      const auto time = float(operation.time_per_step);
      operation.time_spread = {time, time, float(*errors[index] * time * std::sqrt(steps))};
    }
    if (operation.time_per_step <= 0) continue;
    gpu += variance_of_mean(operation.time_spread, run.steps.steady_count) *
           squared(operation.exposed_per_step / operation.time_per_step);
  }
  double idle = squared(resized / 2);
  for (const Transition& transition : run.steps.transitions)
    idle += variance_of_mean(transition.gap, run.steps.steady_count);
  // The parts vary together to some degree.
  run.steps.gpu_busy_error =
      std::min(2 * std::sqrt(gpu), std::sqrt(variance_of_mean(run.steps, &Steps::gpu_busy)));
  run.steps.wall_error =
      std::min(2 * std::sqrt(gpu + idle), std::sqrt(variance_of_mean(run.steps, &Steps::wall)));
}

void drop_rare_work(const Runs& runs, Mix& mix) {
  const std::set<std::string> rare = find_rare_work(runs);
  double costliest = 0;
  for (const SideId side : kSides) {
    const double share = 1 / double(runs[side].size());
    for (Profile* run : runs[side]) {
      std::vector<Weights> weights(run->operations.size());
      std::map<Rhythm, double> errors;
      for (size_t index = 0; index < weights.size(); ++index) {
        const Operation& operation = run->operations[index];
        if (!rare.contains(operation.key)) continue;
        weights[index] = {0, 0, 0};
        mix.rare[side] += share * operation.exposed_per_step;
        errors[rhythm_of(operation)] += share * operation.exposed_per_step * recurrence_in(operation).error;
        if (operation.exposed_per_step > costliest)
          std::tie(costliest, mix.costliest_rare) = std::pair(operation.exposed_per_step, operation.label);
      }
      for (const auto& [rhythm, error] : errors) mix.rare_variance += squared(error);
      if (!errors.empty()) reweigh(*run, weights);
    }
  }
}

/// Random pauses are waits for requests if both sides have them, or the side that does was given less work.
/// A training job waits for nothing but its own input.
void remove_waiting(const Runs& runs, Mix& mix) {
  Both<double> shares;
  for (const SideId side : kSides) {
    for (const Profile* run : runs[side]) {
      if (trains(*run)) return;
      for (const Transition& transition : run->steps.transitions)
        shares[side] += (transition.pauses_are_random ? transition.pauses : 0) /
                        std::max(run->steps.wall.mean(), 1.0) / double(runs[side].size());
    }
  }
  const bool has_less_work =
      mix.work.differ_by(threshold::kSlightly) && mix.work.delta() * shares.delta() < 0;
  if ((has_less_work ? shares.larger() : shares.smaller()) < threshold::kNoticeably) return;
  for (const SideId side : kSides) {
    for (Profile* run : runs[side]) {
      mix.waiting[side] += remove_pauses(*run) / double(runs[side].size());
      restate_errors(*run, std::vector<std::optional<double>>(run->operations.size()), 0);
    }
  }
}

}  // namespace

bool has_mix(const Profile& profile) {
  return std::ranges::any_of(
             profile.operations,
             [](const Operation& each) { return each.size_varies || recurrence_in(each).occasions > 0; }) ||
         std::ranges::any_of(profile.steps.transitions,
                             [](const Transition& each) { return each.pauses_are_random; });
}

bool varies_at_random(const Profile& profile) {
  double varying = 0;
  for (const Operation& operation : profile.operations) {
    const Recurrence recurrence = recurrence_in(operation);
    if (operation.size_varies || (recurrence.random && recurrence.occasions >= 3))
      varying += operation.exposed_per_step;
  }
  return varying > threshold::kSome * profile.time_per_step(is_on_gpu);
}

Mix equalize_mix(const Runs& runs) {
  Mix mix;
  drop_rare_work(runs, mix);
  const Profile reference = **std::ranges::max_element(
      runs.base, {}, [](const Profile* run) { return run->steps.recorded_steady_count(); });
  mix.varies = varies_at_random(reference);

  for (const SideId side : kSides) {
    for (Profile* run : runs[side]) {
      const Weighing weighing(*run, reference);
      const double given = run->time_per_step(is_on_gpu);
      double resized = 0;
      for (size_t index = 0; index < weighing.weights.size(); ++index)
        resized += (weighing.weights[index].time - weighing.weights[index].count) *
                   run->operations[index].exposed_per_step;
      reweigh(*run, weighing.weights);
      if (std::ranges::any_of(weighing.errors, [](const auto& error) { return error.has_value(); }))
        restate_errors(*run, weighing.errors, resized);
      mix.work[side] += given / std::max(run->time_per_step(is_on_gpu), 1.0) / double(runs[side].size());
      mix.beyond_chance |= side == SideId::candidate && weighing.beyond_chance;
    }
  }
  remove_waiting(runs, mix);
  return mix;
}

}  // namespace cudiff::analysis
