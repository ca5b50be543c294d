target_sources(sarek-runtime PRIVATE
  CpuBackend.cpp
  CpuQuota.cpp
  NativeObject.cpp
  Relocations.cpp
  Scheduler.cpp
  ThreadBudget.cpp)
