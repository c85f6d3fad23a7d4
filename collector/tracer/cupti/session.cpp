#include "collector/tracer/cupti/session.h"

#include <cupti_driver_cbid.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>
#include <utility>

#include "collector/preload/message.h"
#include "collector/tracer/cupti/activities.h"
#include "collector/tracer/cupti/buffer_records.h"
#include "collector/tracer/cupti/graph_nodes.h"
#include "collector/tracer/cupti/kernel_code.h"
#include "collector/tracer/cupti/search.h"
#include "collector/tracer/environment/python_modules.h"
#include "collector/tracer/guard.h"
#include "collector/tracer/symbols.h"

namespace cudiff::collector {
namespace {

std::atomic<CuptiSession*> session_for_callbacks = nullptr;
thread_local bool holds_session_lock = false;

// By number, because older headers lack the names.
constexpr auto kStateDomain = static_cast<CUpti_CallbackDomain>(6);
constexpr CUpti_CallbackId kFatalError = 1;
struct StateData {
  CUptiResult result;
  const char* message;
};

void CUPTIAPI lend_buffer(uint8_t** memory, size_t* bytes, size_t* most_records) {
  // Without a session or memory CUPTI still needs somewhere to write; those records are never read.
  alignas(8) static std::array<uint8_t, 1 << 16> nowhere;
  std::span<uint8_t> buffer = nowhere;
  if (CuptiSession* session = session_for_callbacks) guard([&] { buffer = session->buffers().lend(); });
  if (buffer.data() == nowhere.data()) nowhere.fill(0);
  *memory = buffer.data();
  *bytes = buffer.size();
  *most_records = 0;
}

/// If CUPTI refuses, it only clears them again.
void promise_zeroed_buffers(const CuptiLibrary& cupti, bool promised) {
  uint8_t value = promised ? 1 : 0;
  size_t bytes = sizeof value;
  cupti.set_attribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &bytes, &value);
}

}  // namespace

class CuptiSession::Lock {
 public:
  explicit Lock(CuptiSession& session) : lock_(session.mutex_) { holds_session_lock = true; }
  ~Lock() { holds_session_lock = false; }

 private:
  std::lock_guard<std::mutex> lock_;
};

CuptiSession::CuptiSession(const format::Settings& settings, HostEventQueue& events, Wakeup& writer)
    : settings_(settings), events_(events), writer_(writer), toolkits_(toolkit_folders()) {
  session_for_callbacks = this;
}

void CuptiSession::abandon_after_fork() { session_for_callbacks = nullptr; }

int64_t CuptiSession::now_ns() const {
  uint64_t timestamp = 0;
  library()->get_timestamp(&timestamp);
  return clock_.current({timestamp, elapsed_ns()});
}

/// Nothing if the thread keeps being interrupted between the two.
std::optional<CuptiClock::Reading> CuptiSession::read_both_clocks(const CuptiLibrary& cupti) const {
  constexpr int64_t kLongestReadingNs = 100'000;
  for (int attempt = 0; attempt < 100; ++attempt) {
    const int64_t before = elapsed_ns();
    uint64_t timestamp = 0;
    if (cupti.get_timestamp(&timestamp) != CUPTI_SUCCESS) break;
    if (const int64_t after = elapsed_ns(); after - before < kLongestReadingNs) return {{timestamp, after}};
  }
  return std::nullopt;
}

void CuptiSession::follow_clock() {
  const Lock lock(*this);
  const auto reading = state_ == State::attached ? read_both_clocks(*library()) : std::nullopt;
  const auto step = reading ? clock_.follow(*reading) : std::nullopt;
  if (!step || !recording_) return;
  events_.push(Note{step->before_ns,
                    "The system clock moved by " + std::to_string(step->size_ns / 1'000'000) +
                        " ms. Times are corrected, and the moment of the change is left out.",
                    true});
  if (step->after_ns > window_.start) {
    events_.push(Window{window_.id++, window_.start, step->after_ns});
  }
  window_.start = step->before_ns;
  events_.push(window_);
}

void CuptiSession::subscribe_to_first_that_works() {
  const auto callback = [](void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
    if (CuptiSession* session = session_for_callbacks) guard([&] { session->on_callback(domain, id, data); });
  };
  const std::vector<std::string> candidates = settings_.cupti.empty()
                                                  ? cupti_candidates(loaded_library_paths(), toolkits_)
                                                  : std::vector{settings_.cupti};
  std::string first_failure;
  for (const std::string& file : candidates) {
    CUptiResult result = CUPTI_SUCCESS;
    try {
      auto cupti = std::make_unique<CuptiLibrary>(file);
      result = cupti->subscribe(&subscriber_, callback, nullptr);
      cupti->check(result, "cuptiSubscribe");
      const std::optional<CuptiClock::Reading> reading = read_both_clocks(*cupti);
      clock_.start(
          reading.value_or(CuptiClock::Reading{uint64_t(read_clock_ns(CLOCK_REALTIME)), elapsed_ns()}));
      library_ = cupti.release();
      return;
    } catch (const std::runtime_error& error) {
      if (first_failure.empty()) first_failure = error.what();
    }
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
      throw std::runtime_error("stepped aside, because another profiler or debugger holds CUPTI");
    }
  }
  throw std::runtime_error("no usable libcupti; name one in CUDIFF_CUPTI (" + first_failure + ")");
}

void CuptiSession::attach() {
  const Lock lock(*this);
  if (state_ != State::waiting) return;
  subscribe_to_first_that_works();
  state_ = State::attached;

  const CuptiLibrary& cupti = *library();
  cupti.check(cupti.set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM), "cuptiSetThreadIdType");
  const auto completed = [](CUcontext, uint32_t, uint8_t* memory, size_t, size_t valid_bytes) {
    if (CuptiSession* session = session_for_callbacks) {
      guard([&] { session->on_buffer_completed(memory, valid_bytes); });
    }
  };
  cupti.check(cupti.register_buffers(lend_buffer, completed), "cuptiActivityRegisterCallbacks");
  promise_zeroed_buffers(cupti, true);
  traces_jit_ =
      cupti.enable(CUPTI_ACTIVITY_KIND_JIT) == CUPTI_SUCCESS;  // Also between windows: modules last.
  listen_to_callbacks();
  if (cupti.version == 130000) {
    const char* warning =
        "CUPTI 13.0.0 can crash or hang a job that it traces; install a later nvidia-cuda-cupti";
    say(warning);
    events_.push(Note{elapsed_ns(), warning + std::string(".")});
  }
}

void CuptiSession::listen_to_callbacks() {
  const CuptiLibrary& cupti = *library();
  cupti.enable_callback(1, subscriber_, kStateDomain, kFatalError);  // Older releases refuse it.
  const auto listen = [&](CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    cupti.check(cupti.enable_callback(1, subscriber_, domain, id), "cuptiEnableCallback");
  };
  listen(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED);
  listen(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING);
  if (settings_.gemm || stacks_) {
    for (const CUpti_CallbackId id : kGraphCallbacks) listen(CUPTI_CB_DOMAIN_RESOURCE, id);
  }
  std::vector<CUpti_CallbackId> own_calls = {CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged};
  if (settings_.profiler_api)
    own_calls.insert(own_calls.end(),
                     {CUPTI_DRIVER_TRACE_CBID_cuProfilerStart, CUPTI_DRIVER_TRACE_CBID_cuProfilerStop});
  for (const CUpti_CallbackId id : own_calls) listen(CUPTI_CB_DOMAIN_DRIVER_API, id);

  using Need = StackCallbacks::Need;
  for (const ApiFunction& function : api_functions(cupti)) {
    const Need for_stacks = stacks_ ? stacks_->add(function) : Need::never;
    // They would open and close windows.
    const bool is_profiler_call = std::string_view(function.name).starts_with("cuProfiler");
    const bool is_timed = settings_.times_calls_in_callbacks && !is_profiler_call &&
                          (settings_.all_apis || !is_trivial_api(function.name));
    if (is_timed) call_timer_.add(function);
    const bool is_gated = gate_.add(function) && settings_.has_windows();
    if (function.domain == CUPTI_CB_DOMAIN_DRIVER_API && std::ranges::count(own_calls, function.id) > 0)
      continue;
    if (for_stacks == Need::always) {
      cupti.enable_callback(1, subscriber_, function.domain, function.id);
    } else if (is_timed || is_gated || for_stacks == Need::in_windows) {
      window_callbacks_.push_back(function);
    }
  }
}

/// They stay on from the first window. If one is disabled while a thread is in that call, CUPTI may never see
/// the call end, and then gives all later calls and kernels of the thread its correlation.
void CuptiSession::enable_window_callbacks() {
  for (const ApiFunction& function : std::exchange(window_callbacks_, {}))
    library()->enable_callback(1, subscriber_, function.domain, function.id);
}

void CuptiSession::open_window() {
  recording_ = true;  // First, so that a failure below is undone on leaving.
  window_ = {.id = window_.id + 1, .start = now_ns()};
  enable_window_callbacks();
  const CallGate::Closed closed(gate_);
  call_timer_.set_running(true);
  enable_activities(*library(), settings_);
  if (uses_managed_memory_) trace_unified_memory();
  window_.start = now_ns();
  events_.push(window_);
}

void CuptiSession::trace_unified_memory() {
  traces_unified_memory_ = enable_unified_memory(*library());
  if (!traces_unified_memory_) {
    note_once(noted_unified_memory_,
              "The job uses managed memory, but CUPTI cannot trace its faults and migrations here.");
  }
}

void CuptiSession::close_window() {
  if (!recording_.exchange(false)) return;
  window_.end = now_ns();
  events_.push(window_);
  const CallGate::Closed closed(gate_);
  disable_activities(*library(), settings_);
  call_timer_.set_running(false);
  if (std::exchange(traces_unified_memory_, false))
    library()->disable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
}

void CuptiSession::set_recording(bool wanted) {
  const Lock lock(*this);
  if (state_ != State::attached || wanted == recording_) return;
  wanted ? open_window() : close_window();
}

void CuptiSession::count_dropped_by_cupti() {
  size_t dropped = 0;
  if (library()->dropped_records(nullptr, 0, &dropped) == CUPTI_SUCCESS) {
    dropped_records_ += static_cast<int64_t>(dropped);
  }
}

void CuptiSession::flush() {
  const Lock lock(*this);
  if (state_ != State::attached) return;
  if (library()->flush(0) == CUPTI_SUCCESS) count_dropped_by_cupti();
}

void CuptiSession::take_all_buffers() {
  const Lock lock(*this);
  if (state_ == State::attached) collect_all(0);
}

void CuptiSession::collect_all(int64_t patience_ns) {
  // A forced flush hands over work that is still running without its times, so give that a moment to end.
  const int64_t deadline = elapsed_ns() + patience_ns;
  while (library()->flush(0) == CUPTI_SUCCESS && buffers_.lent_count() > 0 && elapsed_ns() < deadline) {
    usleep(5000);
  }
  if (failed_) return;
  // Older releases do not announce a fatal error, but refuse to flush from then on.
  const CUptiResult result = library()->flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  if (result != CUPTI_SUCCESS) return fail("its last flush gave error " + std::to_string(result));
  count_dropped_by_cupti();
}

bool CuptiSession::leave() {
  if (holds_session_lock) return false;  // CUPTI reached one of its own exports through our hooks.
  const Lock lock(*this);
  const State before = state_.exchange(State::left);
  if (before == State::attached) {
    close_window();
    library()->disable(CUPTI_ACTIVITY_KIND_JIT);
    collect_all(1'000'000'000);
    promise_zeroed_buffers(*library(), false);
    library()->set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_DEFAULT);
    library()->unsubscribe(subscriber_);
  }
  return before != State::left;
}

void CuptiSession::drain_at_exit() {
  const Lock lock(*this);
  if (state_.exchange(State::left) != State::attached) return;
  if (recording_.exchange(false)) {
    window_.end = now_ns();
    events_.push(window_);
  }
  collect_all(200'000'000);
}

void CuptiSession::discard(const FilledBuffer& buffer) {
  int64_t readable = 0;
  const int64_t unfinished = for_each_record(*library(), buffer, [&](const CUpti_Activity&) { ++readable; });
  dropped_records_ += readable + unfinished;
  buffers_.recycle(buffer.memory);
}

void CuptiSession::on_buffer_completed(uint8_t* memory, size_t valid_bytes) {
  if (const std::optional<FilledBuffer> refused = buffers_.take_back(memory, valid_bytes)) {
    discard(*refused);
  } else {
    writer_.post();
  }
}

/// Takes no lock: CUPTI reports a fatal error from within any call, ours included. It has finalized itself by
/// then.
void CuptiSession::fail(const std::string& reason) {
  if (failed_.exchange(true)) return;
  state_ = State::left;
  recording_ = false;
  const std::string text = "the recording is incomplete, because CUPTI failed: " + reason;
  say(text.c_str());
  events_.push(Note{elapsed_ns(), "cudiff: " + text});
}

void CuptiSession::note_once(std::atomic_flag& noted, const char* text) {
  if (!noted.test_and_set()) events_.push(Note{elapsed_ns(), text});
}

/// Few jobs use managed memory, so the others are spared the driver's event queues.
void CuptiSession::on_managed_allocation() {
  if (holds_session_lock || uses_managed_memory_.exchange(true)) return;
  const Lock lock(*this);
  if (state_ == State::attached && recording_ && !traces_unified_memory_) trace_unified_memory();
}

void CuptiSession::on_resource(CUpti_CallbackId id, const void* resource) {
  if (library() == nullptr || resource == nullptr) return;
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED || id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
    const auto& module = *static_cast<const CUpti_ModuleResourceData*>(resource);
    ModuleChange change{now_ns(), module.moduleId, id == CUPTI_CBID_RESOURCE_MODULE_LOADED};
    if (change.loaded && module.pCubin != nullptr)
      change.kernels = read_cubin({module.pCubin, module.cubinSize});
    for (KernelCode& kernel : change.kernels) kernel.from_ptx = traces_jit_ ? 0 : kAbsent;
    if (change.loaded) request_python_modules();  // New kernels often come with new imports.
    return events_.push(std::move(change));
  }
  const auto& graph = *static_cast<const CUpti_GraphData*>(resource);
  constexpr int kConditionalNode = 13;
  constexpr uint32_t kCupti128 = 26;
  if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED && int{graph.nodeType} == kConditionalNode &&
      library()->version < kCupti128) {
    note_once(noted_conditional_node_,
              "A CUDA graph has conditional nodes, whose kernels CUPTI before 12.8 does not report.");
  }
  if (stacks_ && id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED)
    stacks_->on_node_created(*library(), graph, events_);
  follow_graph_nodes(*library(), id, graph, events_);
}

void CuptiSession::on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API || domain == CUPTI_CB_DOMAIN_RUNTIME_API) {
    const auto& call = *static_cast<const CUpti_CallbackData*>(data);
    gate_.on_api_call(domain, id, call);
    if (stacks_) stacks_->on_api_call(domain, id, call, recording_);
    call_timer_.on_api_call(*library(), domain, id, call);
  }
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
    const bool entering = static_cast<const CUpti_CallbackData*>(data)->callbackSite == CUPTI_API_ENTER;
    if (id == CUPTI_DRIVER_TRACE_CBID_cuProfilerStart && !entering) set_recording(true);
    if (id == CUPTI_DRIVER_TRACE_CBID_cuProfilerStop && entering) set_recording(false);
    if (id == CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged && entering) on_managed_allocation();
  } else if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    on_resource(id, static_cast<const CUpti_ResourceData*>(data)->resourceDescriptor);
  } else if (domain == kStateDomain && id == kFatalError) {
    const auto& error = *static_cast<const StateData*>(data);
    fail(error.message != nullptr ? error.message : "error " + std::to_string(error.result));
  }
}

}  // namespace cudiff::collector
