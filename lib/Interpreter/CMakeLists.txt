sarek_add_library(SarekInterpreter
  LINK SarekDialect)
target_link_libraries(SarekInterpreter PRIVATE SarekAbi)
