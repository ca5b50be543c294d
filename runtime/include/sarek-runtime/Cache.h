/* The cache of compiled code, in memory and on disk. Trouble with the disk is
 * counted, and costs only a recompile. Every function is thread-safe. */

#ifndef SAREK_RUNTIME_CACHE_H
#define SAREK_RUNTIME_CACHE_H

#include "sarek-runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Counts for this process. A launch whose code is loaded already asks no cache.
 */
typedef struct SarekCacheStatistics {
  uint64_t hits;        /* in memory or on disk */
  uint64_t memory_hits; /* the part of those that needed no file */
  uint64_t misses;
  uint64_t puts;
  uint64_t errors; /* damaged entries, and files that could not be written */
  double hit_rate; /* hits / (hits + misses), or zero */
} SarekCacheStatistics;

SAREK_API SarekCacheStatistics sarekCacheStatistics(void);
SAREK_API void sarekCacheResetStatistics(void);

/* Forgets the entries in memory, and with `disk` removes the files too. */
SAREK_API void sarekCacheClear(bool disk);

/* Entries, for compilers and back ends. A key holds all that its value depends
 * on. It may be long, and is compared in full. */

typedef void (*SarekCacheReader)(void *user, const void *value, size_t size);

/* On a hit, calls `reader` and returns true. */
SAREK_API bool sarekCacheGet(const void *key, size_t key_size,
                             SarekCacheReader reader, void *user);
/* Readers in other threads and processes see the whole entry or none of it. */
SAREK_API void sarekCachePut(const void *key, size_t key_size,
                             const void *value, size_t size);

#ifdef __cplusplus
}
#endif

#endif /* SAREK_RUNTIME_CACHE_H */
