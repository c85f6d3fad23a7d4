#include "collector/tracer/library_calls/gemm_observer.h"

namespace cudiff::collector {

template <typename Arguments>
void GemmObserver::report(Callee callee, const Arguments& arguments, void* handle) {
  const std::optional<int64_t> end = calls_.returned();
  if (!end) return;
  std::optional<GemmProblem> problem = describe(arguments, queries_.beside(callee.address));
  if (!problem) return;
  problem->function = callee.name;
  if (handle != nullptr)
    problem->workspace_bytes = workspace_of(handle).bytes.load(std::memory_order_relaxed);
  calls_.report(*end, *problem);
}

void GemmObserver::gemm_called(Callee callee, const GemmArguments& arguments) {
  report(callee, arguments, arguments.handle);
}

void GemmObserver::matmul_called(Callee callee, const MatmulArguments& arguments) {
  report(callee, arguments, nullptr);
}

}  // namespace cudiff::collector
