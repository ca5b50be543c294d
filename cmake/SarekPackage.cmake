# Installs what other projects build against: find_package(Sarek), headers,
# TableGen files and pkg-config. What needs MLIR is in the component Compiler.

include(CMakePackageConfigHelpers)
set(package_dir lib/cmake/Sarek)

# The build's own include folders must not reach an installed target.
function(sarek_export target name set)
  foreach(property INTERFACE_INCLUDE_DIRECTORIES INTERFACE_SYSTEM_INCLUDE_DIRECTORIES)
    get_target_property(folders ${target} ${property})
    if(folders)
      list(TRANSFORM folders REPLACE "(.+)" "$<BUILD_INTERFACE:\\1>")
      set_property(TARGET ${target} PROPERTY ${property} ${folders})
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS ${target} EXPORT ${set} LIBRARY DESTINATION lib
    ARCHIVE DESTINATION lib COMPONENT Compiler INCLUDES DESTINATION include)
endfunction()

sarek_export(sarek-runtime Runtime SarekTargets)
sarek_export(sarek Engine SarekTargets)
install(EXPORT SarekTargets NAMESPACE Sarek:: DESTINATION ${package_dir})

get_property(libraries GLOBAL PROPERTY SAREK_LIBRARIES)
list(APPEND libraries SarekAbi SarekHeaders SarekLLVM)
foreach(library IN LISTS libraries)
  string(REGEX REPLACE "^Sarek" "" name ${library})
  sarek_export(${library} ${name} SarekCompilerTargets)
  list(APPEND SAREK_COMPILER_TARGETS Sarek::${name})
endforeach()
install(EXPORT SarekCompilerTargets NAMESPACE Sarek:: DESTINATION ${package_dir}
  COMPONENT Compiler)
install(DIRECTORY include/sarek "${PROJECT_BINARY_DIR}/include/sarek"
  runtime/abi/include/sarek-abi DESTINATION include COMPONENT Compiler
  FILES_MATCHING PATTERN "*.h" PATTERN "*.h.inc" PATTERN "*.td"
  PATTERN CMakeFiles EXCLUDE PATTERN Engine EXCLUDE)

configure_package_config_file(cmake/SarekConfig.cmake.in SarekConfig.cmake
  INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(SarekConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/SarekConfig.cmake"
  "${PROJECT_BINARY_DIR}/SarekConfigVersion.cmake" DESTINATION ${package_dir})

function(sarek_add_pkg_config name description requires)
  configure_file(cmake/sarek.pc.in ${name}.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/${name}.pc" DESTINATION lib/pkgconfig)
endfunction()
sarek_add_pkg_config(sarek-runtime "Runs compiled kernels on GPUs and the CPU" "")
sarek_add_pkg_config(sarek "Compiles kernels as they are launched" sarek-runtime)
