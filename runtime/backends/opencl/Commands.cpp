// Keeps the event of each command until the command has ended.

#include "backends/opencl/Commands.h"
#include "backends/Waits.h"
#include "core/Error.h"

#include <algorithm>
#include <set>

namespace sarek::runtime::opencl {

static constexpr size_t kFewestSwept = 64;

cl_int finish(cl_command_queue queue) {
  return waitPatiently(
      [&] { return cl().clFinish(queue); },
      [](cl_int status) { return status == CL_OUT_OF_HOST_MEMORY; });
}

cl_int Commands::send(cl_command_queue queue, Owned<cl_event> event) {
  cl_int status = cl().clFlush(queue);
  if (status != CL_SUCCESS)
    finish(queue);
  if (!event)
    return status;
  // The command is under way, so it is too late to refuse it.
  ignoreFailure([&] {
    std::scoped_lock lock(mutex);
    pending.push_back(std::move(event));
    if (pending.size() >= kFewestSwept + 2 * unfinished)
      dropFinished();
  });
  return status;
}

void Commands::dropFinished() {
  std::erase_if(pending, [&](const Owned<cl_event> &event) {
    cl_int state = CL_QUEUED;
    cl().clGetEventInfo(event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS,
                        sizeof state, &state, nullptr);
    if (state < CL_COMPLETE && failure == CL_SUCCESS)
      failure = state;
    return state <= CL_COMPLETE;
  });
  unfinished = pending.size();
}

void Commands::awaitAll() {
  std::scoped_lock lock(mutex);
  for (const Owned<cl_event> &event : pending) {
    cl_event handle = event.get();
    cl().clWaitForEvents(1, &handle);
  }
}

void Commands::awaitAtExit() {
  std::call_once(exitFlag, finishBeforeExit, [this] { awaitAll(); });
  // Objects that a compile makes later would be destroyed before that handler
  // runs. The main thread's own objects go before any of them.
  struct Waiter {
    ~Waiter() {
      if (getpid() == process)
        std::ranges::for_each(devices, &Commands::awaitAll);
    }
    pid_t process = getpid();
    std::set<Commands *> devices;
  };
  if (gettid() == getpid()) {
    thread_local Waiter waiter;
    waiter.devices.insert(this);
  }
}

void Commands::check() {
  std::scoped_lock lock(mutex);
  dropFinished();
  if (failure != CL_SUCCESS)
    fail(SAREK_ERROR_FAULT, "a kernel or a copy failed while it ran (",
         describe(failure),
         "), and the OpenCL device is lost to this process; SAREK_CHECK=1 "
         "finds accesses outside an array");
}

} // namespace sarek::runtime::opencl
