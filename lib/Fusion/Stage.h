// A stage is the working copy of one launch, or of several that have been
// fused.

#ifndef SAREK_LIB_FUSION_STAGE_H
#define SAREK_LIB_FUSION_STAGE_H

#include "Subscripts.h"
#include "mlir/Rewrite/FrozenRewritePatternSet.h"
#include "sarek/Analysis/Buffers.h"
#include "sarek/Dialect/Rewriting.h"

namespace sarek::fusion {

/// Why two launches stay apart.
struct Obstacle {
  std::string text;
  SmallVector<std::pair<Location, std::string>, 2> notes;
};
/// The result of a check or a rewrite. It is empty if there is no obstacle.
using Verdict = std::optional<Obstacle>;

/// A use of an array of the pipeline.
struct Access {
  Operation *op;
  Value array;
  bool reads = false;
  bool writes = false;
  /// Absent if the use is a view or a tile, whose accesses could land anywhere.
  std::optional<SmallVector<Subscript, 2>> subscripts;

  bool isPlain() const { return subscripts && !isa<AtomicOp>(op); }
};

struct ArrayUse {
  bool read = false;
  bool written = false;
  SmallVector<Access, 2> accesses;
};

/// What a piece of a kernel takes from the device.
struct Footprint {
  int64_t ops = 0;
  /// An estimate, in words of 32 bits.
  int64_t registers = 0;
  int64_t sharedBytes = 0;
  int64_t localBytes = 0;
  /// The arrays, sizes and numbers that the kernel would take as arguments.
  llvm::SetVector<Value> hostValues;
};

/// The body is a kernel without calls or early exits, and without arguments: it
/// uses the pipeline's own values. So two stages name one array, or one size,
/// by one value, and merging them needs no renaming.
class Stage {
public:
  explicit Stage(Location loc);

  Block &getBody() const { return holder.get().getRegion().front(); }
  /// Simplifies and analyzes the body. Call this after any change of it.
  void update(bool withCse = true);

  bool reads(Value array) const;
  bool writes(Value array) const;
  /// Returns the names of the launches' kernels, in quotes.
  std::string describe() const;

  Shape shape;
  /// The launches whose work the stage does.
  SmallVector<LaunchOp> launches;
  /// Whether fusion has changed the stage. If not, its launch stays as written.
  bool changed = false;
  /// What the body assumes, if it is used in place of the launches.
  Assumptions assumptions;
  /// If set, this keeps the stage from fusing with any other.
  Verdict obstacle;

  llvm::MapVector<Value, ArrayUse> arrays;
  /// Whether its threads cooperate, which ties it to the block's size.
  bool needsBlock = false;
  Footprint footprint;
  /// The stages of a pipeline share these, for `update`.
  FrozenRewritePatternSet simplifications;

private:
  OwningOpRef<scf::ExecuteRegionOp> holder;
};

/// Holds copies of the launched kernels, from which stages are made.
class InlinedKernels {
public:
  /// Copies the kernels that `pipeline` launches, and inlines their calls.
  LogicalResult prepare(PipelineOp pipeline, SymbolTable &symbols);
  KernelOp getKernel(LaunchOp launch) const {
    return kernelOfLaunch.at(launch);
  }
  std::unique_ptr<Stage> instantiate(LaunchOp launch, HostValues &host) const;

private:
  OwningOpRef<ModuleOp> module;
  DenseMap<Operation *, KernelOp> kernelOfLaunch;
  FrozenRewritePatternSet simplifications;
};

/// The type that a fused kernel takes `array` as.
MemRefType getParameterType(Value array);

/// The patterns that `simplify` takes. They are slow to make.
FrozenRewritePatternSet getSimplifications(MLIRContext *context);

/// Folds and merges what fusion has made equal, and erases what is unused. With
/// `mayOverlap`, a store to one array of the pipeline may change any other.
void simplify(Block &body, const FrozenRewritePatternSet &patterns,
              bool mayOverlap, bool withCse);

/// The step of `simplify` that erases loads whose values the thread knows, and
/// stores that it overwrites. Returns whether it found any.
bool forwardAccesses(Block &body, bool mayOverlap);

/// Gives each iteration of a grid-stride loop a thread of its own, if the stage
/// is nothing but such a loop and the iterations are independent.
void unrollGridLoop(Stage &stage, HostValues &host);

/// Turns a stage into a kernel of the module, and launches that.
void outline(Stage &stage, HostValues &host, SymbolTable &symbols);

} // namespace sarek::fusion

#endif // SAREK_LIB_FUSION_STAGE_H
