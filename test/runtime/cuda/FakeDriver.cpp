// One device, whose memory is the host's. As in the real driver, work needs the
// device's context to be current.

#include "FakeDriver.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

struct CUctx_st {};
struct CUmod_st {
  std::string text;
};
struct CUevent_st {};

static FakeDriver state;
static CUctx_st primary;
static thread_local std::vector<CUcontext> contextStack;

FakeDriver &getFakeDriver() { return state; }

template <typename Work>
static CUresult inContext(Work work) {
  if (contextStack.empty() || contextStack.back() != &primary)
    return CUDA_ERROR_INVALID_CONTEXT;
  work();
  return CUDA_SUCCESS;
}

template <typename T, typename Value>
static CUresult give(T *result, Value value) {
  *result = value;
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned) {
  ++state.initializations;
  return CUDA_SUCCESS;
}
CUresult cuGetErrorName(CUresult, const char **name) {
  return give(name, "CUDA_ERROR_FAKE");
}
CUresult cuGetErrorString(CUresult, const char **text) {
  return give(text, "it failed");
}
CUresult cuDeviceGetCount(int *count) { return give(count, 1); }
CUresult cuDeviceGet(CUdevice *device, int index) {
  return give(device, index);
}
CUresult cuDeviceGetName(char *name, int size, CUdevice) {
  std::snprintf(name, size, "Fake GPU");
  return CUDA_SUCCESS;
}
CUresult cuDeviceTotalMem(size_t *bytes, CUdevice) {
  return give(bytes, size_t{80} << 30);
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice) {
  switch (which) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
    return give(value, 12);
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
    return give(value, 0);
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
    return give(value, 48 << 10);
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    return give(value, 65535);
  default:
    return give(value, 1024);
  }
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice) {
  ++state.contexts;
  return give(context, &primary);
}
CUresult cuCtxGetCurrent(CUcontext *context) {
  return give(context, contextStack.empty() ? nullptr : contextStack.back());
}
CUresult cuCtxPushCurrent(CUcontext context) {
  contextStack.push_back(context);
  return CUDA_SUCCESS;
}
CUresult cuCtxPopCurrent(CUcontext *context) {
  *context = contextStack.back();
  contextStack.pop_back();
  return CUDA_SUCCESS;
}
CUresult cuStreamSynchronize(CUstream) {
  CUresult result = inContext([] { state.isBusy = false; });
  return result != CUDA_SUCCESS ? result : state.outcome;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size) {
  CUresult result = inContext(
      [&] { *address = reinterpret_cast<CUdeviceptr>(std::malloc(size)); });
  return result == CUDA_SUCCESS && !*address ? CUDA_ERROR_OUT_OF_MEMORY
                                             : result;
}
CUresult cuMemFree(CUdeviceptr address) {
  state.freedWhileBusy |= state.isBusy;
  return inContext([&] { std::free(reinterpret_cast<void *>(address)); });
}
CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t size) {
  return inContext(
      [&] { std::memcpy(reinterpret_cast<void *>(to), from, size); });
}
CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t size) {
  return inContext(
      [&] { std::memcpy(to, reinterpret_cast<void *>(from), size); });
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                            CUjit_option *options, void **values) {
  std::string text = static_cast<const char *>(image);
  if (text.starts_with(".version") && text.ends_with('}'))
    return inContext([&] {
      ++state.modules;
      *module = new CUmod_st{text};
    });
  char *log = nullptr;
  size_t size = 0;
  for (unsigned i = 0; i < count; ++i) {
    if (options[i] == CU_JIT_ERROR_LOG_BUFFER)
      log = static_cast<char *>(values[i]);
    if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
      size = reinterpret_cast<size_t>(values[i]);
  }
  std::snprintf(log, size, "line 1: syntax error");
  return CUDA_ERROR_INVALID_PTX;
}
CUresult cuModuleUnload(CUmodule module) {
  state.freedWhileBusy |= state.isBusy;
  return inContext([&] {
    --state.modules;
    delete module;
  });
}
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module,
                             const char *name) {
  if (module->text.find(std::string(".entry ") + name) == std::string::npos)
    return CUDA_ERROR_NOT_FOUND;
  return give(function, reinterpret_cast<CUfunction>(module));
}
CUresult cuFuncGetAttribute(int *value, CUfunction_attribute, CUfunction) {
  return give(value, 512);
}

CUresult cuLaunchKernel(CUfunction, unsigned gridX, unsigned gridY,
                        unsigned gridZ, unsigned blockX, unsigned blockY,
                        unsigned blockZ, unsigned, CUstream, void **parameters,
                        void **) {
  return inContext([&] {
    state.isBusy = true;
    state.size = {gridX, gridY, gridZ, blockX, blockY, blockZ};
    std::memcpy(&state.first, parameters[0], sizeof(state.first));
    std::memcpy(&state.second, parameters[1], sizeof(state.second));
  });
}

CUresult cuEventCreate(CUevent *event, unsigned) {
  return inContext([&] { *event = new CUevent_st; });
}
CUresult cuEventDestroy(CUevent event) {
  return inContext([&] { delete event; });
}
CUresult cuEventRecord(CUevent, CUstream) {
  return inContext([] {});
}
CUresult cuEventSynchronize(CUevent) {
  return inContext([] {});
}

// Newer headers rename it, and drivers keep the first symbol.
#undef cuEventElapsedTime
extern "C" [[gnu::visibility("default")]] CUresult
cuEventElapsedTime(float *milliseconds, CUevent, CUevent) {
  return give(milliseconds, 1.5F);
}
