sarek_add_library(SarekOptimize
  Coarsen.cpp
  CombineAccesses.cpp
  DropBarriers.cpp
  DropNaNGuards.cpp
  FoldRanges.cpp
  ForwardAccesses.cpp
  GpuCosts.cpp
  GuardLastBlocks.cpp
  JoinThreads.cpp
  Plan.cpp
  PromoteToRegisters.cpp
  RankPlans.cpp
  StreamStores.cpp
  Support.cpp
  Trips.cpp
  LINK SarekAnalysis MLIRVectorDialect)
