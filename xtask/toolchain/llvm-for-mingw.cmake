# How LLVM and lld are cross-built for Windows: by clang, against MinGW's libraries, for AMDGPU alone.

set(CMAKE_SYSTEM_NAME Windows CACHE STRING "")
set(CMAKE_SYSTEM_PROCESSOR AMD64 CACHE STRING "")
set(LLVM_HOST_TRIPLE x86_64-w64-mingw32 CACHE STRING "")
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres CACHE STRING "")
set(CMAKE_C_COMPILER clang-22 CACHE STRING "")
set(CMAKE_CXX_COMPILER clang++-22 CACHE STRING "")
foreach(language C CXX ASM)
  set(CMAKE_${language}_COMPILER_TARGET ${LLVM_HOST_TRIPLE} CACHE STRING "")
  # GCC built MinGW's libstdc++, and emulates its thread-local variables.
  set(CMAKE_${language}_FLAGS -femulated-tls CACHE STRING "")
  set(CMAKE_${language}_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "")
endforeach()
set(CMAKE_EXE_LINKER_FLAGS -pthread CACHE STRING "")
set(CMAKE_BUILD_TYPE Release CACHE STRING "")

set(LLVM_TARGETS_TO_BUILD AMDGPU CACHE STRING "")
set(LLVM_DEFAULT_TARGET_TRIPLE amdgcn-amd-amdhsa CACHE STRING "")
set(LLVM_ENABLE_PROJECTS lld CACHE STRING "")

# With an installed TableGen, no part of LLVM has to be built for Linux as well.
find_program(LLVM_TABLEGEN llvm-tblgen-22 REQUIRED)
set(LLVM_HEADERS_TABLEGEN ${LLVM_TABLEGEN} CACHE STRING "")

foreach(part BENCHMARKS DOCS EXAMPLES RUNTIMES TESTS UTILS)
  set(LLVM_INCLUDE_${part} OFF CACHE BOOL "")
endforeach()
foreach(feature BINDINGS LIBEDIT LIBXML2 PLUGINS WARNINGS ZLIB ZSTD)
  set(LLVM_ENABLE_${feature} OFF CACHE BOOL "")
endforeach()
set(LLVM_APPEND_VC_REV OFF CACHE BOOL "")
