/* The runtime's C API: devices, memory, and launches of compiled code. It needs
 * neither LLVM nor a vendor's library. Every function is thread-safe. */

#ifndef SAREK_RUNTIME_RUNTIME_H
#define SAREK_RUNTIME_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SAREK_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* Errors. A function that can fail returns NULL on success, or else an error
 * that the caller owns. */

typedef struct SarekError SarekError;

typedef enum SarekErrorCode {
  SAREK_ERROR_ARGUMENT = 1, /* a wrong count, type, shape or value */
  SAREK_ERROR_NOT_FOUND,    /* an unknown device, kernel or file */
  SAREK_ERROR_UNAVAILABLE,  /* a back end without its driver or hardware */
  SAREK_ERROR_UNSUPPORTED,  /* the device cannot do what the kernel needs */
  SAREK_ERROR_LIMIT,        /* a block, grid or array that is too large */
  SAREK_ERROR_OUT_OF_MEMORY,
  SAREK_ERROR_COMPILE,
  SAREK_ERROR_FAULT, /* a kernel faulted while it ran */
  SAREK_ERROR_DRIVER,
  SAREK_ERROR_INTERNAL,
  SAREK_ERROR_CANCELLED /* by the handler of sarekSetCancelHandler */
} SarekErrorCode;

/* Copies the message. */
SAREK_API SarekError *sarekErrorCreate(SarekErrorCode code,
                                       const char *message);
SAREK_API SarekErrorCode sarekErrorCode(const SarekError *error);
/* Valid until the error is freed. */
SAREK_API const char *sarekErrorMessage(const SarekError *error);
/* Where a check compared two things, such as "an array of f32" and "an array of
 * i32": each of them, and else NULL. Valid until the error is freed. */
SAREK_API const char *sarekErrorExpected(const SarekError *error);
SAREK_API const char *sarekErrorFound(const SarekError *error);
/* The position of the launch's argument that is at fault, or -1. */
SAREK_API int32_t sarekErrorArgument(const SarekError *error);
/* An error with all of these. Copies the strings. */
SAREK_API SarekError *sarekErrorCreateMismatch(SarekErrorCode code,
                                               const char *message,
                                               const char *expected,
                                               const char *found,
                                               int32_t argument);

/* A place in a source that an error points to. */
typedef struct SarekDiagnostic {
  const char *file;
  int32_t line, column;
  const char *message;
} SarekDiagnostic;

/* Copies it. The first is the error itself, and the rest are its notes. */
SAREK_API void sarekErrorAddDiagnostic(SarekError *error,
                                       const SarekDiagnostic *diagnostic);
SAREK_API size_t sarekErrorDiagnosticCount(const SarekError *error);
/* Valid until the error is freed. NULL if the index is too large. */
SAREK_API const SarekDiagnostic *sarekErrorDiagnosticAt(const SarekError *error,
                                                        size_t index);

/* Accepts NULL, as do the other functions that free. */
SAREK_API void sarekErrorFree(SarekError *error);

/* Types of scalars and of the elements of arrays. They last as long as the
 * process. Aggregates are laid out as in C. The spellings are:
 *   bool  i8 i16 i32 i64  u8 u16 u32 u64  f16 bf16 f32 f64  c64 c128
 *   [4]f32                        an array
 *   (i32,f64)                     a tuple
 *   Point{x:f32,"odd name":u8}    a record, whose own name is optional
 *   Shape<circle:f32,empty>       a variant, likewise */

typedef struct SarekType SarekType;

SAREK_API SarekError *sarekTypeParse(const char *text, const SarekType **type);
SAREK_API const char *sarekTypeText(const SarekType *type);
SAREK_API size_t sarekTypeSize(const SarekType *type);

/* Back ends, in order of priority, whether or not they can be used. */

SAREK_API size_t sarekBackendCount(void);
SAREK_API const char *sarekBackendName(size_t index);
/* NULL if the back end has devices. Lasts as long as the process. */
SAREK_API const char *sarekBackendUnavailableReason(size_t index);

typedef enum SarekExecutionModel {
  SAREK_EXECUTION_JIT,        /* a driver compiles portable code */
  SAREK_EXECUTION_NATIVE,     /* machine code runs in this process */
  SAREK_EXECUTION_INTERPRETED /* the kernel runs as it was written */
} SarekExecutionModel;

/* Its strings last as long as the process. */
typedef struct SarekBackendInfo {
  const char *name;
  const char *version;
  int32_t priority; /* the higher, the better */
  SarekExecutionModel execution_model;
  const char *unavailable_reason; /* NULL if it has devices */
} SarekBackendInfo;

/* A NULL name finds the back end of the best device. Loads its driver. */
SAREK_API SarekError *sarekBackendFind(const char *name,
                                       SarekBackendInfo *info);
/* Adds the back end of a shared library; see Backend.h. SAREK_PLUGINS lists
 * others, separated by ':'. Loading one twice does nothing. */
SAREK_API SarekError *sarekBackendLoad(const char *path);
/* The MLIR text that defines a back end's own intrinsic "BACKEND.NAME", or
 * NULL. Lasts as long as the process. */
SAREK_API const char *sarekBackendFindIntrinsic(const char *name);

/* Devices. They belong to the runtime, and last as long as the process. */

typedef struct SarekDevice SarekDevice;

typedef struct SarekDeviceInfo {
  const char *id;      /* "cuda:0" */
  const char *backend; /* "cuda" */
  const char *name;    /* the hardware's own name */
  const char *arch;    /* what to compile for: "sm_90", "native", ... */
  int32_t max_threads_per_block;
  int32_t max_block_dims[3];
  int32_t max_grid_dims[3]; /* larger grids are split by the runtime */
  int64_t shared_mem_per_block;
  int64_t total_global_mem;
  int32_t warp_size;
  int32_t multiprocessor_count;
  bool is_cpu;
  bool supports_fp64;
  bool supports_atomics;
  /* Its kernels work in the host's memory, with no copy. */
  bool shares_host_memory;
  /* These three are zero where the driver does not tell. */
  int32_t compute_capability[2]; /* NVIDIA's major and minor */
  int32_t max_registers_per_block;
  int32_t clock_rate_khz;
  const char *driver; /* its name and version */
  /* The built-in back end whose code it loads. Only a plugin's is not its own.
   */
  const char *target;
  int32_t index; /* the N of its id, which on CUDA is the ordinal */
} SarekDeviceInfo;

/* Devices are listed best first: GPUs, then `cpu`, and then the rest. */
SAREK_API size_t sarekDeviceCount(void);
SAREK_API SarekDevice *sarekDeviceAt(size_t index);
/* Takes "cpu" or "cuda:1". NULL gives the device that SAREK_DEVICE names, or
 * else the best one. */
SAREK_API SarekError *sarekDeviceFind(const char *id, SarekDevice **device);
/* Where to go on from a default device that has refused a kernel with
 * SAREK_ERROR_UNSUPPORTED: the next best one. NULL if SAREK_DEVICE names the
 * device, and from the CPU on. */
SAREK_API SarekDevice *sarekDeviceFallback(const SarekDevice *device);
SAREK_API const SarekDeviceInfo *sarekDeviceInfo(const SarekDevice *device);
/* Waits for all of the device's streams, prints what its kernels printed, and
 * returns the first fault since the last synchronization. The device stays
 * usable. */
SAREK_API SarekError *sarekDeviceSynchronize(SarekDevice *device);

/* Receives what kernels print. NULL restores the default, standard output. */
typedef void (*SarekPrintHandler)(void *user, const char *text, size_t size);
SAREK_API void sarekSetPrintHandler(SarekPrintHandler handler, void *user);

/* A thread that runs launches on `cpu`, or waits for a stream or an event of
 * it, asks the handler about ten times a second. On true they stop, even within
 * a block, and leave their arrays partly written. The launch then fails with
 * SAREK_ERROR_CANCELLED; on a created stream, the next synchronization does.
 * The handler must not call the runtime. It may be called from a handler of
 * SIGURG that has interrupted a kernel, where it may still lock and allocate.
 * NULL removes it. */
typedef bool (*SarekCancelHandler)(void);
SAREK_API void sarekSetCancelHandler(SarekCancelHandler handler);

/* Buffers: bytes on one device, aligned to 256. Copies are ordered with the
 * current stream's launches, and complete on return. They report no faults. */

typedef struct SarekBuffer SarekBuffer;

/* The contents are undefined. The size may be zero. */
SAREK_API SarekError *sarekBufferCreate(SarekDevice *device, size_t size,
                                        SarekBuffer **buffer);
/* Launches that use the buffer and are under way are not affected. */
SAREK_API void sarekBufferFree(SarekBuffer *buffer);
SAREK_API size_t sarekBufferSize(const SarekBuffer *buffer);
/* The address in the device's memory, which on `cpu` is the host's. The buffer
 * of a vector has one that only stands for its alignment and its overlaps. */
SAREK_API uint64_t sarekBufferAddress(const SarekBuffer *buffer);
SAREK_API SarekError *sarekBufferWrite(SarekBuffer *buffer, size_t offset,
                                       const void *data, size_t size);
SAREK_API SarekError *sarekBufferRead(const SarekBuffer *buffer, size_t offset,
                                      void *data, size_t size);

/* Launches. */

/* A value if `buffer` is NULL, and otherwise an array that lies in the buffer.
 * Nothing here needs to outlast the call that takes it. */
typedef struct SarekArgument {
  const SarekType *type; /* of the value, or of an element */
  const void *value;
  SarekBuffer *buffer;
  size_t offset; /* of the element whose indices are all zero, in bytes */
  int32_t rank;
  const int64_t *shape;
  const int64_t *strides; /* in elements; NULL means row-major and dense */
} SarekArgument;

/* A block of three zeros means the size that the kernel fixes. A grid with a
 * zero in it runs nothing. */
typedef struct SarekLaunchSize {
  int64_t grid[3];
  int64_t block[3];
} SarekLaunchSize;

/* One kernel's compiled code, loaded on one device. */
typedef struct SarekProgram SarekProgram;

/* `signature` is the JSON that the compiler writes. The back end decides what
 * `code` is: for CUDA, PTX or a cubin; for Vulkan, SPIR-V; for OpenCL, OpenCL
 * C; for the CPU, an object file of the compiler's, or the bytes of a pointer
 * to a function in this process, which must outlast the program. */
SAREK_API SarekError *sarekProgramLoad(SarekDevice *device,
                                       const char *signature, const void *code,
                                       size_t size, SarekProgram **program);
SAREK_API void sarekProgramFree(SarekProgram *program);
/* Checks the sizes, the arguments and all that the code assumes of them, and
 * starts the kernel on the current stream. It may still be running on return.
 */
SAREK_API SarekError *sarekProgramLaunch(SarekProgram *program,
                                         const SarekLaunchSize *size,
                                         const SarekArgument *arguments,
                                         size_t count);

/* Events: points in a device's work, for timing it. */

typedef struct SarekEvent SarekEvent;

SAREK_API SarekError *sarekEventCreate(SarekDevice *device, SarekEvent **event);
SAREK_API void sarekEventFree(SarekEvent *event);
/* On the current stream. */
SAREK_API SarekError *sarekEventRecord(SarekEvent *event);
/* Waits for both events, which must have been recorded on one device. */
SAREK_API SarekError *sarekEventElapsed(SarekEvent *start, SarekEvent *end,
                                        double *milliseconds);

#ifdef __cplusplus
}
#endif

#endif /* SAREK_RUNTIME_RUNTIME_H */
