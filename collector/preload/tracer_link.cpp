#include "collector/preload/tracer_link.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "collector/preload/libc_lookup.h"
#include "collector/preload/message.h"
#include "collector/preload/modules.h"

namespace cudiff::preload {
namespace {

char library_path[PATH_MAX];
constinit std::atomic<pid_t> injected_process = 0;
constinit std::atomic<bool> job_has_profiler = false;

bool is_in_global_scope() {
  void* program = dlopen(nullptr, RTLD_LAZY);
  return libc_dlsym()(program, "cublasSgemm_v2") != nullptr &&
         libc_dlsym()(program, "InitializeInjection") != nullptr;
}

const collector::TracerHooks* load_tracer() {
  if (library_path[0] == '\0') prepare_tracer_link();  // A constructor that runs before ours is using CUDA.
  const char* slash = std::strrchr(library_path, '/');
  if (slash == nullptr) return nullptr;
  char path[PATH_MAX + 32];
  std::snprintf(path, sizeof path, "%.*s/libcudiff_tracer.so", static_cast<int>(slash - library_path),
                library_path);
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  void* start = library == nullptr ? nullptr : libc_dlsym()(library, collector::kStartTracerSymbol);
  if (start == nullptr) {
    const char* reason = dlerror();
    collector::say("not recording: ", reason == nullptr ? path : reason);
    return nullptr;
  }
  return reinterpret_cast<collector::StartTracer>(start)(
      {CUDIFF_VERSION, libc_dlsym(), is_in_global_scope()});
}

}  // namespace

const char* prepare_tracer_link() { return realpath(own_module().path, library_path); }

bool was_injected() { return injected_process != 0; }

const collector::TracerHooks* tracer_of_this_process() {
  const collector::TracerHooks* hooks = tracer();
  return hooks != nullptr && injected_process == getpid() ? hooks : nullptr;
}

void yield_to_profiler() {
  job_has_profiler = true;
  if (const collector::TracerHooks* hooks = tracer_hooks) hooks->step_aside();
}

// NOLINTNEXTLINE(readability-identifier-naming): the driver looks for this name during cuInit.
CUDIFF_EXPORT int InitializeInjection() {
  if (injected_process.exchange(getpid()) != 0) return 1;
  if (job_has_profiler) {
    collector::say("stepped aside and recorded nothing: the job started a profiler of its own");
    return 1;
  }
  pthread_atfork(nullptr, nullptr, [] { tracer_hooks = nullptr; });
  tracer_hooks = load_tracer();
  dlerror();
  if (job_has_profiler) yield_to_profiler();  // Another thread started one meanwhile.
  return 1;
}

}  // namespace cudiff::preload
