# The toolchain of scripts/wheel: conda-forge's GCC, with the headers and libraries of glibc 2.28.
cmake_path(SET tools NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build-tools)
set(CMAKE_CXX_COMPILER ${tools}/manylinux/bin/x86_64-conda-linux-gnu-g++)
set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
set(CMAKE_CXX_STANDARD_LIBRARIES_INIT "-ldl -lpthread -lrt")
# conda's own specs would write its folder into every file as a search path.
set(CMAKE_MODULE_LINKER_FLAGS_INIT
    "-specs=builtin.specs -static-libstdc++ -static-libgcc -Wl,--as-needed,--exclude-libs,libstdc++.a")
set(CMAKE_EXE_LINKER_FLAGS_INIT "${CMAKE_MODULE_LINKER_FLAGS_INIT} -Wl,-rpath-link,${tools}/qt/lib:${tools}/manylinux/lib")
set(CUDIFF_ANALYZER_LTO ON)  # 2% faster on a large export; too slow to link for everyday builds.

# The other libraries are Debian's, as in every other build. Headers and static C libraries are tied to no
# version of glibc; auditwheel checks and bundles what is left.
set(CMAKE_LIBRARY_ARCHITECTURE x86_64-linux-gnu)
set(CMAKE_CXX_FLAGS_INIT "-idirafter /usr/include -DFMT_HEADER_ONLY")
set(debian /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE})
set(ZLIB_LIBRARY ${debian}/libz.a CACHE FILEPATH "")
set(LIBLZMA_LIBRARY ${debian}/liblzma.a CACHE FILEPATH "")
set(CUDIFF_ZSTD_LIBRARY ${debian}/libzstd.a CACHE FILEPATH "")

# This build reads rows a fifth faster than Debian's, which only the tracer links.
set(SQLite3_LIBRARY ${tools}/manylinux/lib/libsqlite3.so CACHE FILEPATH "")

# Debian's builds of these need a later glibc, and their licences call for shared libraries.
set(CUDIFF_LIBDW ${tools}/manylinux/lib/libdw.so CACHE FILEPATH "")
set(Qt6_DIR ${tools}/qt/lib/cmake/Qt6 CACHE PATH "")
set(OpenGL_ROOT ${tools}/qt)
