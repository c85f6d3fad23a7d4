#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/facts.h"
#include "analyzer/model/profile_operation.h"
#include "analyzer/util/time.h"

namespace cudiff {

enum class Cause : uint8_t {
  kernel_slower,
  kernel_replaced,
  precision_changed,
  misaligned,
  extra_gpu_work,
  pageable_copy,
  fragmented_copy,
  slow_copy,
  extra_sync,
  allocation_churn,
  api_slower,
  graph_lost,
  launch_bound,
  host_gap,
  lost_overlap,
  collective_slower,
  startup_slower,
  device_state,
  workload_changed,
  managed_memory,
  gpu_contention,
  memory_growth,
  recompilation,
};

/// The name that scripts see, spelt as the enumerator.
std::string_view cause_name(Cause cause);

/// The way in which a cause showed. It selects the wording, and is not part of any file format.
enum class Symptom : uint8_t {
  // Between two runs.
  operations_together,
  slower,
  slower_in_sum,
  other_kernel,
  other_operation,
  other_kernels,
  off_cudnn,
  onto_cudnn,
  fused_attention,
  fused_compiled,
  other_precision,
  other_alignment,
  operation_new,
  operation_recounted,
  more_bytes,
  more_conversions,
  more_layout_changes,
  more_fills,
  more_casts,
  part_repeated,
  now_pageable,
  new_pageable,
  more_pieces,
  more_syncs,
  blocking_launches,
  more_allocations,
  call_slower,
  call_recounted,
  compiles,
  graph_replaced,
  graph_split,
  more_launches,
  host_slower,
  longer_gap,
  host_busy,
  host_hidden,
  loader_wait,
  less_overlap,
  collective_slower,
  collective_waits,
  more_messages,
  other_message_size,
  more_paging,
  other_process,
  startup_longer,
  other_gpu,
  other_clock,
  all_kernels_slower,
  other_sizes,
  other_work,
  higher_peak,
  memory_grows,
  // In one run.
  tiny_copies,
  pageable_copies,
  split_transfer,
  below_link_rate,
  bound_by_copies,
  exposed_copies,
  exposed_collectives,
  syncs,
  gap,
  host_seen,
  many_launches,
  allocations,
  misaligned_gemms,
  plain_fp32,
  layout_changes,
  throttled,
  paging,
  compiled_from_ptx,
  shared_gpu,
};

/// What to try next.
enum class Advice : uint8_t {
  none,
  reproduce_gemm,
  record_shapes,
  profile_kernel,
  trace_graph_nodes,
  list_all_rows,
  check_launch_bounds,
  compare_code,
  check_kernel_data,
  find_grown_tensor,
  record_more_runs,
  check_attention_backend,
  benchmark_convolutions,
  restore_cudnn,
  check_kernel_choice,
  check_compilation,
  allow_tf32,
  use_tensor_cores,
  no_tf32_here,
  check_autocast,
  pad_sizes,
  use_channels_last,
  find_fills,
  find_casts,
  find_host_tensor,
  find_launching_code,
  trim_line,
  find_recomputation,
  pin_memory,
  keep_on_gpu,
  batch_copies,
  batch_device_copies,
  check_link,
  copy_less,
  remove_sync,
  remove_this_sync,
  unset_launch_blocking,
  keep_buffers,
  find_leak,
  find_peak,
  hoist_call,
  compare_drivers,
  stop_loading,
  fix_cudnn_shapes,
  restore_graph,
  join_graphs,
  launch_less,
  profile_host,
  compare_lines,
  rule_out_machine,
  check_input_loading,
  speed_up_loader,
  speed_up_line,
  avoid_blocking,
  collect_less,
  free_gil,
  give_more_cpu,
  compile_once,
  find_cpu_operator,
  check_streams,
  overlap_copies,
  overlap_collectives,
  check_nccl,
  check_buckets,
  find_late_rank,
  find_grown_message,
  prefetch_managed_memory,
  find_other_process,
  check_cold_caches,
  build_for_gpu,
  use_same_gpu,
  check_gpu_state,
  use_same_work,
};

/// An instance of something in the events of a run.
struct Location {
  size_t run = 0;      ///< Position among the runs of its side.
  size_t process = 0;  ///< Position among the processes of that run.
  Interval time;       ///< On the clock of that process's Trace.

  bool operator==(const Location&) const = default;
};

/// One of the operations or launch sites that a finding sums up.
struct FindingPart : Facts {
  std::string operation;
};

/// Why a step takes more or less time than before, or what is slow in one run. It holds no sentence;
/// report/wording.h words it.
struct Finding : Facts {
  Cause cause = Cause::kernel_slower;
  Symptom symptom = Symptom::slower;
  Advice advice = Advice::none;
  bool worse = true;  ///< The candidate is the side with the fault.

  std::string operation;  ///< The name of the operation that it is mostly about; empty if there is none.
  std::optional<size_t> operation_id;  ///< That operation's position in the candidate's Profile.
  CallContext context;
  Both<std::vector<std::string>> kernels;  ///< Those that took one another's place, the costliest first.
  std::vector<FindingPart> parts;          ///< The largest first.

  /// Time added to a step, negative if saved. Empty if the finding is not about the step's time.
  std::optional<double> delta_ns_per_step;
  std::optional<double>
      saving_ns_per_step;  ///< In one run: about what a fix would save. Savings may overlap.

  bool significant = true;  ///< False if noise could explain it.
  std::optional<double> p;  ///< Empty where counts or kinds of work show it, which needs no test.

  std::vector<size_t> rows;  ///< Into Comparison::operations, the most important first.
  std::optional<Location> base_location;
  std::optional<Location> location;  ///< In the candidate.
};

}  // namespace cudiff
