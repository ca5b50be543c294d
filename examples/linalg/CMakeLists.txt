# A project of its own, built against an installed Sarek:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
#   build/sarek-linalg layer.mlir

cmake_minimum_required(VERSION 3.22)
project(SarekLinalg LANGUAGES C CXX)

option(MLIR_LINK_MLIR_DYLIB "Link MLIR as one shared library" ON)
find_package(Sarek 0.1 REQUIRED COMPONENTS Compiler)

add_executable(sarek-linalg main.cpp)
target_link_libraries(sarek-linalg PRIVATE Sarek::Compiler Sarek::Engine)
if(NOT MLIR_LINK_MLIR_DYLIB)
  target_link_libraries(sarek-linalg PRIVATE
    MLIRRegisterAllDialects MLIRRegisterAllExtensions MLIRRegisterAllPasses)
endif()
