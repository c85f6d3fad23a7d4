#pragma once

#include <map>

#include "analyzer/profile/reduction.h"
#include "analyzer/profile/stack_sums.h"

namespace cudiff {

/// Gathers each Variant's `by_stack`, `idle_before` and `running_before`.
class StackTally {
 public:
  explicit StackTally(Reduction& reduction) : reduction_(reduction) {}

  void add_slice(const StackSums& sums);
  /// The variants must still be in the OperationTable's order.
  void finish();

 private:
  struct VariantSums {
    std::map<StackId, StackUse> uses, running;
    std::map<std::pair<IdleSource, HostActivity>, IdleSum> idle;
  };

  Reduction& reduction_;
  std::map<std::pair<Index, Index>, VariantSums> sums_;  ///< By operation and variant.
};

}  // namespace cudiff
