// Where the benchmark's files are, and how it starts other programs.

#include "System.h"
#include "sarek-abi/Text.h"

#include <cstdio>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace sarek::bench {

std::filesystem::path getOwnPath() {
  return std::filesystem::read_symlink("/proc/self/exe");
}

std::filesystem::path getPrefix() {
  return getOwnPath().parent_path().parent_path();
}

std::filesystem::path getDataFolder() {
  return getPrefix() / "share" / "sarek" / "bench";
}

static std::vector<char *> toPointers(std::vector<std::string> &strings) {
  std::vector<char *> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string &string : strings)
    pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::optional<pid_t> spawn(std::vector<std::string> command,
                           const Environment &overrides, int input) {
  std::vector<std::string> variables;
  for (char **entry = environ; *entry; ++entry) {
    std::string variable = *entry;
    if (!overrides.contains(variable.substr(0, variable.find('='))))
      variables.push_back(variable);
  }
  for (const auto &[name, value] : overrides)
    variables.push_back(abi::concat(name, '=', value));

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (input != STDIN_FILENO)
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  pid_t process = 0;
  int error =
      posix_spawnp(&process, command.front().c_str(), &actions, nullptr,
                   toPointers(command).data(), toPointers(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  return error == 0 ? std::optional(process) : std::nullopt;
}

bool waitFor(pid_t process) {
  int status = 0;
  return waitpid(process, &status, 0) == process && WIFEXITED(status) &&
         WEXITSTATUS(status) == 0;
}

void say(const std::string &line) {
  std::fprintf(stderr, "%s\n", line.c_str());
}

} // namespace sarek::bench
