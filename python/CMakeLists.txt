# The Python extension. This folder also builds by itself, against an installed
# Sarek that CMAKE_PREFIX_PATH names: no MLIR is needed for another Python.

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.22)
  project(SarekPython LANGUAGES CXX)
  set(CMAKE_CXX_STANDARD 20)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
  endif()
  find_path(SAREK_HEADERS sarek-c/Engine.h REQUIRED)
  foreach(library sarek sarek-runtime)
    find_library(SAREK_FILE_${library} ${library} REQUIRED)
    add_library(${library} SHARED IMPORTED)
    set_target_properties(${library} PROPERTIES
      IMPORTED_LOCATION "${SAREK_FILE_${library}}"
      INTERFACE_INCLUDE_DIRECTORIES "${SAREK_HEADERS}")
  endforeach()
  add_subdirectory(../runtime/client client)
  set(standalone ON)
endif()

set(venv "${PROJECT_BINARY_DIR}/venv")
if(NOT Python_EXECUTABLE AND EXISTS "${venv}/bin/python")
  set(Python_EXECUTABLE "${venv}/bin/python")
endif()
find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module NumPy)
if(Python_FOUND)
  execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind CONFIG QUIET)
endif()
if(NOT nanobind_FOUND)
  set(reason "The Python package needs Python 3.11 or later with its headers "
    "(python3-dev on Debian), NumPy and nanobind")
  if(standalone OR SKBUILD OR EXISTS "${venv}")
    message(FATAL_ERROR ${reason} ".")
  endif()
  message(STATUS ${reason} ", and is left out.")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(sarek-python NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN sarek
  ${sources} ../runtime/abi/NumberTypes.cpp)
target_include_directories(sarek-python SYSTEM PRIVATE ${Python_NumPy_INCLUDE_DIRS})
target_link_libraries(sarek-python PRIVATE SarekClient sarek sarek-runtime)
set_target_properties(sarek-python PROPERTIES
  OUTPUT_NAME _native
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/sarek"
  INSTALL_RPATH "$ORIGIN/lib")

# With this build folder on its path, Python runs the sources where they lie.
configure_file(in_place.py.in sarek/__init__.py @ONLY)
# As pip would; without it, a Python that writes no bytecode starts slowly.
add_custom_target(sarek-python-bytecode
  COMMAND "${Python_EXECUTABLE}" -m compileall -qq "${CMAKE_CURRENT_SOURCE_DIR}/sarek"
          || "${CMAKE_COMMAND}" -E true
  COMMENT "Compiling Python's bytecode")
add_dependencies(sarek-python sarek-python-bytecode)

# What a wheel holds beside the Python sources.
if(NOT standalone)
  add_custom_target(sarek-wheel)
  add_dependencies(sarek-wheel sarek-python sarek-opt sarek-run sarek-translate)
  set(wheel COMPONENT wheel EXCLUDE_FROM_ALL)
  install(TARGETS sarek-python LIBRARY DESTINATION . ${wheel})
  install(TARGETS sarek sarek-runtime sarek-shaders
    LIBRARY DESTINATION lib ${wheel})
  install(TARGETS sarek-opt sarek-run sarek-translate
    RUNTIME DESTINATION bin ${wheel})
endif()
