# The runtime's built-in back ends. Each is a folder of that name in lower case.
set(backends Cuda OpenCl Vulkan Cpu)

foreach(backend IN LISTS backends)
  string(TOLOWER ${backend} folder)
  add_subdirectory(${folder})
endforeach()
target_sources(sarek-runtime PRIVATE BuiltIn.cpp)
sarek_list_backends(sarek-runtime BuiltIn.cpp ${backends})
