find_package(fmt REQUIRED)

set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ${CUDIFF_ANALYZER_LTO})

add_library(cudiff_analyzer STATIC)
cudiff_add_folders(cudiff_analyzer util model names steps profile compare diagnose verdict import report report/document report/json report/wording policy)
cudiff_add_folders(cudiff_analyzer history watch report/html)
include(report/html/assets.cmake)
cudiff_embed_report_assets()
cudiff_precompile(cudiff_analyzer <fmt/format.h>)
target_compile_options(cudiff_analyzer PRIVATE -fno-plt)  # Each value of a database costs a call into SQLite.
target_link_libraries(cudiff_analyzer PUBLIC cudiff_format SQLite::SQLite3 fmt::fmt Threads::Threads)

find_package(LibLZMA REQUIRED)
find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)
find_path(CUDIFF_PROTOZERO_INCLUDE protozero/pbf_reader.hpp REQUIRED)
find_library(CUDIFF_ZSTD_LIBRARY zstd REQUIRED)
target_include_directories(cudiff_analyzer SYSTEM PRIVATE ${CUDIFF_PROTOZERO_INCLUDE})
cudiff_add_folders(cudiff_analyzer import/common import/io import/json import/sqlite import/text import/xplane export)
target_link_libraries(cudiff_analyzer PRIVATE LibLZMA::LibLZMA simdjson::simdjson ZLIB::ZLIB ${CUDIFF_ZSTD_LIBRARY})

add_subdirectory(gemm)
add_subdirectory(api)
add_subdirectory(cli)
