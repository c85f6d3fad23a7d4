#pragma once

#include "analyzer/compare/evidence.h"

namespace cudiff::analysis {

/// Whether a version 1 Profile meets a newer reading, and would differ from it even for the same code.
bool old_steps_are_unfit(const Evidence& evidence);

}  // namespace cudiff::analysis
