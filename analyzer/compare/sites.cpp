#include "analyzer/compare/sites.h"

#include <cmath>
#include <map>
#include <utility>

#include "analyzer/model/distribution.h"
#include "analyzer/model/thresholds.h"
#include "analyzer/util/disjoint_sets.h"

namespace cudiff::analysis {
namespace {

using threshold::kFewestGauges;

/// For each run and operation, a pair that stands for it on both sides.
using Owners = Both<std::vector<std::vector<std::optional<size_t>>>>;

Owners find_owners(const std::vector<Pair>& pairs, const Subjects& subjects) {
  std::unordered_map<std::string_view, size_t> by_key;
  for (size_t index = 0; index < pairs.size(); ++index) {
    for (const SideId side : kSides) {
      for (const Member& member : pairs[index][side].members) {
        by_key.try_emplace(subjects[side].runs[member.run]->operations[member.operation].key, index);
      }
    }
  }
  return subjects.map([&](const Subject& subject) {
    std::vector<std::vector<std::optional<size_t>>> runs;
    for (const Profile* run : subject.runs) {
      auto& owners = runs.emplace_back();
      for (const Operation& operation : run->operations) {
        const auto owner = by_key.find(operation.key);
        owners.push_back(owner == by_key.end() ? std::nullopt : std::optional(owner->second));
      }
    }
    return runs;
  });
}

using Neighbours = std::pair<size_t, size_t>;

template <typename Visitor>
void for_each_transition(const Subjects& subjects, const Owners& owners, const Visitor& visit) {
  for (const SideId side : kSides) {
    for (size_t run = 0; run < subjects[side].runs.size(); ++run) {
      for (const Transition& transition : subjects[side].runs[run]->steps.transitions) {
        const auto before = owners[side][run][transition.before];
        const auto after = owners[side][run][transition.after];
        if (before && after) visit(side, run, transition, Neighbours(*before, *after));
      }
    }
  }
}

void add_transition(SiteGap& site_gap, const Transition& transition, size_t run, const Subject& subject,
                    bool has_calls) {
  const Profile& profile = *subject.runs[run];
  const double weight = 1 / double(subject.runs.size());
  site_gap.count += weight * transition.count_per_step;
  site_gap.idle += weight * transition.gap.mean / double(profile.breakdowns.size());
  site_gap.loading += weight * transition.loading_gaps / double(profile.breakdowns.size());
  site_gap.synchronizations += weight * transition.synchronizations_before;
  site_gap.allocations += weight * transition.allocations_before;
  const double host = has_calls ? transition.no_call_time : transition.gap.mean;
  Spread spread = has_calls ? transition.host_time : transition.gap;
  site_gap.host.runs[run] += host;
  site_gap.host.step_variance += variance_of_mean(spread, profile.steps.steady_count);
  // Where most steps do not pass, every pass stands out, and none of them is a stall.
  const double share = spread.median > 0 ? std::exchange(spread.outlier_share, 0) : 0;
  const double stalls = share * (spread.outlier_mean - spread.median);
  // Stalls that add up to more than the time outside calls were inside them, but maybe only in part.
  const double without_stalls = std::max(spread.mean - stalls, 0.0);
  site_gap.usual_host.runs[run] += stalls < host ? host - stalls : std::min(host, without_stalls);
  site_gap.usual_host.step_variance += variance_of_mean(spread, profile.steps.steady_count);
  if (!site_gap.longest || (site_gap.run == run && transition.gap.mean > site_gap.longest->gap.mean)) {
    site_gap.longest = &transition;
    site_gap.run = run;
  }
}

bool is_recounted(const Both<double>& counts) {
  return counts.differ_by(threshold::kMarkedly) || std::abs(counts.delta()) > 0.75;
}

/// Groups the operations among which idle time may have moved: a new one takes over the gap of the one that
/// it precedes, and two that swap places swap their gaps.
DisjointSets rearranged_operations(const std::map<Neighbours, Both<double>>& counts,
                                   const std::vector<Pair>& pairs) {
  DisjointSets groups(pairs.size());
  std::map<size_t, size_t> one_sided_follower;
  for (const auto& [neighbours, count] : counts) {
    const auto [before, after] = neighbours;
    if (!is_recounted(count)) continue;
    if (!pairs[before].two_sided() || pairs[before].count_changed) groups.join(before, after);
    // Threads that interleave change the order too, but not in every step.
    if (count.smaller() == 0 && count.larger() > 0.75)
      groups.join(after, one_sided_follower.try_emplace(before, after).first->second);
  }
  return groups;
}

std::vector<Site> find_sites(const std::vector<Pair>& pairs, const Subjects& subjects) {
  const Owners owners = find_owners(pairs, subjects);
  std::map<Neighbours, Both<double>> counts;
  for_each_transition(subjects, owners,
                      [&](SideId side, size_t, const Transition& transition, Neighbours key) {
                        counts[key][side] += transition.count_per_step / double(subjects[side].runs.size());
                      });

  DisjointSets rearranged = rearranged_operations(counts, pairs);
  std::vector<Site> sites;
  std::vector<double> longest_gaps;
  std::map<Neighbours, size_t> positions;
  for_each_transition(
      subjects, owners, [&](SideId side, size_t run, const Transition& transition, Neighbours key) {
        const Neighbours place =
            is_recounted(counts[key]) ? Neighbours(pairs.size(), rearranged.leader_of(key.second)) : key;
        const auto [entry, is_new] = positions.try_emplace(place, sites.size());
        if (is_new) {
          Site& site = sites.emplace_back();
          longest_gaps.push_back(-1);
          for (const SideId each : kSides) {
            site[each].host.runs.resize(subjects[each].runs.size());
            site[each].usual_host = site[each].host;
          }
        }
        Site& site = sites[entry->second];
        if (double& longest = longest_gaps[entry->second]; transition.gap.mean > longest) {
          longest = transition.gap.mean;
          site.after = key.second;
        }
        for (const size_t pair : {key.second, key.first}) {
          if (std::ranges::count(site.neighbours, pair) == 0) site.neighbours.push_back(pair);
        }
        add_transition(site[side], transition, run, subjects[side], subjects.coverage.api_calls);
      });
  return sites;
}

bool always_positive(const Both<Sample>& metric) {
  return std::ranges::min(metric.base.runs) > 0 && std::ranges::min(metric.candidate.runs) > 0;
}

/// For each run, the median over `gauges` of its metric's ratio to that of all runs.
Both<Sample> common_factor(const std::vector<Both<Sample>>& gauges, const Subjects& subjects) {
  std::vector<double> centres;
  for (const Both<Sample>& gauge : gauges) {
    double sum = 0;
    for (const SideId side : kSides) {
      for (const double value : gauge[side].runs) sum += std::log(value);
    }
    centres.push_back(sum / double(subjects.run_count()));
  }
  Both<Sample> factors;
  for (const SideId side : kSides) {
    for (size_t run = 0; run < subjects[side].runs.size(); ++run) {
      std::vector<double> ratios;
      ratios.reserve(gauges.size());
      for (size_t index = 0; index < gauges.size(); ++index) {
        ratios.push_back(std::log(gauges[index][side].runs[run]) - centres[index]);
      }
      factors[side].add(std::exp(median_of(std::move(ratios))));
    }
  }
  return factors;
}

/// The median length in each run of each kind of call that does not wait for the GPU.
std::vector<Both<Sample>> call_gauges(const std::vector<Pair>& pairs, const Subjects& subjects) {
  std::vector<Both<Sample>> gauges;
  for (const Pair& pair : pairs) {
    if (pair.on_gpu() || pair.both(&Usage::count).smaller() < 0.99) continue;
    const CallClass call = pair.base.operation->call_class;
    if (call != CallClass::launch && call != CallClass::other && call != CallClass::copy) continue;
    Both<Sample> gauge;
    for (const SideId side : kSides) {
      gauge[side].runs.resize(subjects[side].runs.size());
      for (const Member& member : pair[side].members) {
        const Distribution& durations = subjects[side].runs[member.run]->operations[member.operation].steady;
        gauge[side].runs[member.run] = durations.median ? double(*durations.median) : durations.mean();
      }
    }
    if (always_positive(gauge)) gauges.push_back(std::move(gauge));
  }
  return gauges;
}

void gauge_speed(HostEvidence& host, const std::vector<Pair>& pairs, const Subjects& subjects) {
  std::vector<Both<Sample>> gauges;
  std::vector<double> per_launch;
  for (const Site& site : host.sites) {
    const Both<Sample> times{site.base.usual_host, site.candidate.usual_host};
    if (!subjects.coverage.api_calls || site.both(&SiteGap::count).differ_by(threshold::kNoticeably) ||
        !always_positive(times))
      continue;
    gauges.push_back(times);
    per_launch.push_back((times.base.mean() + times.candidate.mean()) / 2 / site.base.count);
  }
  // In a step of a few launches, the typical site may hold the job's own work and not a launch's.
  host.time_per_launch = std::min(median_of(per_launch), threshold::kAroundSyncNs);

  const std::vector<Both<Sample>> calls = call_gauges(pairs, subjects);
  if (gauges.size() >= kFewestGauges && !calls.empty()) {
    host.slowness = common_factor(calls, subjects);
    host.framework_cost =
        test_change(host.at_equal_speed(common_factor(gauges, subjects)), firm_noise(noise::kHostSite));
  }
  gauges.insert(gauges.end(), calls.begin(), calls.end());
  if (gauges.size() < kFewestGauges) gauges.clear();
  host.slowness = common_factor(gauges, subjects);
}

void test_stall(Site& site, Both<Sample> times, const HostEvidence& host, const Noise& assumed, double least,
                double family) {
  // The side with fewer launches here is granted their usual cost, and each at least that of one launch.
  const double launches = site.both(&SiteGap::count).delta();
  const double before_grant = times.candidate.mean() - times.base.mean();
  for (const SideId side : kSides) {
    const double granted = side == side_with_more(launches) ? 1 : 1 + std::abs(launches);
    for (double& time : times[side].runs) time += granted * host.time_per_launch;
  }
  // The grant excuses time, and must not make up a stall on the side that receives it.
  const double measured = part_within(times.candidate.mean() - times.base.mean(), before_grant);
  if (std::abs(measured) < least) return;
  const Test test = test_change(host.at_equal_speed(times), assumed);
  const Significance significance = test.significance(family);
  if (measured * test.delta() <= 0 || significance <= site.stall_significance) return;
  site.stall_significance = significance;
  site.stall = measured;
}

/// Each site is tested twice: the mean sees a stall in every fourth step, and the usual time sees a change
/// that one unrelated stall would blur. The chance of a false alarm is shared out by the sites' sizes.
void test_stalls(HostEvidence& host, const Subjects& subjects, double step, double family) {
  const auto size_of = [](const Site& site) { return site.base.host.mean() + site.candidate.host.mean(); };
  double total = 0;
  for (const Site& site : host.sites) total += size_of(site);
  const Noise assumed =
      firm_noise(subjects.fewest_steps() < threshold::kFewestSteps ? noise::kHostOnce : noise::kHostSite);
  const bool has_loops = subjects.all([](const Profile& run) { return run.steps.has_loop(); });
  for (Site& site : host.sites) {
    // A program with no loop passes most sites once, and may stall anywhere by chance.
    const double passes = site.both(&SiteGap::count).larger() * double(subjects.run_count()) / 2;
    if (!has_loops && passes < double(threshold::kFewestSteps)) continue;
    // In a random mix, how often two operations meet is chance. Only the time at each meeting can have
    // changed.
    const auto each_time =
        site.map([](const SiteGap& gap) { return gap.count > 0 ? gap.host.mean() / gap.count : 0; });
    if (subjects.mix.varies && site.both(&SiteGap::count).differ_by(threshold::kNoticeably) &&
        !each_time.differ_by(threshold::kTwofold))
      continue;
    for (const auto metric : {&SiteGap::host, &SiteGap::usual_host}) {
      test_stall(site, {site.base.*metric, site.candidate.*metric}, host, assumed,
                 threshold::kLeastStallShare * step, 2 * family * total / std::max(size_of(site), 1.0));
    }
  }
}

}  // namespace

Both<Sample> HostEvidence::at_equal_speed(Both<Sample> times) const {
  for (const SideId side : kSides) {
    for (size_t run = 0; run < times[side].runs.size(); ++run)
      times[side].runs[run] /= slowness[side].runs[run];
    times[side].step_variance /= std::pow(slowness[side].mean(), 2);
  }
  return times;
}

HostEvidence study_host(const std::vector<Pair>& pairs, const Subjects& subjects, double step,
                        double family) {
  HostEvidence host;
  const auto has_transitions = [](const Profile& run) { return !run.steps.transitions.empty(); };
  if (subjects.coverage.timeline && subjects.all(has_transitions)) host.sites = find_sites(pairs, subjects);
  gauge_speed(host, pairs, subjects);
  test_stalls(host, subjects, step, family);
  return host;
}

}  // namespace cudiff::analysis
