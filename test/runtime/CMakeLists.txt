sarek_add_test(sarek-runtime-tests
  AbiTest.cpp
  Allocations.cpp
  ChecksTest.cpp
  CpuQuotaTest.cpp
  CpuTest.cpp
  CpuThreadsTest.cpp
  DeviceTest.cpp
  FailureTest.cpp
  FileCacheTest.cpp
  FreeRangesTest.cpp
  InterruptTest.cpp
  IntervalsTest.cpp
  LaunchTest.cpp
  LogTest.cpp
  MockBackend.cpp
  StagingTest.cpp
  StridedViewTest.cpp
  Support.cpp
  # The library does not export these.
  "${PROJECT_SOURCE_DIR}/runtime/backends/cpu/CpuQuota.cpp"
  "${PROJECT_SOURCE_DIR}/runtime/core/FileCache.cpp"
  LINK SarekClient sarek-runtime SarekAbi)
target_include_directories(sarek-runtime-tests-objects PRIVATE
  "${PROJECT_SOURCE_DIR}/runtime")

# The runtime loads this object as it does the compiler's, so it is built
# without the project's flags, which may add a sanitizer.
set(endless "${CMAKE_CURRENT_BINARY_DIR}/Endless.o")
add_custom_command(OUTPUT "${endless}" DEPENDS Inputs/Endless.c
  COMMAND "${CMAKE_C_COMPILER}" -O1 -fPIC -fno-asynchronous-unwind-tables
    -c "${CMAKE_CURRENT_SOURCE_DIR}/Inputs/Endless.c" -o "${endless}")
set_source_files_properties(InterruptTest.cpp PROPERTIES
  OBJECT_DEPENDS "${endless}" COMPILE_DEFINITIONS ENDLESS_OBJECT="${endless}")

sarek_add_test(sarek-runtime-conformance
  conformance/Fixture.cpp
  conformance/MemoryTest.cpp
  conformance/RandomTest.cpp
  conformance/StreamTest.cpp
  plugin/Plugin.c
  LINK sarek sarek-runtime)
target_include_directories(sarek-runtime-conformance-objects PRIVATE
  "${PROJECT_SOURCE_DIR}/include")
install(TARGETS sarek-runtime-conformance)

add_subdirectory(vulkan)

# scripts/setup puts the header in the build folder if there is no toolkit.
# Without it, cuda/fake-driver.test reports that these tests are missing.
find_path(SAREK_CUDA_INCLUDE_DIR cuda.h
  HINTS /usr/local/cuda/include "$ENV{CUDA_HOME}/include" "${PROJECT_BINARY_DIR}/cuda")
if(SAREK_CUDA_INCLUDE_DIR)
  # The tests link it, so the back end finds it already loaded under the
  # driver's name. It stays out of lib, where other programs would find it too.
  add_library(SarekFakeDriver SHARED cuda/FakeDriver.cpp)
  target_include_directories(SarekFakeDriver SYSTEM PUBLIC
    "${SAREK_CUDA_INCLUDE_DIR}")
  set_target_properties(SarekFakeDriver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/fake-driver")
  # An RPATH, unlike a RUNPATH, wins over a real driver in LD_LIBRARY_PATH.
  target_link_options(sarek-runtime-tests PRIVATE -Wl,--disable-new-dtags)

  target_sources(sarek-runtime-tests-objects PRIVATE
    cuda/AdaptTest.cpp cuda/BackendTest.cpp cuda/DeclarationsTest.cpp
    cuda/TensorMapsTest.cpp)
  target_link_libraries(sarek-runtime-tests-objects PUBLIC SarekFakeDriver)
endif()
