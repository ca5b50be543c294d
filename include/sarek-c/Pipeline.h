/* Pipelines: host programs of launches, which the engine fuses. A call checks
 * and compiles all its launches, and then starts them in order on the current
 * stream. Every function is thread-safe, apart from freeing what is in use. */

#ifndef SAREK_C_PIPELINE_H
#define SAREK_C_PIPELINE_H

#include "sarek-c/Engine.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum SarekFusion {
  /* Fuses, unless SAREK_FUSE is 0. The interpreter runs what was written. */
  SAREK_FUSION_DEFAULT,
  SAREK_FUSION_OFF,
  /* Also on the interpreter, which then checks the fused kernels. */
  SAREK_FUSION_ALWAYS
} SarekFusion;

typedef struct SarekPipelineStatistics {
  uint64_t calls;
  uint64_t launches;
  uint64_t plans;   /* how often the launches were fused anew */
  uint64_t replays; /* calls that ran as one graph */
  /* Calls that ran as written because the device refused a fused kernel. */
  uint64_t refusals;
} SarekPipelineStatistics;

/* The `sarek.pipeline` ops of a module, or the pipelines of a bundle. */

typedef struct SarekPipeline SarekPipeline;

SAREK_API size_t sarekModulePipelineCount(SarekModule *module);
/* Lasts as long as the module. NULL if the index is too large. */
SAREK_API const char *sarekModulePipelineName(SarekModule *module,
                                              size_t index);

/* A NULL name finds the only pipeline. The caller owns the result, which the
 * module must outlast. A bundle's pipelines stay as they were bundled. */
SAREK_API SarekError *sarekPipelineOpen(SarekModule *module, const char *name,
                                        SarekFusion fusion,
                                        SarekPipeline **pipeline);
SAREK_API void sarekPipelineFree(SarekPipeline *pipeline);

/* These two last as long as the pipeline. */
SAREK_API const char *sarekPipelineName(const SarekPipeline *pipeline);
SAREK_API const SarekKernelDescription *
sarekPipelineDescription(const SarekPipeline *pipeline);

SAREK_API SarekError *sarekPipelineRun(SarekPipeline *pipeline,
                                       SarekDevice *device,
                                       const SarekArgument *arguments,
                                       size_t count);
/* Runs nothing. Says what was fused, what was not and why, and what this call
 * would launch. The caller owns the output. */
SAREK_API SarekError *sarekPipelineExplain(SarekPipeline *pipeline,
                                           SarekDevice *device,
                                           const SarekArgument *arguments,
                                           size_t count, SarekOutput **output);
SAREK_API SarekPipelineStatistics
sarekPipelineStatistics(const SarekPipeline *pipeline);

/* Traces: pipelines whose host code has run in another language, and left a
 * list of launches. The kernels may come from any modules. */

typedef struct SarekTraceLaunch {
  SarekKernel *kernel;
  SarekLaunchSize size;
  const SarekArgument *arguments;
  size_t count;
  /* NULL, or what an explanation calls each argument. */
  const char *const *names;
} SarekTraceLaunch;

typedef struct SarekTrace {
  const SarekTraceLaunch *launches;
  size_t launch_count;
  /* The buffers whose contents matter neither before nor after the launches.
   * They are only stand-ins, so those of unused vectors, which take no memory,
   * are best. */
  SarekBuffer *const *temps;
  size_t temp_count;
} SarekTrace;

/* Fuses once for each pattern of trace that it meets. Traces that differ only
 * in their sizes, values and buffers have the same pattern. */
typedef struct SarekTraceRunner SarekTraceRunner;

/* The caller owns the runner. Every kernel that it is given must outlast it. */
SAREK_API SarekError *sarekTraceRunnerCreate(SarekFusion fusion,
                                             SarekTraceRunner **runner);
SAREK_API void sarekTraceRunnerFree(SarekTraceRunner *runner);
SAREK_API SarekError *sarekTraceRun(SarekTraceRunner *runner,
                                    SarekDevice *device,
                                    const SarekTrace *trace);
SAREK_API SarekError *sarekTraceExplain(SarekTraceRunner *runner,
                                        SarekDevice *device,
                                        const SarekTrace *trace,
                                        SarekOutput **output);
SAREK_API SarekPipelineStatistics
sarekTraceStatistics(const SarekTraceRunner *runner);

#ifdef __cplusplus
}
#endif

#endif /* SAREK_C_PIPELINE_H */
