cmake_minimum_required(VERSION 3.22)
project(UsesTheDialect LANGUAGES C CXX)

find_package(Sarek REQUIRED COMPONENTS Compiler)
add_executable(dialect dialect.c)
target_link_libraries(dialect PRIVATE Sarek::DialectCAPI)
