// Allocates memory objects, and maps addresses back to them.

#include "backends/opencl/Memory.h"
#include "core/Error.h"
#include "sarek-runtime/Backend.h"

namespace sarek::runtime::opencl {

static constexpr uint64_t kPage = 4096;

static SarekBackend getHost() {
  SarekBackend host{};
  sarekBackendUseHost(&host);
  return host;
}

Owned<cl_mem> Memory::createObject(size_t size, uint64_t host) {
  cl_int status = CL_SUCCESS;
  Owned<cl_mem> object(cl().clCreateBuffer(
      device.getContext(), CL_MEM_READ_WRITE | (host ? CL_MEM_USE_HOST_PTR : 0),
      size, reinterpret_cast<void *>(host), &status));
  if (status == CL_INVALID_BUFFER_SIZE)
    fail(SAREK_ERROR_OUT_OF_MEMORY, "OpenCL could not allocate ", size,
         " bytes: a buffer of this device holds at most ",
         device.query<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE));
  // Drivers put off the allocation, and its failure, until the first use.
  if (cl_mem created = object.get(); created && !host)
    status = cl().clEnqueueMigrateMemObjects(
        device.getQueue(), 1, &created, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED,
        0, nullptr, nullptr);
  if (status != CL_SUCCESS)
    checkStatus(status, abi::concat("allocate ", size, " bytes"));
  return object;
}

uint64_t Memory::allocate(size_t size) {
  uint64_t address = 0;
  if (device.getInfo().is_cpu)
    check(getHost().allocate(nullptr, size, &address));
  Owned<cl_mem> object;
  if (SarekError *error =
          guard([&] { object = createObject(size, address); })) {
    if (address != 0)
      getHost().release(nullptr, address);
    check(error);
  }
  std::scoped_lock lock(mutex);
  if (address == 0) {
    address = pagesUsed * kPage;
    // An empty view may begin just past the end, which is no other's start.
    pagesUsed += size / kPage + 1;
  }
  ranges.emplace(address, Range{size, std::move(object)});
  return address;
}

void Memory::release(uint64_t address) {
  // The driver keeps an object for the launches that use it, but cannot keep
  // the host's memory.
  bool isHosts = device.getInfo().is_cpu;
  if (isHosts)
    cl().clFinish(device.getQueue());
  std::scoped_lock lock(mutex);
  ranges.erase(address);
  if (isHosts)
    getHost().release(nullptr, address);
}

Memory::Place Memory::find(uint64_t address) {
  if (address == 0)
    return {};
  std::scoped_lock lock(mutex);
  auto range = ranges.upper_bound(address);
  if (range == ranges.begin() ||
      address - std::prev(range)->first > std::prev(range)->second.size)
    fail(SAREK_ERROR_ARGUMENT, "address ", address,
         " lies in no buffer of this OpenCL device");
  --range;
  return {range->second.object.get(), address - range->first};
}

} // namespace sarek::runtime::opencl
