#pragma once

#include "collector/tracer/library_calls/call_observer.h"
#include "collector/tracer/library_calls/gemm_description.h"

namespace cudiff::collector {

/// Gives cuBLAS calls their problems. LibraryHooks describes the functions.
class GemmObserver {
 public:
  explicit GemmObserver(CallObserver& calls) : calls_(calls) {}

  void gemm_called(Callee callee, const GemmArguments& arguments);
  void matmul_called(Callee callee, const MatmulArguments& arguments);
  Workspace& workspace_of(void* handle) { return workspaces_.at(handle, handle); }

 private:
  template <typename Arguments>
  void report(Callee callee, const Arguments& arguments, void* handle);

  CallObserver& calls_;
  QueryCache<CublasQueries> queries_;
  AddressMap<Workspace> workspaces_;
};

}  // namespace cudiff::collector
