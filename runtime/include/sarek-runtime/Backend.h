/* What a back end implements. The runtime checks every size and argument before
 * it calls one, and may call it from several threads at once. */

#ifndef SAREK_RUNTIME_BACKEND_H
#define SAREK_RUNTIME_BACKEND_H

#include "sarek-runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SAREK_BACKEND_ABI_VERSION 2

/* One argument of the compiled code. */
typedef struct SarekSlot {
  uint32_t bytes;
  bool is_address; /* of the device's memory, or zero */
} SarekSlot;

/* Code in another language has parameters of its own, made from the slots. Only
 * the built-in back ends are given such code. */
typedef enum SarekForeignKind {
  SAREK_FOREIGN_VALUE,   /* `bytes` bytes of consecutive slots */
  SAREK_FOREIGN_ARRAY,   /* two slots: an address, and a size in bytes */
  SAREK_FOREIGN_UNIFORM, /* likewise, for a shader's uniform buffer */
  SAREK_FOREIGN_SHARED   /* no slot: OpenCL's __local pointer */
} SarekForeignKind;

typedef struct SarekForeignParameter {
  SarekForeignKind kind;
  uint32_t slot; /* its first */
  uint32_t bytes;
  uint32_t offset; /* of a value among a shader's push constants */
} SarekForeignParameter;

typedef struct SarekForeign {
  const SarekForeignParameter *parameters;
  size_t count;
  int64_t shared_bytes; /* what the launch must provide */
} SarekForeign;

/* Valid only during the call that receives it. */
typedef struct SarekCode {
  const char *entry; /* the kernel's symbol in the code */
  const void *data;
  size_t size;
  int64_t scratch_bytes; /* what a CPU worker must provide */
  const SarekSlot *slots;
  size_t slot_count;
  int32_t block[3]; /* the only size that it runs with, or else zeros */
  const SarekForeign *foreign; /* NULL for Sarek's own code */
} SarekCode;

/* A grid, or a part of one that fits the device. */
typedef struct SarekDispatch {
  int32_t grid[3];
  int32_t block[3];
  /* The kernel's arguments, each in the low bytes of its own word. */
  const uint64_t *slots;
  size_t slot_count;
} SarekDispatch;

typedef struct SarekStep {
  void *kernel;
  SarekDispatch dispatch;
} SarekStep;

/* A function that a back end adds to the kernel language. A module declares it
 * as `sarek.func private @BACKEND.NAME(...)`. */
typedef struct SarekIntrinsic {
  const char *name; /* without the back end's */
  /* MLIR text: a `sarek.func` with the whole name, and any helpers. */
  const char *definition;
} SarekIntrinsic;

/* In every function, a NULL `stream` is the default one. */
typedef struct SarekBackend {
  uint32_t abi_version;
  const char *name;
  const char *version;
  int32_t priority; /* the higher, the better */
  /* If not zero, the priority of its devices that are really the CPU. It is
   * the lower of the two. */
  int32_t cpu_priority;
  SarekExecutionModel execution_model;
  /* The built-in back end whose code `load` takes. NULL means `name`. */
  const char *target;
  const SarekIntrinsic *intrinsics;
  size_t intrinsic_count;
  /* Its work is complete when a call returns, and it holds nothing that fork()
   * would break. The runtime then provides streams and events with threads. */
  bool synchronous;

  /* Called once, when a device of the back end is first wanted. An error gives
   * the reason why there is none. */
  SarekError *(*discover)(int32_t *count);
  /* Fills in all but `id`, `backend`, `target` and `index`. The strings and the
   * handle last as long as the process. Anything costly waits for first use. */
  SarekError *(*open)(int32_t index, SarekDeviceInfo *info, void **device);

  /* Sizes are never zero, and addresses are aligned to 256. Nothing that is
   * released or unloaded is still in use. */
  SarekError *(*allocate)(void *device, size_t size, uint64_t *address);
  void (*release)(void *device, uint64_t address);
  /* The host's memory stays until the stream has passed the copy. */
  SarekError *(*write)(void *device, void *stream, uint64_t to,
                       const void *from, size_t size);
  SarekError *(*read)(void *device, void *stream, void *to, uint64_t from,
                      size_t size);
  /* The ranges do not overlap. */
  SarekError *(*copy)(void *device, void *stream, uint64_t to, uint64_t from,
                      size_t size);
  /* `to` is aligned to 4. */
  SarekError *(*fill)(void *device, void *stream, uint64_t to, uint32_t word,
                      size_t count);

  SarekError *(*load)(void *device, const SarekCode *code, void **kernel);
  void (*unload)(void *device, void *kernel);
  SarekError *(*launch)(void *device, void *stream, void *kernel,
                        const SarekDispatch *dispatch);

  /* Needed unless it is synchronous. An event is recorded before any other use,
   * and is not recorded again while a call is using it. */
  SarekError *(*synchronize)(void *device, void *stream);
  SarekError *(*create_event)(void *device, void **event);
  void (*destroy_event)(void *device, void *event);
  SarekError *(*record_event)(void *device, void *stream, void *event);
  /* With `wait`, returns only when it is done. */
  SarekError *(*query_event)(void *device, void *event, bool wait, bool *done);
  /* Both are done. */
  SarekError *(*elapsed)(void *device, void *start, void *end,
                         double *milliseconds);

  /* The rest is optional, group by group. */

  /* Without these, all streams are the default one. */
  SarekError *(*create_stream)(void *device, void **stream);
  void (*destroy_stream)(void *device, void *stream);
  SarekError *(*wait_event)(void *device, void *stream, void *event);

  /* Refuses a caller's own stream, if `native` cannot serve as one. */
  SarekError *(*wrap_stream)(void *device, void *native);

  /* Makes the caller's memory usable at its own address. Launches may still be
   * using what is unwrapped. */
  SarekError *(*wrap)(void *device, uint64_t address, size_t size);
  void (*unwrap)(void *device, uint64_t address, size_t size);

  /* Without these, ordinary host memory serves. */
  SarekError *(*allocate_pinned)(void *device, size_t size, void **data);
  void (*release_pinned)(void *device, void *data);

  /* Takes several parts of one grid, which may run at the same time, in place
   * of a `launch` for each. */
  SarekError *(*launch_parts)(void *device, void *stream, void *kernel,
                              const SarekDispatch *parts, size_t count);

  /* Steps that run one after the other. They outlast the graph. */
  SarekError *(*create_graph)(void *device, const SarekStep *steps,
                              size_t count, void **graph);
  /* Its launches may be under way. */
  void (*destroy_graph)(void *device, void *graph);
  SarekError *(*launch_graph)(void *device, void *stream, void *graph);

  /* The first fault since the last call, where kernels do not use the log. */
  SarekError *(*take_fault)(void *device);
} SarekBackend;

/* The table must last as long as the process. */
SAREK_API SarekError *sarekBackendRegister(const SarekBackend *backend);

/* What a plugin defines, for sarekBackendLoad to call. Of a table with another
 * ABI version, nothing else is read. */
SAREK_API const SarekBackend *sarekPluginBackend(void);

/* A registered table, for a back end that builds on another; else NULL. */
SAREK_API const SarekBackend *sarekBackendTable(const char *name);

/* Makes the table synchronous, and fills in its memory functions for a device
 * whose memory is the host's. */
SAREK_API void sarekBackendUseHost(SarekBackend *backend);

/* Passes text to the print handler. */
SAREK_API void sarekBackendPrint(const char *text, size_t size);

#ifdef __cplusplus
}
#endif

#endif /* SAREK_RUNTIME_BACKEND_H */
