/* Calls of pipelines from compiled host code, which the engine compiles. */

#ifndef SAREK_C_CALL_H
#define SAREK_C_CALL_H

#include "sarek-runtime/Call.h"

#ifdef __cplusplus
extern "C" {
#endif

/* As sarekCallBundle, for a module's text or bytecode. It is thread-safe. */
SAREK_API SarekError *sarekCallSource(void **state, const void *source,
                                      size_t size, const char *pipeline,
                                      const SarekCallArgument *arguments,
                                      size_t count);

#ifdef __cplusplus
}
#endif

#endif /* SAREK_C_CALL_H */
