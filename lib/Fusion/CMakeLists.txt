sarek_add_library(SarekFusion
  Concatenate.cpp
  Cost.cpp
  Formula.cpp
  ForwardAccesses.cpp
  Fuse.cpp
  Fuser.cpp
  GridLoop.cpp
  HostValues.cpp
  InlinedKernels.cpp
  Legality.cpp
  Outline.cpp
  Simplify.cpp
  Stage.cpp
  Subscripts.cpp
  LINK SarekTransforms MLIRTransforms)
