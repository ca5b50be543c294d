sarek_add_sources(sarek-runtime .)
if(SAREK_SANITIZE MATCHES "undefined")
  # Driver.h declares CUDA's functions with types of its own, of the same ABI.
  set_source_files_properties(CudaBackend.cpp Driver.cpp Kernel.cpp TensorMaps.cpp
    TARGET_DIRECTORY sarek-runtime
    PROPERTIES COMPILE_OPTIONS -fno-sanitize=function)
endif()
