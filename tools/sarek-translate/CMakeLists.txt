add_executable(sarek-translate Main.cpp)
target_link_libraries(sarek-translate PRIVATE SarekToolSupport sarek)
install(TARGETS sarek-translate RUNTIME DESTINATION bin)
