// The work that may still be using one copy of a vector.

#ifndef SAREK_RUNTIME_CORE_HAZARDS_H
#define SAREK_RUNTIME_CORE_HAZARDS_H

#include "core/RangeSet.h"
#include "core/Stream.h"

namespace sarek::runtime {

/// It is not thread-safe.
class Hazards {
public:
  /// Orders an access after those that it conflicts with. A null `stream` is
  /// the host, which waits.
  void resolve(SarekStream *stream, ByteRange range, bool writes);
  /// Notes an access that has been resolved and queued.
  void add(SarekStream &stream, ByteRange range, bool writes);

private:
  /// All of one stream's accesses.
  struct Use {
    SarekDevice *device;
    StreamNumber stream;
    /// What is written counts as touched too.
    ByteRange touched, written;
    /// This stream was the last to be ordered after all of these accesses.
    SarekDevice *followerDevice = nullptr;
    StreamNumber follower = 0;
  };

  std::vector<Use> uses;
};

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_HAZARDS_H
