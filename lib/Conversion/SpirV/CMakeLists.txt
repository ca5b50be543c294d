sarek_add_library(SarekSpirVConversion
  Arithmetic.cpp
  Arrays.cpp
  Division.cpp
  DriverBugs.cpp
  Floats.cpp
  Fma.cpp
  Legalize.cpp
  Memory.cpp
  SarekToSpirV.cpp
  SpirVBuilder.cpp
  VulkanArch.cpp
  LINK SarekAnalysis SarekMath MLIRPass MLIRSPIRVDialect)
