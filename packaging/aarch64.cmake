# The toolchain of `scripts/test-platforms aarch64`: Debian's cross compiler, over Debian's arm64 libraries.
# Of the CUDA toolkit the collector takes only headers, which are the same on every processor.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
cmake_path(SET CMAKE_SYSROOT NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build-tools/arm64)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)  # The root's own binutils are for the tests, and run only there.
