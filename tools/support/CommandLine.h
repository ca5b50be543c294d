// Options of the form `--name=value` or `--name value`, and input files.

#ifndef SAREK_TOOLS_SUPPORT_COMMANDLINE_H
#define SAREK_TOOLS_SUPPORT_COMMANDLINE_H

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace sarek::tools {

struct Option {
  std::string_view name;
  /// What the help calls the value. Empty if the option takes none.
  std::string_view value;
  std::string_view help;
  bool repeats = false;
};

struct Usage {
  std::string_view tool;
  std::string_view synopsis;
  std::span<const Option> options;
};

class CommandLine {
public:
  /// Returns nothing after answering `--help` or `--version`.
  static std::optional<CommandLine> parse(const Usage &usage, int argc,
                                          char **argv);

  bool has(std::string_view name) const { return values.contains(name); }
  /// Null if the option was not given.
  const char *get(std::string_view name) const;
  std::vector<std::string> getAll(std::string_view name) const;
  const std::vector<std::string> &getInputs() const { return inputs; }

private:
  /// Takes the option at the front of `words`, and its value.
  void takeOption(std::span<const Option> options, std::span<char *> &words);

  std::map<std::string_view, std::vector<std::string>> values;
  std::vector<std::string> inputs;
};

} // namespace sarek::tools

#endif // SAREK_TOOLS_SUPPORT_COMMANDLINE_H
