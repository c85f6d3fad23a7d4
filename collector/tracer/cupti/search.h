#pragma once

#include <string>
#include <vector>

namespace cudiff::collector {

/// Where CUDA toolkits may be installed, by the environment and by convention.
std::vector<std::string> toolkit_folders();

std::vector<std::string> cupti_copies_among(std::vector<std::string> loaded_libraries);

/// Copies of libcupti to try, best first. The first one loaded also serves the job's later requests for that
/// name, so the job's own comes first: one that is loaded, one beside its CUDA libraries, then a toolkit's.
std::vector<std::string> cupti_candidates(const std::vector<std::string>& loaded_libraries,
                                          const std::vector<std::string>& toolkits);

}  // namespace cudiff::collector
