// What stands behind the handles of devices and buffers.

#ifndef SAREK_RUNTIME_CORE_DEVICE_H
#define SAREK_RUNTIME_CORE_DEVICE_H

#include "core/DeviceLog.h"

struct SarekDevice {
  SarekDevice(const SarekBackend &backend, void *handle, std::string id,
              const SarekDeviceInfo &description)
      : backend(backend), handle(handle), id(std::move(id)), info(description),
        log(backend, handle) {
    info.id = this->id.c_str();
    info.backend = backend.name;
  }

  const SarekBackend &backend;
  void *const handle;
  const std::string id;
  SarekDeviceInfo info;
  sarek::runtime::DeviceLog log;
};

struct SarekBuffer {
  SarekDevice &device;
  const size_t size;
  /// Zero if the buffer is empty.
  uint64_t address = 0;
};

#endif // SAREK_RUNTIME_CORE_DEVICE_H
