// Reads files, and writes them whole or not at all. "-" is a standard stream.

#ifndef SAREK_ABI_FILES_H
#define SAREK_ABI_FILES_H

#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

namespace sarek::abi {

/// All of these throw it. Its message names the file, and ends with `cause`.
struct FileError : std::runtime_error {
  FileError(const std::string &subject, const std::string &cause)
      : runtime_error(subject + cause), cause(cause) {}

  std::string cause;
};

std::string readFile(const std::string &path);

/// Likewise, but stops at the limit on a source's size.
std::string readSource(const std::string &path);

/// Files that take their names together, and only once all have been written.
/// Pipes and devices cannot be replaced, and are written at once.
class OutputFiles {
public:
  OutputFiles() = default;
  OutputFiles(const OutputFiles &) = delete;
  OutputFiles &operator=(const OutputFiles &) = delete;
  ~OutputFiles();

  void add(const std::string &path,
           std::initializer_list<std::string_view> contents);
  /// For a writer that takes a path: returns the one that it is to write.
  std::string stage(const std::string &path);
  void commit();

private:
  struct Staged {
    std::filesystem::path temporary;
    std::filesystem::path target;
  };

  std::vector<Staged> staged;
};

} // namespace sarek::abi

#endif // SAREK_ABI_FILES_H
