#include "collector/tracer/cupti/search.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <set>

namespace cudiff::collector {
namespace {

namespace fs = std::filesystem;

constexpr std::array kCuptiNames = {"libcupti.so.13", "libcupti.so.12", "libcupti.so.11.8"};

/// Folders that hold libcupti in wheels, toolkits and conda environments, seen from a CUDA library's folder.
constexpr std::array kPlacesBesideLibrary = {".", "../../cuda_cupti/lib", "../extras/CUPTI/lib64",
                                             "../../../extras/CUPTI/lib64"};
constexpr std::array kPlacesInSitePackages = {"nvidia/cu13/lib", "nvidia/cuda_cupti/lib"};
constexpr std::array kPlacesInToolkit = {"lib64", "extras/CUPTI/lib64", "lib"};

bool file_name_starts(const std::string& path, const char* prefix) {
  return fs::path(path).filename().string().starts_with(prefix);
}

std::set<fs::path> site_packages_in_use(const std::vector<std::string>& loaded_libraries) {
  std::set<fs::path> folders;
  for (const std::string& path : loaded_libraries) {
    for (const std::string_view name : {"/site-packages/", "/dist-packages/"}) {
      const size_t place = path.find(name);
      if (place != std::string::npos) folders.insert(path.substr(0, place + name.size()));
    }
  }
  return folders;
}

}  // namespace

std::vector<std::string> toolkit_folders() {
  std::vector<std::string> folders;
  for (const char* variable : {"CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH", "CUDA_ROOT"}) {
    if (const char* value = std::getenv(variable); value != nullptr && *value != '\0')
      folders.emplace_back(value);
  }
  folders.insert(folders.end(), {"/usr/local/cuda", "/opt/cuda"});
  return folders;
}

std::vector<std::string> cupti_copies_among(std::vector<std::string> loaded_libraries) {
  std::erase_if(loaded_libraries,
                [](const std::string& path) { return !file_name_starts(path, "libcupti"); });
  return loaded_libraries;
}

std::vector<std::string> cupti_candidates(const std::vector<std::string>& loaded_libraries,
                                          const std::vector<std::string>& toolkits) {
  std::vector<std::string> candidates = cupti_copies_among(loaded_libraries);
  const auto search = [&](const fs::path& base, const auto& places) {
    for (const char* place : places) {
      for (const char* name : kCuptiNames) {
        const std::string file = (base / place / name).lexically_normal();
        std::error_code ignored;
        if (fs::exists(file, ignored) && std::ranges::count(candidates, file) == 0)
          candidates.push_back(file);
      }
    }
  };

  for (const std::string& path : loaded_libraries) {
    if (file_name_starts(path, "libcudart") || file_name_starts(path, "libcublas")) {
      search(fs::path(path).parent_path(), kPlacesBesideLibrary);
    }
  }
  for (const fs::path& folder : site_packages_in_use(loaded_libraries)) search(folder, kPlacesInSitePackages);
  for (const std::string& folder : toolkits) search(folder, kPlacesInToolkit);
  candidates.insert(candidates.end(), kCuptiNames.begin(), kCuptiNames.end());
  return candidates;
}

}  // namespace cudiff::collector
