#pragma once

#include <atomic>
#include <cstdint>

#include "collector/preload/libc_lookup.h"
#include "collector/preload/tracer_interface.h"

namespace cudiff::preload {

/// A library function that passes through a hook, whether the job links to it or looks it up.
struct Interposed {
  const char* name;
  const char* library;  ///< How the file name of the library that defines it starts.
  void (*looked_up_hook)();
  std::atomic<void*> looked_up_target = nullptr;

  /// A process can hold two versions of a library, so the target is kept for each calling module.
  struct Binding {
    uintptr_t low = 0;
    uintptr_t high = 0;
    std::atomic<void*> target = nullptr;

    /// Code outside any module is remembered by its one address.
    bool is_generated_code() const { return high == low + 1; }
  };
  static constexpr unsigned kBindings = 16;
  Binding bindings[kBindings] = {};
  std::atomic<unsigned> bindings_taken = 0;

  /// The function that the code at `caller` would have reached without this library, or null.
  void* bound_for(const void* caller) const;
  /// The same, remembered; else that of any loaded copy of the library, since a tail call hides its caller.
  [[gnu::always_inline]] void* target_for(const void* caller) {
    const auto place = reinterpret_cast<uintptr_t>(caller);
    for (const Binding& binding : bindings) {
      void* target = binding.target.load(std::memory_order_acquire);
      if (target != nullptr && binding.low <= place && place < binding.high) return target;
    }
    return bind_new_caller(caller);
  }
  void* bind_new_caller(const void* caller);
  /// What a lookup that found `target` should return.
  void* hook_for(void* target);
};

/// Null if `name` is not hooked. Calls nothing, since sanitizers look symbols up before libc is ready.
Interposed* find_interposed(const char* name);

}  // namespace cudiff::preload

// NOLINTBEGIN(bugprone-macro-parentheses)
/// Exports `int name parameters`, whose body sees the real function as `callee`.
#define CUDIFF_INTERPOSE(name, library, parameters, ...)                                                \
  static int name##_looked_up parameters;                                                               \
  static Interposed name##_symbol{#name, library, reinterpret_cast<void (*)()>(&name##_looked_up)};     \
  __attribute__((used, section("cudiff_interposed"))) static Interposed* name##_entry = &name##_symbol; \
  static int name##_looked_up parameters {                                                              \
    const collector::Callee callee{#name, name##_symbol.looked_up_target};                              \
    __VA_ARGS__;                                                                                        \
  }                                                                                                     \
  CUDIFF_EXPORT int name parameters {                                                                   \
    const collector::Callee callee{#name, name##_symbol.target_for(__builtin_return_address(0))};       \
    __VA_ARGS__;                                                                                        \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace cudiff::preload {

/// Calls the real function. Without one the result is 1, which every library reads as an error.
template <typename... Arguments>
int pass_on(collector::Callee callee, Arguments... arguments) {
  if (callee.address == nullptr) return 1;
  return reinterpret_cast<int (*)(Arguments...)>(callee.address)(arguments...);
}

}  // namespace cudiff::preload
