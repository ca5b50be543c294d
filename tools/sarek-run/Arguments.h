// Turns the `--arg` options into the arguments of a launch.

#ifndef SAREK_TOOLS_RUN_ARGUMENTS_H
#define SAREK_TOOLS_RUN_ARGUMENTS_H

#include "sarek-run/Entry.h"
#include "sarek-run/npy/Dtype.h"
#include "support/Tool.h"

namespace sarek::tools {

struct Argument {
  /// The result points into this object.
  SarekArgument view() const;
  /// Reads an array back from its device.
  std::string read() const;
  /// Reads an array back, and writes it as a .npy file.
  void save(OutputFiles &files, const std::string &path) const;

  const abi::Type *type = nullptr;
  /// The bytes of a value.
  std::string value;
  /// The elements of an array. This is null for a value.
  Owned<SarekBuffer> buffer{nullptr, sarekBufferFree};
  std::vector<int64_t> shape;
  /// An array is saved with the dtype that it was loaded with.
  npy::Dtype dtype;
};

/// Each array gets a buffer of its own on the device.
std::vector<Argument> makeArguments(const Entry &entry, SarekDevice *device,
                                    const std::vector<std::string> &texts);

/// Fails if writing to `path`, which may be null, would replace an argument.
void checkNotArgument(const std::vector<std::string> &texts, const char *path);

} // namespace sarek::tools

#endif // SAREK_TOOLS_RUN_ARGUMENTS_H
