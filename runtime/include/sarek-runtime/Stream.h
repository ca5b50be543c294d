/* Streams: queues of launches and copies. Work on one stream runs in order, and
 * work on two may overlap. Each thread has a current stream for each device,
 * which takes all that the thread starts there. Every function is thread-safe.
 */

#ifndef SAREK_RUNTIME_STREAM_H
#define SAREK_RUNTIME_STREAM_H

#include "sarek-runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct SarekStream SarekStream;

SAREK_API SarekError *sarekStreamCreate(SarekDevice *device,
                                        SarekStream **stream);
/* Uses the caller's own CUstream, which must outlast the result. */
SAREK_API SarekError *sarekStreamWrap(SarekDevice *device, void *native,
                                      SarekStream **stream);
/* Waits for the stream's work. Threads that have it as their current stream
 * return to the default one, which itself is never freed. */
SAREK_API void sarekStreamFree(SarekStream *stream);
SAREK_API SarekDevice *sarekStreamDevice(const SarekStream *stream);
/* On CUDA the CUstream, which is NULL for the legacy default stream. */
SAREK_API void *sarekStreamNative(const SarekStream *stream);

/* On `cpu` and `interpreter`, its work is complete when a call returns. */
SAREK_API SarekStream *sarekStreamDefault(SarekDevice *device);
SAREK_API SarekStream *sarekStreamCurrent(SarekDevice *device);
/* For this thread and the stream's device. Returns the one that it replaces. */
SAREK_API SarekStream *sarekStreamSetCurrent(SarekStream *stream);

/* Waits for the stream, and reports as sarekDeviceSynchronize does. */
SAREK_API SarekError *sarekStreamSynchronize(SarekStream *stream);
/* Only waits: prints and faults stay for the next synchronization. */
SAREK_API SarekError *sarekStreamFinish(SarekStream *stream);
/* The stream's later work waits for the event's last recording, which may be on
 * another device; then the call itself may wait. */
SAREK_API SarekError *sarekStreamWaitEvent(SarekStream *stream,
                                           SarekEvent *event);
/* The stream's later work waits for all that `other` has been given so far. */
SAREK_API SarekError *sarekStreamWaitStream(SarekStream *stream,
                                            SarekStream *other);
/* The same, either way, with a CUstream of the caller's. Nothing is kept, so
 * the caller may destroy it at any time. */
SAREK_API SarekError *sarekStreamWaitNative(SarekStream *stream, void *native);
SAREK_API SarekError *sarekNativeWaitStream(void *native, SarekStream *stream);

/* Like sarekEventRecord, on a stream of the event's device. */
SAREK_API SarekError *sarekEventRecordOn(SarekEvent *event,
                                         SarekStream *stream);
/* Never waits. An event that has not been recorded is done. */
SAREK_API SarekError *sarekEventQuery(SarekEvent *event, bool *done);
SAREK_API SarekError *sarekEventSynchronize(SarekEvent *event);

#ifdef __cplusplus
}
#endif

#endif /* SAREK_RUNTIME_STREAM_H */
