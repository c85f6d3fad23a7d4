#pragma once

#include <array>
#include <atomic>

#include "collector/tracer/cupti/api_names.h"
#include "collector/tracer/cupti/library.h"
#include "collector/tracer/events/event_queue.h"

namespace cudiff::collector {

/// Times API calls in CUPTI's callbacks, and makes the records that CUPTI would.
///
/// CUPTI's own records are cheap only if the wanted calls are enabled singly, and that has no effect in a
/// window: not if the job made its first context before, and not once the activity kind has been disabled.
/// Callbacks can be enabled singly at any time.
class CallTimer {
 public:
  explicit CallTimer(HostEventQueue& events) : events_(events) {}

  /// Before the call's callback is enabled.
  void add(const ApiFunction& function) { is_timed(function.domain, function.id) = true; }
  void set_running(bool running) { running_ = running; }

  void on_api_call(const CuptiLibrary& cupti, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                   const CUpti_CallbackData& call);

 private:
  std::atomic<bool>& is_timed(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    return timed_[domain == CUPTI_CB_DOMAIN_DRIVER_API ? 0 : 1][id % kBeyondAnyApiId];
  }

  HostEventQueue& events_;
  std::atomic<bool> running_ = false;
  std::array<std::array<std::atomic<bool>, kBeyondAnyApiId>, 2> timed_{};
};

}  // namespace cudiff::collector
