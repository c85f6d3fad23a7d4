#pragma once

#include "analyzer/profile/beneath.h"
#include "analyzer/profile/example_steps.h"
#include "analyzer/profile/mix_tally.h"
#include "analyzer/profile/operation_table.h"
#include "analyzer/profile/operation_tally.h"
#include "analyzer/profile/run_facts.h"
#include "analyzer/profile/sequence_tally.h"
#include "analyzer/profile/stack_tally.h"
#include "analyzer/profile/step_tally.h"
#include "analyzer/profile/transfer_tally.h"

namespace cudiff {

/// What can be summed over a slice without the others, and so on any thread.
struct SliceSums {
  explicit SliceSums(const Slice& slice) : stacks(sum_stacks(slice)), standouts(find_standouts(slice)) {}

  StackSums stacks;
  std::vector<Standout> standouts;
};

/// Builds a Profile from the slices of a run, which come in order and need not outlive their turn.
class Reducer {
 public:
  /// `run` gives all but the events. `model` is a slice with steady steps, from which the kinds of step and
  /// the typical one are taken; the run is about `scale` times as long.
  Reducer(const Trace& run, Slice& model, double scale);

  // Each slice goes through both.
  void add_steps(Slice& slice, StepWalker& walker);
  void add_sums(const SliceSums& sums);

  const std::vector<Step>& steps() const { return steps_.steps(); }
  /// A step must have been steady. `new_index` gets each operation's final index, by that in the entries.
  Profile finish(std::vector<Index>& new_index);

 private:
  Reduction& begin(Slice& model, double scale);
  void turn_to(Slice& slice);
  // These two may run side by side.
  void tally_order(const StepPart& part);
  void tally_operations(const StepPart& part);

  static constexpr size_t kCacheLineBytes = 64;

  const Trace& run_;
  Reduction reduction_;
  OperationTable table_{reduction_.profile, reduction_.names};
  StepTally steps_;
  SequenceTally sequence_{reduction_};
  TransferTally transfers_{reduction_};
  ExampleTally examples_{reduction_};
  alignas(kCacheLineBytes) OperationTally operations_{reduction_};  ///< Apart from what tally_order writes.
  MixTally mix_{reduction_};
  BeneathTally beneath_{reduction_};
  StackTally stacks_{reduction_};
  StartupTally startup_;
};

}  // namespace cudiff
