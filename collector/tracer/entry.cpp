// Where libcudiff.so enters the tracer. No exception may leave this file.

#include <pthread.h>

#include <cstdlib>
#include <cstring>

#include "collector/preload/message.h"
#include "collector/preload/tracer_interface.h"
#include "collector/tracer/collector.h"
#include "collector/tracer/environment/python_modules.h"
#include "collector/tracer/guard.h"
#include "collector/tracer/library_calls/hooks.h"
#include "collector/tracer/signal_mask.h"
#include "collector/tracer/symbols.h"

namespace cudiff::collector {
namespace {

Collector* the_collector = nullptr;
bool in_forked_child = false;

void finish_collector() {
  if (!in_forked_child) the_collector->finish();
}

/// Exit handlers run last in, first out, so this is repeated to get ahead of those of a libcupti loaded
/// since.
void finish_at_exit() { std::atexit(finish_collector); }

constinit TracerHooks tracer_hooks{
    .push_range = [](const char* domain,
                     const char* name) { guard([&] { the_collector->ranges().push(domain, name); }); },
    .pop_range = [](const char* domain) { guard([&] { the_collector->ranges().pop(domain); }); },
    .start_range =
        [](const char* domain, const char* name) {
          uint64_t id = 0;
          guard([&] { id = the_collector->ranges().start(domain, name); });
          return id;
        },
    .end_range = [](uint64_t id) { guard([&] { the_collector->ranges().end(id); }); },
    .mark = [](const char* domain,
               const char* name) { guard([&] { the_collector->ranges().mark(domain, name); }); },
    .step_aside = [] { guard([] { the_collector->step_aside(); }); },
    .before_exec = [] { the_collector->checkpoint(); },
    .before_exit = finish_collector,
};

Collector* create_collector() {
  const format::Settings settings = format::settings_from_environment();
  if (settings.output.empty()) throw std::runtime_error("set CUDIFF_OUTPUT to a folder");
  try {
    const BlockedSignals blocked;
    return new Collector(settings);
  } catch (const std::exception& error) {
    throw std::runtime_error("cannot write to " + settings.output + ": " + error.what());
  }
}

}  // namespace

extern "C" __attribute__((visibility("default"))) const TracerHooks* cudiff_start_tracer(
    const PreloadFacts& preload) {
  try {
    if (std::strcmp(preload.version, CUDIFF_VERSION) != 0) {
      throw std::runtime_error("libcudiff.so and libcudiff_tracer.so are of different versions");
    }
    use_dlsym(preload.unhooked_dlsym);
    the_collector = create_collector();
    if (the_collector->settings().gemm) {
      tracer_hooks.libraries = observe_library_calls(the_collector->session(), the_collector->events());
      if (!preload.hooks_in_place) {
        the_collector->note("libcudiff.so was not in this process's LD_PRELOAD, so GEMMs have no shapes.");
      }
    }
    watch_python_modules();
    pthread_atfork(nullptr, nullptr, [] {
      in_forked_child = true;
      CuptiSession::abandon_after_fork();
    });
    finish_at_exit();
    the_collector->start([] {
      finish_at_exit();
      tracer_hooks.has_attached = true;
    });
    return &tracer_hooks;
  } catch (const std::exception& error) {
    say("not recording: ", error.what());
    return nullptr;
  }
}

}  // namespace cudiff::collector
