sarek_add_library(SarekMath
  Approximate.cpp
  ErrorFunctions.cpp
  Exact.cpp
  Exponential.cpp
  Expression.cpp
  Gamma.cpp
  InverseHyperbolic.cpp
  InverseTrigonometric.cpp
  Logarithm.cpp
  MathLibrary.cpp
  NarrowFloats.cpp
  Numerics.cpp
  Power.cpp
  Trigonometric.cpp
  LINK SarekDialect)
