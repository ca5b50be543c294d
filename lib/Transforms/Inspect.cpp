// Passes that only look at a kernel.

#include "mlir/IR/AsmState.h"
#include "sarek/Analysis/Buffers.h"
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
    if (failed(assumeArguments(ranges)))
      return signalPassFailure();
    IndexAnalysis indices(ranges);
    AsmState names(kernel);
    auto print = [&](Operation *op, StringRef prefix, Value value) {
      llvm::ConstantRange range = ranges.get(value);
      emitRemark(op->getLoc(), prefix)
          << describe(indices.get(value), indices, names) << ", from "
          << range.getSignedMin().getSExtValue() << " to "
          << range.getSignedMax().getSExtValue();
    };
    kernel.walk([&](AccessOpInterface access) {
      if (Value index = getIndexOperand(access).get(); !getConstant(index))
        print(access, "index ", index);
      if (isa<StoreOp>(access) && getIntegerWidth(access->getOperand(0)) != 0)
        print(access, "", access->getOperand(0));
    });
    markAllAnalysesPreserved();
  }

  LogicalResult assumeArguments(Ranges &ranges) {
    Values integers(llvm::make_filter_range(getOperation().getArguments(),
                                            getIntegerWidth));
    if (arguments.size() > integers.size())
      return emitError(getOperation().getLoc(),
                       "the option 'arguments' has more values than this "
                       "kernel has integer arguments: ")
             << integers.size();
    for (auto [argument, value] : llvm::zip(integers, arguments)) {
      unsigned width = getIntegerWidth(argument);
      if (!llvm::isIntN(width, value) && !llvm::isUIntN(width, value))
        return emitError(argument.getLoc(), "the value ")
               << value << " does not fit this " << argument.getType();
      ranges.assume(argument, APInt(64, value).zextOrTrunc(width));
    }
    return success();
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
