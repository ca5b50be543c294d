add_library(sarek-opt-main OBJECT sarek-opt.cpp)
target_link_libraries(sarek-opt-main PUBLIC SarekCompiler SarekAbi MLIROptLib)
sarek_use_precompiled_header(sarek-opt-main)

add_executable(sarek-opt)
target_link_libraries(sarek-opt PRIVATE sarek-opt-main)
target_link_options(sarek-opt PRIVATE -Wl,--wrap=malloc)
install(TARGETS sarek-opt RUNTIME DESTINATION bin)
