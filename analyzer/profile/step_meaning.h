#pragma once

#include "analyzer/model/note.h"
#include "analyzer/model/profile.h"

namespace cudiff {

/// Whether its steady steps hold a backward pass or an optimizer.
bool trains(const Profile& profile);

/// What one step is. Its fact "name" is the anchor: the mark, or an operation that runs once in each.
Note describe_step(const Profile& profile);

/// False for a table and for a version 1 Profile, which cannot be weighed to another mix of work.
bool knows_recurrence(const Profile& run);

/// The wall time per steady step of the periodic work that a version 1 Profile left out of them.
double time_set_aside(const Steps& steps);

/// The shares of a file's time that a report's numbers rest on.
StepCoverage coverage_of(const Profile& profile);

}  // namespace cudiff
