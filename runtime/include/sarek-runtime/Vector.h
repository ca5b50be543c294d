/* Vectors: typed arrays that belong to no device. A vector knows where each of
 * its bytes is current, moves them only when they are needed elsewhere, and
 * orders its own uses across streams. Every function is thread-safe. */

#ifndef SAREK_RUNTIME_VECTOR_H
#define SAREK_RUNTIME_VECTOR_H

#include "sarek-runtime/Memory.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct SarekVector SarekVector;

/* The elements are undefined, and take no memory until they are used. */
SAREK_API SarekError *sarekVectorCreate(const SarekType *type, size_t count,
                                        SarekVector **vector);
/* The caller's memory is the host's copy, and CPU devices work in it. It is
 * current after sarekVectorGather, and when the last handle is freed; then
 * `release`, which may be NULL, is called. A failure does not call it. */
SAREK_API SarekError *sarekVectorWrap(const SarekType *type, void *data,
                                      size_t count, SarekRelease release,
                                      void *user, SarekVector **vector);
/* Shares elements with its parent. The two may be freed in either order. */
SAREK_API SarekError *sarekVectorSlice(SarekVector *parent, size_t first,
                                       size_t count, SarekVector **slice);
SAREK_API void sarekVectorFree(SarekVector *vector);
SAREK_API const SarekType *sarekVectorType(const SarekVector *vector);
SAREK_API size_t sarekVectorCount(const SarekVector *vector);

/* An array of rank 1, for a launch on any device, valid as long as `vector`.
 * Change its type, offset, rank, shape and strides for any other view. The
 * launch brings the data, and notes what the kernel may write. */
SAREK_API SarekArgument sarekVectorArgument(SarekVector *vector);

/* These count in elements, and wait for the launches that they depend on. They
 * report no faults. */
SAREK_API SarekError *sarekVectorRead(SarekVector *vector, size_t first,
                                      size_t count, void *data);
SAREK_API SarekError *sarekVectorWrite(SarekVector *vector, size_t first,
                                       size_t count, const void *data);
SAREK_API SarekError *sarekVectorGet(SarekVector *vector, size_t index,
                                     void *value);
SAREK_API SarekError *sarekVectorSet(SarekVector *vector, size_t index,
                                     const void *value);
/* Works where the vector is, and moves nothing. */
SAREK_API SarekError *sarekVectorFill(SarekVector *vector, const void *value);
/* Types and counts must agree. The two may overlap. */
SAREK_API SarekError *sarekVectorCopy(SarekVector *to, SarekVector *from);

/* In these, a NULL device is the host. */

typedef enum SarekAccess {
  SAREK_ACCESS_READ,   /* other copies stay current */
  SAREK_ACCESS_WRITE,  /* other copies become stale */
  SAREK_ACCESS_DISCARD /* likewise, and the old values are not brought */
} SarekAccess;

/* Makes the vector current on a device, in the order of its current stream. */
SAREK_API SarekError *sarekVectorMove(SarekVector *vector, SarekDevice *device,
                                      SarekAccess access);
/* Likewise, and gives the address of element 0, for other libraries. It stays
 * the same until the copy is evicted; map again after any other use. */
SAREK_API SarekError *sarekVectorMap(SarekVector *vector, SarekDevice *device,
                                     SarekAccess access, uint64_t *address);
/* Calls `visit` with the address of element 0 in the host's copy, unless the
 * vector is empty. No other thread can use the vector, its parent or its slices
 * until that returns, so it may write some elements and leave the others. It
 * must not call the runtime. */
SAREK_API SarekError *sarekVectorVisit(SarekVector *vector, SarekAccess access,
                                       void (*visit)(void *user, void *data),
                                       void *user);
/* Whether using the vector there would move nothing. */
SAREK_API bool sarekVectorIsCurrent(SarekVector *vector, SarekDevice *device);
/* Frees a device's copy, which the vector shares with its parent and slices.
 * What is current only there goes to the host first. */
SAREK_API SarekError *sarekVectorEvict(SarekVector *vector,
                                       SarekDevice *device);

/* Cuts the vector into `count` consecutive slices, which the caller owns, and
 * moves each to its device, where only that slice takes memory. Their sizes
 * follow `weights`, or are equal if that is NULL; some may be empty. */
SAREK_API SarekError *sarekVectorPartition(SarekVector *vector,
                                           SarekDevice *const *devices,
                                           const double *weights, size_t count,
                                           SarekVector **parts);
/* Makes the host's copy current, from wherever the parts are. */
SAREK_API SarekError *sarekVectorGather(SarekVector *vector);

#ifdef __cplusplus
}
#endif

#endif /* SAREK_RUNTIME_VECTOR_H */
