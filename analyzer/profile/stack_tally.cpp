#include "analyzer/profile/stack_tally.h"

#include <algorithm>

namespace cudiff {

void StackTally::add_slice(const StackSums& sums) {
  const Slice& slice = *reduction_.slice;
  NameTable& names = reduction_.names;
  const auto add = [&](std::map<StackId, StackUse>& uses, const std::vector<StackUse>& parts) {
    for (const StackUse& part : parts) {
      const StackId stack = names.of(part.stack);
      StackUse& use = uses[stack];
      use = {stack, use.count + part.count, saturating_sum(use.total, part.total)};
    }
  };
  for (size_t bucket = 0; bucket < sums.uses.size(); ++bucket) {
    if (slice.catalog.buckets()[bucket].is_in_margin) continue;
    const Catalog::Entry entry = slice.catalog.buckets()[bucket].entry;
    VariantSums& variant = sums_[{entry.operation, entry.variant}];
    add(variant.uses, sums.uses[bucket]);
    add(variant.running, sums.running[bucket]);
    for (const auto& [key, part] : sums.idle[bucket]) {
      const auto [source, id] = key;
      HostActivity activity =
          source == IdleSource::sampled ? slice.trace.host_activities[id] : HostActivity{id};
      activity.stack = names.of(activity.stack);
      activity.holder = names.of(activity.holder);
      variant.idle[{source, std::move(activity)}].add(part.total, part.longest);
    }
  }
}

void StackTally::finish() {
  for (const auto& [entry, sums] : sums_) {
    Variant& variant = reduction_.profile.operations[entry.first].variants[entry.second];
    for (const auto& [stack, use] : sums.uses) variant.by_stack.push_back(use);
    for (const auto& [stack, use] : sums.running) variant.running_before.push_back(use);
    for (const auto& [key, sum] : sums.idle) {
      IdleUse use{key.second, key.first, Nanoseconds(std::min(sum.total, 0x1p62)), {}};
      if (sum.longest.duration() >= kShortestSampledPause) use.longest = sum.longest;
      if (use.total > 0) variant.idle_before.push_back(std::move(use));
    }
    std::ranges::stable_sort(variant.by_stack, std::greater{}, &StackUse::total);
    std::ranges::stable_sort(variant.running_before, std::greater{}, &StackUse::total);
    std::ranges::stable_sort(variant.idle_before, std::greater{}, &IdleUse::total);
  }
}

}  // namespace cudiff
