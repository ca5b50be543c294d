/* Seeing what happens: profiles, traces and SAREK_DEBUG. Every function is
 * thread-safe. */

#ifndef SAREK_RUNTIME_PROFILE_H
#define SAREK_RUNTIME_PROFILE_H

#include "sarek-runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct SarekProfile SarekProfile;

/* A `parent`, which may be NULL, also receives all that this one does. */
SAREK_API SarekError *sarekProfileCreate(SarekProfile *parent,
                                         SarekProfile **profile);
/* Threads that have it as their current profile go on with its parent. */
SAREK_API void sarekProfileFree(SarekProfile *profile);
/* The profile, or NULL, that receives what this thread starts. Returns the one
 * that it replaces. It is cheap enough to call around each launch. */
SAREK_API SarekProfile *sarekProfileSetCurrent(SarekProfile *profile);
/* That profile. It may be made a parent until this thread sets another, even if
 * its owner frees it meanwhile. */
SAREK_API SarekProfile *sarekProfileCurrent(void);

typedef enum SarekActivity {
  SAREK_ACTIVITY_KERNEL,
  SAREK_ACTIVITY_TRANSFER,
  SAREK_ACTIVITY_HOST /* from sarekProfileAddSpan */
} SarekActivity;

/* Its strings last as long as the profile. */
typedef struct SarekProfileRecord {
  SarekActivity activity;
  const char *name;
  SarekDevice *device; /* NULL for the host */
  uint32_t stream;     /* 0 is the default one; for the host, a thread */
  double start_ms;     /* on the clock of sarekProfileNow */
  double ms;           /* as the device measured it */
  SarekLaunchSize size;
  uint64_t bytes;
} SarekProfileRecord;

typedef struct SarekProfileTotal {
  SarekActivity activity;
  const char *name;
  SarekDevice *device;
  uint64_t count;
  double total_ms, min_ms, max_ms;
  uint64_t bytes;
} SarekProfileTotal;

/* These wait for the profiled work. Each fills at most `capacity` entries, and
 * says in `count` how many there are: records in the order of the calls, and
 * totals by name and device, the longest first. */
SAREK_API SarekError *sarekProfileRecords(SarekProfile *profile,
                                          SarekProfileRecord *records,
                                          size_t capacity, size_t *count);
SAREK_API SarekError *sarekProfileTotals(SarekProfile *profile,
                                         SarekProfileTotal *totals,
                                         size_t capacity, size_t *count);
/* Writes Chrome's JSON trace format, which Perfetto opens. */
SAREK_API SarekError *sarekProfileWriteTrace(SarekProfile *profile,
                                             const char *path);

/* Milliseconds on a steady clock. */
SAREK_API double sarekProfileNow(void);
/* Records host work, such as a compilation, that began at `start_ms` and ends
 * now. Does nothing unless this thread is profiled. */
SAREK_API void sarekProfileAddSpan(const char *name, double start_ms);

typedef enum SarekDebugTopic {
  SAREK_DEBUG_TRANSFER,
  SAREK_DEBUG_KERNEL, /* compiling, the cache, loading */
  SAREK_DEBUG_DEVICE,
  SAREK_DEBUG_MEMORY,
  SAREK_DEBUG_EXECUTE,
  SAREK_DEBUG_FRAMEWORK /* back ends and plugins */
} SarekDebugTopic;

/* Whether SAREK_DEBUG names the topic. */
SAREK_API bool sarekDebugEnabled(SarekDebugTopic topic);
/* If so, writes "[sarek:TOPIC] MESSAGE" as one line to standard error. */
SAREK_API void sarekDebugLog(SarekDebugTopic topic, const char *message);

#ifdef __cplusplus
}
#endif

#endif /* SAREK_RUNTIME_PROFILE_H */
