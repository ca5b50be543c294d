// Keeps the scope of each thread or task, and reports what its kernels did.

#include "Scope.h"

#include <algorithm>
#include <mutex>

namespace sarek::python {

using SharedScope = std::shared_ptr<const Scope>;

/// Holds a capsule of a SharedScope.
static PyObject *variable;

namespace {
/// The runtime prints on any thread, and without the GIL.
struct Output {
  std::mutex mutex;
  std::string text;
};
} // namespace

static Output *output;

void initializeScopes() {
  variable = PyContextVar_New("sarek.scope", nullptr);
  if (!variable)
    throw nb::python_error();
  output = new Output;
  sarekSetPrintHandler(
      [](void *, const char *text, size_t size) {
        std::scoped_lock lock(output->mutex);
        output->text.append(text, size);
      },
      nullptr);
}

SharedScope getScope() {
  PyObject *capsule = nullptr;
  if (PyContextVar_Get(variable, nullptr, &capsule) != 0)
    throw nb::python_error();
  if (!capsule)
    return nullptr;
  return *static_cast<SharedScope *>(nb::steal<nb::capsule>(capsule).data());
}

static void setScope(SharedScope scope) {
  nb::capsule capsule(new SharedScope(std::move(scope)), [](void *p) noexcept {
    delete static_cast<SharedScope *>(p);
  });
  if (!nb::steal(PyContextVar_Set(variable, capsule.ptr())).is_valid())
    throw nb::python_error();
}

void enterScope(SarekDevice *device, std::shared_ptr<SarekStream> stream,
                std::shared_ptr<SarekProfile> profile) {
  SharedScope outer = getScope();
  auto scope = std::make_shared<Scope>(outer ? *outer : Scope{});
  scope->outer = outer;
  if (device)
    scope->device = device;
  if (stream)
    scope->streams.push_back(std::move(stream));
  if (profile)
    scope->profile = std::move(profile);
  setScope(std::move(scope));
}

void leaveScope() {
  // A generator may be closed in another context than the one it entered.
  if (SharedScope scope = getScope())
    setScope(scope->outer);
}

ActiveScope::ActiveScope(SarekStream *stream, SharedScope given)
    : scope(std::move(given)) {
  if (scope) {
    device = scope->device;
    for (const auto &chosen : scope->streams)
      replacedStreams.emplace_back(sarekStreamSetCurrent(chosen.get()));
    if (scope->profile)
      replacedProfile = sarekProfileSetCurrent(scope->profile.get());
  }
  if (stream) {
    device = sarekStreamDevice(stream);
    replacedStreams.emplace_back(sarekStreamSetCurrent(stream));
  }
}

ActiveScope::~ActiveScope() {
  for (size_t i = replacedStreams.size(); i-- > 0;)
    sarekStreamSetCurrent(replacedStreams[i]);
  if (scope && scope->profile)
    sarekProfileSetCurrent(replacedProfile);
}

SarekDevice *ActiveScope::getDevice(SarekDevice *fallback) const {
  if (device || fallback)
    return device ? device : fallback;
  static SarekDevice *best;
  if (!best)
    best = callUnlocked<SarekDevice *>(sarekDeviceFind, nullptr);
  return best;
}

static std::vector<SarekDevice *> usedDevices;

void markUsed(SarekDevice *device) {
  if (std::ranges::find(usedDevices, device) == usedDevices.end())
    usedDevices.push_back(device);
}

const std::vector<SarekDevice *> &getUsedDevices() { return usedDevices; }

void forgetUsedDevices() { usedDevices.clear(); }

void report(SarekError *error) {
  Owned<SarekError, sarekErrorFree> owned(error);
  std::string text;
  {
    std::scoped_lock lock(output->mutex);
    text.swap(output->text);
  }
  if (!text.empty())
    nb::print(nb::steal(PyUnicode_DecodeUTF8(text.data(), text.size(),
                                             "backslashreplace")),
              nb::str(""));
  check(owned.release());
}

} // namespace sarek::python
