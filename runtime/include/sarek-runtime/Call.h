/* Calls of pipelines from compiled host code, as `--sarek-lower-host` writes
 * them. Every function is thread-safe. */

#ifndef SAREK_RUNTIME_CALL_H
#define SAREK_RUNTIME_CALL_H

#include "sarek-runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A value, or an array in the host's memory. Arrays may overlap. */
typedef struct SarekCallArgument {
  const char *type; /* as sarekTypeParse takes it */
  void *data;       /* the value, or the element whose indices are all zero */
  int64_t rank;     /* -1 for a value */
  const int64_t *shape;
  const int64_t *strides; /* in elements */
} SarekCallArgument;

/* Runs a pipeline of a bundle on the default device, and waits until the arrays
 * hold its results. `*state` starts as NULL, and from the first call on keeps
 * what was loaded for as long as the process lasts. */
SAREK_API SarekError *sarekCallBundle(void **state, const void *bundle,
                                      size_t size, const char *pipeline,
                                      const SarekCallArgument *arguments,
                                      size_t count);

typedef SarekError *(*SarekCallBody)(void *user, SarekDevice *device,
                                     const SarekArgument *arguments,
                                     size_t count);

/* Does the same around the launches that `body` starts. Data moves only where a
 * launch needs it, and on the CPU not at all. */
SAREK_API SarekError *sarekCall(SarekCallBody body, void *user,
                                const SarekCallArgument *arguments,
                                size_t count);

/* Like sarekCall. If `body` returns SAREK_ERROR_UNSUPPORTED it must have
 * started nothing, and it is called again with the device of
 * sarekDeviceFallback. If all devices refuse, the first refusal is returned. */
SAREK_API SarekError *sarekCallWithFallback(SarekCallBody body, void *user,
                                            const SarekCallArgument *arguments,
                                            size_t count);

/* Prints an error to standard error, frees it and returns its code. Returns 0
 * for NULL. */
SAREK_API int32_t sarekCallReport(SarekError *error);

#ifdef __cplusplus
}
#endif

#endif /* SAREK_RUNTIME_CALL_H */
