// Finds OpenCL's devices, and reads their features and limits.

#include "backends/opencl/Device.h"
#include "backends/opencl/UsualStacks.h"
#include "core/Error.h"

#include <CL/cl_ext.h>
#include <algorithm>
#include <array>
#include <limits>

namespace sarek::runtime::opencl {

static constexpr size_t kMaxBlockThreads = 1024;
/// OpenCL states no limit on a grid. These are NVIDIA's, the lowest known.
static constexpr int32_t kMaxGridX = std::numeric_limits<int32_t>::max();
static constexpr int32_t kMaxGridYZ = 65535;
/// The first with `shfl.sync`.
static constexpr int32_t kOldestPtxMajor = 3;

/// Calls `clGetPlatformIDs` or `clGetDeviceIDs`; a failure gives none.
template <typename Id, typename Query, typename... Subject>
static std::vector<Id> listIds(Query query, Subject... subject) {
  cl_uint count = 0;
  if (query(subject..., 0, nullptr, &count) != CL_SUCCESS || count == 0)
    return {};
  std::vector<Id> ids(count);
  if (query(subject..., count, ids.data(), nullptr) != CL_SUCCESS)
    return {};
  return ids;
}

static bool isCpu(cl_device_id device) {
  cl_device_type type = 0;
  cl().clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, nullptr);
  return (type & CL_DEVICE_TYPE_CPU) != 0;
}

std::vector<cl_device_id> findDevices() {
  UsualStacks stacks;
  auto platforms = listIds<cl_platform_id>(cl().clGetPlatformIDs);
  if (platforms.empty())
    fail(SAREK_ERROR_UNAVAILABLE,
         "the OpenCL loader finds no driver in /etc/OpenCL/vendors or "
         "OCL_ICD_VENDORS");
  std::vector<cl_device_id> devices, cpus;
  for (cl_platform_id platform : platforms)
    for (cl_device_id device : listIds<cl_device_id>(
             cl().clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL))
      (isCpu(device) ? cpus : devices).push_back(device);
  devices.insert(devices.end(), cpus.begin(), cpus.end());
  return devices;
}

Device::Device(cl_device_id id)
    : id(id), platform(query<cl_platform_id>(CL_DEVICE_PLATFORM)),
      name(queryString(CL_DEVICE_NAME)),
      extensions(" " + queryString(CL_DEVICE_EXTENSIONS) + " "),
      commands(isNvidia()) {
  checkUsable();
  isPocl = queryText(cl().clGetPlatformInfo, platform, CL_PLATFORM_NAME) ==
           "Portable Computing Language";
  readLimits();
  readFeatures();
  info.name = name.c_str();
  info.arch = arch.c_str();
  driver = abi::concat(queryString(CL_DEVICE_VERSION), ", driver ",
                       queryString(CL_DRIVER_VERSION));
  info.driver = driver.c_str();
  buildOptions = "-cl-std=CL1.2 -w";
  if (query<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) &
      CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
    buildOptions += " -cl-fp32-correctly-rounded-divide-sqrt";
  identity = abi::concat(
      "opencl\n",
      queryText(cl().clGetPlatformInfo, platform, CL_PLATFORM_VERSION), '\n',
      name, '\n', queryString(CL_DEVICE_VERSION), '\n',
      queryString(CL_DRIVER_VERSION), '\n', buildOptions, '\n');
}

bool Device::has(std::string_view extension) const {
  return extensions.find(abi::concat(' ', extension, ' ')) != std::string::npos;
}

void Device::checkUsable() const {
  auto require = [&](bool holds, std::string_view problem) {
    if (!holds)
      fail(SAREK_ERROR_UNAVAILABLE, "its device '", name, "' ", problem);
  };
  std::string language = queryString(CL_DEVICE_OPENCL_C_VERSION);
  require(query<cl_bool>(CL_DEVICE_AVAILABLE), "is not available");
  require(query<cl_bool>(CL_DEVICE_COMPILER_AVAILABLE), "has no compiler");
  require(!language.starts_with("OpenCL C 1.0") &&
              !language.starts_with("OpenCL C 1.1"),
          "lacks OpenCL C 1.2");
  require(query<cl_bool>(CL_DEVICE_ENDIAN_LITTLE), "is big-endian");
  require(queryString(CL_DEVICE_PROFILE) == "FULL_PROFILE" ||
              has("cles_khr_int64"),
          "lacks 64-bit integers");
  // Only the full profile promises these.
  auto floats = query<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG);
  require(floats & CL_FP_INF_NAN, "lacks infinities and NaNs");
  require(floats & CL_FP_ROUND_TO_NEAREST, "cannot round to nearest");
}

/// Only a size that a kernel can demand is known when the kernel is compiled.
int32_t Device::chooseSubgroupSize() const {
  if (!has("cl_intel_subgroups") || !has("cl_intel_required_subgroup_size"))
    return 1;
  auto offered = queryList<size_t>(cl().clGetDeviceInfo, id,
                                   CL_DEVICE_SUB_GROUP_SIZES_INTEL);
  for (int32_t size : {32, 16, 8, 4})
    if (std::ranges::count(offered, static_cast<size_t>(size)) != 0)
      return size;
  return 1;
}

void Device::readFeatures() {
  arch = "opencl1.2";
  info.supports_atomics = true;
  info.supports_fp64 = has("cl_khr_fp64");
  if (info.supports_fp64)
    arch += "+fp64";
  if (has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics"))
    arch += "+int64_atomics";
  if (info.is_cpu)
    arch += "+cpu";
  info.warp_size = 32;
  if (isNvidia() && info.compute_capability[0] >= kOldestPtxMajor)
    arch += "+ptx";
  else if (int32_t size = chooseSubgroupSize(); size != 1)
    arch += abi::concat("+subgroup", size);
}

void Device::readLimits() {
  size_t threads =
      std::min(query<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE), kMaxBlockThreads);
  auto dims = queryList<size_t>(cl().clGetDeviceInfo, id,
                                CL_DEVICE_MAX_WORK_ITEM_SIZES);
  dims.resize(3, 1);
  info.max_threads_per_block = static_cast<int32_t>(threads);
  for (size_t axis = 0; axis < 3; ++axis) {
    info.max_block_dims[axis] =
        static_cast<int32_t>(std::min(dims[axis], threads));
    info.max_grid_dims[axis] = axis == 0 ? kMaxGridX : kMaxGridYZ;
  }
  info.shared_mem_per_block = query<int64_t>(CL_DEVICE_LOCAL_MEM_SIZE);
  info.total_global_mem = query<int64_t>(CL_DEVICE_GLOBAL_MEM_SIZE);
  info.multiprocessor_count = query<int32_t>(CL_DEVICE_MAX_COMPUTE_UNITS);
  info.clock_rate_khz = query<int32_t>(CL_DEVICE_MAX_CLOCK_FREQUENCY) * 1000;
  info.is_cpu = isCpu(id);
  // OpenCL lets a driver keep a copy of the host's memory. PoCL is known not
  // to.
  info.shares_host_memory = info.is_cpu && isPocl;
  if (!has("cl_nv_device_attribute_query"))
    return;
  info.compute_capability[0] =
      query<int32_t>(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV);
  info.compute_capability[1] =
      query<int32_t>(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
  info.max_registers_per_block =
      query<int32_t>(CL_DEVICE_REGISTERS_PER_BLOCK_NV);
}

Owned<cl_command_queue> Device::makeQueue() const {
  cl_int status = CL_SUCCESS;
  Owned<cl_command_queue> queue(cl().clCreateCommandQueue(
      context.get(), id, CL_QUEUE_PROFILING_ENABLE, &status));
  checkStatus(status, "create a queue");
  return queue;
}

void Device::start() {
  if (isStarted)
    return;
  std::scoped_lock lock(mutex);
  if (isStarted)
    return;
  UsualStacks stacks;
  std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform)};
  cl_int status = CL_SUCCESS;
  context.reset(cl().clCreateContext(properties.data(), 1, &id, nullptr,
                                     nullptr, &status));
  checkStatus(status, "open the device");
  defaultQueue = makeQueue();
  serviceQueue = makeQueue();
  isStarted = true;
}

cl_context Device::getContext() {
  start();
  return context.get();
}

cl_command_queue Device::getQueue(void *stream) {
  start();
  return stream ? static_cast<cl_command_queue>(stream) : defaultQueue.get();
}

cl_command_queue Device::getServiceQueue() {
  start();
  return serviceQueue.get();
}

Owned<cl_command_queue> Device::createQueue() {
  start();
  return makeQueue();
}

} // namespace sarek::runtime::opencl
