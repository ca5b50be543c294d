# Finds MLIR, and defines how the compiler's libraries are built against it.

find_package(MLIR CONFIG QUIET HINTS /usr/lib/llvm-22 "$ENV{CONDA_PREFIX}")
if(NOT MLIR_FOUND OR NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "Building Sarek from source needs MLIR 22, which was not "
    "found. On Debian 12, install it and the other build tools with\n"
    "  sudo apt-get install libmlir-22-dev mlir-22-tools llvm-22-dev clang-22 \\\n"
    "    lld-22 g++ nlohmann-json3-dev libvulkan-dev opencl-c-headers \\\n"
    "    libspirv-cross-c-shared-dev libzstd-dev zlib1g-dev python3-dev \\\n"
    "    glslang-dev glslang-tools spirv-tools\n"
    "and elsewhere from conda-forge with\n"
    "  micromamba install -c conda-forge 'mlir=22.*' 'llvmdev=22.*' 'clangxx=22.*' \\\n"
    "    'lld=22.*' nlohmann_json libvulkan-headers opencl-headers \\\n"
    "    glslang spirv-tools spirv-cross zstd zlib\n"
    "If it is installed, set MLIR_DIR to its folder lib/cmake/mlir. A wheel of "
    "Sarek needs none of this.")
endif()
list(APPEND CMAKE_MODULE_PATH "${MLIR_CMAKE_DIR}" "${LLVM_CMAKE_DIR}")
include(TableGen)
include(AddLLVM)
include(AddMLIR)

# Packaged MLIR archives name the shared LLVM library. Sarek's binaries carry
# their own LLVM, since drivers bring other versions into the same process.
set(SAREK_LLVM_COMPONENTS Support Core Passes FrontendOpenMP
  X86CodeGen X86AsmParser AArch64CodeGen AArch64AsmParser NVPTXCodeGen)
list(TRANSFORM SAREK_LLVM_COMPONENTS PREPEND LLVM)
add_library(SarekLLVM INTERFACE)
target_link_libraries(SarekLLVM INTERFACE ${SAREK_LLVM_COMPONENTS})
foreach(target IN LISTS MLIR_EXPORTED_TARGETS)
  if(TARGET ${target})
    get_target_property(libraries ${target} INTERFACE_LINK_LIBRARIES)
    if(libraries)
      list(TRANSFORM libraries REPLACE "^LLVM$" SarekLLVM)
      set_target_properties(${target} PROPERTIES
        INTERFACE_LINK_LIBRARIES "${libraries}")
    endif()
  endif()
endforeach()

# Parsing MLIR's headers takes far longer than compiling a pass, so all
# libraries share one precompiled header.
add_library(SarekHeaders INTERFACE)
target_include_directories(SarekHeaders INTERFACE "${PROJECT_SOURCE_DIR}/include")
target_include_directories(SarekHeaders SYSTEM INTERFACE
  ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS} "${PROJECT_BINARY_DIR}/include")
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/Precompiled.cpp" CONTENT "")
add_library(SarekPrecompiled OBJECT "${PROJECT_BINARY_DIR}/Precompiled.cpp")
target_link_libraries(SarekPrecompiled PRIVATE SarekHeaders)
target_precompile_headers(SarekPrecompiled PRIVATE
  "${PROJECT_SOURCE_DIR}/cmake/Precompiled.h")
add_dependencies(SarekPrecompiled SarekGenerated)

function(sarek_use_precompiled_header target)
  target_precompile_headers(${target} REUSE_FROM SarekPrecompiled)
  add_dependencies(${target} SarekGenerated)
endfunction()

# sarek_add_library(NAME [FOLDERS SUBFOLDERS... | SOURCES FILES...] LINK LIBRARIES...)
# Without SOURCES, it builds all C++ files of the current folder.
function(sarek_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "FOLDERS;SOURCES;LINK")
  add_library(${name} STATIC ${ARG_SOURCES})
  if(NOT ARG_SOURCES)
    sarek_add_sources(${name} . ${ARG_FOLDERS})
  endif()
  target_link_libraries(${name} PUBLIC SarekHeaders ${ARG_LINK})
  sarek_use_precompiled_header(${name})
  set_property(GLOBAL APPEND PROPERTY SAREK_LIBRARIES ${name})
endfunction()
