# Only the headers: the loader is opened at run time.
find_path(SAREK_VULKAN_HEADERS vulkan/vulkan_core.h)
if(NOT SAREK_VULKAN_HEADERS)
  message(FATAL_ERROR
    "The runtime needs Vulkan's headers. On Debian they are in libvulkan-dev.")
endif()

target_include_directories(sarek-runtime SYSTEM PRIVATE "${SAREK_VULKAN_HEADERS}")
target_sources(sarek-runtime PRIVATE
  Adapter.cpp
  Bindings.cpp
  Copies.cpp
  Device.cpp
  Features.cpp
  FmaProbe.cpp
  Kernel.cpp
  Loader.cpp
  LoopGuard.cpp
  Memory.cpp
  Queue.cpp
  Shader.cpp
  Spirv.cpp
  VulkanBackend.cpp)
