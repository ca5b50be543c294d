// Gives OpenCL's memory objects addresses, which OpenCL 1.2 does not.

#ifndef SAREK_RUNTIME_BACKENDS_OPENCL_MEMORY_H
#define SAREK_RUNTIME_BACKENDS_OPENCL_MEMORY_H

#include "backends/opencl/Device.h"

#include <map>

namespace sarek::runtime::opencl {

/// On a CPU the memory is the host's, used in place, and so are the addresses.
/// Elsewhere they are made up, and never used twice.
class Memory {
public:
  struct Place {
    cl_mem object = nullptr;
    cl_ulong offset = 0;
  };

  explicit Memory(Device &device) : device(device) {}

  uint64_t allocate(size_t size);
  void release(uint64_t address);
  /// Zero, the address of an empty buffer, has no object.
  Place find(uint64_t address);

private:
  struct Range {
    size_t size;
    Owned<cl_mem> object;
  };

  Owned<cl_mem> createObject(size_t size, uint64_t host);

  Device &device;
  std::mutex mutex;
  std::map<uint64_t, Range> ranges;
  uint64_t pagesUsed = 1;
};

} // namespace sarek::runtime::opencl

#endif // SAREK_RUNTIME_BACKENDS_OPENCL_MEMORY_H
