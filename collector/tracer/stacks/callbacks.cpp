#include "collector/tracer/stacks/callbacks.h"

#include <algorithm>
#include <string_view>

namespace cudiff::collector {
namespace {

thread_local bool is_copying_graph = false;

}  // namespace

StackCallbacks::Call StackCallbacks::classify(CUpti_CallbackDomain domain, std::string_view name) {
  const auto has = [&](const char* word) { return name.find(word) != std::string_view::npos; };
  constexpr std::array kFrequentAndQuick = {"Attribute", "Occupancy", "EventRecord"};
  constexpr std::array kGraphCopiers = {"GraphInstantiate", "GraphClone", "AddChildGraph", "GraphExecUpdate"};
  if (is_trivial_api(name) || std::ranges::any_of(kFrequentAndQuick, has) || has("Profiler"))
    return Call::without_stack;
  if (std::ranges::any_of(kGraphCopiers, has)) return Call::copies_graph;
  if (!has("LaunchKernel")) return Call::plain;
  // The runtime's launch ends in the driver's, with the same correlation, so one callback does for both.
  return domain == CUPTI_CB_DOMAIN_DRIVER_API ? Call::launch : Call::without_stack;
}

StackCallbacks::Need StackCallbacks::add(const ApiFunction& function) {
  const Call call = calls_.at(function.domain, function.id) = classify(function.domain, function.name);
  if (call == Call::without_stack) return Need::never;
  return call == Call::copies_graph ? Need::always : Need::in_windows;
}

void StackCallbacks::on_api_call(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                 const CUpti_CallbackData& call, bool recording) {
  const Call kind = calls_.at(domain, id).load(std::memory_order_relaxed);
  if (kind == Call::without_stack) return;
  const bool entering = call.callbackSite == CUPTI_API_ENTER;
  if (kind == Call::copies_graph) is_copying_graph = entering;
  const uint64_t function = static_cast<uint64_t>(domain) << 32 | id;
  if (!entering) return observer_.leave_call(call.correlationId, function);
  if (!recording) return;
  const auto kernel = reinterpret_cast<uintptr_t>(kind == Call::launch ? call.symbolName : nullptr);
  observer_.enter_call(call.correlationId, function, kernel);
}

void StackCallbacks::on_node_created(const CuptiLibrary& cupti, const CUpti_GraphData& graph,
                                     HostEventQueue& events) {
  uint64_t node = 0;
  // A copy gets the stack of its original.
  if (is_copying_graph || graph.node == nullptr ||
      cupti.get_graph_node_id(graph.node, &node) != CUPTI_SUCCESS)
    return;
  if (const StackId stack = observer_.capture(0)) events.push(NodeStack{node, stack});
}

}  // namespace cudiff::collector
