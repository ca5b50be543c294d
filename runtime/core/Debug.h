// The messages of SAREK_DEBUG.

#ifndef SAREK_RUNTIME_CORE_DEBUG_H
#define SAREK_RUNTIME_CORE_DEBUG_H

#include "sarek-abi/Text.h"
#include "sarek-runtime/Profile.h"

namespace sarek::runtime {

/// A bit for each topic.
unsigned readDebugTopics();

inline bool isDebugged(SarekDebugTopic topic) {
  static const unsigned topics = readDebugTopics();
  return (topics >> topic & 1) != 0;
}

template <typename... Parts>
void debug(SarekDebugTopic topic, const Parts &...parts) {
  if (isDebugged(topic)) [[unlikely]]
    sarekDebugLog(topic, abi::concat(parts...).c_str());
}

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_DEBUG_H
