# Code generated from the TableGen files.

include_directories("${PROJECT_SOURCE_DIR}/include" ${MLIR_INCLUDE_DIRS})
file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/Dialect")

set(LLVM_TARGET_DEFINITIONS Dialect/Ops.td)
mlir_tablegen(Dialect/Dialect.h.inc -gen-dialect-decls -dialect=sarek)
mlir_tablegen(Dialect/Dialect.cpp.inc -gen-dialect-defs -dialect=sarek)
mlir_tablegen(Dialect/Ops.h.inc -gen-op-decls)
mlir_tablegen(Dialect/Ops.cpp.inc -gen-op-defs)
mlir_tablegen(Dialect/Ops.md -gen-dialect-doc -dialect=sarek)

set(LLVM_TARGET_DEFINITIONS Dialect/Attributes.td)
mlir_tablegen(Dialect/Enums.h.inc -gen-enum-decls)
mlir_tablegen(Dialect/Enums.cpp.inc -gen-enum-defs)
mlir_tablegen(Dialect/Attributes.h.inc -gen-attrdef-decls -attrdefs-dialect=sarek)
mlir_tablegen(Dialect/Attributes.cpp.inc -gen-attrdef-defs -attrdefs-dialect=sarek)

set(LLVM_TARGET_DEFINITIONS Dialect/Interfaces.td)
mlir_tablegen(Dialect/Interfaces.h.inc -gen-op-interface-decls)
mlir_tablegen(Dialect/Interfaces.cpp.inc -gen-op-interface-defs)

set(LLVM_TARGET_DEFINITIONS Dialect/Types.td)
mlir_tablegen(Dialect/Types.h.inc -gen-typedef-decls -typedefs-dialect=sarek)
mlir_tablegen(Dialect/Types.cpp.inc -gen-typedef-defs -typedefs-dialect=sarek)

foreach(folder Conversion Fusion Host Import Optimize Proof Tiles Transforms)
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${folder}")
  set(LLVM_TARGET_DEFINITIONS ${folder}/Passes.td)
  mlir_tablegen(${folder}/Passes.h.inc -gen-pass-decls -name Sarek${folder})
endforeach()

add_custom_target(SarekGenerated DEPENDS ${TABLEGEN_OUTPUT})
