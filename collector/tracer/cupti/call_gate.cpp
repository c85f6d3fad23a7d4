#include "collector/tracer/cupti/call_gate.h"

#include <algorithm>
#include <string_view>
#include <thread>

namespace cudiff::collector {
namespace {

using namespace std::chrono_literals;

thread_local int calls_entered = 0;  ///< A driver call may lie within a runtime call.

template <typename Condition>
void wait_until(Condition holds, std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!holds() && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(20us);
}

}  // namespace

bool CallGate::add(const ApiFunction& function) {
  constexpr std::array kTraced = {"Launch", "Memcpy", "Memset", "lloc", "Free"};
  return gated_.at(function.domain, function.id) = std::ranges::any_of(kTraced, [&](const char* word) {
           return std::string_view(function.name).find(word) != std::string_view::npos;
         });
}

void CallGate::on_api_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData& call) {
  if (!gated_.at(domain, id).load(std::memory_order_relaxed)) return;
  if (call.callbackSite == CUPTI_API_EXIT) {
    if (calls_entered == 1) --threads_inside_;
    calls_entered = std::max(calls_entered - 1, 0);  // The callback may have been enabled during the call.
    return;
  }
  if (calls_entered++ > 0) return;
  ++threads_inside_;
  if (!closed_) return;
  --threads_inside_;
  wait_until([&] { return !closed_; },
             5 * patience_);  // In case the switch needs a lock that this thread holds.
  ++threads_inside_;
}

CallGate::Closed::Closed(CallGate& gate) : gate_(gate) {
  const int own = calls_entered++ > 0 ? 1 : 0;  // CUPTI's own calls on this thread pass.
  gate_.closed_ = true;
  wait_until([&] { return gate_.threads_inside_ <= own; }, gate_.patience_);
}

CallGate::Closed::~Closed() {
  gate_.closed_ = false;
  --calls_entered;
}

}  // namespace cudiff::collector
