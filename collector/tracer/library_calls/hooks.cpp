#include "collector/tracer/library_calls/hooks.h"

#include "collector/tracer/guard.h"
#include "collector/tracer/library_calls/cudnn_observer.h"
#include "collector/tracer/library_calls/gemm_observer.h"
#include "collector/tracer/library_calls/nccl_observer.h"

namespace cudiff::collector {
namespace {

struct Observers {
  Observers(const CuptiSession& session, HostEventQueue& events) : calls(session, events) {}

  CallObserver calls;
  GemmObserver gemm{calls};
  CudnnObserver cudnn{calls};
  NcclObserver nccl{calls};
};
Observers* observers = nullptr;

template <auto kObserver, auto kMethod, typename... Arguments>
void guarded(Arguments... arguments) {
  guard([&] { ((observers->*kObserver).*kMethod)(arguments...); });
}

constexpr auto kGemm = &Observers::gemm;
constexpr auto kCudnn = &Observers::cudnn;
constexpr auto kNccl = &Observers::nccl;

constexpr LibraryHooks kLibraryHooks{
    .begin_call =
        [] {
          bool begun = false;
          guard([&] { begun = observers->calls.begin(); });
          return begun;
        },
    .end_call = CallObserver::end,
    .gemm_called = guarded<kGemm, &GemmObserver::gemm_called>,
    .matmul_called = guarded<kGemm, &GemmObserver::matmul_called>,
    .convolved = guarded<kCudnn, &CudnnObserver::convolved>,
    .attribute_set = guarded<kCudnn, &CudnnObserver::attribute_set>,
    .attribute_read = guarded<kCudnn, &CudnnObserver::attribute_read>,
    .descriptor_finalized = guarded<kCudnn, &CudnnObserver::descriptor_finalized>,
    .plan_executed = guarded<kCudnn, &CudnnObserver::plan_executed>,
    .collective_called = guarded<kNccl, &NcclObserver::collective_called>,
    .communicator_created = guarded<kNccl, &NcclObserver::communicator_created>,
    .group_started = guarded<kNccl, &NcclObserver::group_started>,
    .group_ended = guarded<kNccl, &NcclObserver::group_ended>,
    .workspace_of =
        [](void* handle) {
          Workspace* workspace = nullptr;
          guard([&] { workspace = &observers->gemm.workspace_of(handle); });
          return workspace;
        },
    .descriptor_created = guarded<kCudnn, &CudnnObserver::descriptor_created>,
    .descriptor_destroyed = guarded<kCudnn, &CudnnObserver::descriptor_destroyed>,
    .communicator_destroyed = guarded<kNccl, &NcclObserver::communicator_destroyed>,
};

}  // namespace

const LibraryHooks* observe_library_calls(const CuptiSession& session, HostEventQueue& events) {
  observers = new Observers(session, events);
  return &kLibraryHooks;
}

}  // namespace cudiff::collector
