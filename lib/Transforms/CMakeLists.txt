add_subdirectory(Math)

sarek_add_library(SarekTransforms
  LINK SarekAnalysis SarekMath MLIRPass)

# For the layout of the device's log.
target_include_directories(SarekTransforms PRIVATE
  "${PROJECT_SOURCE_DIR}/runtime/abi/include")
