// The part of the CUDA Driver API that the back end uses. It is declared here
// so that building needs no toolkit; a test holds it against cuda.h.

#ifndef SAREK_RUNTIME_BACKENDS_CUDA_DRIVER_H
#define SAREK_RUNTIME_BACKENDS_CUDA_DRIVER_H

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace sarek::runtime::cuda {

using Result = int;
using Ordinal = int;
using Address = uint64_t;
using Context = struct OpaqueContext *;
using Module = struct OpaqueModule *;
using Function = struct OpaqueFunction *;
using Event = struct OpaqueEvent *;
using Stream = struct OpaqueStream *;
using Graph = struct OpaqueGraph *;
using GraphExec = struct OpaqueGraphExec *;

/// CU_STREAM_PER_THREAD, which cuda.h gives as a pointer.
constexpr uintptr_t kPerThreadStream = 2;

/// CUlaunchAttribute, for an attribute whose value is an `int`.
struct LaunchAttribute {
  int id;
  alignas(8) int value[16];
};

/// CUlaunchConfig.
struct LaunchConfig {
  unsigned grid[3], block[3], sharedBytes;
  Stream stream;
  const LaunchAttribute *attributes;
  unsigned attributeCount;
};

/// CUtensorMap.
struct alignas(128) TensorMap {
  uint64_t words[16];
};

// X(our name, value, the name in cuda.h)
#define SAREK_CUDA_CONSTANTS(X)                                                \
  X(kSuccess, 0, CUDA_SUCCESS)                                                 \
  X(kInvalidValue, 1, CUDA_ERROR_INVALID_VALUE)                                \
  X(kOutOfMemory, 2, CUDA_ERROR_OUT_OF_MEMORY)                                 \
  X(kNotReady, 600, CUDA_ERROR_NOT_READY)                                      \
  X(kNotFound, 500, CUDA_ERROR_NOT_FOUND)                                      \
  X(kIllegalAddress, 700, CUDA_ERROR_ILLEGAL_ADDRESS)                          \
  X(kLaunchTimeout, 702, CUDA_ERROR_LAUNCH_TIMEOUT)                            \
  X(kAssert, 710, CUDA_ERROR_ASSERT)                                           \
  X(kStackError, 714, CUDA_ERROR_HARDWARE_STACK_ERROR)                         \
  X(kIllegalInstruction, 715, CUDA_ERROR_ILLEGAL_INSTRUCTION)                  \
  X(kMisalignedAddress, 716, CUDA_ERROR_MISALIGNED_ADDRESS)                    \
  X(kInvalidAddressSpace, 717, CUDA_ERROR_INVALID_ADDRESS_SPACE)               \
  X(kInvalidPc, 718, CUDA_ERROR_INVALID_PC)                                    \
  X(kLaunchFailed, 719, CUDA_ERROR_LAUNCH_FAILED)                              \
  X(kMaxThreadsPerBlock, 1, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)         \
  X(kMaxBlockX, 2, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)                        \
  X(kMaxBlockY, 3, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)                        \
  X(kMaxBlockZ, 4, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)                        \
  X(kMaxGridX, 5, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)                          \
  X(kMaxGridY, 6, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)                          \
  X(kMaxGridZ, 7, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)                          \
  X(kMaxSharedBytes, 8, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)       \
  X(kWarpSize, 10, CU_DEVICE_ATTRIBUTE_WARP_SIZE)                              \
  X(kMaxRegisters, 12, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK)            \
  X(kClockRate, 13, CU_DEVICE_ATTRIBUTE_CLOCK_RATE)                            \
  X(kMultiprocessors, 16, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)            \
  X(kMajor, 75, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)                  \
  X(kMinor, 76, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)                  \
  X(kMaxOptInSharedBytes, 97,                                                  \
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)                     \
  X(kFunctionStaticBytes, 1, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)              \
  X(kFunctionMaxDynamicBytes, 8,                                               \
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)                           \
  X(kMayStartEarly, 6, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)  \
  X(kFunctionMaxThreads, 0, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)           \
  X(kJitErrorLog, 5, CU_JIT_ERROR_LOG_BUFFER)                                  \
  X(kJitErrorLogSize, 6, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)                   \
  X(kPointerMemoryType, 2, CU_POINTER_ATTRIBUTE_MEMORY_TYPE)                   \
  X(kPortableMemory, 1, CU_MEMHOSTALLOC_PORTABLE)                              \
  X(kNonBlockingStream, 1, CU_STREAM_NON_BLOCKING)                             \
  X(kRelaxedCapture, 2, CU_STREAM_CAPTURE_MODE_RELAXED)                        \
  X(kMapOfBytes, 0, CU_TENSOR_MAP_DATA_TYPE_UINT8)                             \
  X(kMapOfHalves, 1, CU_TENSOR_MAP_DATA_TYPE_UINT16)                           \
  X(kMapNotInterleaved, 0, CU_TENSOR_MAP_INTERLEAVE_NONE)                      \
  X(kMapSwizzle32, 1, CU_TENSOR_MAP_SWIZZLE_32B)                               \
  X(kMapSwizzle64, 2, CU_TENSOR_MAP_SWIZZLE_64B)                               \
  X(kMapSwizzle128, 3, CU_TENSOR_MAP_SWIZZLE_128B)                             \
  X(kMapPromote128, 2, CU_TENSOR_MAP_L2_PROMOTION_L2_128B)                     \
  X(kMapFillZero, 0, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE)                        \
  X(kDefaultEvent, 0, CU_EVENT_DEFAULT)

// X(the name in cuda.h, the suffix of its symbol, parameters...)
#define SAREK_CUDA_FUNCTIONS(X)                                                \
  X(cuInit, "", unsigned)                                                      \
  X(cuDriverGetVersion, "", int *)                                             \
  X(cuGetErrorName, "", Result, const char **)                                 \
  X(cuGetErrorString, "", Result, const char **)                               \
  X(cuDeviceGetCount, "", int *)                                               \
  X(cuDeviceGet, "", Ordinal *, int)                                           \
  X(cuDeviceGetName, "", char *, int, Ordinal)                                 \
  X(cuDeviceGetAttribute, "", int *, int, Ordinal)                             \
  X(cuDeviceTotalMem, "_v2", size_t *, Ordinal)                                \
  X(cuDevicePrimaryCtxRetain, "", Context *, Ordinal)                          \
  X(cuCtxPushCurrent, "_v2", Context)                                          \
  X(cuCtxPopCurrent, "_v2", Context *)                                         \
  X(cuCtxGetCurrent, "", Context *)                                            \
  X(cuCtxSynchronize, "", void)                                                \
  X(cuStreamCreate, "", Stream *, unsigned)                                    \
  X(cuStreamDestroy, "_v2", Stream)                                            \
  X(cuStreamGetCtx, "", Stream, Context *)                                     \
  X(cuStreamWaitEvent, "", Stream, Event, unsigned)                            \
  X(cuStreamBeginCapture, "_v2", Stream, int)                                  \
  X(cuStreamEndCapture, "", Stream, Graph *)                                   \
  X(cuGraphInstantiateWithFlags, "", GraphExec *, Graph, unsigned long long)   \
  X(cuGraphLaunch, "", GraphExec, Stream)                                      \
  X(cuGraphExecDestroy, "", GraphExec)                                         \
  X(cuGraphDestroy, "", Graph)                                                 \
  X(cuStreamSynchronize, "", Stream)                                           \
  X(cuMemAlloc, "_v2", Address *, size_t)                                      \
  X(cuMemFree, "_v2", Address)                                                 \
  X(cuMemHostAlloc, "", void **, size_t, unsigned)                             \
  X(cuMemFreeHost, "", void *)                                                 \
  X(cuPointerGetAttribute, "", void *, int, Address)                           \
  X(cuMemcpyHtoDAsync, "_v2", Address, const void *, size_t, Stream)           \
  X(cuMemcpyDtoHAsync, "_v2", void *, Address, size_t, Stream)                 \
  X(cuMemcpyDtoDAsync, "_v2", Address, Address, size_t, Stream)                \
  X(cuMemsetD32Async, "", Address, unsigned, size_t, Stream)                   \
  X(cuModuleLoadDataEx, "", Module *, const void *, unsigned, int *, void **)  \
  X(cuModuleUnload, "", Module)                                                \
  X(cuModuleGetFunction, "", Function *, Module, const char *)                 \
  X(cuFuncGetAttribute, "", int *, int, Function)                              \
  X(cuFuncSetAttribute, "", Function, int, int)                                \
  X(cuLaunchKernel, "", Function, unsigned, unsigned, unsigned, unsigned,      \
    unsigned, unsigned, unsigned, Stream, void **, void **)                    \
  X(cuEventCreate, "", Event *, unsigned)                                      \
  X(cuEventDestroy, "_v2", Event)                                              \
  X(cuEventRecord, "", Event, Stream)                                          \
  X(cuEventQuery, "", Event)                                                   \
  X(cuEventSynchronize, "", Event)                                             \
  X(cuEventElapsedTime, "", float *, Event, Event)

// These are null if the driver is too old to have them.
#define SAREK_CUDA_NEWER_FUNCTIONS(X)                                          \
  X(cuLaunchKernelEx, "", const LaunchConfig *, Function, void **, void **)    \
  X(cuTensorMapEncodeTiled, "", TensorMap *, int, uint32_t, void *,            \
    const uint64_t *, const uint64_t *, const uint32_t *, const uint32_t *,    \
    int, int, int, int)

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared.
#define SAREK_DECLARE(name, value, original) constexpr int name = value;
SAREK_CUDA_CONSTANTS(SAREK_DECLARE)
#undef SAREK_DECLARE

struct Driver {
#define SAREK_DECLARE(name, suffix, ...) Result (*name)(__VA_ARGS__) = nullptr;
  SAREK_CUDA_FUNCTIONS(SAREK_DECLARE)
  SAREK_CUDA_NEWER_FUNCTIONS(SAREK_DECLARE)
#undef SAREK_DECLARE
};
// NOLINTEND(bugprone-macro-parentheses)

/// Opens the library on the first call, and throws if it is not there.
const Driver &getDriver();

/// Gives text such as "out of memory (CUDA_ERROR_OUT_OF_MEMORY)".
std::string describe(Result result);

/// Throws "CUDA could not ACTION: ..." unless the call succeeded.
void check(Result result, std::string_view action);

} // namespace sarek::runtime::cuda

#endif // SAREK_RUNTIME_BACKENDS_CUDA_DRIVER_H
