// Turns a tool's failure into one message and an exit status.

#include "support/Tool.h"

#include <cerrno>
#include <cstdio>
#include <cstring>

namespace sarek::tools {

void check(SarekError *error) {
  if (!error)
    return;
  Owned<SarekError> owner(error, sarekErrorFree);
  std::string message = sarekErrorMessage(error);
  while (message.ends_with('\n'))
    message.pop_back();
  Failure failure(message);
  failure.code = sarekErrorCode(error);
  failure.isLocated = message.starts_with("error: ") ||
                      message.find(": error: ") < message.find('\n');
  throw Failure(failure);
}

int runTool(std::string_view name, const std::function<void()> &body) {
  std::string message;
  try {
    body();
    if (std::fflush(stdout) != 0 || std::ferror(stdout))
      fail("cannot write to standard output: ", std::strerror(errno));
    return 0;
  } catch (const Failure &failure) {
    message = failure.isLocated ? failure.what()
                                : concat(name, ": error: ", failure.what());
  } catch (const std::bad_alloc &) {
    message = concat(name, ": error: out of memory");
  } catch (const std::exception &error) {
    message = concat(name, ": error: ", error.what());
  }
  std::fflush(stdout);
  std::fprintf(stderr, "%s\n", message.c_str());
  return 1;
}

} // namespace sarek::tools
