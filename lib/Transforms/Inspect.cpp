// Passes that only look at a kernel.

#include "mlir/IR/AsmState.h"
#include "sarek/Analysis/IndexAnalysis.h"
#include "sarek/Analysis/Uniformity.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {
#define GEN_PASS_DEF_VERIFYCOREFORMPASS
#define GEN_PASS_DEF_PRINTUNIFORMITYPASS
#define GEN_PASS_DEF_PRINTINDICESPASS
#include "sarek/Transforms/Passes.h.inc"

namespace {

struct VerifyCoreFormPass : impl::VerifyCoreFormPassBase<VerifyCoreFormPass> {
  void runOnOperation() override {
    if (failed(verifyCoreForm(getOperation())))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};

struct PrintUniformityPass
    : impl::PrintUniformityPassBase<PrintUniformityPass> {
  void runOnOperation() override {
    if (failed(requireFlatForm(getOperation())))
      return signalPassFailure();
    auto &uniformity = getAnalysis<Uniformity>();
    getOperation().walk([&](StoreOp store) {
      std::string text;
      llvm::raw_string_ostream(text) << uniformity.get(store.getValue());
      emitRemark(store.getLoc(), text);
    });
    markAllAnalysesPreserved();
  }
};

struct PrintIndicesPass : impl::PrintIndicesPassBase<PrintIndicesPass> {
  using PrintIndicesPassBase::PrintIndicesPassBase;

  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (failed(requireFlatForm(kernel)))
      return signalPassFailure();
    Ranges ranges(kernel);
    auto integers =
        llvm::make_filter_range(kernel.getArguments(), getIntegerWidth);
    for (auto [argument, value] : llvm::zip(integers, arguments))
      ranges.assume(argument,
                    APInt(64, value).zextOrTrunc(getIntegerWidth(argument)));
    IndexAnalysis indices(ranges);
    AsmState names(kernel);
    kernel.walk([&](StoreOp store) {
      Value value = store.getValue();
      if (getIntegerWidth(value) == 0)
        return;
      llvm::ConstantRange range = ranges.get(value);
      emitRemark(store.getLoc())
          << describe(indices.get(value), indices, names) << ", from "
          << range.getSignedMin().getSExtValue() << " to "
          << range.getSignedMax().getSExtValue();
    });
    markAllAnalysesPreserved();
  }

  /// An atom shows as the op that makes it, down to a few levels.
  static std::string describe(const Polynomial &polynomial,
                              IndexAnalysis &indices, AsmState &names,
                              int depth = 3) {
    return polynomial.str([&](Atom atom) {
      std::string text;
      llvm::raw_string_ostream out(text);
      Operation *op = atom.getValue().getDefiningOp();
      if (!op || depth == 0) {
        atom.getValue().printAsOperand(out, names);
        if (auto step = indices.getStep(atom.getValue()); step && depth != 0)
          out << "{step " << describe(*step, indices, names, 0) << "}";
        return text;
      }
      out << op->getName().stripDialect() << "(";
      llvm::interleaveComma(
          llvm::make_filter_range(op->getOperands(), getIntegerWidth), out,
          [&](Value operand) {
            out << describe(indices.get(operand), indices, names, depth - 1);
          });
      out << ")";
      return text;
    });
  }
};

} // namespace
} // namespace sarek
