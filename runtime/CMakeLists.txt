add_subdirectory(abi)

find_package(TBB REQUIRED COMPONENTS tbb)

add_library(sarek-runtime SHARED
  backends/BuiltIn.cpp
  backends/cpu/CpuBackend.cpp
  backends/cpu/Scheduler.cpp
  backends/cuda/CudaBackend.cpp
  backends/cuda/Driver.cpp
  core/ArgumentChecks.cpp
  core/Buffer.cpp
  core/Checks.cpp
  core/Device.cpp
  core/DeviceLog.cpp
  core/Error.cpp
  core/FileCache.cpp
  core/Host.cpp
  core/Print.cpp
  core/Program.cpp
  core/Registry.cpp
  core/Types.cpp)
add_subdirectory(backends/vulkan)
target_include_directories(sarek-runtime PUBLIC include
  PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(sarek-runtime PRIVATE SarekAbi TBB::tbb ${CMAKE_DL_LIBS})
add_subdirectory(backends/opencl)
add_subdirectory(bundle)
add_subdirectory(external)
add_subdirectory(pipeline)
# Devices and worker threads last as long as the process, so the code must too.
target_link_options(sarek-runtime PRIVATE -Wl,-z,nodelete)
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/Exports.map")
target_link_options(sarek-runtime PRIVATE "-Wl,--version-script=${exports}")
set_target_properties(sarek-runtime PROPERTIES LINK_DEPENDS "${exports}")

install(TARGETS sarek-runtime LIBRARY DESTINATION lib)
install(DIRECTORY include/sarek-runtime DESTINATION include)
# The package must run on a machine that has nothing but a driver.
install(IMPORTED_RUNTIME_ARTIFACTS TBB::tbb LIBRARY DESTINATION lib)
