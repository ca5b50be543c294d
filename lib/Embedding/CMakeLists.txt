# The plugin must use the MLIR of the tool that loads it. So it takes the files
# of Sarek's libraries, and not their targets, which name MLIR's archives.
if(TARGET MLIR)
  get_property(libraries GLOBAL PROPERTY SAREK_LIBRARIES)
  list(TRANSFORM libraries REPLACE "(.+)" "$<TARGET_FILE:\\1>" OUTPUT_VARIABLE files)
  set(third_party "")
  foreach(library IN LISTS libraries)
    get_target_property(linked ${library} LINK_LIBRARIES)
    list(FILTER linked EXCLUDE REGEX "^(Sarek|MLIR|LLVM)")
    list(APPEND third_party ${linked})
  endforeach()
  add_library(SarekPlugin MODULE Plugin.cpp)
  target_link_libraries(SarekPlugin PRIVATE SarekHeaders
    -Wl,--start-group ${files} -Wl,--end-group SarekAbi
    ${third_party} MLIR LLVM -Wl,--no-undefined)
  set_source_files_properties(Plugin.cpp PROPERTIES
    COMPILE_DEFINITIONS SAREK_VERSION="${PROJECT_VERSION}")
  sarek_use_precompiled_header(SarekPlugin)
  set_target_properties(SarekPlugin PROPERTIES PREFIX "" LINK_DEPENDS "${files}"
    INSTALL_RPATH "${LLVM_LIBRARY_DIR}")
  add_dependencies(SarekPlugin ${libraries})
  install(TARGETS SarekPlugin LIBRARY DESTINATION lib COMPONENT Compiler)
endif()

sarek_add_library(SarekDialectCAPI SOURCES DialectCAPI.cpp LINK SarekCompiler MLIRCAPIIR)
