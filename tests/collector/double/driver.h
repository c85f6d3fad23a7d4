#pragma once

#include <cupti.h>

#include <cstddef>
#include <string>

/// What the doubles of the CUDA driver, CUPTI and cuBLAS offer each other and the test job.
namespace cudiff::doubles {

/// How CUPTI hears of the driver's work.
struct Listener {
  void (*record)(const void* record, size_t bytes);
  /// Returns whether the subscriber wanted it.
  bool (*callback)(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
};
void listen(Listener listener);

uint64_t now();
void step_clock(int64_t seconds);
/// CUPTI meets a fatal error and finalizes itself.
void break_cupti();

/// Modules are numbered from 1.
void load_module(const std::string& cubin);
void compile_ptx();
void unload_module(uint32_t id);
/// Allocates managed memory, which faults and migrates both ways.
void use_managed_memory();
void add_conditional_node();

/// Stands for a CUgraphNode.
struct Node {
  uint64_t id;
  const char* kernel;
};

/// Emits a launch call and its kernel; while a graph is being captured, adds a node instead.
void launch(const char* kernel, bool timed = true);
/// A launch call that spends this long in the driver.
void launch_slowly(int milliseconds);
/// One pinned upload, one pageable download, one peer copy, a memset, an allocation, a JIT and a wait.
void do_one_of_everything();
void call_api(CUpti_runtime_api_trace_cbid id);
/// A wait that takes this long, and returns error 719.
void fail_to_synchronize(int milliseconds);

void begin_capture();
/// With `as_child`, the nodes get new ids without a callback, as those of a child graph do.
void instantiate(bool as_child);
void replay();

}  // namespace cudiff::doubles
