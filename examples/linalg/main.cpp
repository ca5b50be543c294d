// A small compiler: takes layer.mlir, in linalg on tensors, through upstream's
// passes and Sarek to every device, and checks the results.

#include "mlir/IR/BuiltinOps.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "sarek-c/Pipeline.h"
#include "sarek-runtime/Vector.h"
#include "sarek/Compiler/Registration.h"
#include "llvm/Support/SourceMgr.h"

#include <cstdio>

/// All but the last pass are upstream's.
static constexpr const char *kPasses = R"(
    one-shot-bufferize{bufferize-function-boundaries
                       function-boundary-type-conversion=identity-layout-map},
    buffer-results-to-out-params{modify-public-functions hoist-static-allocs},
    func.func(convert-linalg-to-parallel-loops,
              scf-parallel-loop-tiling{parallel-loop-tile-sizes=8,32 no-min-max-bounds},
              gpu-map-parallel-loops{mapping-policy=innermost-first},
              convert-parallel-loops-to-gpu),
    convert-gpu-to-sarek)";

/// The sizes in layer.mlir.
static constexpr int64_t kRows = 50, kInner = 70, kColumns = 45;

/// Returns the text of a module with one `sarek.pipeline`, or nothing.
static std::optional<std::string> compile(const char *path) {
  mlir::DialectRegistry registry;
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  mlir::registerAllPasses();
  sarek::registerAllDialects(registry);
  sarek::registerAllPasses();

  mlir::MLIRContext context(registry);
  llvm::SourceMgr sources;
  mlir::SourceMgrDiagnosticHandler diagnostics(sources, &context);
  auto module = mlir::parseSourceFile<mlir::ModuleOp>(path, sources, &context);
  mlir::PassManager passes(&context);
  if (!module || failed(mlir::parsePassPipeline(kPasses, passes)) ||
      failed(passes.run(*module)))
    return std::nullopt;
  std::string text;
  llvm::raw_string_ostream stream(text);
  module->print(stream, mlir::OpPrintingFlags().enableDebugInfo());
  return text;
}

static void check(SarekError *error) {
  if (!error)
    return;
  std::fprintf(stderr, "%s\n", sarekErrorMessage(error));
  std::exit(EXIT_FAILURE);
}

namespace {
/// A matrix of small whole numbers, whose sums are exact in any order.
struct Matrix {
  explicit Matrix(std::vector<int64_t> sizes) : shape(std::move(sizes)) {
    values.resize(shape.front() * (shape.size() == 2 ? shape.back() : 1));
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = static_cast<float>((i * i + 3 * i) % 17) - 8;
    const SarekType *f32 = nullptr;
    check(sarekTypeParse("f32", &f32));
    check(sarekVectorWrap(f32, values.data(), values.size(), nullptr, nullptr,
                          &vector));
  }
  Matrix(const Matrix &) = delete;
  ~Matrix() { sarekVectorFree(vector); }

  SarekArgument asArgument() const {
    SarekArgument argument = sarekVectorArgument(vector);
    argument.rank = static_cast<int32_t>(shape.size());
    argument.shape = shape.data();
    argument.strides = nullptr;
    return argument;
  }

  std::vector<int64_t> shape;
  std::vector<float> values;
  SarekVector *vector = nullptr;
};
} // namespace

/// Returns how many results are wrong.
static int run(SarekPipeline *layer, SarekDevice *device) {
  Matrix x({kRows, kInner}), w({kInner, kColumns}), bias({kColumns});
  Matrix out({kRows, kColumns});
  SarekArgument arguments[] = {x.asArgument(), w.asArgument(),
                               bias.asArgument(), out.asArgument()};
  check(sarekPipelineRun(layer, device, arguments, std::size(arguments)));
  check(sarekDeviceSynchronize(device));
  check(sarekVectorGather(out.vector));

  int wrong = 0;
  for (int64_t i = 0; i < kRows; ++i) {
    for (int64_t j = 0; j < kColumns; ++j) {
      float sum = bias.values[j];
      for (int64_t k = 0; k < kInner; ++k)
        sum += x.values[i * kInner + k] * w.values[k * kColumns + j];
      wrong += out.values[i * kColumns + j] != std::max(sum, 0.0F) / 2;
    }
  }
  return wrong;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    std::fprintf(stderr, "usage: sarek-linalg layer.mlir\n");
    return EXIT_FAILURE;
  }
  std::optional<std::string> text = compile(argv[1]);
  if (!text)
    return EXIT_FAILURE;
  SarekSource source = {"<compiled>", text->data(), text->size()};
  SarekModule *module = nullptr;
  SarekPipeline *layer = nullptr;
  check(sarekModuleLoad(&source, 1, nullptr, &module));
  check(sarekPipelineOpen(module, "layer", SAREK_FUSION_DEFAULT, &layer));

  int wrong = 0;
  for (size_t i = 0; i < sarekDeviceCount(); ++i) {
    uint64_t before = sarekPipelineStatistics(layer).launches;
    int count = run(layer, sarekDeviceAt(i));
    std::printf(
        "%s: %d wrong values, %d launches\n",
        sarekDeviceInfo(sarekDeviceAt(i))->id, count,
        static_cast<int>(sarekPipelineStatistics(layer).launches - before));
    wrong += count;
  }
  sarekPipelineFree(layer);
  sarekModuleFree(module);
  return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
