add_library(SarekTestHarness STATIC
  Harness.cpp
  Memory.cpp
  OpenClExemptions.cpp
  Source.cpp
  Targets.cpp
  Tools.cpp
  Types.cpp
  VulkanExemptions.cpp)
target_include_directories(SarekTestHarness PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(SarekTestHarness PUBLIC sarek GTest::gtest)
target_compile_options(SarekTestHarness PRIVATE -O0)
