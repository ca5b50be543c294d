find_path(SAREK_OPENCL_HEADERS CL/cl.h)
if(NOT SAREK_OPENCL_HEADERS)
  message(FATAL_ERROR "Sarek needs OpenCL's headers. On Debian they are in "
    "opencl-c-headers.")
endif()

target_sources(sarek-runtime PRIVATE
  Commands.cpp
  Device.cpp
  Kernel.cpp
  Loader.cpp
  Memory.cpp
  OpenClBackend.cpp
  OpenClC.cpp
  Program.cpp)
target_include_directories(sarek-runtime SYSTEM PRIVATE "${SAREK_OPENCL_HEADERS}")
