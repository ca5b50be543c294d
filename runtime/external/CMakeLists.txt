target_sources(sarek-runtime PRIVATE
  Cuda.cpp
  External.cpp
  Kernel.cpp
  Nvrtc.cpp
  OpenCl.cpp
  Ptx.cpp
  Shaders.cpp
  Source.cpp
  Staging.cpp)

# The static libraries, so that a package needs nothing but a driver. glslang's
# own configuration names its dependencies without looking for them.
find_package(Threads REQUIRED)
foreach(package SPIRV-Tools SPIRV-Tools-opt SPIRV-Tools-link glslang
    spirv_cross_core)
  # The PATH may hold newer tools, whose libraries do not fit the system's.
  find_package(${package} CONFIG QUIET HINTS "$ENV{CONDA_PREFIX}"
    NO_SYSTEM_ENVIRONMENT_PATH)
  if(NOT ${package}_FOUND)
    message(FATAL_ERROR "Sarek needs ${package}. On Debian, install glslang-dev, "
      "glslang-tools, spirv-tools and libspirv-cross-c-shared-dev.")
  endif()
endforeach()

add_library(sarek-shaders MODULE shaders/Glsl.cpp shaders/Reflect.cpp)
target_include_directories(sarek-shaders PRIVATE "${PROJECT_SOURCE_DIR}/runtime")
target_compile_definitions(sarek-shaders PRIVATE
  SAREK_VERSION="${PROJECT_VERSION}")
target_link_libraries(sarek-shaders PRIVATE glslang::SPIRV glslang::glslang
  glslang::glslang-default-resource-limits spirv-cross-core)
target_link_options(sarek-shaders PRIVATE -Wl,--no-undefined
  "-Wl,--version-script=${PROJECT_SOURCE_DIR}/runtime/Exports.map")
# It is opened at run time, by whatever links the runtime.
add_dependencies(sarek-runtime sarek-shaders)
install(TARGETS sarek-shaders LIBRARY DESTINATION lib)
