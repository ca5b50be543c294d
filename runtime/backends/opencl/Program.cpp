// Builds programs, and keeps their binaries on disk.

#include "backends/opencl/Program.h"
#include "core/Error.h"
#include "core/FileCache.h"

#include <span>

namespace sarek::runtime::opencl {

static cl_int build(Device &device, cl_program program,
                    std::string_view moreOptions = "") {
  cl_device_id id = device.getId();
  std::string options = abi::concat(device.getBuildOptions(), moreOptions);
  return cl().clBuildProgram(program, 1, &id, options.c_str(), nullptr,
                             nullptr);
}

std::string Build::readLog() const {
  return queryText(cl().clGetProgramBuildInfo, program.get(), device.getId(),
                   CL_PROGRAM_BUILD_LOG);
}

Build buildSource(Device &device, const std::string &source,
                  std::string_view name, std::string_view moreOptions) {
  const char *text = source.c_str();
  cl_int status = CL_SUCCESS;
  Owned<cl_program> program(cl().clCreateProgramWithSource(
      device.getContext(), 1, &text, nullptr, &status));
  checkStatus(status, abi::concat("load '", name, "'"));
  status = build(device, program.get(), moreOptions);
  if (status == CL_OUT_OF_HOST_MEMORY)
    checkStatus(status, abi::concat("compile '", name, "'"));
  return {device, std::move(program), status};
}

static size_t countParameterBytes(const SarekCode &code) {
  size_t bytes = 0;
  for (const SarekSlot &slot : std::span(code.slots, code.slot_count))
    bytes += slot.is_address ? sizeof(cl_mem) + sizeof(cl_ulong) : slot.bytes;
  return bytes;
}

static Owned<cl_program> compile(Device &device, const SarekCode &code,
                                 const std::string &source) {
  Build built = buildSource(device, source, code.entry);
  if (built.status == CL_SUCCESS)
    return std::move(built.program);
  // Asked only now, since some drivers take more than they state.
  size_t bytes = countParameterBytes(code);
  if (auto most = device.query<size_t>(CL_DEVICE_MAX_PARAMETER_SIZE);
      bytes > most)
    fail(SAREK_ERROR_LIMIT, "the parameters of '", code.entry, "' take ", bytes,
         " bytes, but ", device.getInfo().name, " allows ", most, "\n",
         built.readLog());
  fail(SAREK_ERROR_DRIVER, "OpenCL could not compile '", code.entry,
       "': ", describe(built.status), "\n", built.readLog());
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

Owned<cl_program> getProgram(Device &device, const SarekCode &code) {
  std::string source(static_cast<const char *>(code.data), code.size);
  if (device.keepsOwnBinaries())
    return compile(device, code, source);
  std::string key = device.getIdentity() + source;
  if (std::optional<std::string> binary = readCache(key))
    if (Owned<cl_program> program = buildBinary(device, *binary))
      return program;
  Owned<cl_program> program = compile(device, code, source);
  if (std::string binary = getBinary(program.get()); !binary.empty())
    writeCache(key, binary);
  return program;
}

} // namespace sarek::runtime::opencl
