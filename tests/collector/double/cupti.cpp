// libcupti without a GPU. It aborts on what crashes or confuses the real one. Variables steer it:
// DOUBLE_CUPTI_VERSION, DOUBLE_CUPTI_TAKEN (another subscriber), DOUBLE_CUPTI_DROPS (records lost),
// DOUBLE_CUPTI_NO_UNIFIED_MEMORY, DOUBLE_CUPTI_NO_CALL_RECORDS (it aborts if they are enabled),
// DOUBLE_CUPTI_NO_CALL_CALLBACKS (it accepts them and makes none) and DOUBLE_CUPTI_UNFINISHED (the position
// in each buffer of a record that cannot be read).

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "tests/collector/double/driver.h"

namespace {

constexpr size_t kStride = 256;  // Longer than any record, as in a release that has appended fields.

long number_in(const char* variable, long fallback) {
  const char* value = std::getenv(variable);
  return value == nullptr ? fallback : std::atol(value);
}

struct Buffer {
  uint8_t* memory = nullptr;
  size_t capacity = 0;
  size_t used = 0;
};

struct State {
  std::recursive_mutex mutex;
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  std::map<pthread_t, Buffer> buffers;  ///< One for each thread, or in older releases one for all.
  std::set<CUpti_ActivityKind> kinds;
  std::set<CUpti_CallbackId> single_apis;
  CUpti_CallbackFunc subscriber = nullptr;
  std::set<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>> callbacks;
  size_t dropped = number_in("DOUBLE_CUPTI_DROPS", 0);
  bool single_apis_work = true;  ///< Not once their kind has been disabled.
  bool buffers_are_zeroed = false;
  bool destroyed = false;
  bool finalized = false;  ///< By a fatal error.
  bool unified_memory_configured = false;
};
State& state = *new State;

/// Like the real library's static objects, this dies before exit handlers that were registered earlier.
const struct Lifetime {
  ~Lifetime() {
    const std::lock_guard lock(state.mutex);
    state.destroyed = true;
  }
} lifetime;

void hand_over(const Buffer& buffer) {
  if (buffer.memory != nullptr) state.complete(nullptr, 0, buffer.memory, buffer.capacity, buffer.used);
}

void add_record(const void* record, size_t bytes) {
  const std::lock_guard lock(state.mutex);
  const CUpti_ActivityKind kind = static_cast<const CUpti_Activity*>(record)->kind;
  const bool is_single_api = kind == CUPTI_ACTIVITY_KIND_RUNTIME && state.single_apis_work &&
                             state.single_apis.contains(static_cast<const CUpti_ActivityAPI*>(record)->cbid);
  if (!state.kinds.contains(kind) && !is_single_api) return;
#ifdef BEFORE_12_5
  Buffer& buffer = state.buffers[0];
#else
  Buffer& buffer = state.buffers[pthread_self()];
#endif
  if (buffer.used + kStride > buffer.capacity) {
    hand_over(std::exchange(buffer, {}));
    size_t most_records = 0;
    state.request(&buffer.memory, &buffer.capacity, &most_records);
    if (buffer.memory == nullptr) std::abort();
    if (!state.buffers_are_zeroed) std::memset(buffer.memory, 0, buffer.capacity);
  }
  static const uint8_t zeroes[kStride] = {};
  if (std::memcmp(buffer.memory + buffer.used, zeroes, kStride) != 0) std::abort();
  std::memcpy(buffer.memory + buffer.used, record, bytes);
  buffer.used += kStride;
}

bool call_subscriber(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  std::unique_lock lock(state.mutex);
  const CUpti_CallbackFunc subscriber = state.callbacks.contains({domain, id}) ? state.subscriber : nullptr;
  if (domain == CUPTI_CB_DOMAIN_STATE) {
    state.finalized = true;
    state.kinds.clear(), state.single_apis.clear(), state.callbacks.clear();
  }
  lock.unlock();
  if (subscriber != nullptr) subscriber(nullptr, domain, id, data);
  return subscriber != nullptr;
}

template <typename Action>
CUptiResult locked(Action action) {
  const std::lock_guard lock(state.mutex);
  if (state.destroyed) std::abort();
  if (state.finalized) return CUPTI_ERROR_NOT_INITIALIZED;
  cudiff::doubles::listen({add_record, call_subscriber});
  action();
  return CUPTI_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

CUptiResult cuptiGetVersion(uint32_t* version) {
  *version = number_in("DOUBLE_CUPTI_VERSION", 130001);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult /*result*/, const char** text) {
  *text = "a made-up error";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t* timestamp) {
  *timestamp = cudiff::doubles::now();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char** name) {
#define NAMED(call) {CUPTI_RUNTIME_TRACE_CBID_##call, #call}
  static const auto& names = *new std::map<uint32_t, const char*>{
      NAMED(cudaLaunchKernel_v7000),      NAMED(cudaMemcpyAsync_v3020),
      NAMED(cudaGetDevice_v3020),         NAMED(cudaGraphLaunch_v10000),
      NAMED(cudaDeviceSynchronize_v3020), NAMED(cudaGetDeviceProperties_v3020)};
  static const auto& driver_names = *new std::map<uint32_t, const char*>{
      {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, "cuLaunchKernel"},
      {CUPTI_DRIVER_TRACE_CBID_cuProfilerStart, "cuProfilerStart"},
      {CUPTI_DRIVER_TRACE_CBID_cuProfilerStop, "cuProfilerStop"},
      {CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithFlags, "cuGraphInstantiateWithFlags"}};
  const auto& known = domain == CUPTI_CB_DOMAIN_RUNTIME_API ? names : driver_names;
  if (!known.contains(id)) return CUPTI_ERROR_INVALID_PARAMETER;
  *name = known.at(id);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t* id) {
  *id = reinterpret_cast<const cudiff::doubles::Node*>(node)->id;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType /*type*/) { return CUPTI_SUCCESS; }

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*handle*/, CUpti_CallbackFunc callback, void* /*data*/) {
  const std::lock_guard lock(state.mutex);
  if (state.subscriber != nullptr || number_in("DOUBLE_CUPTI_TAKEN", 0) != 0)
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  return locked([&] { state.subscriber = callback; });
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*handle*/) {
  return locked([] {
    state.subscriber = nullptr;
    state.callbacks.clear();
  });
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle /*handle*/,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
#ifdef BEFORE_12_5
  if (domain == CUPTI_CB_DOMAIN_STATE) return CUPTI_ERROR_INVALID_PARAMETER;
#endif
  return locked([&] {
    state.callbacks.erase({domain, id});
    if (domain != CUPTI_CB_DOMAIN_RESOURCE && number_in("DOUBLE_CUPTI_NO_CALL_CALLBACKS", 0) != 0) return;
    if (enable != 0) state.callbacks.insert({domain, id});
  });
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  return locked([&] {
    if (!state.buffers.empty()) std::abort();    // The new client would be handed the old one's memory.
    if (state.buffers_are_zeroed) std::abort();  // That was another client's promise.
    state.request = request;
    state.complete = complete;
  });
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  if (kind == CUPTI_ACTIVITY_KIND_RUNTIME && number_in("DOUBLE_CUPTI_NO_CALL_RECORDS", 0) != 0) std::abort();
  return locked([&] {
    if (kind != CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER || state.unified_memory_configured)
      state.kinds.insert(kind);
  });
}

CUptiResult cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig* /*counters*/,
                                                       uint32_t /*count*/) {
  if (number_in("DOUBLE_CUPTI_NO_UNIFIED_MEMORY", 0) != 0) return CUPTI_ERROR_UM_PROFILING_NOT_SUPPORTED;
  return locked([] { state.unified_memory_configured = true; });
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute, size_t* /*size*/, void* value) {
  return locked([&] {
    if (attribute == CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER)
      state.buffers_are_zeroed = *static_cast<uint8_t*>(value) != 0;
  });
}

CUptiResult cuptiActivitySetAttribute_v2(void* /*subscriber*/, int /*attribute*/, size_t* /*size*/,
                                         void* /*value*/) {
  const std::lock_guard lock(state.mutex);
  return state.subscriber != nullptr ? CUPTI_ERROR_NOT_COMPATIBLE : CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  return locked([&] {
    state.kinds.erase(kind);
    if (kind == CUPTI_ACTIVITY_KIND_RUNTIME) state.single_apis_work = false;
  });
}

#ifndef BEFORE_12_5
CUptiResult cuptiActivityEnableRuntimeApi(CUpti_CallbackId id, uint8_t enable) {
  return locked([&] {
    state.single_apis.erase(id);
    if (enable != 0) state.single_apis.insert(id);
  });
}
#endif

CUptiResult cuptiActivityFlushAll(uint32_t /*flags*/) {
  return locked([] {
    for (const auto& [thread, buffer] : std::exchange(state.buffers, {})) hand_over(buffer);
  });
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t valid_bytes, CUpti_Activity** record) {
  uint8_t* next = *record == nullptr ? buffer : reinterpret_cast<uint8_t*>(*record) + kStride;
  if (next >= buffer + valid_bytes) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  static const long unfinished = number_in("DOUBLE_CUPTI_UNFINISHED", -1);
  if ((next - buffer) / long{kStride} == unfinished) return CUPTI_ERROR_INVALID_KIND;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, uint32_t /*stream*/, size_t* dropped) {
  return locked([&] { *dropped = std::exchange(state.dropped, 0); });
}

CUptiResult cuptiFinalize() { std::abort(); }
}
// NOLINTEND(readability-identifier-naming)
