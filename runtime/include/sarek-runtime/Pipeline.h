/* The pipelines of a bundle, which were fused when it was made. Running one
 * needs no compiler. Every function is thread-safe. */

#ifndef SAREK_RUNTIME_PIPELINE_H
#define SAREK_RUNTIME_PIPELINE_H

#include "sarek-runtime/Bundle.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct SarekBundlePipeline SarekBundlePipeline;

/* A NULL name finds the only pipeline. The caller owns the result, which the
 * bundle must outlast. */
SAREK_API SarekError *sarekBundlePipelineOpen(SarekBundle *bundle,
                                              const char *name,
                                              SarekBundlePipeline **pipeline);
/* Launches that are under way are not affected. */
SAREK_API void sarekBundlePipelineFree(SarekBundlePipeline *pipeline);
/* Checks every launch of the call, and then starts them in order on the current
 * stream. */
SAREK_API SarekError *sarekBundlePipelineRun(SarekBundlePipeline *pipeline,
                                             SarekDevice *device,
                                             const SarekArgument *arguments,
                                             size_t count);

#ifdef __cplusplus
}
#endif

#endif /* SAREK_RUNTIME_PIPELINE_H */
