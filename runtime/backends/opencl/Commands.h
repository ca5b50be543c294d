// Sends commands off, and finds those that fail while they run. OpenCL tells of
// that only through a command's event: `clFinish` may succeed all the same.

#ifndef SAREK_RUNTIME_BACKENDS_OPENCL_COMMANDS_H
#define SAREK_RUNTIME_BACKENDS_OPENCL_COMMANDS_H

#include "backends/opencl/Loader.h"

#include <mutex>
#include <vector>

namespace sarek::runtime::opencl {

/// `clFinish`, repeated while it lacks memory.
cl_int finish(cl_command_queue queue);

/// Tracks the commands of all of a device's queues. It is thread-safe.
class Commands {
public:
  /// NVIDIA's `clFinish` fails after a kernel has, which saves the events. That
  /// driver also starts a kernel without `clFlush`, which costs a microsecond.
  explicit Commands(bool isNvidia) : isNvidia(isNvidia) {}

  /// `enqueue(event)` queues a command, and returns the driver's status. After
  /// a failure the command no longer uses the caller's memory.
  template <typename Enqueue>
  cl_int submit(cl_command_queue queue, Enqueue enqueue) {
    cl_event event = nullptr;
    cl_int status = enqueue(isNvidia ? nullptr : &event);
    return status == CL_SUCCESS ? send(queue, Owned<cl_event>(event)) : status;
  }

  /// Like `submit`, for a command that runs a kernel.
  template <typename Enqueue>
  cl_int launch(cl_command_queue queue, Enqueue enqueue) {
    return isNvidia ? enqueue(nullptr) : submit(queue, enqueue);
  }

  /// Throws if a command has ever failed, as its context is then undefined.
  void check();

  /// Makes the process wait for the commands before it destroys its static
  /// objects, among which are those of a driver that compiles as it runs.
  void awaitAtExit();

private:
  cl_int send(cl_command_queue queue, Owned<cl_event> event);
  void dropFinished();
  void awaitAll();

  const bool isNvidia;
  std::once_flag exitFlag;
  std::mutex mutex;
  std::vector<Owned<cl_event>> pending;
  /// How many were under way when they were last looked at.
  size_t unfinished = 0;
  cl_int failure = CL_SUCCESS;
};

} // namespace sarek::runtime::opencl

#endif // SAREK_RUNTIME_BACKENDS_OPENCL_COMMANDS_H
