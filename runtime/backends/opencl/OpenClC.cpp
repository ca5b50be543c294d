// Kernels in OpenCL C, whose parameters the driver describes.

#include "backends/opencl/Program.h"
#include "core/Device.h"
#include "external/CTypes.h"

#include <algorithm>

namespace sarek::runtime::opencl {

using namespace external;

static Parameter describeParameter(cl_kernel kernel, cl_uint position,
                                   const Entry &entry) {
  auto ask = [&]<typename Value>(Value, cl_kernel_arg_info what) {
    return queryValue<Value>(cl().clGetKernelArgInfo, kernel, position, what);
  };
  auto askText = [&](cl_kernel_arg_info what) {
    return queryText(cl().clGetKernelArgInfo, kernel, position, what);
  };
  Parameter parameter{askText(CL_KERNEL_ARG_NAME)};
  std::string name = askText(CL_KERNEL_ARG_TYPE_NAME);
  auto space =
      ask(cl_kernel_arg_address_qualifier(), CL_KERNEL_ARG_ADDRESS_QUALIFIER);
  if (ask(cl_kernel_arg_access_qualifier(), CL_KERNEL_ARG_ACCESS_QUALIFIER) !=
          CL_KERNEL_ARG_ACCESS_NONE ||
      name == "sampler_t")
    fail(SAREK_ERROR_UNSUPPORTED, "kernel '", entry.name, "': parameter '",
         parameter.name, "' is of type ", name,
         "; only pointers and values can be passed");
  CType type = parseCType(name.substr(0, name.find_last_not_of("* ") + 1));
  parameter.scalar = type.scalar;
  if (space == CL_KERNEL_ARG_ADDRESS_PRIVATE) {
    parameter.bytes = type.scalarBytes * (type.lanes == 3 ? 4 : type.lanes);
  } else if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
    parameter.passing = Passing::Shared;
  } else {
    parameter.passing = Passing::Array;
    parameter.written =
        space == CL_KERNEL_ARG_ADDRESS_GLOBAL &&
        !(ask(cl_kernel_arg_type_qualifier(), CL_KERNEL_ARG_TYPE_QUALIFIER) &
          CL_KERNEL_ARG_TYPE_CONST);
  }
  return parameter;
}

static Entry describeKernel(Device &device, cl_program program,
                            const std::string &name) {
  cl_int status = CL_SUCCESS;
  Owned<cl_kernel> kernel(cl().clCreateKernel(program, name.c_str(), &status));
  checkStatus(status, "load '" + name + "'");
  Entry entry{name, name};
  auto count = queryValue<cl_uint>(cl().clGetKernelInfo, kernel.get(),
                                   CL_KERNEL_NUM_ARGS);
  for (cl_uint position = 0; position < count; ++position)
    entry.parameters.push_back(
        describeParameter(kernel.get(), position, entry));
  std::ranges::copy(queryValue<std::array<size_t, 3>>(
                        cl().clGetKernelWorkGroupInfo, kernel.get(),
                        device.getId(), CL_KERNEL_COMPILE_WORK_GROUP_SIZE),
                    entry.block.begin());
  return entry;
}

static std::vector<Entry> compile(const Source &source, SarekDevice &owner,
                                  size_t &alignment) {
  if (owner.isInherited())
    rethrow(makeForkError(owner.id.c_str()));
  Device &device = getDevice(owner.handle);
  alignment = device.query<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
  auto code = std::make_shared<std::string>(
      source.getDefinitions() + source.getStart() + source.expandIncludes());
  Build built = buildSource(device, *code, source.name, " -cl-kernel-arg-info");
  if (built.status != CL_SUCCESS)
    source.reject(built.readLog());
  cl_program program = built.program.get();

  std::vector<Entry> entries;
  std::string names =
      queryText(cl().clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES);
  for (size_t begin = 0, end = 0; begin < names.size(); begin = end + 1) {
    end = std::min(names.find(';', begin), names.size());
    entries.push_back(
        describeKernel(device, program, names.substr(begin, end - begin)));
    entries.back().code = code;
  }
  return entries;
}

constexpr std::array<Language, 1> kLanguages = {
    Language{SAREK_EXTERNAL_OPENCL, {".cl"}, compile}};

} // namespace sarek::runtime::opencl
