// Builds a kernel, from its cached binary if there is one, and launches it.

#include "backends/opencl/Kernel.h"
#include "core/Error.h"
#include "core/FileCache.h"

#include <algorithm>

namespace sarek::runtime::opencl {

static cl_int build(Device &device, cl_program program) {
  cl_device_id id = device.getId();
  return cl().clBuildProgram(program, 1, &id, device.getBuildOptions().c_str(),
                             nullptr, nullptr);
}

/// Null if the driver does not accept the binary.
static Owned<cl_program> buildBinary(Device &device, std::string_view binary) {
  cl_device_id id = device.getId();
  const auto *data = reinterpret_cast<const unsigned char *>(binary.data());
  size_t size = binary.size();
  Owned<cl_program> program(cl().clCreateProgramWithBinary(
      device.getContext(), 1, &id, &size, &data, nullptr, nullptr));
  if (program && build(device, program.get()) != CL_SUCCESS)
    program.reset();
  return program;
}

static Owned<cl_program> buildSource(Device &device, const std::string &source,
                                     std::string_view entry) {
  const char *text = source.c_str();
  cl_int status = CL_SUCCESS;
  Owned<cl_program> program(cl().clCreateProgramWithSource(
      device.getContext(), 1, &text, nullptr, &status));
  checkStatus(status, abi::concat("load '", entry, "'"));
  status = build(device, program.get());
  if (status != CL_SUCCESS)
    fail(SAREK_ERROR_DRIVER, "OpenCL could not compile '", entry,
         "': ", describe(status), "\n",
         queryText(cl().clGetProgramBuildInfo, program.get(), device.getId(),
                   CL_PROGRAM_BUILD_LOG));
  return program;
}

/// Empty if the driver gives none.
static std::string getBinary(cl_program program) {
  size_t size = 0;
  cl().clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size,
                        nullptr);
  std::string binary(size, '\0');
  char *data = binary.data();
  if (size == 0 ||
      cl().clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof data,
                            static_cast<void *>(&data), nullptr) != CL_SUCCESS)
    return "";
  return binary;
}

static Owned<cl_program> getProgram(Device &device, const SarekCode &code) {
  std::string source(static_cast<const char *>(code.data), code.size);
  if (device.keepsOwnBinaries())
    return buildSource(device, source, code.entry);
  std::string key = device.getIdentity() + source;
  if (std::optional<std::string> binary = readCache(key))
    if (Owned<cl_program> program = buildBinary(device, *binary))
      return program;
  Owned<cl_program> program = buildSource(device, source, code.entry);
  if (std::string binary = getBinary(program.get()); !binary.empty())
    writeCache(key, binary);
  return program;
}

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
void Kernel::setForeignArguments(Memory &memory, const uint64_t *values) {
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
    Memory::Place place = memory.find(own[0]);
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
}

void Kernel::setArguments(Memory &memory, const uint64_t *values) {
  if (foreign)
    return setForeignArguments(memory, values);
  cl_uint position = 0;
  auto set = [&](size_t size, const void *value) {
    setArgument(position++, size, value);
  };
  for (size_t i = 0; i < slots.size(); ++i) {
    if (!slots[i].is_address) {
      set(slots[i].bytes, &values[i]);
      continue;
    }
    Memory::Place place = memory.find(values[i]);
    cl_mem object = objects.emplace_back(std::move(place.object)).get();
    set(sizeof(cl_mem), static_cast<const void *>(&object));
    set(sizeof place.offset, &place.offset);
  }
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
  setArguments(memory, dispatch.slots);
  cl_int status = cl().clEnqueueNDRangeKernel(queue, kernel.get(), 3, nullptr,
                                              global.data(), local.data(), 0,
                                              nullptr, nullptr);
  objects.clear();
  // Asked only now, since NVIDIA's driver names a lower limit than it has.
  if (status == CL_INVALID_WORK_GROUP_SIZE || status == CL_OUT_OF_RESOURCES)
    if (auto most =
            queryValue<size_t>(cl().clGetKernelWorkGroupInfo, kernel.get(),
                               device.getId(), CL_KERNEL_WORK_GROUP_SIZE);
        threads > most)
      fail(SAREK_ERROR_LIMIT, "kernel '", entry, "': a block of ", threads,
           " threads is too large; the driver leaves room for ", most, " (",
           describe(status), ")");
  if (status == CL_SUCCESS)
    status = cl().clFlush(queue);
  if (status != CL_SUCCESS)
    checkStatus(status, abi::concat("launch '", entry, "'"));
}

} // namespace sarek::runtime::opencl
