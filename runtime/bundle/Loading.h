// What loading a bundle and loading a foreign source have in common.

#ifndef SAREK_RUNTIME_BUNDLE_LOADING_H
#define SAREK_RUNTIME_BUNDLE_LOADING_H

#include <span>
#include <string>

namespace sarek::runtime {

/// Throws SAREK_ERROR_NOT_FOUND, with the system's reason.
std::string readFile(const char *path);

/// The position of `name`, or of the only item if that is null. An error calls
/// the items `noun`, and the thing that holds them `owner`.
size_t findName(std::span<const std::string> names, const char *name,
                std::string_view noun, std::string_view owner);

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_BUNDLE_LOADING_H
