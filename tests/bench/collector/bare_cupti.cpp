// The floor for overhead.py: a CUPTI client that asks for the same records as the collector and throws them
// away.

#include <cstdint>

#include "collector/tracer/cupti/activities.h"
#include "collector/tracer/cupti/search.h"
#include "collector/tracer/symbols.h"

namespace {

using namespace cudiff::collector;

CuptiLibrary attached_cupti() {
  const CuptiLibrary cupti(cupti_candidates(loaded_library_paths(), toolkit_folders()).at(0));
  const auto lend = [](uint8_t** memory, size_t* bytes, size_t* most_records) {
    *memory = new uint8_t[*bytes = 1 << 20];
    *most_records = 0;
  };
  const auto discard = [](CUcontext, uint32_t, uint8_t* memory, size_t, size_t) { delete[] memory; };
  cupti.check(cupti.register_buffers(lend, discard), "cuptiActivityRegisterCallbacks");
  return cupti;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the driver looks for this name during cuInit.
extern "C" int InitializeInjection() {
  enable_activities(attached_cupti(), {});
  return 1;
}

/// Leaves a running job as any window does: traces the GPU's work, and at once stops again.
extern "C" void pass_window() {
  const CuptiLibrary cupti = attached_cupti();
  const cudiff::format::Settings without_calls{.times_calls_in_callbacks = true};
  enable_activities(cupti, without_calls);
  disable_activities(cupti, without_calls);
}
