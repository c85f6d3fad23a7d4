#pragma once

#include "analyzer/model/profile.h"

namespace cudiff {

/// Where different kernels of the steady steps have one short name, adds to each label the words of its full
/// name that set it apart: "CatArrayBatchedCopy<float> {3}".
void tell_namesakes_apart(Profile& profile);

}  // namespace cudiff
