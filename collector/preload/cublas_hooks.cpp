// The exports carry no symbol version, so they serve cuBLAS 11, 12 and 13 alike. They are declared with plain
// pointers and integers, which lets one signature stand for all element types.
//
// A job runs much other code between two GEMMs, so each function that a hook calls costs a cache miss. Until
// the tracer attaches, the hooks call none.

#include <library_types.h>

#include <cstddef>

#include "collector/preload/library_call.h"

namespace cudiff::preload {
namespace {

using collector::Callee;
using collector::GemmArguments;
using collector::kAbsent;
using collector::LibraryHooks;
using collector::MatmulArguments;
using Pointer = const void*;

void report_gemm(const LibraryHooks& hooks, Callee callee, const GemmArguments& arguments) {
  hooks.gemm_called(callee, arguments);
}
void report_gemm(const LibraryHooks& hooks, Callee callee, const MatmulArguments& arguments) {
  hooks.matmul_called(callee, arguments);
}

bool observes_gemms() {
  const collector::TracerHooks* hooks = tracer();
  return hooks != nullptr && hooks->has_attached.load(std::memory_order_relaxed);
}

template <typename Description, typename... Arguments>
int observe_gemm(Callee callee, const Description& description, Arguments... arguments) {
  const auto report = [&](const LibraryHooks& hooks, int status) {
    if (status == 0) report_gemm(hooks, callee, description);
  };
  return observe(report, callee, arguments...);
}

/// PyTorch resets and sets a workspace around every GEMM.
[[gnu::always_inline]] inline int note_workspace(int status, void* handle, int64_t bytes) {
  static constinit std::atomic<collector::Workspace*> latest = nullptr;
  const LibraryHooks* hooks = library_hooks();
  if (status != 0 || hooks == nullptr) return status;
  collector::Workspace* workspace = latest.load(std::memory_order_acquire);
  if (workspace == nullptr || workspace->handle != handle) {
    workspace = hooks->workspace_of(handle);
    latest.store(workspace, std::memory_order_release);
  }
  if (workspace != nullptr) workspace->bytes.store(bytes, std::memory_order_relaxed);
  return status;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses)
// clang-format off
#define HEAD(Int) void* handle, int op_a, int op_b, Int m, Int n, Int k, Pointer alpha
#define PASS_HEAD handle, op_a, op_b, m, n, k, alpha
#define COMMON .handle = handle, .transpose_a = op_a, .transpose_b = op_b, .m = m, .n = n, .k = k, \
               .pointers = {a, b, c}, .leading_dimensions = {lda, ldb, ldc}, .beta = beta
#define STRIDES .batch = batch, .strided = true, .strides = {stride_a, stride_b, stride_c}
#define OBSERVE(description, ...) \
  return observes_gemms() ? observe_gemm(callee, description, __VA_ARGS__) : pass_on(callee, __VA_ARGS__)
#define GEMM(name, parameters, description, ...) \
  CUDIFF_INTERPOSE(name, "libcublas", parameters, OBSERVE(description, PASS_HEAD, __VA_ARGS__))

#define TYPED(name, Int, type) GEMM(name, \
  (HEAD(Int), Pointer a, Int lda, Pointer b, Int ldb, Pointer beta, Pointer c, Int ldc), \
  (GemmArguments{COMMON, .types = {type, type, type}, .scale_type = type}), \
  a, lda, b, ldb, beta, c, ldc)
#define TYPED_BATCHED(name, Int, type) GEMM(name, \
  (HEAD(Int), Pointer a, Int lda, Pointer b, Int ldb, Pointer beta, Pointer c, Int ldc, Int batch), \
  (GemmArguments{COMMON, .types = {type, type, type}, .scale_type = type, .batch = batch, .pointer_arrays = true}), \
  a, lda, b, ldb, beta, c, ldc, batch)
#define TYPED_STRIDED(name, Int, type) GEMM(name, \
  (HEAD(Int), Pointer a, Int lda, int64_t stride_a, Pointer b, Int ldb, int64_t stride_b, Pointer beta, \
   Pointer c, Int ldc, int64_t stride_c, Int batch), \
  (GemmArguments{COMMON, .types = {type, type, type}, .scale_type = type, STRIDES}), \
  a, lda, stride_a, b, ldb, stride_b, beta, c, ldc, stride_c, batch)
#define TYPED_EX(name, Int, type) GEMM(name, \
  (HEAD(Int), Pointer a, int type_a, Int lda, Pointer b, int type_b, Int ldb, Pointer beta, \
   Pointer c, int type_c, Int ldc), \
  (GemmArguments{COMMON, .types = {type_a, type_b, type_c}, .scale_type = type}), \
  a, type_a, lda, b, type_b, ldb, beta, c, type_c, ldc)

#define EX_TYPES .types = {type_a, type_b, type_c}, .compute_type = compute, .algorithm = algorithm
#define EX(name, Int, unused) GEMM(name, \
  (HEAD(Int), Pointer a, int type_a, Int lda, Pointer b, int type_b, Int ldb, Pointer beta, \
   Pointer c, int type_c, Int ldc, int compute, int algorithm), \
  (GemmArguments{COMMON, EX_TYPES}), \
  a, type_a, lda, b, type_b, ldb, beta, c, type_c, ldc, compute, algorithm)
#define EX_BATCHED(name, Int, unused) GEMM(name, \
  (HEAD(Int), Pointer a, int type_a, Int lda, Pointer b, int type_b, Int ldb, Pointer beta, \
   Pointer c, int type_c, Int ldc, Int batch, int compute, int algorithm), \
  (GemmArguments{COMMON, EX_TYPES, .batch = batch, .pointer_arrays = true}), \
  a, type_a, lda, b, type_b, ldb, beta, c, type_c, ldc, batch, compute, algorithm)
#define EX_STRIDED(name, Int, unused) GEMM(name, \
  (HEAD(Int), Pointer a, int type_a, Int lda, int64_t stride_a, Pointer b, int type_b, Int ldb, int64_t stride_b, \
   Pointer beta, Pointer c, int type_c, Int ldc, int64_t stride_c, Int batch, int compute, int algorithm), \
  (GemmArguments{COMMON, EX_TYPES, STRIDES}), \
  a, type_a, lda, stride_a, b, type_b, ldb, stride_b, beta, c, type_c, ldc, stride_c, batch, compute, algorithm)

#define BOTH_WIDTHS(family, name, type) family(name, int, type) family(name##_64, int64_t, type)
#define ALL_TYPED(plain, stem, type) \
  BOTH_WIDTHS(TYPED, plain, type) \
  BOTH_WIDTHS(TYPED_BATCHED, stem##Batched, type) \
  BOTH_WIDTHS(TYPED_STRIDED, stem##StridedBatched, type)

ALL_TYPED(cublasHgemm, cublasHgemm, CUDA_R_16F)
ALL_TYPED(cublasSgemm_v2, cublasSgemm, CUDA_R_32F)
ALL_TYPED(cublasDgemm_v2, cublasDgemm, CUDA_R_64F)
ALL_TYPED(cublasCgemm_v2, cublasCgemm, CUDA_C_32F)
ALL_TYPED(cublasCgemm3m, cublasCgemm3m, CUDA_C_32F)
ALL_TYPED(cublasZgemm_v2, cublasZgemm, CUDA_C_64F)
BOTH_WIDTHS(TYPED, cublasZgemm3m, CUDA_C_64F)
BOTH_WIDTHS(TYPED_EX, cublasSgemmEx, CUDA_R_32F)
BOTH_WIDTHS(TYPED_EX, cublasCgemmEx, CUDA_C_32F)
BOTH_WIDTHS(TYPED_EX, cublasCgemm3mEx, CUDA_C_32F)
BOTH_WIDTHS(EX, cublasGemmEx, kAbsent)
BOTH_WIDTHS(EX_BATCHED, cublasGemmBatchedEx, kAbsent)
BOTH_WIDTHS(EX_STRIDED, cublasGemmStridedBatchedEx, kAbsent)

CUDIFF_INTERPOSE(cublasLtMatmul, "libcublasLt",
  (void* handle, void* operation, Pointer alpha, Pointer a, void* layout_a, Pointer b, void* layout_b, Pointer beta,
   Pointer c, void* layout_c, Pointer d, void* layout_d, Pointer algorithm, void* workspace, size_t bytes, void* stream),
  OBSERVE((MatmulArguments{operation, {layout_a, layout_b, layout_c, layout_d}, {a, b, d}, beta, algorithm, bytes}),
          handle, operation, alpha, a, layout_a, b, layout_b, beta, c, layout_c, d, layout_d, algorithm, workspace,
          bytes, stream))

CUDIFF_INTERPOSE(cublasSetWorkspace_v2, "libcublas", (void* handle, void* workspace, size_t bytes),
  return note_workspace(pass_on(callee, handle, workspace, bytes), handle, static_cast<int64_t>(bytes)))
// Setting the stream puts a handle back on cuBLAS's own pool.
CUDIFF_INTERPOSE(cublasSetStream_v2, "libcublas", (void* handle, void* stream),
  return note_workspace(pass_on(callee, handle, stream), handle, kAbsent))
CUDIFF_INTERPOSE(cublasDestroy_v2, "libcublas", (void* handle),
  note_workspace(0, handle, kAbsent); return pass_on(callee, handle))
// clang-format on
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)

}  // namespace cudiff::preload
