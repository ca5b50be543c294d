// Checks a kernel against its signature, and launches it.

#include "backends/opencl/Kernel.h"
#include "backends/opencl/Program.h"
#include "core/Error.h"

#include <algorithm>

namespace sarek::runtime::opencl {

Kernel::Kernel(Device &device, const SarekCode &code)
    : device(device), entry(code.entry),
      slots(code.slots, code.slots + code.slot_count),
      program(getProgram(device, code)) {
  cl_int status = CL_SUCCESS;
  kernel.reset(cl().clCreateKernel(program.get(), code.entry, &status));
  if (status == CL_INVALID_KERNEL_NAME)
    fail(SAREK_ERROR_NOT_FOUND, "the code has no entry named '", entry, "'");
  checkStatus(status, abi::concat("load '", entry, "'"));
  if (const SarekForeign *own = code.foreign) {
    foreign.emplace(own->parameters, own->parameters + own->count);
    sharedBytes = own->shared_bytes;
  } else {
    checkParameters();
  }
  if (device.getInfo().is_cpu) {
    checkSharedMemory();
    device.getCommands().awaitAtExit();
  }
  requiredSize = queryValue<std::array<size_t, 3>>(
      cl().clGetKernelWorkGroupInfo, kernel.get(), device.getId(),
      CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
}

void Kernel::checkParameters() const {
  size_t wanted =
      slots.size() + std::ranges::count_if(slots, &SarekSlot::is_address);
  auto found = queryValue<cl_uint>(cl().clGetKernelInfo, kernel.get(),
                                   CL_KERNEL_NUM_ARGS);
  if (found != wanted)
    fail(SAREK_ERROR_ARGUMENT, "'", entry, "' has ",
         abi::counted(found, "parameter"), ", but its signature needs ", wanted,
         ": two for each address, and one for each other slot");
}

/// PoCL aborts at a launch that it should refuse.
void Kernel::checkSharedMemory() const {
  auto bytes = queryValue<int64_t>(cl().clGetKernelWorkGroupInfo, kernel.get(),
                                   device.getId(), CL_KERNEL_LOCAL_MEM_SIZE);
  if (foreign)
    bytes += static_cast<int64_t>(sharedBytes) *
             std::ranges::count(*foreign, SAREK_FOREIGN_SHARED,
                                &SarekForeignParameter::kind);
  if (const SarekDeviceInfo &info = device.getInfo();
      bytes > info.shared_mem_per_block)
    fail(SAREK_ERROR_LIMIT, "kernel '", entry, "' needs ", bytes,
         " bytes of shared memory, but ", info.name, " has ",
         info.shared_mem_per_block);
}

void Kernel::setArgument(cl_uint position, size_t size, const void *value) {
  cl_int status = cl().clSetKernelArg(kernel.get(), position, size, value);
  if (status == CL_INVALID_ARG_SIZE)
    fail(SAREK_ERROR_ARGUMENT, "parameter ", position, " of '", entry,
         "' is not a value of ", abi::counted(size, "byte"));
  if (status != CL_SUCCESS)
    checkStatus(status,
                abi::concat("set parameter ", position, " of '", entry, "'"));
}

/// Foreign code takes no offset beside a pointer, so that is a sub-buffer.
Kernel::Objects Kernel::setForeignArguments(Memory &memory,
                                            const uint64_t *values) {
  Objects objects;
  for (cl_uint position = 0; position < foreign->size(); ++position) {
    const SarekForeignParameter &parameter = (*foreign)[position];
    const uint64_t *own = values + parameter.slot;
    if (parameter.kind == SAREK_FOREIGN_VALUE) {
      setArgument(position, parameter.bytes, own);
      continue;
    }
    if (parameter.kind == SAREK_FOREIGN_SHARED) {
      setArgument(position, sharedBytes, nullptr);
      continue;
    }
    Memory::ObjectOffset place = memory.find(own[0]);
    cl_mem object = objects.emplace_back(std::move(place.object)).get();
    if (place.offset != 0) {
      cl_buffer_region region{place.offset, own[1]};
      cl_int status = CL_SUCCESS;
      Owned<cl_mem> part(cl().clCreateSubBuffer(
          object, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status));
      checkStatus(status,
                  abi::concat("pass part of a buffer to '", entry, "'"));
      object = objects.emplace_back(std::move(part)).get();
    }
    setArgument(position, sizeof(cl_mem), static_cast<const void *>(&object));
  }
  return objects;
}

Kernel::Objects Kernel::setArguments(Memory &memory, const uint64_t *values) {
  if (foreign)
    return setForeignArguments(memory, values);
  Objects objects;
  cl_uint position = 0;
  auto set = [&](size_t size, const void *value) {
    setArgument(position++, size, value);
  };
  for (size_t i = 0; i < slots.size(); ++i) {
    if (!slots[i].is_address) {
      set(slots[i].bytes, &values[i]);
      continue;
    }
    Memory::ObjectOffset place = memory.find(values[i]);
    cl_mem object = objects.emplace_back(std::move(place.object)).get();
    set(sizeof(cl_mem), static_cast<const void *>(&object));
    set(sizeof place.offset, &place.offset);
  }
  return objects;
}

void Kernel::launch(Memory &memory, cl_command_queue queue,
                    const SarekDispatch &dispatch) {
  std::array<size_t, 3> local{}, global{};
  std::ranges::copy(dispatch.block, local.begin());
  size_t threads = local[0] * local[1] * local[2];
  // Code with subgroups lays its block out as a single row.
  if (requiredSize == std::array<size_t, 3>{threads, 1, 1})
    local = requiredSize;
  for (size_t axis = 0; axis < 3; ++axis)
    global[axis] = local[axis] * dispatch.grid[axis];

  std::scoped_lock lock(mutex);
  Objects objects = setArguments(memory, dispatch.slots);
  cl_int refusal = CL_SUCCESS;
  cl_int status = device.getCommands().launch(queue, [&](cl_event *event) {
    return refusal = cl().clEnqueueNDRangeKernel(
               queue, kernel.get(), 3, nullptr, global.data(), local.data(), 0,
               nullptr, event);
  });
  // Asked only now, since NVIDIA's driver names a lower limit than it has.
  if (refusal == CL_INVALID_WORK_GROUP_SIZE || refusal == CL_OUT_OF_RESOURCES)
    if (auto most =
            queryValue<size_t>(cl().clGetKernelWorkGroupInfo, kernel.get(),
                               device.getId(), CL_KERNEL_WORK_GROUP_SIZE);
        threads > most)
      fail(SAREK_ERROR_LIMIT, "kernel '", entry, "': a block of ", threads,
           " threads is too large; the driver leaves room for ", most, " (",
           describe(status), ")");
  if (status != CL_SUCCESS)
    checkStatus(status, abi::concat("launch '", entry, "'"));
}

} // namespace sarek::runtime::opencl
