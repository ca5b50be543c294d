// The limits of tensor maps, which describe views to a GPU's copy engine. The
// code uses a map exactly where the runtime has made one.

#ifndef SAREK_ABI_TENSORMAPS_H
#define SAREK_ABI_TENSORMAPS_H

#include <cstdint>

namespace sarek::abi {

/// The most maps of one kernel. Each takes 128 bytes of its parameters.
constexpr int64_t kMaxTensorMaps = 16;

/// A map is made only for sizes and strides up to this, so coordinates fit in
/// 32 bits.
constexpr int64_t kMaxMappedSize = 1 << 30;

} // namespace sarek::abi

#endif // SAREK_ABI_TENSORMAPS_H
