#pragma once

#include <cstddef>
#include <cstdint>

/// Every number that expresses a judgement about runs. Limits on size and memory stand beside what they
/// limit.
namespace cudiff::threshold {

// Significance.

/// Four families of tests can each fail a comparison, so each gets a quarter of 2%.
inline constexpr double kSignificantLevel = 0.005;
/// The usual level, at which a change is worth a mention.
inline constexpr double kUnconfirmedLevel = 0.05;
/// Of the step, or of twice the GPU time if that is less: the least that makes a finding.
inline constexpr double kNotableShare = 0.004;
/// Of the largest significant finding. An unconfirmed one below it only distracts.
inline constexpr double kMinorShare = 0.25;
/// Per cause and direction. Smaller operations are summed into one finding.
inline constexpr size_t kMostSingleFindings = 5;
/// Of the step: the least saving that a summary reports.
inline constexpr double kWorthSaving = 0.02;
/// A host stall outweighs a change in GPU time only if it is this many times as large.
inline constexpr double kDwarfing = 10;
/// With fewer steady steps, a single stall can pass for a change.
inline constexpr int64_t kFewestSteps = 3;
/// Over all runs of a side. One may be the machine's doing, however long it is.
inline constexpr double kFewestStalls = 2;
/// Of the GPU records. A few are usual at the end of a run.
inline constexpr double kMostUntimed = 0.01;

// When two values differ. Each is a share of the smaller value.

/// Beyond rounding and the edges of a recording: counts, clocks and FLOPs.
inline constexpr double kSlightly = 0.02;
/// Beyond what repeats of one job show: thread counts, memory, typical calls.
inline constexpr double kNoticeably = 0.05;
/// Enough to be a cause by itself.
inline constexpr double kClearly = 0.1;
/// Beyond what a slower host or a busier GPU explains.
inline constexpr double kMarkedly = 0.2;
/// Another size of work, not the same work at another speed.
inline constexpr double kGreatly = 0.5;
/// Twice as much.
inline constexpr double kTwofold = 1;

// Shares of a whole.

/// Too little to judge by.
inline constexpr double kTrace = 0.002;
/// The least part that is named as evidence.
inline constexpr double kSome = 0.1;
/// The part that explains a change.
inline constexpr double kMost = 0.5;
/// What remains is helper kernels or jitter.
inline constexpr double kNearlyAll = 0.9;

// Steps, and the mix of work in them.

/// An event that lasts through this many later steps runs beside them, and is no part of any.
inline constexpr size_t kFewestBackgroundSteps = 4;
/// Standard errors within which two counts or sizes differ by chance.
inline constexpr double kChanceDeviations = 3;
/// Operations in fixed proportion that make an activity, such as a prefill or an update.
inline constexpr size_t kFewestInActivity = 3;
/// Random work that a run should have held this often is missing by chance once in 150 times.
inline constexpr double kFewestExpectedOccasions = 5;
/// Standard deviation over mean. Waits for random arrivals have 1, and host work far less.
inline constexpr double kRandomVariation = 0.6;
/// With fewer, their scatter tells nothing.
inline constexpr double kFewestPauses = 5;

// Kernels.

/// Kernels differ by this share with what ran before them.
inline constexpr double kLeastKernelChange = 0.03;
/// A kernel's time differs by up to this share between graph replay and launch.
inline constexpr double kReplayShift = 0.3;
/// Of an operation's time, in kernels that the other side lacks: the choice changed.
inline constexpr double kOtherKernelsShare = 0.05;
/// A kernel this short is all overhead.
inline constexpr double kEmptyKernelNs = 2500;
/// Longer than any launch call that does not wait.
inline constexpr double kLongKernelNs = 30'000;
/// Shorter GEMMs are bound by latency, and gain nothing from tensor cores.
inline constexpr double kLargeGemmNs = 100'000;
/// Of their time. Large GEMMs ran 5 to 8 times as fast in TF32 on an H200; this assumes 3.
inline constexpr double kTf32Gain = 2.0 / 3;
/// Of their time. A bf16 GEMM ran at 107 TFLOP/s, and its aligned neighbour at 156.
inline constexpr double kAlignmentGain = 1.0 / 3;
/// So many kernels do not change together through their code.
inline constexpr size_t kFewestUnrelatedKernels = 5;
/// With this many running more often, a part of the model is repeated.
inline constexpr size_t kFewestRepeatedOperations = 6;
/// With fewer on both sides, one replaced kernel would look like another program.
inline constexpr size_t kFewestKernelNames = 8;
/// A kernel with more grids serves free sizes, and no one of them tells much.
inline constexpr size_t kMostShapes = 48;
/// Time follows size if it grows at least as this power of it.
inline constexpr double kFollowsSize = 0.3;
/// Of each side's kernel time. Below it, the report doubts that they run the same job.
inline constexpr double kLeastInCommon = 0.25;

// Copies.

/// Up to here a copy takes less time on the link than in its call.
inline constexpr double kTinyCopyBytes = 128 << 10;
/// Up to here a copy is a value that the host waits for, and pinning gains nothing.
inline constexpr double kValueBytes = 64 << 10;
/// Up to here copies from the GPU are single numbers, whose cost is the sync and not the transfer.
inline constexpr double kScalarBytes = 64;
/// From here a pinned copy comes near the link's rate.
inline constexpr double kLargeCopyBytes = 1 << 20;
/// Copies in a row that count as one transfer in pieces.
inline constexpr double kFewestPieces = 4;
/// Of a link's rate, after protocol overhead.
inline constexpr double kReachableLinkShare = 0.8;
/// Bytes per second that pinned copies reach over PCIe 3.0 x16.
inline constexpr double kModestLinkRate = 12e9;
/// A longer copy call is staging data, which is the copy's cost and not a launch's.
inline constexpr double kStagingCallNs = 50'000;

// GPU memory.

/// Allocators take memory from the driver in blocks of tens of MiB, so less may be rounding.
inline constexpr double kLeastMemoryChange = 64 << 20;
/// With fewer steady steps, a cache that is still filling cannot be told from a leak.
inline constexpr size_t kFewestGrowthSteps = 8;

// The host.

/// Of the step: the least change at one launch site that is tested.
inline constexpr double kLeastStallShare = 0.01;
/// Of the step: the least change in one API call that is tested.
inline constexpr double kLeastCallShare = 0.005;
/// Libraries make shorter calls around each launch.
inline constexpr double kTrivialCallNs = 10'000;
/// Framework time that comes with a sync, as for .item() and a print.
inline constexpr double kAroundSyncNs = 100'000;
/// Per launch. Less host time may come with a sync or a copy; more has a cause of its own.
inline constexpr double kLongStallNs = 250'000;
/// A host that only dispatches gets to its next launch sooner.
inline constexpr double kLongestDispatchNs = 500'000;
/// In all. A line that takes less may have slipped between the host's samples in one of the runs.
inline constexpr double kLeastSampledNs = 20e6;
/// Fewer launches or syncs per step are not worth restructuring.
inline constexpr double kFewestHabitual = 8;
/// With fewer host timings, a change in one could pass for the host's speed.
inline constexpr size_t kFewestGauges = 4;
/// Nobody waits for less start-up than this.
inline constexpr double kLeastStartupNs = 100e6;

// The steps whose events a Profile keeps beside the typical one.

/// An event or gap stands out if it is this many times as long as any like it in the typical step,
inline constexpr double kAtypicalRatio = 2;
/// and longer by this share of that step, which is wide enough to see on a timeline.
inline constexpr double kAtypicalStepShare = 0.05;
/// Of the run: those that add up to less cannot lead a report.
inline constexpr double kAtypicalRunShare = 0.01;

// The machine, and ranks.

/// Between page faults or migrations. In a shorter pause the driver is still at work on them.
inline constexpr int64_t kPagingPauseNs = 200'000;
/// A GPU is handed from process to process for about 2 ms at a time. Its own gaps are far shorter than this.
inline constexpr double kLeastTimeSliceNs = 500'000;
/// Between two operations that are both queued.
inline constexpr double kLongestQueuedGapNs = 20'000;
/// A dependency holds work up at one or two launch sites in a step, and another process anywhere.
inline constexpr size_t kFewestInterruptedPlaces = 3;
/// Of the samples. Brief throttling is normal.
inline constexpr double kThrottledShare = 0.2;
/// Of the step: the least delay for which a rank is named.
inline constexpr double kStragglerShare = 0.05;
/// Standard deviations from the others at which a value stands out.
inline constexpr double kOutlierDeviations = 4;

// Watching a job's windows.

/// Of one kind of work: judging starts with the fewest, and the reference is fixed once it has the most.
inline constexpr size_t kFewestReferenceWindows = 3;
inline constexpr size_t kMostReferenceWindows = 12;
/// In a row. One window may hold a hiccup, or straddle two phases.
inline constexpr int kConfirmingWindows = 2;
/// In a row. A change that lasts this long needs only the usual level of significance.
inline constexpr int kLastingWindows = 8;
/// Half of the chance of a false alarm is spent on this many windows, and the rest on all later ones.
inline constexpr double kHalfSpentWindows = 100;
/// New highs of GPU memory that make a trend. A cache sets a few, and a neighbour one.
inline constexpr size_t kFewestMemoryRises = 5;
/// Of the memory in use, or of what is free if that is less: the least rise that is a new high.
inline constexpr double kLeastMemoryRise = 0.01;

}  // namespace cudiff::threshold

/// The relative standard deviation that each kind of metric is assumed to have between runs of identical
/// code. The values are somewhat above those measured on an H100 in a busy virtual machine.
namespace cudiff::noise {

inline constexpr double kAllKernels = 0.007;
inline constexpr double kOneKernel = 0.01;
/// A kernel bound by memory can be slower all through one process, by where its buffers lie: 14% was seen.
inline constexpr double kPlacement = 0.05;
inline constexpr double kPinnedCopy = 0.06;
inline constexpr double kPageableCopy = 0.2;
inline constexpr double kCollective = 0.15;
inline constexpr double kOverlap = 0.15;
inline constexpr double kHost = 0.28;
inline constexpr double kStartup = 0.2;
inline constexpr double kEndToEnd = 0.1;
/// Host time at one launch site or in one call, once the speed of the run's host is divided out.
inline constexpr double kHostSite = 0.15;
/// Host time in something that a run does once or twice, often with cold caches.
inline constexpr double kHostOnce = 0.5;

/// The length of a GPU event is also uncertain by this many nanoseconds, which matters for the shortest.
inline constexpr double kEventTiming = 120;
inline constexpr double kEventTimingAcrossTracers = 400;

}  // namespace cudiff::noise
