#pragma once

#include "analyzer/model/profile.h"

namespace cudiff {

/// Corrects the Profile of a table whose row of totals version 1 took for a kernel.
void drop_stored_total_row(Profile& profile);

}  // namespace cudiff
