// The dialect, and the base class of its ops.

#ifndef SAREK_BASE_TD
#define SAREK_BASE_TD

include "mlir/IR/OpBase.td"

def Sarek_Dialect : Dialect {
  let name = "sarek";
  let cppNamespace = "::sarek";
  let summary = "GPU-style kernels that run on every device";
  let description = [{
    A kernel is the program of one thread. A launch runs it on a grid of blocks
    of threads. Kernel bodies use `arith`, `math`, `scf` and `memref` beside the
    ops of this dialect.
  }];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasCanonicalizer = 1;
  let hasConstantMaterializer = 1;
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::gpu::GPUDialect",
    "::mlir::math::MathDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect"
  ];
  let extraClassDeclaration = [{
    /// Marks an integer kernel argument, or a buffer of integers, as unsigned.
    static constexpr ::llvm::StringLiteral kUnsigned = "sarek.unsigned";
    /// Asks for an `scf.for` to be unrolled by a factor.
    static constexpr ::llvm::StringLiteral kUnroll = "sarek.unroll";
    /// Says what the host passes in an argument of a kernel in core form.
    static constexpr ::llvm::StringLiteral kSlot = "sarek.slot";
    /// Marks a buffer of a kernel in core form that no other argument writes
    /// to, and that, if it is written, no other argument overlaps.
    static constexpr ::llvm::StringLiteral kNoAlias = "sarek.noalias";
    /// Lists a kernel's faults and prints, once they write to the device's log.
    static constexpr ::llvm::StringLiteral kSites = "sarek.sites";
    /// Gives the alignment in bytes of a buffer of a kernel in core form.
    static constexpr ::llvm::StringLiteral kAlign = "sarek.align";

  private:
    void attachUpstreamModels();
    void registerAttributes();
    void registerBytecodeVersion();
    void registerTypes();

  public:
  }];
}

class Sarek_Op<string mnemonic, list<Trait> traits = []>
    : Op<Sarek_Dialect, mnemonic, traits>;

#endif // SAREK_BASE_TD
