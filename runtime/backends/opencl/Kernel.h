// A kernel that an OpenCL driver has built.

#ifndef SAREK_RUNTIME_BACKENDS_OPENCL_KERNEL_H
#define SAREK_RUNTIME_BACKENDS_OPENCL_KERNEL_H

#include "backends/opencl/Memory.h"
#include "sarek-runtime/Backend.h"

#include <array>
#include <optional>

namespace sarek::runtime::opencl {

class Kernel {
public:
  /// The code is OpenCL C. Its kernel has one parameter for each slot, but two
  /// for an address: a pointer to the buffer's start, and a `ulong` of bytes.
  Kernel(Device &device, const SarekCode &code);

  void launch(Memory &memory, cl_command_queue queue,
              const SarekDispatch &dispatch);

private:
  /// The objects among the arguments, which setting them does not retain.
  using Objects = std::vector<Memory::Object>;

  void checkParameters() const;
  void checkSharedMemory() const;
  Objects setArguments(Memory &memory, const uint64_t *values);
  void setArgument(cl_uint position, size_t size, const void *value);
  Objects setForeignArguments(Memory &memory, const uint64_t *values);

  Device &device;
  std::string entry;
  std::vector<SarekSlot> slots;
  std::optional<std::vector<SarekForeignParameter>> foreign;
  size_t sharedBytes = 0;
  Owned<cl_program> program;
  Owned<cl_kernel> kernel;
  /// The code's own `reqd_work_group_size`, or zeros.
  std::array<size_t, 3> requiredSize{};
  /// The arguments are state of the kernel object.
  std::mutex mutex;
};

} // namespace sarek::runtime::opencl

#endif // SAREK_RUNTIME_BACKENDS_OPENCL_KERNEL_H
