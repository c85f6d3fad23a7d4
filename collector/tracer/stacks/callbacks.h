#pragma once

#include "collector/tracer/cupti/api_names.h"
#include "collector/tracer/cupti/library.h"
#include "collector/tracer/events/event_queue.h"
#include "collector/tracer/stacks/observer.h"

namespace cudiff::collector {

/// Takes stacks in CUPTI's callbacks.
class StackCallbacks {
 public:
  enum class Need : uint8_t { never, in_windows, always };
  /// Learns of a function, and says when it needs its callback. Outside windows only graphs are followed.
  Need add(const ApiFunction& function);

  void on_api_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData& call,
                   bool recording);
  void on_node_created(const CuptiLibrary& cupti, const CUpti_GraphData& graph, HostEventQueue& events);

  StackObserver& observer() { return observer_; }

 private:
  enum class Call : uint8_t { without_stack, plain, launch, copies_graph };

  static Call classify(CUpti_CallbackDomain domain, std::string_view name);

  StackObserver observer_;
  ByApi<Call> calls_;
};

}  // namespace cudiff::collector
