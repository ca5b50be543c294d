// Has a driver build OpenCL C.

#ifndef SAREK_RUNTIME_BACKENDS_OPENCL_PROGRAM_H
#define SAREK_RUNTIME_BACKENDS_OPENCL_PROGRAM_H

#include "backends/opencl/Device.h"
#include "external/Language.h"
#include "sarek-runtime/Backend.h"

namespace sarek::runtime::opencl {

struct Build {
  std::string readLog() const;

  Device &device;
  Owned<cl_program> program;
  cl_int status;
};

/// Builds with the device's options and `moreOptions`. Throws only for a
/// failure that is not the source's fault.
Build buildSource(Device &device, const std::string &source,
                  std::string_view name, std::string_view moreOptions = "");

/// From its cached binary if there is one.
Owned<cl_program> getProgram(Device &device, const SarekCode &code);

extern const std::array<external::Language, 1> kLanguages;

} // namespace sarek::runtime::opencl

#endif // SAREK_RUNTIME_BACKENDS_OPENCL_PROGRAM_H
