#include "collector/preload/interpose.h"

#include <dlfcn.h>

#include "collector/preload/modules.h"

// The linker defines these at the ends of the section that CUDIFF_INTERPOSE fills.
extern "C" __attribute__((visibility("hidden"))) cudiff::preload::Interposed* __start_cudiff_interposed[];
extern "C" __attribute__((visibility("hidden"))) cudiff::preload::Interposed* __stop_cudiff_interposed[];

namespace cudiff::preload {
namespace {

/// Searches a module and its dependencies. A definition at or before this library leads back to it.
void* defined_below(const Module& module, const char* name) {
  if (module.path == nullptr || module.path[0] == '\0') return nullptr;
  void* handle = dlopen(module.path, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return nullptr;
  void* address = libc_dlsym()(handle, name);
  dlclose(handle);
  return module_at(address).position > own_module().position ? address : nullptr;
}

/// Each library of that name is asked, since "libcublas" is also how libcublasLt starts.
void* defined_in_any(const char* library, const char* name) {
  for (Module module = module_named(library); module.path != nullptr;
       module = module_named(library, module)) {
    if (void* address = defined_below(module, name)) return address;
  }
  return nullptr;
}

/// A remembered address must stay valid.
void keep_loaded(const Module& module) {
  if (module.path != nullptr && module.path[0] != '\0') dlopen(module.path, RTLD_LAZY | RTLD_NOLOAD);
}

/// Another library, linked to another cuBLAS, may be loaded where an unloaded one was.
void forget_unloaded_callers() {
  for (Interposed** entry = __start_cudiff_interposed; entry < __stop_cudiff_interposed; ++entry) {
    for (Interposed::Binding& binding : (*entry)->bindings) {
      if (binding.target == nullptr || binding.is_generated_code()) continue;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
      if (module_at(reinterpret_cast<const void*>(binding.low)).path == nullptr) binding.target = nullptr;
    }
  }
}

bool starts_with(const char* text, const char* prefix) {
  while (*prefix != '\0' && *prefix == *text) ++prefix, ++text;
  return *prefix == '\0';
}

}  // namespace

void* Interposed::bound_for(const void* caller) const {
  void* global = next_symbol(name);
  const bool is_another_hook = global != nullptr && !has_name_prefix(module_at(global), library);
  if (is_another_hook) return global;
  const Module calling = module_at(caller);
  void* own_copy = defined_below(calling, name);
  if (own_copy == nullptr || global == nullptr) return own_copy != nullptr ? own_copy : global;
  // The loader prefers a copy that was in the global scope already, if its symbol version fits. The calls
  // that are not hooked went there, and a handle must not pass from one copy to another.
  const Module shared = module_at(global);
  const bool loader_chose_global =
      shared.position < calling.position && major_version_of(shared) == major_version_of(module_at(own_copy));
  return loader_chose_global ? global : own_copy;
}

void* Interposed::bind_new_caller(const void* caller) {
  const auto place = reinterpret_cast<uintptr_t>(caller);
  void* target = bound_for(caller);
  // With two private copies in a process, a tail call, as through ctypes, therefore goes to the first.
  if (target == nullptr) target = defined_in_any(library, name);
  if (target != nullptr && bindings_taken < kBindings) {
    if (const unsigned slot = bindings_taken++; slot < kBindings) {
      const Module module = module_at(caller);
      keep_loaded(module_at(target));
      bindings[slot].low = module.path != nullptr ? module.low : place;
      bindings[slot].high = module.path != nullptr ? module.high : place + 1;
      bindings[slot].target.store(target, std::memory_order_release);
    }
  }
  dlerror();  // The job must not find the errors of these lookups.
  return target;
}

void* Interposed::hook_for(void* target) {
  void* known = nullptr;
  if (looked_up_target.compare_exchange_strong(known, target)) {
    keep_loaded(module_at(target));
  } else if (known != target) {
    return target;  // A second copy of the library goes unobserved.
  }
  return reinterpret_cast<void*>(looked_up_hook);
}

CUDIFF_EXPORT int dlclose(void* handle) noexcept {
  static constinit Following<int(void*)> following{"dlclose"};
  const int result = following.get()(handle);
  forget_unloaded_callers();
  return result;
}

Interposed* find_interposed(const char* name) {
  if (!starts_with(name, "cublas") && !starts_with(name, "cudnn") && !starts_with(name, "nccl") &&
      !starts_with(name, "cupti")) {
    return nullptr;
  }
  for (Interposed** entry = __start_cudiff_interposed; entry < __stop_cudiff_interposed; ++entry) {
    const char* known = (*entry)->name;
    int length = 0;
    while (known[length] != '\0' && known[length] == name[length]) ++length;
    if (known[length] == name[length]) return *entry;
  }
  return nullptr;
}

}  // namespace cudiff::preload
