// Copies and fills on a stream, which statistics, profiles and SAREK_DEBUG see.
// Sizes are not zero, and have been checked.

#ifndef SAREK_RUNTIME_CORE_TRANSFER_H
#define SAREK_RUNTIME_CORE_TRANSFER_H

#include "core/Stream.h"

namespace sarek::runtime {

void upload(SarekStream &stream, uint64_t to, const void *from, size_t size);
void download(SarekStream &stream, void *to, uint64_t from, size_t size);
/// The ranges may overlap.
void copyWithin(SarekStream &stream, uint64_t to, uint64_t from, size_t size);
/// The pattern need not outlast the call.
void fillWith(SarekStream &stream, uint64_t to,
              std::span<const std::byte> pattern, size_t count);

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_TRANSFER_H
