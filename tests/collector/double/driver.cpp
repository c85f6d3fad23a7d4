// libcuda.so.1 without a GPU: it loads the injection library and makes up activity records.

#include "tests/collector/double/driver.h"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <deque>

namespace cudiff::doubles {
namespace {

constexpr int kMultiprocessors = 4;
constexpr int kThreadsPerMultiprocessor = 2048;

std::atomic<decltype(Listener::record)> on_record = nullptr;
std::atomic<decltype(Listener::callback)> on_callback = nullptr;
std::atomic<uint32_t> last_correlation = 0;
thread_local uint32_t unended_driver_call = 0;  ///< CUPTI takes all later calls to be part of it.
std::atomic<int64_t> clock_offset_ns = 0;
bool capturing = false;
std::deque<Node> captured;
std::deque<Node> executable;

template <typename Record>
void emit(const Record& record) {
  if (const auto listener = on_record.load()) listener(&record, sizeof record);
}

bool notify(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  const auto listener = on_callback.load();
  return listener != nullptr && listener(domain, id, data);
}

void notify_graph(CUpti_CallbackId id, Node* node, Node* original = nullptr) {
  CUpti_GraphData graph{.graph = reinterpret_cast<CUgraph>(&executable),
                        .node = reinterpret_cast<CUgraphNode>(node),
                        .originalNode = reinterpret_cast<CUgraphNode>(original),
                        .graphExec = reinterpret_cast<CUgraphExec>(&executable)};
  const CUpti_ResourceData resource{.resourceDescriptor = &graph};
  notify(CUPTI_CB_DOMAIN_RESOURCE, id, &resource);
}

/// The runtime's launch calls the driver's, which has callbacks but no record.
void notify_call(CUpti_CallbackId id, uint32_t correlation, uint32_t result, int milliseconds) {
  const CUpti_CallbackData enter{.callbackSite = CUPTI_API_ENTER, .correlationId = correlation};
  const CUpti_CallbackData exit{
      .callbackSite = CUPTI_API_EXIT, .functionReturnValue = &result, .correlationId = correlation};
  notify(CUPTI_CB_DOMAIN_RUNTIME_API, id, &enter);
  if (id == CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000) {
    const bool began = notify(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, &enter);
    if (milliseconds > 0) usleep(milliseconds * 1000);
    if (began && !notify(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, &exit))
      unended_driver_call = correlation;
  } else if (milliseconds > 0) {
    usleep(milliseconds * 1000);
  }
  notify(CUPTI_CB_DOMAIN_RUNTIME_API, id, &exit);
}

uint32_t emit_call(CUpti_CallbackId id, uint32_t result = 0, int milliseconds = 0) {
  CUpti_ActivityAPI call{.kind = CUPTI_ACTIVITY_KIND_RUNTIME,
                         .cbid = id,
                         .start = now(),
                         .threadId = static_cast<uint32_t>(syscall(SYS_gettid)),
                         .correlationId = unended_driver_call != 0 ? unended_driver_call : ++last_correlation,
                         .returnValue = result};
  notify_call(id, call.correlationId, result, milliseconds);
  call.end = now();
  emit(call);
  return call.correlationId;
}

template <typename Record>
Record gpu_record(CUpti_ActivityKind kind, uint32_t correlation) {
  Record record{};
  record.kind = kind;
  record.start = now();
  record.end = record.start + 1000;
  record.streamId = 7;
  record.correlationId = correlation;
  return record;
}

void emit_kernel(const char* name, uint32_t correlation, uint64_t node, bool timed) {
  auto kernel = gpu_record<CUpti_ActivityKernel9>(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, correlation);
  if (!timed) kernel.start = kernel.end = 0;
  kernel.name = name;
  kernel.gridX = 10, kernel.gridY = 2, kernel.gridZ = 1;
  kernel.blockX = 128, kernel.blockY = 1, kernel.blockZ = 1;
  kernel.registersPerThread = 40;
  kernel.staticSharedMemory = 100, kernel.dynamicSharedMemory = 20;
  kernel.localMemoryTotal_v2 = 576 * kMultiprocessors * kThreadsPerMultiprocessor;
  kernel.graphNodeId = node;
  emit(kernel);
}

void emit_copy(uint8_t direction, uint8_t source, uint8_t destination, uint64_t bytes) {
  auto copy = gpu_record<CUpti_ActivityMemcpy5>(CUPTI_ACTIVITY_KIND_MEMCPY,
                                                emit_call(CUPTI_RUNTIME_TRACE_CBID_cudaMemcpyAsync_v3020));
  copy.copyKind = direction, copy.srcKind = source, copy.dstKind = destination, copy.bytes = bytes;
  emit(copy);
}

void notify_module(CUpti_CallbackId id, CUpti_ModuleResourceData module) {
  const CUpti_ResourceData resource{.resourceDescriptor = &module};
  notify(CUPTI_CB_DOMAIN_RESOURCE, id, &resource);
}

CUresult driver_call(CUpti_CallbackId id) {
  for (const CUpti_ApiCallbackSite site : {CUPTI_API_ENTER, CUPTI_API_EXIT}) {
    const CUpti_CallbackData data{.callbackSite = site};
    notify(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  }
  return CUDA_SUCCESS;
}

}  // namespace

void listen(Listener listener) {
  on_record = listener.record;
  on_callback = listener.callback;
}

uint64_t now() {
  timespec time{};
  clock_gettime(CLOCK_REALTIME, &time);
  return time.tv_sec * 1'000'000'000ULL + time.tv_nsec + clock_offset_ns;
}

void step_clock(int64_t seconds) { clock_offset_ns += seconds * 1'000'000'000; }

void break_cupti() {
  const CUpti_StateData error{.notification = {CUPTI_ERROR_UNKNOWN, "out of luck"}};
  notify(CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR, &error);
}

void load_module(const std::string& cubin) {
  static uint32_t last_id = 0;
  notify_module(CUPTI_CBID_RESOURCE_MODULE_LOADED, {++last_id, cubin.size(), cubin.data()});
}

void compile_ptx() {
  emit(CUpti_ActivityJit{CUPTI_ACTIVITY_KIND_JIT, CUPTI_ACTIVITY_JIT_ENTRY_PTX_TO_CUBIN,
                         CUPTI_ACTIVITY_JIT_OPERATION_COMPILE, 0, now(), now()});
}

void unload_module(uint32_t id) { notify_module(CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING, {id}); }

void use_managed_memory() {
  driver_call(CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged);
  const auto count = [](CUpti_ActivityUnifiedMemoryCounterKind kind, uint64_t value, uint32_t source,
                        uint32_t destination) {
    const uint64_t start = now();
    emit(CUpti_ActivityUnifiedMemoryCounter2{CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER, kind, value, start,
                                             start + 500, 0, source, destination, 0, 0, 2});
  };
  constexpr uint32_t kHost = UINT32_MAX;
  count(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT, 12, 0, kHost);
  count(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD, 65536, kHost, 0);
  count(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT, 0x401000, kHost, kHost);
  count(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH, 4096, 0, kHost);
}

void add_conditional_node() {
  CUpti_GraphData graph{.nodeType = CU_GRAPH_NODE_TYPE_CONDITIONAL};
  const CUpti_ResourceData resource{.resourceDescriptor = &graph};
  notify(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, &resource);
}

void call_api(CUpti_runtime_api_trace_cbid id) { emit_call(id); }

void fail_to_synchronize(int milliseconds) {
  emit_call(CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020, CUDA_ERROR_LAUNCH_FAILED, milliseconds);
}

void launch_slowly(int milliseconds) {
  emit_call(CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000, 0, milliseconds);
}

void launch(const char* kernel, bool timed) {
  const uint32_t correlation = emit_call(CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000);
  if (!capturing) return emit_kernel(kernel, correlation, 0, timed);
  notify_graph(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED,
               &captured.emplace_back(Node{(1ULL << 32) + captured.size(), kernel}));
}

void do_one_of_everything() {
  emit_copy(CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, CUPTI_ACTIVITY_MEMORY_KIND_PINNED,
            CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, 5'000'000'000);
  emit_copy(CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
            CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE, 4);
  auto peer = gpu_record<CUpti_ActivityMemcpyPtoP4>(CUPTI_ACTIVITY_KIND_MEMCPY2, 0);
  peer.srcKind = peer.dstKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, peer.dstDeviceId = 1, peer.bytes = 64;
  emit(peer);
  auto fill = gpu_record<CUpti_ActivityMemset4>(CUPTI_ACTIVITY_KIND_MEMSET, 0);
  fill.bytes = 256;
  emit(fill);
  emit(CUpti_ActivityMemory3{.kind = CUPTI_ACTIVITY_KIND_MEMORY2,
                             .memoryOperationType = CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE,
                             .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                             .bytes = 1024,
                             .timestamp = now()});
  emit(CUpti_ActivityOverhead{.kind = CUPTI_ACTIVITY_KIND_OVERHEAD,
                              .overheadKind = CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER,
                              .start = now(),
                              .end = now()});
  emit_call(CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020);
}

void begin_capture() { capturing = true; }

void instantiate(bool as_child) {
  CUpti_CallbackData call{.callbackSite = CUPTI_API_ENTER, .correlationId = ++last_correlation};
  notify(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithFlags, &call);
  capturing = false;
  notify_graph(CUPTI_CBID_RESOURCE_GRAPH_CREATED, nullptr);
  for (Node& original : captured) {
    Node& clone =
        executable.emplace_back(Node{original.id + (as_child ? 2ULL << 32 : 1ULL << 32), original.kernel});
    notify_graph(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, &clone);
    notify_graph(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, &clone, &original);
    if (as_child) clone.id = original.id + (1ULL << 32) + 100;
  }
  notify_graph(CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATED, nullptr);
  call.callbackSite = CUPTI_API_EXIT;
  notify(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithFlags, &call);
}

void replay() {
  const uint32_t correlation = emit_call(CUPTI_RUNTIME_TRACE_CBID_cudaGraphLaunch_v10000);
  for (const Node& node : executable) emit_kernel(node.kernel, correlation, node.id, true);
}

}  // namespace cudiff::doubles

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

CUresult cuInit(unsigned /*flags*/) {
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  void* library = path == nullptr ? nullptr : dlopen(path, RTLD_NOW);
  if (library != nullptr) reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))();
  return CUDA_SUCCESS;
}

CUresult cuProfilerStart() { return cudiff::doubles::driver_call(CUPTI_DRIVER_TRACE_CBID_cuProfilerStart); }
CUresult cuProfilerStop() { return cudiff::doubles::driver_call(CUPTI_DRIVER_TRACE_CBID_cuProfilerStop); }

CUresult cuDeviceGetCount(int* count) {
  cudiff::doubles::call_api(CUPTI_RUNTIME_TRACE_CBID_cudaGetDeviceProperties_v3020);  // Must not be recorded.
  *count = 1;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int length, CUdevice /*device*/) {
  std::strncpy(name, "Made-up GPU", length);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  if (attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) {
    *value = cudiff::doubles::kMultiprocessors;
  } else if (attribute == CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) {
    *value = cudiff::doubles::kThreadsPerMultiprocessor;
  } else {
    return CUDA_ERROR_INVALID_VALUE;
  }
  return CUDA_SUCCESS;
}
}
// NOLINTEND(readability-identifier-naming)
