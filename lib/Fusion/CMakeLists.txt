sarek_add_library(SarekFusion
  Concatenate.cpp
  Cost.cpp
  DeadCode.cpp
  Formula.cpp
  Fuse.cpp
  GridLoop.cpp
  Host.cpp
  Index.cpp
  Legality.cpp
  Outline.cpp
  Planner.cpp
  Simplify.cpp
  Stage.cpp
  Templates.cpp
  LINK SarekTransforms MLIRTransformUtils)
