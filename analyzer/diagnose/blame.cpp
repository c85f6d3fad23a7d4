#include "analyzer/diagnose/blame.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "analyzer/diagnose/line_shares.h"
#include "analyzer/model/thresholds.h"

namespace cudiff::analysis {
namespace {

template <typename Share>
double total_excess(const std::vector<Share>& shares) {
  double total = 0;
  for (const Share& share : shares) total += share.excess;
  return total;
}

/// Names the lines after the first that have a marked share.
void add_other_lines(Finding& finding, const LineMatch& match, const std::vector<LineShare>& lines) {
  constexpr size_t kMostOtherLines = 3;
  std::vector<Index> places{lines.front().place};
  std::vector<std::string> names;
  for (const LineShare& line : lines) {
    if (line.place == kNoIndex || std::ranges::count(places, line.place) > 0 ||
        line.excess < threshold::kMarkedly * lines.front().excess || names.size() == kMostOtherLines)
      continue;
    places.push_back(line.place);
    names.push_back(position_of(match[line.place].frame));
  }
  if (!names.empty()) finding.set("other_lines", fmt::format("{}", fmt::join(names, ", ")));
}

/// Advice on how to find the code is of no use once it is found.
Advice advice_at_line(Advice advice) {
  return advice == Advice::remove_sync           ? Advice::remove_this_sync
         : advice == Advice::find_launching_code ? Advice::trim_line
                                                 : advice;
}

bool is_about_counts(Cause cause) {
  return cause == Cause::extra_sync || cause == Cause::allocation_churn || cause == Cause::fragmented_copy ||
         cause == Cause::launch_bound || cause == Cause::graph_lost;
}

/// Returns the line's place, or kNoIndex.
Index blame_work(Finding& finding, const LineMatch& match, std::span<const WeighedVariant> variants) {
  const bool by_count = is_about_counts(finding.cause) || finding.symptom == Symptom::call_recounted;
  const std::vector<LineShare> lines =
      split_work(match, variants, finding.worse ? SideId::candidate : SideId::base,
                 by_count ? Measure::count : Measure::time);
  if (lines.empty() || lines.front().place == kNoIndex) return kNoIndex;
  const LineShare& line = lines.front();
  const double share = line.excess / total_excess(lines);
  if (finding.symptom == Symptom::operations_together && share < threshold::kMost) return kNoIndex;

  const double backward = std::clamp(line.backward_excess / line.excess, 0.0, 1.0);
  const auto is_typical = [&](const StackShare& each) {
    return each.run->stacks[each.context.stack].backward_node.empty() != (backward >= threshold::kNearlyAll);
  };
  const auto typical = std::ranges::find_if(line.stacks, is_typical);
  const StackShare& stack = typical == line.stacks.end() ? line.stacks.front() : *typical;
  finding.context = stack.run->context_of(stack.context);
  finding.advice = advice_at_line(finding.advice);
  if (finding.advice == Advice::check_kernel_choice && match[line.place].base_line == 0)
    finding.advice = Advice::trim_line;
  if (backward > 1 - threshold::kNearlyAll && backward < threshold::kNearlyAll)
    finding.set("backward_share", backward);
  if (share < threshold::kNearlyAll) finding.set("location_share", share);
  add_other_lines(finding, match, lines);
  return line.place;
}

/// The function that the user's line calls, or null.
const SourceFrame* callee_of(const CallStacks& table, StackId stack) {
  const SourceFrame* location = table.location_of(stack);
  const SourceFrame* callee = nullptr;
  for (Index link = table[stack].innermost; link != kNoIndex; link = table.links[link].caller) {
    const SourceFrame* frame = &table.frames[table.links[link].frame];
    if (frame == location) return callee;
    callee = frame;
  }
  return nullptr;
}

void add_callee(Finding& finding, const LineShare& line) {
  std::map<std::string, double> times;
  double total = 0;
  for (const StackShare& stack : line.stacks) {
    total += stack.amount;
    if (const SourceFrame* callee = callee_of(stack.run->stacks, stack.context.stack))
      times[qualified_name(*callee)] += stack.amount;
  }
  const auto most = std::ranges::max_element(times, {}, &std::pair<const std::string, double>::second);
  if (most != times.end() && most->second >= threshold::kMost * total)
    finding.set("callee", most->first).set("callee_share", most->second / total);
}

Advice advice_on(const Occupation& occupation) {
  if (occupation.is_loading) return Advice::speed_up_loader;
  switch (occupation.state.value_or(HostState::running)) {
    case HostState::blocked:
      return Advice::avoid_blocking;
    case HostState::waiting_for_gil:
      return Advice::free_gil;
    case HostState::collecting_garbage:
      return Advice::collect_less;
    case HostState::starved:
      return Advice::give_more_cpu;
    default:
      return Advice::speed_up_line;
  }
}

/// `shares` begins with what the host mostly did.
void blame_host(Finding& finding, const LineMatch& match, const std::vector<OccupationShare>& shares,
                bool has_base) {
  const OccupationShare& share = shares.front();
  const Occupation& occupation = share.occupation;
  const LineShare& line = share.lines.front();
  const StackShare& stack = line.stacks.front();
  finding.context = stack.run->context_of(stack.context);
  if (finding.cause == Cause::recompilation) return;

  finding.cause = Cause::host_gap;
  finding.symptom = !has_base               ? Symptom::host_seen
                    : occupation.is_loading ? Symptom::loader_wait
                                            : Symptom::host_busy;
  finding.advice = advice_on(occupation);
  finding.set("seen_ns_per_step",
              Both<std::optional<double>>{has_base ? std::optional(share.idle.base) : std::nullopt,
                                          share.idle.candidate});
  if (occupation.is_loading) finding.set("host_state", "loading");
  if (occupation.state) finding.set("host_state", std::string(to_string(*occupation.state)));
  if (!occupation.detail.empty())
    finding.set(occupation.state == HostState::starved ? FactId("starved_by") : FactId("blocked_on"),
                occupation.detail);
  if (const SourceFrame* waiter = stack.run->stacks.location_of(stack.waiter))
    finding.set("waiter", position_of(*waiter));
  if (!occupation.is_loading) add_callee(finding, line);

  std::vector<LineShare> lines = share.lines;
  for (const OccupationShare& each : std::span(shares).subspan(1)) {
    if (occupation.place != kNoIndex) lines.insert(lines.end(), each.lines.begin(), each.lines.end());
  }
  std::stable_sort(lines.begin() + 1, lines.end(),
                   [](const LineShare& one, const LineShare& other) { return one.excess > other.excess; });
  add_other_lines(finding, match, lines);
}

/// The machine, or the run as a whole, is at fault and no line.
bool has_no_line(const Finding& finding) {
  return finding.cause == Cause::device_state || finding.cause == Cause::gpu_contention ||
         finding.cause == Cause::startup_slower || finding.cause == Cause::memory_growth ||
         finding.symptom == Symptom::blocking_launches || finding.symptom == Symptom::other_work;
}

class ClaimBlamer {
 public:
  ClaimBlamer(const Evidence& evidence, std::deque<Claim>& claims)
      : evidence_(evidence),
        claims_(claims),
        runs_(evidence.subjects.map([](const Subject& subject) { return subject.runs; })),
        match_(runs_) {}

  /// Claims come in order of precedence, so a stall's first claim is its most specific.
  void run() {
    for (Claim& claim : claims_) {
      if (claim.cause == Cause::host_gap || claim.cause == Cause::recompilation) {
        blame_stall(claim);
      } else if (claim.symptom == Symptom::host_slower) {
        blame_rest(claim);
      } else if (!has_no_line(claim)) {
        const Index place = blame_work(claim, match_, variants_of(leading_rows(claim)));
        if (claim.cause == Cause::api_slower) fold_into_compiling(claim, place);
        if (is_all_at_line(claim, place)) note_line(claim, place);
      }
    }
    for (auto& [line, claims] : at_lines_) join_at_line(claims);
    fold_backward_into_gil();
  }

 private:
  struct Stall {
    Claim* claim = nullptr;
    Occupation occupation;
    Index place = kNoIndex;
  };

  /// Calls that come with GPU work only follow it, unless the claim is about calls.
  std::vector<size_t> leading_rows(const Claim& claim) const {
    std::vector<size_t> rows = claim.rows;
    std::erase_if(rows, [&](size_t row) {
      return evidence_.pairs[row].on_gpu() != evidence_.pairs[claim.rows.front()].on_gpu();
    });
    return rows;
  }

  template <typename Pairs>
  std::vector<WeighedVariant> variants_of(const Pairs& pairs) const {
    std::vector<WeighedVariant> variants;
    for (const size_t pair : pairs) {
      for (const SideId side : kSides) {
        for (const Member& member : evidence_.pairs[pair][side].members) {
          for (const Index variant : member.variants)
            variants.push_back(weigh(runs_, side, member.run, member.operation, variant));
        }
      }
    }
    return variants;
  }

  /// The operations that end a site's gaps, with all the pairs that they were split into.
  std::vector<WeighedVariant> variants_after(const Site& site) const {
    std::set<std::string_view> keys;
    for (const SideId side : kSides) {
      if (site[side].longest)
        keys.insert(runs_[side][site[side].run]->operations[site[side].longest->after].key);
    }
    std::vector<WeighedVariant> variants = all_variants(runs_);
    std::erase_if(variants, [&](const WeighedVariant& each) { return !keys.contains(each.operation->key); });
    return variants;
  }

  /// Host work that the GPU's queue hides costs the step little or nothing yet, and is named all the same.
  bool blame_hidden_work(Claim& claim, const Site& site) {
    const double added = site.candidate.host.mean() - site.base.host.mean();
    if (!claim.worse || !claim.significant || !evidence_.could_decide(added) ||
        std::max(claim.idle, site.added_idle()) > threshold::kSome * added)
      return false;
    const std::vector<LineShare> lines = split_running(match_, variants_after(site), SideId::candidate);
    if (lines.empty() || lines.front().place == kNoIndex || lines.front().excess < threshold::kMost * added)
      return false;
    const StackShare& stack = lines.front().stacks.front();
    claim.context = stack.run->context_of(stack.context);
    claim.symptom = Symptom::host_hidden;
    claim.advice = Advice::none;
    claim.timed = evidence_.is_notable(claim.idle) && claim.idle > 0;
    claim.set("seen_ns_per_step", lines.front().amount);
    add_callee(claim, lines.front());
    return true;
  }

  void blame_stall(Claim& claim) {
    if (!claim.site) return;
    const Site& site = evidence_.host.sites[*claim.site];
    if (claim.cause == Cause::host_gap && blame_hidden_work(claim, site)) return;
    const std::vector<OccupationShare> shares = split_idle(match_, variants_after(site), claim.faulty_side());
    const double idle = std::min(std::abs(claim.idle), std::abs(site.added_idle()));
    if (shares.empty() || total_excess(shares) < threshold::kMost * idle) return;
    settle(claim, shares);
    // A transition with a stack has the ranges of the next call, and not those around the wait.
    if (const SiteGap& gap = site[claim.faulty_side()]; gap.longest && gap.longest->stack == 0)
      claim.context.range = runs_[claim.faulty_side()][gap.run]->names[gap.longest->range];
  }

  /// Idle time all through the step has one cause if the host was seen at one thing for most of it.
  void blame_rest(Claim& claim) {
    std::vector<OccupationShare> shares = split_idle(match_, all_variants(runs_), claim.faulty_side());
    for (OccupationShare& share : shares) {
      if (const Claim* owner = owner_of(share.occupation, claim)) share.excess -= std::abs(owner->idle);
    }
    std::ranges::stable_sort(shares, std::greater{}, &OccupationShare::excess);
    if (shares.empty() || shares.front().excess < threshold::kMost * std::abs(claim.idle)) {
      if (claim.advice == Advice::profile_host) claim.advice = Advice::compare_lines;
      return;
    }
    const std::vector<Site>& sites = evidence_.host.sites;
    const auto worst = std::ranges::max_element(
        sites, {}, [&](const Site& site) { return claim.sign() * site.added_idle(); });
    if (worst != sites.end()) claim.site = worst - sites.begin();
    settle(claim, shares);
  }

  Claim* owner_of(const Occupation& occupation, const Claim& claim) const {
    const auto found = std::ranges::find_if(stalls_, [&](const Stall& stall) {
      return stall.occupation == occupation && stall.claim->worse == claim.worse;
    });
    return found == stalls_.end() ? nullptr : found->claim;
  }

  void settle(Claim& claim, const std::vector<OccupationShare>& shares) {
    const OccupationShare& share = shares.front();
    if (Claim* owner = owner_of(share.occupation, claim)) {
      owner->significant |= claim.significant;
      return fold(claim, *owner);
    }
    // Its metrics are for the whole step, as are those of the claims that may yet be folded into it.
    std::vector<OccupationShare> whole = shares;
    for (const OccupationShare& each : split_idle(match_, all_variants(runs_), claim.faulty_side())) {
      if (each.occupation == share.occupation) whole.front().idle = each.idle;
    }
    blame_host(claim, match_, whole, true);
    stalls_.push_back({&claim, share.occupation, share.lines.front().place});
  }

  static bool is_all_at_line(const Claim& claim, Index place) {
    const bool is_about_kernels = claim.cause == Cause::extra_gpu_work ||
                                  claim.cause == Cause::kernel_replaced ||
                                  claim.cause == Cause::kernel_slower;
    return is_about_kernels && claim.worse && claim.significant && claim.added() > 0 && place != kNoIndex &&
           !claim.metric("location_share");
  }

  /// A new line is one thing to mend, however many kernels it launches, and so is one operator's new work.
  /// An old line as a whole is not: it may call the entire model.
  void note_line(Claim& claim, Index place) {
    const CallContext& context = claim.context;
    if (match_[place].base_line == 0) {
      at_lines_[{place, "", {}}].push_back(&claim);
    } else if (claim.symptom == Symptom::operation_new && !context.framework_operator.empty()) {
      at_lines_[{place, context.framework_operator, context.stack}].push_back(&claim);
    }
  }

  static void join_at_line(const std::vector<Claim*>& claims) {
    if (claims.size() < 2) return;
    Claim* largest = std::ranges::max(claims, {}, &Claim::added);
    const double own = largest->added();
    for (Claim* claim : claims) {
      if (claim != largest) fold(*claim, *largest);
    }
    largest->set("same_line_ns_per_step", largest->added() - own);
  }

  /// Calls that have no stack are taken for the compiler's if they are new and cost far less.
  void fold_into_compiling(Claim& claim, Index place) {
    for (const Stall& stall : stalls_) {
      if (stall.claim->cause != Cause::recompilation || stall.claim->worse != claim.worse) continue;
      const bool is_minor = claim.symptom == Symptom::call_recounted &&
                            std::abs(claim.added()) < threshold::kMinorShare * std::abs(stall.claim->added());
      if (place == kNoIndex ? is_minor : place == stall.place) return fold(claim, *stall.claim);
    }
  }

  /// Autograd's thread needs the GIL too, so a thread that hogs it also draws out the backward pass.
  void fold_backward_into_gil() {
    for (const Stall& stall : stalls_) {
      if (!stall.occupation.awaits_backward) continue;
      Claim* hog = owner_of({.state = HostState::waiting_for_gil}, *stall.claim);
      if (hog && std::abs(hog->idle) > threshold::kMinorShare * std::abs(stall.claim->idle))
        fold(*stall.claim, *hog);
    }
  }

  /// A claim with no time left is dropped when the ledger closes.
  static void fold(Claim& claim, Claim& into) {
    into.idle += std::exchange(claim.idle, 0);
    into.gpu += std::exchange(claim.gpu, 0);
    for (const size_t row : claim.rows) {
      if (std::ranges::count(into.rows, row) == 0) into.rows.push_back(row);
    }
  }

  const Evidence& evidence_;
  std::deque<Claim>& claims_;
  SideProfiles runs_;
  LineMatch match_;
  std::vector<Stall> stalls_;
  std::map<std::tuple<Index, std::string, std::vector<SourceFrame>>, std::vector<Claim*>> at_lines_;
};

}  // namespace

void blame_lines(const Evidence& evidence, std::deque<Claim>& claims) {
  if (claims.empty() || !evidence.subjects.all([](const Profile& run) { return run.stacks.has_frames(); }))
    return;
  ClaimBlamer(evidence, claims).run();
}

void blame_lines(const Profile& profile, std::vector<Finding>& findings) {
  if (!profile.stacks.has_frames()) return;
  const SideProfiles runs{{}, {&profile}};
  const LineMatch match(runs);
  for (Finding& finding : findings) {
    std::vector<WeighedVariant> variants = all_variants(runs);
    if (finding.cause == Cause::host_gap || finding.cause == Cause::recompilation) {
      const std::vector<OccupationShare> shares = split_idle(match, variants, SideId::candidate);
      if (!shares.empty() &&
          shares.front().excess >= threshold::kMost * finding.saving_ns_per_step.value_or(0))
        blame_host(finding, match, shares, false);
    } else if (finding.operation_id && !has_no_line(finding)) {
      std::erase_if(variants, [&](const WeighedVariant& each) {
        return each.operation != &profile.operations[*finding.operation_id];
      });
      blame_work(finding, match, variants);
    }
  }
}

}  // namespace cudiff::analysis
