// Where the benchmark's files are, and how it starts other programs.

#ifndef SAREK_BENCH_SYSTEM_H
#define SAREK_BENCH_SYSTEM_H

#include <filesystem>
#include <map>
#include <optional>
#include <sys/types.h>
#include <vector>

namespace sarek::bench {

std::filesystem::path getOwnPath();
/// The build folder or package that this program is in.
std::filesystem::path getPrefix();
/// Holds peers.h and the ports.
std::filesystem::path getDataFolder();

using Environment = std::map<std::string, std::string>;

/// Starts a program that is on the PATH, with `overrides` in its environment
/// and `input` as its standard input. All that it prints goes to standard
/// error. Gives nothing if it cannot be started.
std::optional<pid_t> spawn(std::vector<std::string> command,
                           const Environment &overrides = {}, int input = 0);

/// Returns whether the process succeeded.
bool waitFor(pid_t process);

/// Writes a line to standard error.
void say(const std::string &line);

} // namespace sarek::bench

#endif // SAREK_BENCH_SYSTEM_H
