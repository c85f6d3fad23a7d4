#include "collector/tracer/environment/libraries.h"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <optional>

#include "collector/tracer/symbols.h"

namespace cudiff::collector {
namespace {

struct LoadedLibrary {
  std::string path;
  std::string name;
  std::optional<std::string> build_id;
};

/// "cublas" for libcublas.so.13 or libcublas-1a2b3c.so.13; empty for a library of no interest.
std::string short_name_of(const char* path) {
  const char* slash = std::strrchr(path, '/');
  std::string_view file = slash == nullptr ? path : slash + 1;
  if (file.starts_with("xla_cuda_plugin.")) return "xla_cuda_plugin";
  if (!file.starts_with("lib")) return "";  // CuPy's modules are named after the libraries that they wrap.
  file.remove_prefix(3);
  const std::string_view stem = file.substr(0, file.find_first_of(".-"));
  if (stem == "cuda" && file.starts_with("cuda.so")) return "driver";
  // libcudnn itself is a shim: asked for its version it loads these, and aborts if it cannot.
  if (stem == "cudnn_graph" || stem == "cudnn_ops_infer") return "cudnn";
  for (const std::string_view known :
       {"cudart", "cupti", "cublas", "cublasLt", "nccl", "cufft", "curand", "cusolver", "cusparse",
        "cusparseLt", "nvrtc", "nvJitLink", "nvinfer", "torch_cuda"}) {
    if (stem == known) return std::string(known);
  }
  return "";
}

std::optional<std::string> build_id_of(const dl_phdr_info& info) {
  for (int index = 0; index < info.dlpi_phnum; ++index) {
    const auto& segment = info.dlpi_phdr[index];
    if (segment.p_type != PT_NOTE) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
    const auto* notes = reinterpret_cast<const unsigned char*>(info.dlpi_addr + segment.p_vaddr);
    const auto padded = [&](size_t size) {
      return segment.p_align == 8 ? (size + 7) & ~7UL : (size + 3) & ~3UL;
    };
    for (size_t offset = 0; offset + sizeof(ElfW(Nhdr)) <= segment.p_memsz;) {
      const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(notes + offset);
      const size_t content = padded(offset + sizeof note + note.n_namesz);
      offset = padded(content + note.n_descsz);
      if (note.n_type != NT_GNU_BUILD_ID || offset > segment.p_memsz) continue;
      std::string hex;
      for (size_t byte = content; byte < content + note.n_descsz; ++byte) {
        hex += {"0123456789abcdef"[notes[byte] >> 4], "0123456789abcdef"[notes[byte] & 15]};
      }
      return hex;
    }
  }
  return std::nullopt;
}

std::string dotted(std::initializer_list<int> numbers) {
  std::string text;
  for (const int number : numbers) text += (text.empty() ? "" : ".") + std::to_string(number);
  return text;
}

std::optional<std::string> reported_version(void* library, const std::string& name) {
  std::array<int, 3> parts{};
  int* const number = parts.data();
  if (name == "cudart" && call_symbol(library, "cudaRuntimeGetVersion", number)) {
    return dotted({*number / 1000, *number % 1000 / 10});
  }
  if (name == "nccl" && call_symbol(library, "ncclGetVersion", number)) {
    return dotted({*number / 10000, *number / 100 % 100, *number % 100});
  }
  if (name == "nvrtc" && call_symbol(library, "nvrtcVersion", number, number + 1))
    return dotted({parts[0], parts[1]});
  // From CUPTI 13 the number holds the release; before, it is a serial number and the file name says more.
  if (name == "cupti" && call_symbol(library, "cuptiGetVersion", number) && *number >= 130000) {
    return dotted({*number / 10000, *number / 100 % 100, *number % 100});
  }
  for (int part = 0; part < 3; ++part) {
    if (!call_symbol(library, (name + "GetProperty").c_str(), part, number + part)) return std::nullopt;
  }
  return dotted({parts[0], parts[1], parts[2]});
}

std::optional<std::string> version_in_file_name(const std::string& path) {
  std::error_code error;
  const std::string file = std::filesystem::canonical(path, error).filename();
  const size_t suffix = file.find(".so.");
  if (suffix == std::string::npos) return std::nullopt;
  return file.substr(suffix + 4);
}

std::optional<std::string> version_of(const LoadedLibrary& library, bool exiting) {
  std::optional<std::string> version;
  if (void* handle = exiting ? nullptr : loaded_library(library.path.c_str())) {
    version = reported_version(handle, library.name);
    dlclose(handle);
  }
  return version ? version : version_in_file_name(library.path);
}

}  // namespace

void LibraryWatcher::write_new(format::Writer& writer, bool exiting) {
  const unsigned long long loads_before = loads_seen_;
  std::vector<LoadedLibrary> libraries;
  for_each_module([&](const dl_phdr_info& info) {
    loads_seen_ = info.dlpi_adds;
    if (loads_seen_ == loads_before) return false;
    std::string name = short_name_of(info.dlpi_name);
    if (!name.empty()) libraries.push_back({info.dlpi_name, std::move(name), build_id_of(info)});
    return true;
  });

  for (const LoadedLibrary& library : libraries) {
    if (!written_.insert(library.path).second) continue;
    writer.insert(format::Table::libraries, library.path, library.name, version_of(library, exiting),
                  library.build_id);
  }
}

}  // namespace cudiff::collector
