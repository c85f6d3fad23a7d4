#pragma once

#include <array>
#include <atomic>
#include <string_view>
#include <vector>

#include "collector/tracer/cupti/library.h"

namespace cudiff::collector {

/// A newer CUPTI knows more calls than our headers do.
inline constexpr CUpti_CallbackId kBeyondAnyApiId = 2048;

/// A value for each function of the runtime and the driver, which callbacks read while it is being set.
template <typename Value>
class ByApi {
 public:
  std::atomic<Value>& at(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    return values_[domain == CUPTI_CB_DOMAIN_DRIVER_API ? 0 : 1][id % kBeyondAnyApiId];
  }

 private:
  std::array<std::array<std::atomic<Value>, kBeyondAnyApiId>, 2> values_{};
};

struct ApiFunction {
  CUpti_CallbackDomain domain;
  CUpti_CallbackId id;
  const char* name;
};

/// All runtime and driver calls that this CUPTI knows.
std::vector<ApiFunction> api_functions(const CuptiLibrary& cupti);

/// Whether a call, as CUPTI names it, only reads or sets a little host state. Frameworks make about 15 of
/// these for each kernel, so leaving them out halves the cost of tracing.
bool is_trivial_api(std::string_view name);

}  // namespace cudiff::collector
