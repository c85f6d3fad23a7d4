#pragma once

#include "analyzer/compare/evidence.h"

namespace cudiff::analysis {

/// False for a table and for a version 1 Profile, which cannot be weighed to another mix of work.
bool knows_recurrence(const Profile& run);

/// Whether a version 1 Profile meets a newer reading, and would differ from it even for the same code.
bool old_steps_are_unfit(const Evidence& evidence);

}  // namespace cudiff::analysis
