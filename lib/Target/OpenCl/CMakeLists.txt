sarek_add_library(SarekOpenCl
  Arch.cpp
  Arithmetic.cpp
  Intrinsics.cpp
  Legalize.cpp
  Memory.cpp
  PoclBugs.cpp
  Printer.cpp
  Spelling.cpp
  LINK SarekAnalysis SarekDialect)
