find_program(SAREK_GLSLANG glslangValidator)
if(NOT SAREK_GLSLANG)
  message(STATUS "No glslangValidator: the Vulkan runtime's tests are left out")
  return()
endif()

# Makes NAME.h, which holds the SPIR-V as the array kNAME.
function(sarek_add_shader name source)
  add_custom_command(OUTPUT ${name}.h
    COMMAND "${SAREK_GLSLANG}" --quiet --target-env vulkan1.2 ${ARGN}
            --vn k${name} -o ${name}.h "${CMAKE_CURRENT_SOURCE_DIR}/${source}"
    DEPENDS ${source})
  target_sources(sarek-vulkan-tests-objects PRIVATE ${name}.h)
endfunction()

sarek_add_test(sarek-vulkan-tests BackendTest.cpp DriverTest.cpp ../Support.cpp
  "${PROJECT_SOURCE_DIR}/runtime/backends/vulkan/Spirv.cpp"
  LINK sarek-runtime SarekAbi)
target_include_directories(sarek-vulkan-tests-objects PRIVATE
  .. "${CMAKE_CURRENT_BINARY_DIR}" "${PROJECT_SOURCE_DIR}/runtime")
sarek_add_shader(PushedStep Step.comp -DTERMS=14)
sarek_add_shader(BufferedStep Step.comp -DTERMS=15)
sarek_add_shader(FixedStep Step.comp -DTERMS=14 -DFIXED_BLOCK=32)
sarek_add_shader(LongLoop LongLoop.comp)
sarek_add_shader(Subgroups Subgroups.comp)

find_file(SAREK_VULKAN_LOADER libvulkan.so.1
  PATHS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES} NO_DEFAULT_PATH)
if(SAREK_VULKAN_LOADER)
  # The tests link it, so the back end finds it loaded under the loader's name.
  add_library(SarekFaultyVulkan SHARED FaultyLoader.cpp MadeUpCard.cpp)
  target_compile_definitions(SarekFaultyVulkan PRIVATE
    SAREK_REAL_LOADER="${SAREK_VULKAN_LOADER}")
  target_include_directories(SarekFaultyVulkan PRIVATE
    "${PROJECT_SOURCE_DIR}/runtime")
  set_target_properties(SarekFaultyVulkan PROPERTIES OUTPUT_NAME vulkan SOVERSION 1
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/faulty-loader")
  # An RPATH, unlike a RUNPATH, wins over a loader in LD_LIBRARY_PATH.
  target_link_options(sarek-vulkan-tests PRIVATE -Wl,--disable-new-dtags)
  target_sources(sarek-vulkan-tests-objects PRIVATE FaultTest.cpp)
  target_link_libraries(sarek-vulkan-tests-objects PUBLIC SarekFaultyVulkan)
endif()
