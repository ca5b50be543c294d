// The tensor maps that Hopper's copy engine needs. They are parameters after
// the slots, and a comment in the PTX says how each follows from those.

#ifndef SAREK_RUNTIME_BACKENDS_CUDA_TENSORMAPS_H
#define SAREK_RUNTIME_BACKENDS_CUDA_TENSORMAPS_H

#include "backends/cuda/Driver.h"
#include "sarek-abi/TensorMaps.h"

#include <array>
#include <vector>

namespace sarek::runtime::cuda {

struct TensorMapRecipe {
  struct Number {
    int64_t value = 0;
    /// Whether `value` is the position of the slot that holds the number.
    bool isSlot = false;
  };

  /// Leaves `map` as it is if the view does not suit the engine. The kernel
  /// tests the same, and then copies by other means.
  void encode(const Driver &driver, const uint64_t *slots,
              TensorMap &map) const;

  Number address, elementBytes, boxRows, boxColumns, rows, columns, stride;
};

/// The recipes in the `body` of an entry that has `slotCount` slots.
std::vector<TensorMapRecipe> findTensorMaps(std::string_view body,
                                            size_t slotCount);

} // namespace sarek::runtime::cuda

#endif // SAREK_RUNTIME_BACKENDS_CUDA_TENSORMAPS_H
