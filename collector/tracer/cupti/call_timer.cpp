#include "collector/tracer/cupti/call_timer.h"

#include <algorithm>
#include <cstring>

#include "collector/tracer/events/thread_state.h"

namespace cudiff::collector {

void CallTimer::on_api_call(const CuptiLibrary& cupti, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                            const CUpti_CallbackData& call) {
  if (!timed_.at(domain, id).load(std::memory_order_relaxed)) return;
  const bool is_driver = domain == CUPTI_CB_DOMAIN_DRIVER_API;
  ThreadState& thread = this_thread_state();
  std::vector<TimedCall>& open = thread.open_calls;
  const auto outermost = std::ranges::find(open, call.correlationId, &TimedCall::correlation);

  if (call.callbackSite == CUPTI_API_ENTER) {
    // The driver calls that the runtime makes have the runtime call's correlation, and no record.
    if (outermost != open.end() || !running_.load(std::memory_order_relaxed)) return;
    // A call that is left by an exception or a jump is never seen to end.
    constexpr size_t kDeepestNesting = 4;
    if (open.size() == kDeepestNesting) open.erase(open.begin());
    open.push_back(
        {.id = id, .thread = thread.id, .correlation = call.correlationId, .is_driver = is_driver});
    cupti.get_timestamp(&open.back().start);
  } else if (outermost != open.end() && outermost->id == id && outermost->is_driver == is_driver) {
    TimedCall timed = *outermost;
    cupti.get_timestamp(&timed.end);
    open.erase(outermost, open.end());
    if (call.functionReturnValue != nullptr)
      std::memcpy(&timed.result, call.functionReturnValue, sizeof timed.result);
    events_.push_call(timed);
  }
}

}  // namespace cudiff::collector
