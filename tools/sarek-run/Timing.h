// Reports how long launches took, and what the cache did.

#ifndef SAREK_TOOLS_RUN_TIMING_H
#define SAREK_TOOLS_RUN_TIMING_H

#include "sarek-runtime/Profile.h"
#include "support/Tool.h"

#include <cstdio>

namespace sarek::tools {

/// Profiles this thread while it exists.
class Timing {
public:
  Timing();

  /// Prints one line with the times that a device has measured for its
  /// launches. `plan` may be null.
  void report(FILE *out, std::string_view name, SarekDevice *device,
              const char *plan) const;
  void writeTrace(const char *path) const;

private:
  Owned<SarekProfile> profile{nullptr, sarekProfileFree};
};

void reportCache(FILE *out);

} // namespace sarek::tools

#endif // SAREK_TOOLS_RUN_TIMING_H
