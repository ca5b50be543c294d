# Compiler and linker settings that every target shares.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")

# The interpreter and the tests' references rely on floats being rounded after
# each operation.
add_compile_options(-Wall -Wextra -Wno-unused-parameter
  -Wno-missing-field-initializers -ffp-contract=off
  -ffunction-sections -fdata-sections)
add_link_options(-Wl,--gc-sections -Wl,--as-needed)

include(CheckLinkerFlag)
check_linker_flag(CXX "-fuse-ld=lld" SAREK_HAVE_LLD)
if(SAREK_HAVE_LLD)
  add_link_options(-fuse-ld=lld -Wl,--icf=all)
endif()

set(SAREK_SANITIZE "" CACHE STRING "Clang's sanitizers: address,undefined or thread")
if(SAREK_SANITIZE)
  # The runtime is shared, so that the libraries link with no symbol undefined.
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=lib/linux
    OUTPUT_VARIABLE CMAKE_BUILD_RPATH OUTPUT_STRIP_TRAILING_WHITESPACE)
  add_compile_options(-O1 -gline-tables-only -fsanitize=${SAREK_SANITIZE}
    -fno-sanitize=vptr -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${SAREK_SANITIZE} -shared-libsan)
  if(SAREK_SANITIZE MATCHES "address")
    add_compile_options(-fsanitize=fuzzer-no-link)
  endif()
endif()

find_program(SAREK_CCACHE ccache)
if(SAREK_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # ccache serves files that use a precompiled header only with these settings.
  set(CMAKE_CXX_COMPILER_LAUNCHER "${CMAKE_COMMAND}" -E env
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
    "${SAREK_CCACHE}")
endif()
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:SHELL:-Xclang -fno-pch-timestamp>")
endif()

# Adds the C++ files of each of the given folders to a target.
function(sarek_add_sources target)
  list(TRANSFORM ARGN REPLACE ".+" "\\0/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${patterns})
  target_sources(${target} PRIVATE ${sources})
endfunction()

# Writes Backends.def for one source of a target, with SAREK_BACKEND(Name) for
# each of the remaining arguments.
function(sarek_list_backends target source)
  list(TRANSFORM ARGN REPLACE ".+" "SAREK_BACKEND(\\0)\n" OUTPUT_VARIABLE lines)
  string(CONCAT text ${lines} "#undef SAREK_BACKEND\n")
  file(CONFIGURE OUTPUT Backends.def CONTENT "${text}")
  set_property(SOURCE ${source} TARGET_DIRECTORY ${target}
    PROPERTY INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()
