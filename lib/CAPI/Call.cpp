// Compiles and runs the pipelines that host code carries as bytecode.

#include "sarek-c/Call.h"
#include "sarek-c/Pipeline.h"
#include "llvm/ADT/StringMap.h"

#include <mutex>

namespace {
struct LoadedModule {
  SarekModule *module = nullptr;
  llvm::StringMap<SarekPipeline *> pipelines;
};
} // namespace

static SarekError *open(void *&state, const SarekSource &source,
                        const char *name, SarekPipeline *&pipeline) {
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  if (!state) {
    SarekModule *module = nullptr;
    if (SarekError *error = sarekModuleLoad(&source, 1, nullptr, &module))
      return error;
    state = new LoadedModule{module};
  }
  auto &loaded = *static_cast<LoadedModule *>(state);
  SarekPipeline *&known = loaded.pipelines[name];
  SarekError *error = known ? nullptr
                            : sarekPipelineOpen(loaded.module, name,
                                                SAREK_FUSION_DEFAULT, &known);
  pipeline = known;
  return error;
}

SarekError *sarekCallSource(void **state, const void *source, size_t size,
                            const char *pipeline,
                            const SarekCallArgument *arguments, size_t count) {
  if (!state || !source || !pipeline)
    return sarekErrorCreate(
        SAREK_ERROR_ARGUMENT,
        "'state', 'source' and 'pipeline' must not be NULL");
  SarekPipeline *opened = nullptr;
  if (SarekError *error =
          open(*state, {"<embedded>", static_cast<const char *>(source), size},
               pipeline, opened))
    return error;
  auto run = [](void *user, SarekDevice *device, const SarekArgument *inputs,
                size_t inputCount) {
    return sarekPipelineRun(static_cast<SarekPipeline *>(user), device, inputs,
                            inputCount);
  };
  return sarekCallWithFallback(run, opened, arguments, count);
}
