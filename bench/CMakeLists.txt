find_package(nlohmann_json 3.11 REQUIRED)
# Only the headers: the loader is opened at run time.
find_path(SAREK_OPENCL_HEADERS CL/cl.h)
if(NOT SAREK_OPENCL_HEADERS)
  message(FATAL_ERROR "The benchmark needs OpenCL's headers. On Debian they are "
    "in ocl-icd-opencl-dev; -DSAREK_BUILD_TESTS=OFF leaves it out.")
endif()

add_executable(sarek-bench
  Builder.cpp
  Contender.cpp
  CpuPeers.cpp
  Limits.cpp
  Main.cpp
  Match.cpp
  Nvcc.cpp
  OpenCl.cpp
  Others.cpp
  Report.cpp
  Sarek.cpp
  System.cpp
  Workloads.cpp
  Yardstick.cpp)
target_include_directories(sarek-bench SYSTEM PRIVATE "${SAREK_OPENCL_HEADERS}")
target_link_libraries(sarek-bench PRIVATE
  SarekToolSupport sarek nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
# LD_LIBRARY_PATH must be able to give Intel's runtime its own oneTBB.
target_link_options(sarek-bench PRIVATE -Wl,--enable-new-dtags)
install(TARGETS sarek-bench RUNTIME DESTINATION bin)

# The program finds its files from its own place, in a build as in a package.
set(data share/sarek/bench)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${data}")
foreach(name kernels others.h peers.h)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/${name}"
    "${PROJECT_BINARY_DIR}/${data}/${name}" SYMBOLIC)
endforeach()
install(DIRECTORY kernels DESTINATION ${data})
install(FILES others.h peers.h README.md DESTINATION ${data})

# The peer for machines that have a GPU but no nvcc.
find_program(SAREK_NVCC nvcc)
if(SAREK_NVCC)
  set(fatbin "${PROJECT_BINARY_DIR}/${data}/peers.fatbin")
  add_custom_command(OUTPUT "${fatbin}"
    COMMAND "${SAREK_NVCC}" -O3 -arch=all-major -fatbin
            -Wno-deprecated-gpu-targets -x cu
            -include "${CMAKE_CURRENT_SOURCE_DIR}/peers.h"
            "${CMAKE_CURRENT_SOURCE_DIR}/others.h" -o "${fatbin}"
    DEPENDS others.h peers.h)
  target_sources(sarek-bench PRIVATE "${fatbin}")
  install(FILES "${fatbin}" DESTINATION ${data})
endif()

add_subdirectory(cache)
add_subdirectory(runtime)
