# The runtime's built-in back ends. Each is a folder of that name in lower case.
set(backends Cuda Vulkan OpenCl Cpu)

foreach(backend IN LISTS backends)
  string(TOLOWER ${backend} folder)
  add_subdirectory(${folder})
endforeach()
target_sources(sarek-runtime PRIVATE BuiltIn.cpp)
