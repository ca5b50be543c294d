/* What a back end implements. The runtime checks every size and argument before
 * it calls one, and may call it from several threads at once. */

#ifndef SAREK_RUNTIME_BACKEND_H
#define SAREK_RUNTIME_BACKEND_H

#include "sarek-runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SAREK_BACKEND_ABI_VERSION 1

/* One argument of the compiled code. */
typedef struct SarekSlot {
  uint32_t bytes;
  bool is_address; /* of the device's memory, or zero */
} SarekSlot;

/* Valid only during the call that receives it. */
typedef struct SarekCode {
  const char *entry; /* the kernel's symbol in the code */
  const void *data;
  size_t size;
  int64_t scratch_bytes; /* what a CPU worker must provide */
  const SarekSlot *slots;
  size_t slot_count;
  int32_t block[3]; /* the only size that it runs with, or else zeros */
} SarekCode;

/* A grid, or a part of one that fits the device. */
typedef struct SarekDispatch {
  int32_t grid[3];
  int32_t block[3];
  /* The kernel's arguments, each in the low bytes of its own word. */
  const uint64_t *slots;
  size_t slot_count;
} SarekDispatch;

typedef struct SarekBackend {
  uint32_t abi_version;
  const char *name;
  int32_t priority; /* the higher, the better */
  /* If not zero, the priority of its devices that are really the CPU. It is
   * the lower of the two. */
  int32_t cpu_priority;

  /* Called once, when a device of the back end is first wanted. An error gives
   * the reason why there is none. */
  SarekError *(*discover)(int32_t *count);
  /* Fills in all but `id` and `backend`. The strings and the handle last as
   * long as the process. Anything costly waits until the device is used. */
  SarekError *(*open)(int32_t index, SarekDeviceInfo *info, void **device);
  SarekError *(*synchronize)(void *device);

  /* `size` is never zero. */
  SarekError *(*allocate)(void *device, size_t size, uint64_t *address);
  void (*release)(void *device, uint64_t address);
  SarekError *(*write)(void *device, uint64_t to, const void *from,
                       size_t size);
  SarekError *(*read)(void *device, void *to, uint64_t from, size_t size);

  SarekError *(*load)(void *device, const SarekCode *code, void **kernel);
  void (*unload)(void *device, void *kernel);
  SarekError *(*launch)(void *device, void *kernel,
                        const SarekDispatch *dispatch);

  SarekError *(*create_event)(void *device, void **event);
  void (*destroy_event)(void *device, void *event);
  SarekError *(*record_event)(void *device, void *event);
  SarekError *(*elapsed)(void *device, void *start, void *end,
                         double *milliseconds);

  /* Optional. Takes several parts of one grid, which may run at the same time,
   * in place of a `launch` for each. */
  SarekError *(*launch_parts)(void *device, void *kernel,
                              const SarekDispatch *parts, size_t count);
} SarekBackend;

/* The table must last as long as the process. */
SAREK_API SarekError *sarekBackendRegister(const SarekBackend *backend);

/* Fills in the memory and event functions for a device whose memory is the
 * host's, and whose launches are complete on return. */
SAREK_API void sarekBackendUseHost(SarekBackend *backend);

/* Passes text to the print handler. */
SAREK_API void sarekBackendPrint(const char *text, size_t size);

#ifdef __cplusplus
}
#endif

#endif /* SAREK_RUNTIME_BACKEND_H */
