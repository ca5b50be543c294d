// Fits Sarek's PTX to the way that this back end launches it. The compiler's
// output thus stays the same for any launcher.

#ifndef SAREK_RUNTIME_BACKENDS_CUDA_ADAPT_H
#define SAREK_RUNTIME_BACKENDS_CUDA_ADAPT_H

#include <cstdint>
#include <string>
#include <string_view>

namespace sarek::runtime::cuda {

/// The text between the entry's braces, or none.
std::string_view findBody(const std::string &code, std::string_view entry);

/// If the entry's shared arrays pass the limit on static ones, makes them parts
/// of one dynamic array. Returns the bytes that a launch must give it, or zero.
int64_t makeSharedArraysDynamic(std::string &code, std::string_view entry);

/// Makes the entry wait for the launch before it on the stream, so that it may
/// be started before that one has ended. Returns whether it has done so.
bool addWaitForEarlierLaunch(std::string &code, std::string_view entry);

} // namespace sarek::runtime::cuda

#endif // SAREK_RUNTIME_BACKENDS_CUDA_ADAPT_H
