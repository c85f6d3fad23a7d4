#pragma once

#include <atomic>
#include <chrono>

#include "collector/tracer/cupti/api_names.h"

namespace cudiff::collector {

/// Keeps the job's threads out of CUDA's calls while activity kinds are switched. A switch during a launch
/// corrupts CUPTI's heap about once in 2,000 windows.
class CallGate {
 public:
  /// A call may block for as long as the GPU takes, so a switch waits only this long for it.
  explicit CallGate(std::chrono::milliseconds patience = std::chrono::milliseconds(20))
      : patience_(patience) {}

  /// Before the call's callback is enabled. Returns whether the gate needs that.
  bool add(const ApiFunction& function);
  void on_api_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData& call);

  /// Closes the gate for its lifetime, and waits for the calls under way.
  class Closed {
   public:
    explicit Closed(CallGate& gate);
    ~Closed();

   private:
    CallGate& gate_;
  };

 private:
  std::chrono::milliseconds patience_;
  std::atomic<bool> closed_ = false;
  std::atomic<int> threads_inside_ = 0;
  ByApi<bool> gated_;
};

}  // namespace cudiff::collector
