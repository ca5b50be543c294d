// Makes targets, and keeps those that are not in use.

#include "Targets.h"

#include <list>

namespace sarek::engine {

void fitToDevice(DeviceOptions &options, const SarekDeviceInfo &device) {
  options.isGpu = !device.is_cpu;
  options.sharedLimit = device.shared_mem_per_block;
  options.multiprocessors = device.is_cpu ? 0 : device.multiprocessor_count;
}

llvm::Expected<std::string> getArchFor(const SarekDeviceInfo &device,
                                       StringRef cpuArch) {
  const TargetBackend *backend = findTargetBackend(device.target);
  if (!backend)
    return llvm::createStringError("the compiler makes no code for the '" +
                                   Twine(device.target) + "' back end");
  return backend->fitArch(backend->isHost ? cpuArch : device.arch);
}

bool hasDriver(const SarekDeviceInfo &device) {
  const TargetBackend *backend = findTargetBackend(device.target);
  return backend && !backend->isHost;
}

namespace {
struct PooledTarget {
  const SarekDeviceInfo *device;
  std::string cpuArch;
  std::unique_ptr<Target> target;
};
} // namespace

Error withTarget(const SarekDeviceInfo &device, StringRef cpuArch,
                 function_ref<Error(Target &)> work) {
  static std::mutex mutex;
  static auto &idle = *new std::list<PooledTarget>;

  std::list<PooledTarget> taken;
  std::unique_lock lock(mutex);
  auto found = llvm::find_if(idle, [&](const PooledTarget &each) {
    return each.device == &device && each.cpuArch == cpuArch;
  });
  if (found != idle.end())
    taken.splice(taken.end(), idle, found);
  lock.unlock();

  if (taken.empty()) {
    llvm::Expected<std::string> arch = getArchFor(device, cpuArch);
    TargetOrError made =
        arch ? findTargetBackend(device.target)->createTarget(*arch)
             : arch.takeError();
    if (!made)
      return makeError(SAREK_ERROR_UNSUPPORTED, toString(made.takeError()));
    fitToDevice((*made)->device, device);
    taken.push_back({&device, cpuArch.str(), std::move(*made)});
  }
  Error error = work(*taken.front().target);
  lock.lock();
  idle.splice(idle.begin(), taken);
  return error;
}

} // namespace sarek::engine
