// The compiler's registry of back ends, and what each must provide. The rest of
// the compiler knows a back end only through this file.

#ifndef SAREK_TARGET_TARGET_H
#define SAREK_TARGET_TARGET_H

#include "mlir/Pass/PassManager.h"
#include "sarek-abi/Signature.h"
#include "sarek/Dialect/Ops.h"
#include "sarek/Tiles/Passes.h"
#include "llvm/Support/Error.h"

namespace sarek {

/// The shared memory that a block may use if it runs on the host.
constexpr int64_t kHostSharedLimit = 1 << 20;

/// What the passes that all targets share must know about a device.
struct DeviceOptions {
  /// The key of the intrinsics' native bodies that the target can compile.
  /// Without one, every intrinsic gets its portable body.
  StringRef nativeBodies;
  /// The block's size. If it is empty, the kernel's own holds, or else any.
  SmallVector<int32_t, 3> block;
  /// Only plain `gpu` IR, which is for others to run, may have another size.
  int32_t warpSize = 32;
  int64_t sharedLimit = 48 << 10;
  /// The first axis on which the runtime may split a grid; 3 for none.
  unsigned firstSplitAxis = 3;
  /// Whether the shared passes join threads by default, and combine their
  /// accesses. With SIMD lanes, they join only as a plan says.
  bool coarsens = false;
  bool isGpu = false;
  /// The 32-bit lanes of a vector, if threads become SIMD lanes; else zero.
  int32_t lanes = 0;
  /// Whether a branch that is never taken costs less than a few selects, and
  /// holds up no loads.
  bool predictsBranches = false;
  /// Whether the math library may use `sarek.approx`.
  bool approximations = false;
  /// A GPU's number of multiprocessors, for the cost model; zero if unknown.
  int32_t multiprocessors = 0;
  /// The bytes of arguments that a kernel may take.
  int64_t argumentLimit = std::numeric_limits<int64_t>::max();
  /// Whether something other than Sarek's runtime launches the code, which can
  /// then have no prologue.
  bool hasOtherLauncher = false;
  /// Whether warp ops go through shared memory, for lack of wide subgroups.
  bool emulatesWarps = false;
  /// Whether the target lowers a `sarek.warp_matmul` of `f16` by itself.
  bool multipliesInWarps = false;
  /// Whether an argument that the code does not need gets no slot.
  bool dropsUnusedSlots = false;

  /// What its warps can do for tiles.
  ChooseTileGridPassOptions tileGrid;
  /// Makes the pass that turns tiles into the code of threads. Without one,
  /// the target's own passes get the tiles.
  std::function<std::unique_ptr<Pass>(const DeviceOptions &)> lowerTiles =
      [](const DeviceOptions &device) {
        return createExpandTilesPass({device.sharedLimit, device.isGpu});
      };
  /// Whether that pass follows a plan's `stages`.
  bool hasStages = false;
};

/// Makes code of one format for one architecture. The compiler runs the shared
/// passes as `device` says, and then calls the three hooks in order. Each gets
/// the signatures of the module's kernels, and may complete them.
class Target {
public:
  using Signatures = MutableArrayRef<abi::Signature>;

  virtual ~Target() = default;

  /// Says that something other than Sarek's runtime will launch the code.
  virtual void useOtherLauncher() { device.hasOtherLauncher = true; }

  /// Decides how the host calls each kernel: by which symbol, and with which
  /// slots. It may refuse the module, or mark it for the target's passes.
  ///
  /// Before and after, the module holds optimized kernels in core form:
  ///
  ///   sarek.kernel @fill(%out: memref<?xf32> {sarek.slot = ...}, ...) {
  ///     %i = sarek.global_id x
  ///     sarek.store %zero, %out[%i] ...
  ///   }
  virtual LogicalResult prepare(ModuleOp, Signatures) const {
    return success();
  }

  /// Adds the passes that take that module to the dialect which `emit` reads.
  /// A target that prints core form directly needs none. Afterwards the module
  /// may be:
  ///
  ///   gpu.module @sarek_kernels {
  ///     llvm.func @fill(%out: !llvm.ptr<1>, ...) { ... llvm.store ... }
  ///   }
  virtual void addPasses(OpPassManager &, Signatures) const {}

  /// Turns the lowered module into text or bytes, and reports a failure as a
  /// diagnostic. The module is discarded afterwards. The result may be:
  ///
  ///   .visible .entry fill(.param .u64 fill_param_0, ...) { ... }
  virtual FailureOr<std::string> emit(ModuleOp module,
                                      Signatures signatures) const = 0;

  /// What the architecture implies. The engine adds what the device reports.
  DeviceOptions device;
  /// If the architecture has no f64, the message for a kernel that needs it.
  std::optional<StringRef> f64Refusal;
};

using TargetOrError = llvm::Expected<std::unique_ptr<Target>>;

/// `arch` is what a user typed, or comes from `fitArch` or a profile. If it is
/// empty, the back end takes its default.
using TargetFactory = TargetOrError (*)(StringRef arch);

/// A form in which a back end writes code for people, or for other tools.
struct OutputFormat {
  /// It is written by `sarek-translate --sarek-to-NAME`.
  const char *name;
  /// The end of that flag's help, which starts with "write".
  const char *description;
  TargetFactory createTarget;
  /// What a message calls such a file, if it is not text.
  const char *binary = nullptr;
  /// Whether the code is for other devices than the back end's own.
  bool isForOtherDevices = false;
};

/// An architecture that a bundle has code for by default.
struct BundleProfile {
  std::string arch;
  /// If it is given, only a kernel with such an op gains from this profile.
  bool (*isFor)(Operation *) = nullptr;
};

/// The options of the `--sarek-lower-to-*` pipelines. Each pipeline takes all
/// of them, so that one list of options can be given to any.
struct LoweringOptions : PassPipelineOptions<LoweringOptions> {
  Option<bool> checked{*this, "checked",
                       llvm::cl::desc("Fault on bad indices and divisors")};
  ListOption<int32_t> block{*this, "block",
                            llvm::cl::desc("The block's size in x, y and z")};
  Option<int32_t> warpSize{*this, "warp-size", llvm::cl::init(32),
                           llvm::cl::desc("The threads in a warp, for gpu")};
  Option<std::string> arch{*this, "arch",
                           llvm::cl::desc("The device's architecture")};
  Option<std::string> isa{
      *this, "isa", llvm::cl::init("avx2"),
      llvm::cl::desc("For SIMD code: avx512, avx2, neon, sse or none")};
  Option<bool> remarks{
      *this, "remarks",
      llvm::cl::desc("For SIMD code: say how threads are run")};
};

/// Adds the passes from kernels as they are written to the input of `Target`.
using AddSharedPasses = void (*)(OpPassManager &passes,
                                 const LoweringOptions &options,
                                 DeviceOptions device);

/// A back end's entry in the registry. The folder lib/Target/NAME defines it as
/// `extern constexpr TargetBackend kNAMEBackend`.
struct TargetBackend {
  /// The `target` of the runtime's devices that load its code.
  StringRef name;
  /// What the names of its architectures start with. An architecture belongs to
  /// the back end with the longest prefix that fits.
  StringRef archPrefix;
  /// Whether its code runs in the compiler's own process. The module's option
  /// `cpu_arch` then stands for the device's architecture, and for the default.
  bool isHost = false;

  /// Makes the target whose code the runtime loads, also from bundles.
  TargetFactory createTarget;
  /// Gives the architecture to compile for, so that a device of `arch` can run
  /// the code: perhaps an older one that the compiler knows.
  llvm::Expected<std::string> (*fitArch)(StringRef arch) =
      [](StringRef arch) -> llvm::Expected<std::string> { return arch.str(); };

  /// The first format is the text that shows a device's own code.
  ArrayRef<OutputFormat> formats;

  /// The runtime takes the first code of a bundle that a device can run, so the
  /// most demanding profile comes first.
  std::vector<BundleProfile> (*getProfiles)();
  /// Orders the architectures that a user names for a bundle in the same way:
  /// the more demanding one gets the higher rank. If a bundle cannot hold code
  /// for `arch`, the error lists what to name in its place.
  llvm::Expected<int> (*rankProfile)(StringRef arch) =
      [](StringRef arch) -> llvm::Expected<int> { return arch.count('+'); };

  /// Registers its passes, and its `--sarek-lower-to-*` pipelines, for tools.
  void (*registerPasses)(AddSharedPasses) = [](AddSharedPasses) {};
  /// Registers the dialects that its passes make, so that tools can parse them.
  void (*registerDialects)(DialectRegistry &) = [](DialectRegistry &) {};
  /// Registers the interfaces that `Target::emit` needs.
  void (*registerTranslations)(DialectRegistry &) = [](DialectRegistry &) {};

  /// Returns null if it has no format of that name.
  const OutputFormat *findFormat(StringRef format) const;
};

/// All back ends, in the order of lib/Target/CMakeLists.txt.
ArrayRef<const TargetBackend *> getTargetBackends();

/// Returns null if the compiler has no back end of that name.
const TargetBackend *findTargetBackend(StringRef name);

/// Chooses the back end that `arch` belongs to. If some have a format of the
/// name `format`, it chooses among those.
const TargetBackend &chooseTargetBackend(StringRef arch, StringRef format = {});

} // namespace sarek

#endif // SAREK_TARGET_TARGET_H
