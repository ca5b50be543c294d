// Lets profiles see the work that goes to a stream.

#ifndef SAREK_RUNTIME_CORE_PROFILE_H
#define SAREK_RUNTIME_CORE_PROFILE_H

#include "core/Error.h"
#include "core/Stream.h"
#include "sarek-runtime/Profile.h"

#include <string>

namespace sarek::runtime {

/// Whether this thread has a profile, or the process has SAREK_TRACE.
bool isProfiled();

/// Marks the start of some work.
MarkerRef beginActivity(SarekStream &stream);
/// Marks its end, and completes the record with its device and times.
void endActivity(SarekStream &stream, const SarekProfileRecord &record,
                 MarkerRef start);

template <typename Work>
void profile(SarekStream &stream, const SarekProfileRecord &record, Work work) {
  if (!isProfiled())
    return work();
  MarkerRef start = beginActivity(stream);
  work();
  // The work has been queued, so the caller must not hear of a failure.
  ignoreFailure([&] { endActivity(stream, record, std::move(start)); });
}

/// Chrome's JSON trace format.
std::string formatTrace(std::span<const SarekProfileRecord> records);

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_PROFILE_H
