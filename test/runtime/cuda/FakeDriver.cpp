// One device, whose memory is the host's. As in the real driver, work needs the
// device's context to be current.

#include "FakeDriver.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string>
#include <utility>
#include <vector>

/// Every kernel has this much static shared memory.
static constexpr int kStaticBytes = 16;

struct CUctx_st {};
struct CUmod_st {
  std::string text;
  unsigned mostDynamicBytes = (48 << 10) - kStaticBytes;
};
struct CUevent_st {};
struct CUgraph_st {
  int launches = 0;
};
struct CUstream_st {
  /// While it is being captured.
  CUgraph graph = nullptr;
};

static FakeDriver state;
static CUctx_st primary;
static thread_local std::vector<CUcontext> contextStack;

FakeDriver &getFakeDriver() { return state; }

static int getMostSharedBytes() { return (state.major == 9 ? 227 : 99) << 10; }

template <typename Work>
static CUresult inContext(Work work) {
  if (contextStack.empty() || contextStack.back() != &primary)
    return CUDA_ERROR_INVALID_CONTEXT;
  if (state.stickyError == CUDA_SUCCESS)
    work();
  return state.stickyError;
}

template <typename T, typename Value>
static CUresult give(T *result, Value value) {
  *result = value;
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned) {
  ++state.initializations;
  if (const char *major = std::getenv("FAKE_CUDA_MAJOR"))
    state.major = static_cast<int>(std::strtol(major, nullptr, 10));
  return CUDA_SUCCESS;
}
CUresult cuDriverGetVersion(int *version) {
  return give(version, state.version);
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
    return give(value, state.major);
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
    return give(value, 0);
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
    return give(value, 48 << 10);
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
    return give(value, getMostSharedBytes());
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
CUresult cuCtxSetCurrent(CUcontext context) {
  contextStack.resize(std::max<size_t>(contextStack.size(), 1));
  contextStack.back() = context;
  return CUDA_SUCCESS;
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
CUresult cuCtxSynchronize() {
  return inContext([] {
    ++state.contextSynchronizations;
    state.isBusy = false;
  });
}

CUresult cuStreamCreate(CUstream *stream, unsigned) {
  return inContext([&] { *stream = new CUstream_st; });
}
CUresult cuStreamDestroy(CUstream stream) {
  return inContext([&] { delete stream; });
}
CUresult cuStreamGetCtx(CUstream, CUcontext *context) {
  return give(context, &primary);
}
CUresult cuStreamWaitEvent(CUstream, CUevent, unsigned) {
  return inContext([] { ++state.waits; });
}
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
  return inContext([&] { stream->graph = new CUgraph_st; });
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
  return give(graph, std::exchange(stream->graph, nullptr));
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph,
                                     unsigned long long) {
  return give(executable, reinterpret_cast<CUgraphExec>(new auto(*graph)));
}
CUresult cuGraphLaunch(CUgraphExec executable, CUstream) {
  return inContext([&] {
    state.graphLaunches += reinterpret_cast<CUgraph>(executable)->launches;
  });
}
CUresult cuGraphDestroy(CUgraph graph) {
  return inContext([&] { delete graph; });
}
CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return cuGraphDestroy(reinterpret_cast<CUgraph>(executable));
}
CUresult cuStreamSynchronize(CUstream stream) {
  state.synchronized.insert(stream);
  CUresult result = inContext([] { state.isBusy = false; });
  return result != CUDA_SUCCESS ? result : state.outcome;
}

CUresult cuMemHostAlloc(void **data, size_t size, unsigned) {
  CUresult result = inContext(
      [&] { *data = std::aligned_alloc(256, size / 256 * 256 + 256); });
  return result == CUDA_SUCCESS && !*data ? CUDA_ERROR_OUT_OF_MEMORY : result;
}
CUresult cuMemFreeHost(void *data) {
  state.freedWhileBusy |= state.isBusy;
  return inContext([&] { std::free(data); });
}
CUresult cuMemAlloc(CUdeviceptr *address, size_t size) {
  void *data = nullptr;
  CUresult result = cuMemHostAlloc(&data, size, 0);
  *address = reinterpret_cast<CUdeviceptr>(data);
  return result;
}
CUresult cuMemFree(CUdeviceptr address) {
  state.isFull = false;
  return cuMemFreeHost(reinterpret_cast<void *>(address));
}
/// Knows every address but those of the first page.
CUresult cuPointerGetAttribute(void *, CUpointer_attribute,
                               CUdeviceptr address) {
  return address < 4096 ? CUDA_ERROR_INVALID_VALUE : state.stickyError;
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size,
                           CUstream) {
  return inContext(
      [&] { std::memcpy(reinterpret_cast<void *>(to), from, size); });
}
CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream) {
  return inContext(
      [&] { std::memcpy(to, reinterpret_cast<void *>(from), size); });
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size,
                           CUstream stream) {
  return cuMemcpyDtoHAsync(reinterpret_cast<void *>(to), from, size, stream);
}
CUresult cuMemsetD32Async(CUdeviceptr to, unsigned word, size_t count,
                          CUstream) {
  return inContext(
      [&] { std::fill_n(reinterpret_cast<unsigned *>(to), count, word); });
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                            CUjit_option *options, void **values) {
  if (state.isFull)
    return CUDA_ERROR_OUT_OF_MEMORY;
  std::string text = static_cast<const char *>(image);
  if (text.find(".version") != std::string::npos &&
      (text.ends_with('}') || text.ends_with("}\n")))
    return inContext([&] {
      ++state.modules;
      state.code = text;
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
CUresult cuFuncGetAttribute(int *value, CUfunction_attribute which,
                            CUfunction) {
  return give(value, which == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES ? kStaticBytes
                                                                  : 512);
}
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which,
                            int value) {
  if (which != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ||
      kStaticBytes + value > getMostSharedBytes())
    return CUDA_ERROR_INVALID_VALUE;
  return give(&reinterpret_cast<CUmodule>(function)->mostDynamicBytes, value);
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY,
                        unsigned gridZ, unsigned blockX, unsigned blockY,
                        unsigned blockZ, unsigned sharedBytes, CUstream stream,
                        void **parameters, void **) {
  if (sharedBytes > reinterpret_cast<CUmodule>(function)->mostDynamicBytes)
    return CUDA_ERROR_INVALID_VALUE;
  return inContext([&] {
    state.sharedBytes = sharedBytes;
    state.mayStartEarly = false;
    if (stream && stream->graph) {
      ++stream->graph->launches;
      return;
    }
    ++state.launches;
    state.isBusy = true;
    state.stream = stream;
    state.size = {gridX, gridY, gridZ, blockX, blockY, blockZ};
    std::memcpy(&state.first, parameters[0], sizeof(state.first));
    std::memcpy(&state.second, parameters[1], sizeof(state.second));
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function,
                          void **parameters, void **extra) {
  CUresult result = cuLaunchKernel(
      function, config->gridDimX, config->gridDimY, config->gridDimZ,
      config->blockDimX, config->blockDimY, config->blockDimZ,
      config->sharedMemBytes, config->hStream, parameters, extra);
  for (const CUlaunchAttribute &given :
       std::span(config->attrs, config->numAttrs))
    if (given.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
      state.mayStartEarly = given.value.programmaticStreamSerializationAllowed;
  return result;
}

CUresult cuTensorMapEncodeTiled(
    CUtensorMap *, CUtensorMapDataType, cuuint32_t rank, void *address,
    const cuuint64_t *sizes, const cuuint64_t *strides, const cuuint32_t *box,
    const cuuint32_t *, CUtensorMapInterleave, CUtensorMapSwizzle,
    CUtensorMapL2promotion, CUtensorMapFloatOOBfill) {
  std::vector<uint64_t> &numbers = state.tensorMaps.emplace_back();
  numbers.push_back(reinterpret_cast<uintptr_t>(address));
  numbers.insert(numbers.end(), sizes, sizes + rank);
  numbers.insert(numbers.end(), strides, strides + rank - 1);
  numbers.insert(numbers.end(), box, box + rank);
  return CUDA_SUCCESS;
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
CUresult cuEventQuery(CUevent) {
  return state.isBusy ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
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
