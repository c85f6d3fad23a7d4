#pragma once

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
  void add(const ApiFunction& function) { timed_.at(function.domain, function.id) = true; }
  void set_running(bool running) { running_ = running; }

  void on_api_call(const CuptiLibrary& cupti, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                   const CUpti_CallbackData& call);

 private:
  HostEventQueue& events_;
  std::atomic<bool> running_ = false;
  ByApi<bool> timed_;
};

}  // namespace cudiff::collector
