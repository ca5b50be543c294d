// Runs pipelines over arrays in the host's memory.

#include "sarek-runtime/Call.h"
#include "core/Error.h"
#include "core/Types.h"
#include "sarek-client/Fallback.h"
#include "sarek-client/Staging.h"
#include "sarek-runtime/Pipeline.h"

#include <cstdio>
#include <map>
#include <mutex>

using namespace sarek;
using namespace sarek::runtime;

namespace {
struct LoadedBundle {
  SarekBundle *bundle = nullptr;
  std::map<std::string, SarekBundlePipeline *, std::less<>> pipelines;
};
} // namespace

static void addArray(client::Staging &staging, const SarekCallArgument &given,
                     size_t position, SarekArgument &array) {
  array.rank = static_cast<int32_t>(given.rank);
  array.shape = array.rank != 0 ? &require(given.shape, "shape") : nullptr;
  array.strides = given.strides;
  if (!getView(array).isEmpty()) {
    require(static_cast<char *>(given.data), "data");
    if (array.rank != 0)
      require(given.strides, "strides");
  }
  if (!getView(array).fitsAt(reinterpret_cast<uintptr_t>(given.data)))
    fail(SAREK_ERROR_ARGUMENT, "argument ", position,
         " covers more bytes than 64 bits can count");
  staging.addHostArray(array, static_cast<std::byte *>(given.data),
                       /*read=*/true, /*written=*/true);
}

static void call(SarekCallBody body, void *user, const SarekCallArgument *given,
                 size_t count, bool fallsBack) {
  if (!body || (count != 0 && !given))
    fail(SAREK_ERROR_ARGUMENT, "'body' and 'arguments' must not be NULL");
  SarekDevice *device = nullptr;
  check(sarekDeviceFind(nullptr, &device));
  std::vector<SarekArgument> arguments(count);
  client::Staging staging(device, client::Staging::Mode::Vectors);
  for (size_t i = 0; i < count; ++i) {
    check(sarekTypeParse(given[i].type, &arguments[i].type));
    if (given[i].rank < 0)
      arguments[i].value = given[i].data;
    else
      addArray(staging, given[i], i, arguments[i]);
  }
  staging.bringIn();
  auto run = [&](SarekDevice *each) {
    check(body(user, each, arguments.data(), count));
  };
  auto getNext = [&](SarekDevice *last) {
    return fallsBack ? sarekDeviceFallback(last) : nullptr;
  };
  try {
    check(sarekDeviceSynchronize(
        client::runWithFallback<SarekError>(device, run, getNext)));
  } catch (const SarekError &) {
    // What ran before a fault shows, as on a device that works in place.
    ignoreFailure([&] { staging.bringOut(); });
    throw;
  }
  staging.bringOut();
}

SarekError *sarekCall(SarekCallBody body, void *user,
                      const SarekCallArgument *arguments, size_t count) {
  return guard([&] { call(body, user, arguments, count, false); });
}

SarekError *sarekCallWithFallback(SarekCallBody body, void *user,
                                  const SarekCallArgument *arguments,
                                  size_t count) {
  return guard([&] { call(body, user, arguments, count, true); });
}

static SarekBundlePipeline *open(void *&state, const void *data, size_t size,
                                 const char *name) {
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  if (!state) {
    SarekBundle *bundle = nullptr;
    check(sarekBundleLoad("the program's bundle", data, size, &bundle));
    state = new LoadedBundle{bundle};
  }
  auto &loaded = *static_cast<LoadedBundle *>(state);
  SarekBundlePipeline *&pipeline = loaded.pipelines[name];
  if (!pipeline)
    check(sarekBundlePipelineOpen(loaded.bundle, name, &pipeline));
  return pipeline;
}

SarekError *sarekCallBundle(void **state, const void *bundle, size_t size,
                            const char *pipeline,
                            const SarekCallArgument *arguments, size_t count) {
  auto run = [](void *opened, SarekDevice *device, const SarekArgument *inputs,
                size_t inputCount) {
    return sarekBundlePipelineRun(static_cast<SarekBundlePipeline *>(opened),
                                  device, inputs, inputCount);
  };
  return guard([&] {
    call(run,
         open(require(state, "state"), bundle, size,
              &require(pipeline, "pipeline")),
         arguments, count, true);
  });
}

int32_t sarekCallReport(SarekError *error) {
  if (!error)
    return 0;
  int32_t code = error->code;
  // The caller is about to abort, which flushes nothing.
  std::fflush(stdout);
  std::fprintf(stderr, "%s\n", error->message.c_str());
  sarekErrorFree(error);
  return code;
}
