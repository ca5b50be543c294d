// Where the text that kernels print goes.

#include "sarek-runtime/Backend.h"

#include <cstdio>
#include <mutex>

namespace {
struct Printer {
  SarekPrintHandler handler = nullptr;
  void *user = nullptr;
};
} // namespace

static std::mutex printerMutex;
static Printer printer;

static Printer getPrinter() {
  std::scoped_lock lock(printerMutex);
  return printer;
}

void sarekSetPrintHandler(SarekPrintHandler handler, void *user) {
  std::scoped_lock lock(printerMutex);
  printer = {handler, user};
}

void sarekBackendPrint(const char *text, size_t size) {
  // No lock is held during the call, so a handler may use the runtime.
  if (Printer current = getPrinter(); current.handler) {
    current.handler(current.user, text, size);
    return;
  }
  std::fwrite(text, 1, size, stdout);
  std::fflush(stdout);
}
