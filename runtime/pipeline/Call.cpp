// Runs pipelines over arrays in the host's memory.

#include "sarek-runtime/Call.h"
#include "core/Error.h"
#include "sarek-pipeline/Fallback.h"
#include "sarek-runtime/Pipeline.h"
#include "sarek-runtime/Vector.h"

#include <algorithm>
#include <cstdio>
#include <map>
#include <mutex>
#include <span>

using namespace sarek::runtime;

namespace {

/// The bytes that an array spans.
struct Extent {
  uintptr_t begin, end;
  size_t argument;
};

using Vector = std::unique_ptr<SarekVector, void (*)(SarekVector *)>;

struct LoadedBundle {
  SarekBundle *bundle = nullptr;
  std::map<std::string, SarekBundlePipeline *, std::less<>> pipelines;
};

} // namespace

static Extent measure(const SarekCallArgument &array, size_t position,
                      int64_t elementSize) {
  auto first = reinterpret_cast<uintptr_t>(array.data);
  Extent extent{first, first + elementSize, position};
  for (int64_t axis = 0; axis < array.rank; ++axis) {
    int64_t size = (&require(array.shape, "shape"))[axis];
    if (size <= 0)
      return {first, first, position};
    int64_t reach =
        (size - 1) * (&require(array.strides, "strides"))[axis] * elementSize;
    (reach < 0 ? extent.begin : extent.end) += reach;
  }
  return extent;
}

/// Arrays that overlap share a vector, so that they do on a device too.
static Vector wrap(std::span<const Extent> group, uintptr_t end,
                   std::span<const SarekCallArgument> given,
                   std::span<SarekArgument> arguments) {
  // Keeps each array of a group as aligned on a device as it is here.
  uintptr_t begin = group.front().begin;
  begin -= group.size() > 1 ? begin % alignof(double) : 0;
  auto *first = static_cast<char *>(given[group.front().argument].data);
  const SarekType *byte = nullptr;
  check(sarekTypeParse("u8", &byte));
  SarekVector *vector = nullptr;
  check(begin == end
            ? sarekVectorCreate(byte, 0, &vector)
            : sarekVectorWrap(
                  byte, first - (reinterpret_cast<uintptr_t>(first) - begin),
                  end - begin, nullptr, nullptr, &vector));
  for (const Extent &extent : group) {
    SarekArgument whole = sarekVectorArgument(vector);
    arguments[extent.argument].buffer = whole.buffer;
    arguments[extent.argument].offset =
        whole.offset +
        reinterpret_cast<uintptr_t>(given[extent.argument].data) - begin;
  }
  return {vector, sarekVectorFree};
}

SarekError *sarekCall(SarekCallBody body, void *user,
                      const SarekCallArgument *given, size_t count) {
  return guard([&] {
    if (!body || (count != 0 && !given))
      fail(SAREK_ERROR_ARGUMENT, "'body' and 'arguments' must not be NULL");
    SarekDevice *device = nullptr;
    check(sarekDeviceFind(nullptr, &device));
    std::vector<SarekArgument> arguments(count);
    std::vector<Extent> extents;
    for (size_t i = 0; i < count; ++i) {
      SarekArgument &argument = arguments[i];
      check(sarekTypeParse(given[i].type, &argument.type));
      if (given[i].rank < 0) {
        argument.value = given[i].data;
        continue;
      }
      argument.rank = static_cast<int32_t>(given[i].rank);
      argument.shape = given[i].shape;
      argument.strides = given[i].strides;
      extents.push_back(measure(
          given[i], i, static_cast<int64_t>(sarekTypeSize(argument.type))));
    }

    std::ranges::sort(extents, {}, &Extent::begin);
    std::vector<Vector> vectors;
    for (auto first = extents.begin(); first != extents.end();) {
      uintptr_t end = first->end;
      auto last = first + 1;
      for (; last != extents.end() && last->begin < end; ++last)
        end = std::max(end, last->end);
      vectors.push_back(wrap({first, last}, end, {given, count}, arguments));
      first = last;
    }
    check(body(user, device, arguments.data(), count));
    check(sarekDeviceSynchronize(device));
    for (const Vector &vector : vectors)
      check(sarekVectorGather(vector.get()));
  });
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
    return sarek::pipeline::runWithFallback(device, [&](SarekDevice *each) {
      return sarekBundlePipelineRun(static_cast<SarekBundlePipeline *>(opened),
                                    each, inputs, inputCount);
    });
  };
  return guard([&] {
    check(sarekCall(run,
                    open(require(state, "state"), bundle, size,
                         &require(pipeline, "pipeline")),
                    arguments, count));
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
