add_library(sarek-lsp-server-main OBJECT Screen.cpp sarek-lsp-server.cpp)
target_link_libraries(sarek-lsp-server-main PUBLIC SarekCompiler MLIRLspServerLib
  LLVMSupportLSP)
sarek_use_precompiled_header(sarek-lsp-server-main)

add_executable(sarek-lsp-server)
target_link_libraries(sarek-lsp-server PRIVATE sarek-lsp-server-main)
install(TARGETS sarek-lsp-server RUNTIME DESTINATION bin COMPONENT Compiler)
