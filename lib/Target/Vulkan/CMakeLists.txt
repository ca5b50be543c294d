# The static libraries, so that the compiler needs nothing at run time.
foreach(part core glsl msl)
  find_package(spirv_cross_${part} CONFIG QUIET)
  if(NOT spirv_cross_${part}_FOUND)
    message(FATAL_ERROR "Sarek needs the static libraries of SPIRV-Cross. "
      "Debian has them in libspirv-cross-c-shared-dev.")
  endif()
endforeach()

sarek_add_backend(LINK SarekMath MLIRSPIRVDialect MLIRSPIRVSerialization
  spirv-cross-msl spirv-cross-glsl spirv-cross-core)
