find_path(SAREK_OPENCL_HEADERS CL/cl.h)
if(NOT SAREK_OPENCL_HEADERS)
  message(FATAL_ERROR "Sarek needs OpenCL's headers. On Debian they are in "
    "opencl-c-headers.")
endif()

sarek_add_sources(sarek-runtime .)
target_include_directories(sarek-runtime SYSTEM PRIVATE "${SAREK_OPENCL_HEADERS}")
