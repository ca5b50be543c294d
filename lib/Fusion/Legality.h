// Decides whether launches may be reordered, or run by the same threads.

#ifndef SAREK_LIB_FUSION_LEGALITY_H
#define SAREK_LIB_FUSION_LEGALITY_H

#include "Stage.h"

namespace sarek::fusion {

/// An answer may hold only under further conditions, which the check then adds
/// to `assumptions`.
class Legality {
public:
  Legality(HostValues &host, Assumptions &assumptions)
      : host(host), assumptions(assumptions) {}

  /// Whether `writer` changes no element of `array`.
  bool preserves(const Stage &writer, Value array);

  /// Returns an array that forces an order on the two stages, if there is one.
  Value findDependence(const Stage &first, const Stage &second);

  /// Whether each thread may go on from `first` to `second` without waiting for
  /// any other. The threads are matched by their global ids.
  Verdict checkConcatenation(const Stage &first, const Stage &second);

  /// Whether two accesses of one array touch the same element only if one
  /// thread makes both.
  bool meetWithinThread(const Access &a, const Shape &shapeOfA, const Access &b,
                        const Shape &shapeOfB);

  /// Whether all of the stage's accesses of `array` by one thread are of one
  /// element, which no other thread touches.
  bool ownsOneElement(const Stage &stage, Value array);

private:
  bool areSeparate(Value written, Value other);

  HostValues &host;
  Assumptions &assumptions;
};

/// Gives a phrase such as "reads argument 1 at [global_id.x + 1]".
std::string describeAccess(const Access &access);

} // namespace sarek::fusion

#endif // SAREK_LIB_FUSION_LEGALITY_H
