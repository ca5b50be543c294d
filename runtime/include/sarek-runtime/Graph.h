/* Graphs: launches that are checked once and then replayed with one call, as a
 * CUDA graph or one Vulkan command buffer. Every function is thread-safe. */

#ifndef SAREK_RUNTIME_GRAPH_H
#define SAREK_RUNTIME_GRAPH_H

#include "sarek-runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct SarekGraph SarekGraph;

typedef struct SarekGraphLaunch {
  SarekProgram *program;
  SarekLaunchSize size;
  const SarekArgument *arguments;
  size_t count;
} SarekGraphLaunch;

/* Runs nothing. Values, shapes and strides are copied. The programs, all of
 * `device`, and the buffers and vectors must exist whenever it is replayed. */
SAREK_API SarekError *sarekGraphCreate(SarekDevice *device,
                                       const SarekGraphLaunch *launches,
                                       size_t count, SarekGraph **graph);
/* Replays that are under way are not affected. Programs and buffers may be
 * gone. */
SAREK_API void sarekGraphFree(SarekGraph *graph);
/* Starts the launches in order, on the current stream. A profile sees each. */
SAREK_API SarekError *sarekGraphReplay(SarekGraph *graph);
/* The same, but from now on with the buffers and offsets of `launches`, which
 * are those of the creation in all else. The former buffers may be gone. It is
 * cheap while the addresses stay the same. */
SAREK_API SarekError *sarekGraphReplayWith(SarekGraph *graph,
                                           const SarekGraphLaunch *launches,
                                           size_t count);

#ifdef __cplusplus
}
#endif

#endif /* SAREK_RUNTIME_GRAPH_H */
