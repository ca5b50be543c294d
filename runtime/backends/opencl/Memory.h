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
  using Object = std::shared_ptr<std::remove_pointer_t<cl_mem>>;
  /// An address, as the memory object that holds it and an offset into that.
  struct ObjectOffset {
    Object object;
    cl_ulong offset = 0;
  };

  explicit Memory(Device &device) : device(device) {}

  uint64_t allocate(size_t size);
  void release(uint64_t address);
  void wrap(uint64_t address, size_t size);
  void unwrap(uint64_t address, size_t size);
  void *allocatePinned(size_t size);
  void releasePinned(void *data);
  /// Zero, the address of an empty buffer, has no object.
  ObjectOffset find(uint64_t address);

private:
  struct Range {
    size_t size;
    Object object;
    /// How far into the object it begins.
    size_t offset = 0;
  };

  Object createObject(size_t size, cl_mem_flags flags, uint64_t host = 0);
  uint64_t allocateOnHost(size_t size);
  void makeResident(cl_mem object, size_t size);

  Device &device;
  std::mutex mutex;
  /// The key is the address. Only the wrapped ranges may overlap.
  std::map<uint64_t, Range> ranges, pinned;
  std::multimap<uint64_t, Range> wrapped;
  uint64_t pagesUsed = 1;
};

} // namespace sarek::runtime::opencl

#endif // SAREK_RUNTIME_BACKENDS_OPENCL_MEMORY_H
