#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "analyzer/model/profile.h"
#include "analyzer/steps/step_plan.h"

namespace cudiff {

struct Slice;

/// For GEMMs whose sizes change from step to step: the shape with those sizes as kVaryingSize.
using ShapeFamilies = std::map<GemmShape, GemmShape>;
ShapeFamilies find_varying_shapes(const Trace& trace, const Launches& launches, const StepPlan& plan);

/// Sorts a slice's events and outermost calls into buckets of like ones, and says what operation each is.
class Catalog {
 public:
  /// A place in Profile::operations.
  struct Entry {
    Index operation = 0;
    Index variant = 0;
  };

  /// The events that share a work, a problem and a device, or the calls that share a name.
  struct Bucket {
    Index work = kNoIndex;  ///< kNoIndex for calls.
    StringId call_name = 0;
    Index problem = kNoIndex;
    int device = 0;
    bool problem_is_key = false;  ///< False for work that merely happened inside the problem's range.
    Index identity = 0;           ///< Into identities().
    // Of those that the slice owns.
    int64_t count = 0;
    Nanoseconds total = 0;
    Nanoseconds first_duration = 0;
    /// All its events precede the slice. Their calls may be unread, so what they are is not known.
    bool is_in_margin = false;
    Entry entry;  ///< Set by OperationTable, unless it is in the margin.
  };

  void fill(Slice& slice, const ShapeFamilies& families);

  /// Events first, in order of first use.
  std::vector<Bucket>& buckets() { return buckets_; }
  const std::vector<Bucket>& buckets() const { return buckets_; }
  /// The slice's operations, without metrics.
  const std::vector<Operation>& identities() const { return identities_; }

  Index bucket_of_row(Index row) const { return bucket_of_row_[row]; }
  Index bucket_of_call(Index call) const { return bucket_of_name_[trace_->api.name[call]]; }
  Index identity_of_row(Index row) const { return buckets_[bucket_of_row(row)].identity; }
  OperationKind kind_of_row(Index row) const { return identities_[identity_of_row(row)].kind; }
  const Entry& of_row(Index row) const { return buckets_[bucket_of_row(row)].entry; }
  Entry of_call(Index call) const { return buckets_[bucket_of_call(call)].entry; }

 private:
  void add_events(const Slice& slice);
  void identify_events(KernelNames& kernels, const ShapeFamilies& families);
  void add_calls(const Slice& slice);
  Index number_of(Operation identity);

  const Trace* trace_ = nullptr;
  std::vector<Bucket> buckets_;
  std::vector<Index> bucket_of_row_;
  std::vector<Index> bucket_of_name_;
  std::vector<Operation> identities_;
  std::unordered_map<std::string, Index> identity_ids_;
};

}  // namespace cudiff
