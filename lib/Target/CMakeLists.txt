# The compiler's back ends, each a folder. A bundle holds their code in this
# order.
set(backends Cuda OpenCl Vulkan Cpu)

# sarek_add_backend(LINK LIBRARIES...) builds the current folder's
# back end, with its passes if it has a Passes.td.
function(sarek_add_backend)
  cmake_parse_arguments(PARSE_ARGV 0 ARG "" "" "LINK")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  set(name Sarek${folder}Target)
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/Passes.td")
    set(LLVM_TARGET_DEFINITIONS Passes.td)
    mlir_tablegen(Passes.h.inc -gen-pass-decls -name Sarek${folder}
      EXTRA_INCLUDES "${PROJECT_SOURCE_DIR}/include" ${MLIR_INCLUDE_DIRS})
  endif()
  sarek_add_library(${name} LINK SarekAbi SarekConversion SarekTiles ${ARG_LINK})
  target_sources(${name} PRIVATE ${TABLEGEN_OUTPUT})
  target_include_directories(${name} SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

foreach(backend IN LISTS backends)
  add_subdirectory(${backend})
endforeach()

list(TRANSFORM backends REPLACE ".+" "Sarek\\0Target" OUTPUT_VARIABLE libraries)
sarek_add_library(SarekTarget LINK ${libraries})
sarek_list_backends(SarekTarget Registry.cpp ${backends})
