#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/distribution.h"
#include "analyzer/model/trace.h"

namespace cudiff {

/// Profile files store these numbers, and those of the other enumerations in model/ that spell theirs out.
enum class OperationKind : uint8_t {
  gemm = 0,  ///< Known by its problem. A GEMM kernel whose problem the file lacks is a `kernel`.
  convolution = 1,
  attention = 2,
  kernel = 3,
  collective = 4,
  copy = 5,
  memset = 6,
  api = 7,  ///< Outermost calls only: a driver call inside a runtime call is part of it.
};

/// Keyed by the problem that it solves, and not by a kernel's name.
constexpr bool is_problem(OperationKind kind) {
  return kind == OperationKind::gemm || kind == OperationKind::convolution ||
         kind == OperationKind::attention;
}

/// A kernel or a problem, but no collective.
constexpr bool is_compute(OperationKind kind) { return is_problem(kind) || kind == OperationKind::kernel; }

constexpr bool is_on_gpu(OperationKind kind) { return kind != OperationKind::api; }

/// Its speed depends on a link, or on other ranks.
constexpr bool is_transfer(OperationKind kind) {
  return kind == OperationKind::copy || kind == OperationKind::collective;
}

/// What a CUDA call does.
enum class CallClass : uint8_t {
  other,
  launch,
  graph_launch,
  copy,           ///< Asynchronous copies and memsets.
  blocking_copy,  ///< cudaMemcpy and its like.
  synchronize,
  allocate,  ///< Frees and host registration included.
  load,      ///< Modules, libraries, graph instantiation.
};

std::string_view to_string(OperationKind kind);
std::string_view to_string(CallClass call_class);

/// In an operation's GemmShape, a size that changes from step to step. Compare such operations per FLOP.
inline constexpr int64_t kVaryingSize = -1;

/// Where in the user's program something happened. Empty means unknown.
struct CallContext {
  std::string range;                    ///< The NVTX range around it, else the outermost framework operator.
  std::string framework_operator;       ///< The innermost that the file names.
  std::string backward_node;            ///< If set, the frames are those of the forward call.
  std::vector<SourceFrame> stack;       ///< Innermost first.
  std::optional<SourceFrame> location;  ///< The innermost frame of the user's own code.
};

/// A CallContext as a Profile stores it. The ids are into Profile::names.
struct ContextIds {
  /// The annotations around the call, outermost first, joined by "/", without the step's own mark.
  StringId range = 0;
  StringId framework_operator = 0;  ///< The innermost.
  StringId outer_operator = 0;
  StackId stack = 0;  ///< Into Profile::stacks.

  void set_context(const ContextIds& other) { *this = other; }
  bool operator==(const ContextIds&) const = default;
};

/// What Nsight Compute measured inside a kernel, as shares of the GPU's peak from 0 to 1.
struct KernelCounters {
  std::optional<double> occupancy;  ///< Achieved.
  std::optional<double> compute_throughput;
  std::optional<double> memory_throughput;

  bool operator==(const KernelCounters&) const = default;
};

/// One way in which an operation ran, with the call context of its longest event.
/// Counts here are of single GPU events or API calls.
struct Variant : ContextIds {
  /// `name` indexes Profile::names, for API calls too. Where an operation has very many variants, the
  /// cheapest are merged, and their grid and bytes are unknown.
  Work work;
  Index problem = kNoIndex;  ///< Into Profile::problems: types, math mode, workspace, alignment.
  int device = 0;

  Distribution steady;           ///< Durations in steady steps.
  std::optional<int64_t> bytes;  ///< In steady steps, in all.
  Nanoseconds call_time = 0;     ///< In steady steps, in all: host time in the calls that launched it.
  int64_t file_count = 0;        ///< In the whole file.
  Nanoseconds file_total = 0;
  KernelCounters counters;

  // Most time first. Empty if the file has neither stacks nor operators.
  std::vector<StackUse> by_stack;
  std::vector<IdleUse> idle_before;
  /// Where the host was seen running in long pauses before the launch, be the GPU idle or not.
  std::vector<StackUse> running_before;

  bool operator==(const Variant&) const = default;
};

/// How a count differs from step to step. Operations that run in fixed proportion have equal values.
struct Recurrence {
  int64_t occasions = 0;  ///< Stretches of steps with an unusual count. 0 if every step has the same.
  float error = 0;        ///< The relative standard error of the mean count.
  bool random = false;    ///< Else periodic.

  bool operator==(const Recurrence&) const = default;
};

/// An operation's steady occurrences of one size: FLOPs of a problem, blocks of a kernel, bytes of a copy.
struct SizePoint {
  double size = 0;  ///< 0 if unknown.
  double count = 0;
  double time = 0;      ///< In all.
  int64_t steps = 0;    ///< That hold any.
  float variation = 0;  ///< The relative standard deviation of their mean duration between those steps.

  bool operator==(const SizePoint&) const = default;
};

/// The factors that brought an operation to the step and mix of a comparison. They are already in its
/// metrics per step, but not in its distributions and variants. Files do not store them.
struct Weights {
  double count = 1;
  double time = 1;
  double amount = 1;  ///< FLOPs and bytes.

  bool operator==(const Weights&) const = default;
};

/// The unit that is compared. One occurrence is one event, or for a problem all the kernels of one call.
/// Metrics "per step" are means over the steady steps, and times are nanoseconds.
struct Operation {
  OperationKind kind = OperationKind::kernel;
  std::string key;    ///< Unique in its Profile, and equal across runs, tools and versions. Not for display.
  std::string label;  ///< Short, for people: "SGEMM nn m=650 n=32 k=2600", "copy HtoD", "elementwise add".
  std::optional<GemmShape> shape;                    ///< Kind gemm only.
  CopyDirection direction = CopyDirection::unknown;  ///< Kind copy only.
  CallClass call_class = CallClass::other;           ///< Kind api only.

  Distribution steady;  ///< Of occurrences in steady steps. Its count is 0 if it ran only outside them.
  double count_per_step = 0;
  double time_per_step = 0;
  Spread time_spread;  ///< Of its time per step. Zero for tables.
  /// Its share of the breakdown's busy time: less than time_per_step where it overlaps other work. Over all
  /// operations it sums to the devices' busy time. 0 for API calls.
  double exposed_per_step = 0;
  std::optional<double> flops_per_step;
  std::optional<double> bytes_per_step;
  /// Its time in each steady step, in order. Past kMostSeriesPoints steps, each point is the mean of a block
  /// of consecutive steps, the same blocks for all operations. Empty for tables.
  std::vector<float> series;
  std::optional<Nanoseconds> first_duration;  ///< Of its first occurrence in the file.

  std::optional<Recurrence> recurrence;  ///< Empty for tables and version 1 files.
  bool size_varies = false;              ///< Some sizes are missing from some of the steps in which it runs.
  std::vector<SizePoint> sizes;          ///< By size. Empty if every step has the same.
  Weights weights;

  std::vector<Variant> variants;  ///< Most steady time first. Never empty.

  bool is_compared() const { return steady.count > 0 && weights.count > 0; }
  bool on_gpu() const { return is_on_gpu(kind); }
  bool operator==(const Operation&) const = default;
};

inline constexpr size_t kMostSeriesPoints = 32;

}  // namespace cudiff
