sarek_add_library(SarekInterpreter
  AccessOps.cpp
  AggregateOps.cpp
  ArithmeticOps.cpp
  ArrayOps.cpp
  Calls.cpp
  Checks.cpp
  ComplexOps.cpp
  ControlOps.cpp
  Decoder.cpp
  Encoding.cpp
  Interpreter.cpp
  Machine.cpp
  MathFunctions.cpp
  MathOps.cpp
  Numbers.cpp
  Ordering.cpp
  Program.cpp
  Shadow.cpp
  Thread.cpp
  ThreadOps.cpp
  ViewOps.cpp
  LINK SarekDialect)
target_link_libraries(SarekInterpreter PRIVATE SarekAbi)
