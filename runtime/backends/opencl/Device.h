// An OpenCL device: what it offers, and its in-order queues.

#ifndef SAREK_RUNTIME_BACKENDS_OPENCL_DEVICE_H
#define SAREK_RUNTIME_BACKENDS_OPENCL_DEVICE_H

#include "backends/opencl/Commands.h"
#include "sarek-runtime/Runtime.h"

#include <atomic>
#include <mutex>
#include <vector>

namespace sarek::runtime::opencl {

/// Lists the devices of every platform, GPUs first. Throws if there is no
/// platform.
std::vector<cl_device_id> findDevices();

class Device {
public:
  /// Throws if the device cannot run Sarek's code.
  explicit Device(cl_device_id id);

  cl_device_id getId() const { return id; }
  const SarekDeviceInfo &getInfo() const { return info; }
  /// Names the compiler: all that a program's binary depends on, but its text.
  const std::string &getIdentity() const { return identity; }
  const std::string &getBuildOptions() const { return buildOptions; }

  /// PoCL keeps what it builds, and to hand out a binary compiles once more.
  bool keepsOwnBinaries() const { return isPocl; }

  /// A context takes long to make and holds memory, so it waits for first use.
  cl_context getContext();
  /// The queue of one of the back end's streams.
  cl_command_queue getQueue(void *stream);
  /// This queue is for commands that must not wait for a stream's work.
  cl_command_queue getServiceQueue();
  Owned<cl_command_queue> createQueue();
  Commands &getCommands() { return commands; }

  template <typename T>
  T query(cl_device_info what) const {
    return queryValue<T>(cl().clGetDeviceInfo, id, what);
  }

private:
  std::string queryString(cl_device_info what) const {
    return queryText(cl().clGetDeviceInfo, id, what);
  }
  bool has(std::string_view extension) const;
  void checkUsable() const;
  int32_t chooseSubgroupSize() const;
  bool isNvidia() const { return has("cl_nv_compiler_options"); }
  void readFeatures();
  void readLimits();
  void start();
  Owned<cl_command_queue> makeQueue() const;

  cl_device_id id;
  cl_platform_id platform;
  std::string name, extensions, arch, driver, identity, buildOptions;
  bool isPocl = false;
  Commands commands;
  SarekDeviceInfo info{};
  std::mutex mutex;
  Owned<cl_context> context;
  Owned<cl_command_queue> defaultQueue, serviceQueue;
  std::atomic<bool> isStarted = false;
};

/// The one behind a handle that the back end has opened.
Device &getDevice(void *handle);

} // namespace sarek::runtime::opencl

#endif // SAREK_RUNTIME_BACKENDS_OPENCL_DEVICE_H
