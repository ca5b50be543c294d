// Allocates memory objects, and maps addresses back to them.

#include "backends/opencl/Memory.h"
#include "core/Error.h"
#include "core/Host.h"

#include <algorithm>
#include <utility>

namespace sarek::runtime::opencl {

static constexpr uint64_t kPage = 4096;

Memory::Object Memory::createObject(size_t size, cl_mem_flags flags,
                                    uint64_t host) {
  // NVIDIA's driver does not hold an object to the limit that it states.
  if (!host && std::cmp_greater(size, device.getInfo().total_global_mem))
    fail(SAREK_ERROR_OUT_OF_MEMORY, "OpenCL could not allocate ", size,
         " bytes: the device has ", device.getInfo().total_global_mem);
  cl_int status = CL_SUCCESS;
  Owned<cl_mem> object(cl().clCreateBuffer(device.getContext(),
                                           CL_MEM_READ_WRITE | flags, size,
                                           toPointer(host), &status));
  if (status == CL_INVALID_BUFFER_SIZE)
    fail(SAREK_ERROR_OUT_OF_MEMORY, "OpenCL could not allocate ", size,
         " bytes: a buffer of this device holds at most ",
         device.query<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE));
  if (status != CL_SUCCESS)
    checkAllocation(status, abi::concat("allocate ", size, " bytes"));
  return object;
}

/// Drivers put off an allocation, and its failure, until the first use.
void Memory::makeResident(cl_mem object, size_t size) {
  cl_command_queue queue = device.getServiceQueue();
  cl_int status = cl().clEnqueueMigrateMemObjects(
      queue, 1, &object, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, nullptr,
      nullptr);
  if (status == CL_SUCCESS)
    status = cl().clFinish(queue);
  checkAllocation(status, abi::concat("allocate ", size, " bytes"));
}

/// The driver may use the memory until it destroys the object, which can be
/// later than the object's release.
uint64_t Memory::allocateOnHost(size_t size) {
  HostMemory host = allocateHost(size);
  Object object =
      createObject(size, CL_MEM_USE_HOST_PTR, toAddress(host.get()));
  auto destroy = [](cl_mem, void *data) {
    FreeHostMemory()(static_cast<std::byte *>(data));
  };
  checkAllocation(
      cl().clSetMemObjectDestructorCallback(object.get(), destroy, host.get()),
      abi::concat("allocate ", size, " bytes"));
  uint64_t address = toAddress(host.release());
  std::scoped_lock lock(mutex);
  ranges.emplace(address, Range{size, std::move(object)});
  return address;
}

uint64_t Memory::allocate(size_t size) {
  if (device.getInfo().is_cpu)
    return allocateOnHost(size);
  Object object = createObject(size, 0);
  makeResident(object.get(), size);
  std::scoped_lock lock(mutex);
  uint64_t address = pagesUsed * kPage;
  // An empty view may begin just past the end, which is no other's start.
  pagesUsed += size / kPage + 1;
  ranges.emplace(address, Range{size, std::move(object)});
  return address;
}

void Memory::release(uint64_t address) {
  std::scoped_lock lock(mutex);
  ranges.erase(address);
}

void Memory::wrap(uint64_t address, size_t size) {
  if (!device.getInfo().shares_host_memory)
    fail(SAREK_ERROR_UNSUPPORTED, device.getInfo().name,
         " cannot work in the caller's memory; wrap it in a vector");
  // The driver wants an aligned start. The bytes before are never touched.
  size_t offset = address % kBufferAlignment;
  Object object =
      createObject(offset + size, CL_MEM_USE_HOST_PTR, address - offset);
  std::scoped_lock lock(mutex);
  wrapped.emplace(address, Range{size, std::move(object), offset});
}

void Memory::unwrap(uint64_t address, size_t size) {
  std::scoped_lock lock(mutex);
  auto [first, last] = wrapped.equal_range(address);
  wrapped.erase(std::find_if(
      first, last, [&](const auto &each) { return each.second.size == size; }));
}

/// OpenCL pins the memory that it maps for such an object.
void *Memory::allocatePinned(size_t size) {
  if (device.getInfo().is_cpu)
    return allocateHost(size).release();
  size_t padded = std::max(size, size + kBufferAlignment);
  Object object = createObject(padded, CL_MEM_ALLOC_HOST_PTR);
  cl_int status = CL_SUCCESS;
  uint64_t mapped = toAddress(cl().clEnqueueMapBuffer(
      device.getServiceQueue(), object.get(), CL_TRUE,
      CL_MAP_READ | CL_MAP_WRITE, 0, padded, 0, nullptr, nullptr, &status));
  checkAllocation(status, abi::concat("pin ", size, " bytes"));
  size_t offset = -mapped % kBufferAlignment;
  std::scoped_lock lock(mutex);
  pinned.emplace(mapped + offset, Range{size, std::move(object), offset});
  return toPointer(mapped + offset);
}

void Memory::releasePinned(void *data) {
  if (device.getInfo().is_cpu)
    return FreeHostMemory()(static_cast<std::byte *>(data));
  std::unique_lock lock(mutex);
  auto entry = pinned.extract(toAddress(data));
  lock.unlock();
  if (!entry)
    return;
  cl().clEnqueueUnmapMemObject(
      device.getServiceQueue(), entry.mapped().object.get(),
      toPointer(entry.key() - entry.mapped().offset), 0, nullptr, nullptr);
  finish(device.getServiceQueue());
}

Memory::ObjectOffset Memory::find(uint64_t address) {
  if (address == 0)
    return {};
  // Of those that hold the address, the one that reaches furthest holds all
  // that any of them does from there on.
  ObjectOffset place;
  uint64_t furthest = address;
  auto consider = [&](const std::pair<const uint64_t, Range> &entry) {
    const auto &[start, range] = entry;
    if (start + range.size < furthest)
      return;
    furthest = start + range.size;
    place = {range.object, address - start + range.offset};
  };
  std::scoped_lock lock(mutex);
  if (auto next = ranges.upper_bound(address); next != ranges.begin())
    consider(*std::prev(next));
  std::for_each(wrapped.begin(), wrapped.upper_bound(address), consider);
  if (!place.object)
    fail(SAREK_ERROR_ARGUMENT, "address ", address,
         " lies in no buffer of this OpenCL device");
  return place;
}

} // namespace sarek::runtime::opencl
