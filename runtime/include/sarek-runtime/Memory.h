/* More about buffers: the caller's own memory, pinned memory, copies that do
 * not wait, and the pool. Every function is thread-safe. */

#ifndef SAREK_RUNTIME_MEMORY_H
#define SAREK_RUNTIME_MEMORY_H

#include "sarek-runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Called once the runtime no longer uses the caller's memory. */
typedef void (*SarekRelease)(void *user);

/* A buffer over memory that the caller owns, at any alignment: host memory on a
 * device with `shares_host_memory`, or a device pointer on CUDA. Elsewhere it
 * is SAREK_ERROR_UNSUPPORTED. With a `release`, sarekBufferFree first waits for
 * the launches that use the buffer. Without one it need not wait, and the
 * memory must outlast them. A failure does not call `release`. */
SAREK_API SarekError *sarekBufferWrap(SarekDevice *device, uint64_t address,
                                      size_t size, SarekRelease release,
                                      void *user, SarekBuffer **buffer);
/* NULL for the buffer of a vector. */
SAREK_API SarekDevice *sarekBufferDevice(const SarekBuffer *buffer);

/* These join the current stream and may return at once. Leave `data` alone
 * until the stream has passed them. Only pinned memory is sure to overlap. */
SAREK_API SarekError *sarekBufferWriteAsync(SarekBuffer *buffer, size_t offset,
                                            const void *data, size_t size);
SAREK_API SarekError *sarekBufferReadAsync(const SarekBuffer *buffer,
                                           size_t offset, void *data,
                                           size_t size);
/* Ordered with the current streams of both devices. The ranges may overlap. */
SAREK_API SarekError *sarekBufferCopy(SarekBuffer *to, size_t to_offset,
                                      const SarekBuffer *from,
                                      size_t from_offset, size_t size);
/* Writes `count` copies of a pattern, which need not outlast the call. */
SAREK_API SarekError *sarekBufferFill(SarekBuffer *buffer, size_t offset,
                                      const void *pattern, size_t pattern_size,
                                      size_t count);

/* Host memory that the device copies at full speed, aligned to 256. */
SAREK_API SarekError *sarekPinnedAllocate(SarekDevice *device, size_t size,
                                          void **data);
/* Waits for the device's work. */
SAREK_API void sarekPinnedFree(SarekDevice *device, void *data);

/* A freed buffer goes to its device's pool without waiting, and is given out
 * again in stream order: a temporary costs no call to the driver. */

typedef struct SarekMemoryStats {
  uint64_t bytes_in_use;
  uint64_t peak_bytes_in_use;
  uint64_t bytes_pooled;
  uint64_t pool_hits;
  uint64_t pool_misses;
  /* Of all copies between the device's buffers and the host. */
  uint64_t bytes_to_device;
  uint64_t bytes_from_device;
} SarekMemoryStats;

SAREK_API void sarekDeviceMemoryStats(SarekDevice *device,
                                      SarekMemoryStats *stats);
/* The most that the pool keeps; zero turns it off. Returns the old limit. */
SAREK_API uint64_t sarekDeviceSetPoolLimit(SarekDevice *device, uint64_t bytes);
/* Returns what the pool keeps to the driver. */
SAREK_API void sarekDeviceTrimPool(SarekDevice *device);

#ifdef __cplusplus
}
#endif

#endif /* SAREK_RUNTIME_MEMORY_H */
