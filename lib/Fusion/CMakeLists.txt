sarek_add_library(SarekFusion
  Concatenate.cpp
  Cost.cpp
  DeadCode.cpp
  Formula.cpp
  Fuse.cpp
  Fuser.cpp
  GridLoop.cpp
  HostValues.cpp
  Index.cpp
  InlinedKernels.cpp
  Legality.cpp
  Outline.cpp
  Simplify.cpp
  Stage.cpp
  LINK SarekTransforms MLIRTransformUtils)
