#pragma once

#include <atomic>
#include <cstdint>

/// What libcudiff.so and libcudiff_tracer.so know of each other. Plain data only: the preloaded side has no
/// C++ runtime.
namespace cudiff::collector {

inline constexpr int kAbsent = -1;

/// The arguments of a cuBLAS GEMM of any flavour, with cuBLAS's own enumeration values.
struct GemmArguments {
  void* handle;
  int transpose_a, transpose_b;
  int64_t m, n, k;
  const void* pointers[3];  ///< A, B, C.
  int64_t leading_dimensions[3];
  const void* beta;
  int types[3];
  int compute_type = kAbsent;
  int algorithm = kAbsent;
  int scale_type = kAbsent;
  int64_t batch = 1;
  bool pointer_arrays = false;
  bool strided = false;
  int64_t strides[3] = {};
};

/// What a cuBLAS handle was last given. It lasts for good.
struct Workspace {
  explicit Workspace(const void* of_handle) : handle(of_handle) {}

  const void* handle;
  std::atomic<int64_t> bytes = kAbsent;  ///< Absent if the handle is on cuBLAS's own pool, or gone.
};

/// The arguments of cublasLtMatmul, whose descriptors the tracer reads back.
struct MatmulArguments {
  void* operation;
  void* layouts[4];         ///< A, B, C, D.
  const void* pointers[3];  ///< A, B, D.
  const void* beta;
  const void* algorithm;
  uint64_t workspace_bytes;
};

enum class ConvolutionPass : uint8_t { forward, backward_data, backward_filter };

/// The descriptors of a legacy cuDNN convolution. A gradient stands for the tensor that it belongs to.
struct ConvolutionArguments {
  ConvolutionPass pass;
  void *input, *filter, *output, *convolution;
  int algorithm = kAbsent;  ///< Absent in a search for one.
  int64_t workspace_bytes = kAbsent;
};

/// The values that cudnnBackendSetAttribute took, or cudnnBackendGetAttribute gave.
struct CudnnAttribute {
  void* descriptor;
  int name, type;
  int64_t count;
  const void* values;
};

enum class CollectiveKind : uint8_t {
  all_reduce,
  reduce_scatter,
  all_gather,
  all_to_all,
  broadcast,
  reduce,
  gather,
  scatter,
  send,
  receive
};

/// The arguments of an NCCL call, with NCCL's own enumeration values.
struct CollectiveArguments {
  CollectiveKind kind;
  void* communicator;
  uint64_t elements;
  int type, reduction, peer;
};

/// How NCCL communicators were made.
struct CommunicatorOrigin {
  void** made;  ///< Within a group, NCCL may fill this only when the group ends.
  int count = 1;
  void* parent = nullptr;
  const void* seed = nullptr;  ///< What all ranks have in common: the unique id, or the colour of a split.
  uint64_t seed_bytes = 0;
  int ranks = kAbsent, rank = kAbsent;
};

/// The function that a hook passed its call on to.
struct Callee {
  const char* name;
  void* address;
};

/// What the job asks of cuBLAS, cuDNN and NCCL. Any thread may call these. None throws.
struct LibraryHooks {
  /// If this returns true, end_call follows on the same thread.
  bool (*begin_call)();
  void (*end_call)();

  // Between those two, once the library has returned. Without an `accepted` argument, only if it accepted the
  // call.
  void (*gemm_called)(Callee, const GemmArguments&);
  void (*matmul_called)(Callee, const MatmulArguments&);
  void (*convolved)(Callee, const ConvolutionArguments&);
  void (*attribute_set)(Callee, const CudnnAttribute&);
  void (*attribute_read)(Callee, const CudnnAttribute&);
  void (*descriptor_finalized)(Callee, void* descriptor, bool accepted);
  void (*plan_executed)(Callee, void* plan);
  void (*collective_called)(Callee, const CollectiveArguments&, bool communicator_is_ready);
  void (*communicator_created)(const CommunicatorOrigin&);
  void (*group_started)();
  void (*group_ended)(bool accepted);

  // At any time.
  Workspace* (*workspace_of)(void* handle);  ///< Null if memory ran out.
  void (*descriptor_created)(void* descriptor, int type);
  void (*descriptor_destroyed)(void* descriptor);
  void (*communicator_destroyed)(void* communicator);
};

/// Any thread may call these. None throws.
struct TracerHooks {
  const LibraryHooks* libraries;           ///< Null if they are switched off.
  std::atomic<bool> has_attached = false;  ///< To CUPTI. Until then GEMMs are of no interest.

  /// A domain is null or a name whose address stays the same.
  void (*push_range)(const char* domain, const char* name);
  void (*pop_range)(const char* domain);
  uint64_t (*start_range)(const char* domain, const char* name);
  void (*end_range)(uint64_t id);
  void (*mark)(const char* domain, const char* name);

  /// Leaves CUPTI to a profiler that the job is starting.
  void (*step_aside)();
  // These two wait for a bounded time and are safe in a signal handler.
  void (*before_exec)();
  void (*before_exit)();
};

struct PreloadFacts {
  const char* version;  ///< Both libraries must come from one build.
  void* (*unhooked_dlsym)(void* handle, const char* name);
  bool hooks_in_place;  ///< False if the driver loaded libcudiff.so, rather than LD_PRELOAD.
};

/// The tracer's one export. It returns null, having said why, if nothing will be recorded.
using StartTracer = const TracerHooks* (*)(const PreloadFacts&);
inline constexpr const char* kStartTracerSymbol = "cudiff_start_tracer";

}  // namespace cudiff::collector
