// Writes a file for the user, whole or not at all.

#ifndef SAREK_RUNTIME_CORE_WHOLEFILE_H
#define SAREK_RUNTIME_CORE_WHOLEFILE_H

#include <filesystem>
#include <string_view>

namespace sarek::runtime {

/// A failure leaves a regular file as it was. Links are written through.
std::error_code writeWholeFile(const std::filesystem::path &path,
                               std::string_view bytes);

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_WHOLEFILE_H
