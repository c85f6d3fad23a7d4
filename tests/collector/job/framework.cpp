// A framework's extension module: loaded RTLD_LOCAL, and linked to one cuBLAS and to CUPTI.

#include <cublasLt.h>
#include <cublas_v2.h>
#include <dlfcn.h>

#include <cstdio>
#include <string>

#include "tests/collector/double/driver.h"

namespace {

alignas(256) float memory[64];
auto* const handle = reinterpret_cast<cublasHandle_t>(memory);
const float kOne = 1;
const float kZero = 0;

int call_sgemm(decltype(&cublasSgemm_v2) sgemm, int m) {
  return sgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, m, 32, 2600, &kOne, memory, 656, memory + 1, 40, &kZero,
               memory + 4, 672);
}

int call_matmul(const std::string& flavour) {
  static cublasLtMatmulDesc_t operation;
  static cublasLtMatrixLayout_t a, b, d;
  const cublasOperation_t transposed = CUBLAS_OP_T;
  cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_TRANSA, &transposed, sizeof transposed);
  const int8_t fast = 1;
  cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_FAST_ACCUM, &fast, sizeof fast);
  cublasLtMatrixLayoutCreate(&a, CUDA_R_8F_E4M3, 30, 10, 32);
  cublasLtMatrixLayoutCreate(&b, CUDA_R_8F_E5M2, 30, 20, 48);
  cublasLtMatrixLayoutCreate(&d, CUDA_R_16BF, 10, 20, 16);
  const int32_t scale_mode = CUBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0, grouped = 2;
  if (flavour == "_mx")
    cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_B_SCALE_MODE, &scale_mode,
                                   sizeof scale_mode);
  if (flavour == "_grouped")
    cublasLtMatrixLayoutSetAttribute(d, CUBLASLT_MATRIX_LAYOUT_BATCH_MODE, &grouped, sizeof grouped);
  return cublasLtMatmul(nullptr, operation, &kOne, memory, a, memory, b, &kOne, memory, d, memory, d, nullptr,
                        memory, 4096, nullptr);
}

size_t profiled_records = 0;

/// Uses CUPTI as torch.profiler does, or with `subscribe` as the JAX profiler does.
int profile_three_launches(bool subscribe) {
  CUpti_SubscriberHandle subscriber = nullptr;
  const auto ignore = [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {};
  void* cupti = dlopen("libcupti.so.13", RTLD_LAZY | RTLD_NOLOAD);
  if (subscribe && reinterpret_cast<decltype(&cuptiSubscribe)>(dlsym(cupti, "cuptiSubscribe"))(
                       &subscriber, ignore, nullptr) != 0)
    return 1;
  cuptiActivityRegisterCallbacks(
      [](uint8_t** buffer, size_t* bytes, size_t*) { *buffer = new uint8_t[*bytes = 4096]; },
      [](CUcontext, uint32_t, uint8_t* buffer, size_t, size_t valid_bytes) {
        for (CUpti_Activity* record = nullptr; cuptiActivityGetNextRecord(buffer, valid_bytes, &record) == 0;)
          ++profiled_records;
        delete[] buffer;
      });
  cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  for (int launch = 0; launch < 3; ++launch) cudiff::doubles::launch("profiled");
  cuptiActivityFlushAll(0);
  std::printf("the profiler has %zu records\n", profiled_records);
  return 0;
}

}  // namespace

extern "C" int framework_call(const char* name) {
  const std::string call = name;
  const double zero = -0.0;
  if (call == "sgemm") return call_sgemm(cublasSgemm_v2, 650);
  if (call == "invalid") return call_sgemm(cublasSgemm_v2, -1);
  if (call.starts_with("matmul")) return call_matmul(call.substr(6));
  if (call == "newer_profiler") {
    void* function = dlsym(dlopen("libcupti.so.13", RTLD_LAZY | RTLD_NOLOAD), "cuptiActivitySetAttribute_v2");
    return reinterpret_cast<int (*)(void*, int, size_t*, void*)>(function)(nullptr, 0, nullptr, nullptr);
  }
  if (call == "workspace") return cublasSetWorkspace_v2(handle, memory, 1 << 20);
  if (call == "other_handle")
    return cublasSetWorkspace_v2(reinterpret_cast<cublasHandle_t>(memory + 4), memory, 4096);
  if (call == "stream") return cublasSetStream_v2(handle, nullptr);
  if (call == "looked_up" || call == "probed") {
    void* scope = call == "probed" ? RTLD_DEFAULT : dlopen("libcublas.so." MAJOR, RTLD_LAZY | RTLD_NOLOAD);
    return call_sgemm(reinterpret_cast<decltype(&cublasSgemm_v2)>(dlsym(scope, "cublasSgemm_v2")), 650);
  }
  if (call == "batched") {
    return cublasDgemmBatched(handle, CUBLAS_OP_T, CUBLAS_OP_N, 2, 3, 4, &zero, nullptr, 5, nullptr, 6, &zero,
                              nullptr, 7, 8);
  }
  if (call == "strided") {
    return cublasGemmStridedBatchedEx_64(handle, CUBLAS_OP_C, CUBLAS_OP_N, 5'000'000'000, 3, 4, &kOne, memory,
                                         CUDA_R_16F, 5, -1, memory, CUDA_R_16BF, 6, 0, &kOne, memory,
                                         CUDA_R_32F, 7, 90, 8, CUBLAS_COMPUTE_32F_FAST_TF32,
                                         CUBLAS_GEMM_DEFAULT_TENSOR_OP);
  }
  if (call == "default_scope") return dlsym(RTLD_DEFAULT, "cublasGetMathMode") == nullptr;
  return profile_three_launches(call == "subscribing_profiler");
}
