# Only the headers: the loader is opened at run time.
find_path(SAREK_VULKAN_HEADERS vulkan/vulkan_core.h)
if(NOT SAREK_VULKAN_HEADERS)
  message(FATAL_ERROR
    "The runtime needs Vulkan's headers. On Debian they are in libvulkan-dev.")
endif()

target_include_directories(sarek-runtime SYSTEM PRIVATE "${SAREK_VULKAN_HEADERS}")
sarek_add_sources(sarek-runtime .)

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
