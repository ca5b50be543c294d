sarek_add_test(sarek-interpreter-tests
  Convergence.cpp
  Faults.cpp
  Kernel.cpp
  Output.cpp
  Races.cpp
  Tiles.cpp
  LINK SarekInterpreter MLIRParser
  MLIR)
