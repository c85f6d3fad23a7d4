#pragma once

#include "collector/preload/tracer_interface.h"

namespace cudiff::preload {

/// Call once, at load time. Returns this library's absolute path, or null.
const char* prepare_tracer_link();

bool was_injected();

inline constinit std::atomic<const collector::TracerHooks*> tracer_hooks = nullptr;

/// Null until the job uses CUDA, if recording could not start, and in a forked child.
inline const collector::TracerHooks* tracer() { return tracer_hooks.load(std::memory_order_acquire); }

/// As tracer(), but also null after vfork, where the child shares its parent's memory.
const collector::TracerHooks* tracer_of_this_process();

/// The job is starting a CUPTI client of its own, before or after its first use of CUDA.
void yield_to_profiler();

}  // namespace cudiff::preload
