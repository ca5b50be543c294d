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

/// Keeps `array` in the thread, given that each owns one element of it.
void privatize(Stage &stage, Value array);

/// The element of a temporary as a function of its subscripts.
class Formula {
public:
  /// Says why there is none, unless `writer` stores the same function of the
  /// subscripts in whichever thread it gets to an element.
  Verdict derive(const Stage &writer, Value temp, HostValues &host);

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
