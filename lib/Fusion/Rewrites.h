// The two ways to fuse: by concatenating stages, and by recomputing a
// temporary.

#ifndef SAREK_LIB_FUSION_REWRITES_H
#define SAREK_LIB_FUSION_REWRITES_H

#include "Stage.h"

namespace sarek::fusion {

/// A stage in which each thread does its work of `first`, and then of `second`.
/// If both need their blocks, those must be equal.
std::unique_ptr<Stage> concatenate(const Stage &first, const Stage &second,
                                   HostValues &host);

/// Replaces the loads and stores of `array` in `block`, which are all of one
/// element that starts undefined, by values. Returns its value at the end. No
/// store may lie in a loop within the block.
Value forwardElement(Block &block, Value array);

/// Replaces `array` by a variable of each thread. Every thread must access one
/// element of it, which no other thread touches.
void privatize(Stage &stage, Value array);

/// The element of a temporary as a function of its subscripts.
class Formula {
public:
  /// Finds the formula. Returns an obstacle unless the value that `writer`
  /// stores follows from the subscripts alone, whichever thread stores it.
  Verdict derive(const Stage &writer, Value temp, HostValues &host,
                 Assumptions &assumptions);

  /// Takes the subscripts, which lie within the temporary, and yields the
  /// value.
  Block &getBlock() { return holder->getBody(); }

  /// Computes the element in place of each load of it.
  void replaceLoads(Stage &reader, Value temp);

private:
  std::unique_ptr<Stage> holder;
};

} // namespace sarek::fusion

#endif // SAREK_LIB_FUSION_REWRITES_H
