// Prints ids, barriers, fences, warp ops and the native bodies of intrinsics.

#include "Printer.h"

namespace sarek::opencl {

std::string KernelPrinter::spellShuffle(ShuffleOp op) {
  std::string function = "intel_sub_group_shuffle";
  if (arch.ptx)
    function = prelude.addFunction(
        "warp_shuffle", "uint $0(uint value, uint lane)",
        "uint result;\n"
        "__asm__ volatile(\"shfl.sync.idx.b32 %0, %1, %2, 31, 0xffffffff;\"\n"
        "             : \"=r\"(result) : \"r\"(value), \"r\"(lane));\n"
        "return result;");
  return spell("$0($1, $2)", function, use(op.getValue()), use(op.getLane()));
}

std::string KernelPrinter::spellBallot(BallotOp op) {
  if (!arch.ptx)
    return spell("sub_group_reduce_add((ulong)$0 << get_sub_group_local_id())",
                 use(op.getCondition()));
  std::string function = prelude.addFunction(
      "warp_ballot", "uint $0(uint holds)",
      "uint lanes;\n"
      "__asm__ volatile(\"{ .reg .pred holds; setp.ne.u32 holds, %1, 0;\"\n"
      "             \" vote.sync.ballot.b32 %0, holds, 0xffffffff; }\"\n"
      "             : \"=r\"(lanes) : \"r\"(holds));\n"
      "return lanes;");
  return spell("$0($1)", function, use(op.getCondition()));
}

std::string KernelPrinter::spellApproximation(ApproxOp op) {
  static constexpr std::array<StringLiteral, 7> kInstructions{
      "ex2", "lg2", "rsqrt", "rcp", "sqrt", "sin", "cos"};
  StringRef instruction = kInstructions[static_cast<size_t>(op.getFunction())];
  std::string function = prelude.addFunction(
      spell("approx_$0$1", instruction, op.getFlush() ? "_ftz" : ""),
      "float $0(float x)",
      "float result;\n"
      "__asm__(\"$1.approx$2.f32 %0, %1;\" : \"=f\"(result) : \"f\"(x));\n"
      "return result;",
      {instruction.str(), op.getFlush() ? ".ftz" : ""});
  if (!matchPattern(op.getValue(), m_Constant()))
    return spell("$0($1)", function, use(op.getValue()));
  // The driver would fold it, to other bits than the instruction gives.
  std::string hide = prelude.addFunction(
      "hidden", "float $0(float x)",
      "uint size;\n"
      "__asm__(\"mov.u32 %0, %%dynamic_smem_size;\" : \"=r\"(size));\n"
      "return as_float(as_uint(x) ^ size >> 31);");
  return spell("$0($1($2))", function, hide, use(op.getValue()));
}

StringRef KernelPrinter::spellSynchronization(Operation *op) const {
  if (isa<BarrierOp>(op))
    return "barrier($0);";
  if (isa<WarpBarrierOp>(op))
    return arch.ptx
               ? R"(__asm__ volatile("bar.warp.sync 0xffffffff;" ::: "memory");)"
               : "sub_group_barrier($0);";
  if (arch.ptx && cast<FenceOp>(op).getScope() == Scope::Device)
    return R"(__asm__ volatile("membar.gl;" ::: "memory");)";
  return "mem_fence($0);";
}

/// The body becomes a function, so that its names hide none of the kernel's.
void KernelPrinter::printNative(NativeOp op) {
  SmallVector<std::string> operands, parameters, arguments;
  declare(op.getResults());
  for (Value result : op.getResults()) {
    std::string name = spell("sarek_operand$0", operands.size());
    operands.push_back(spell("(*$0)", name));
    parameters.push_back(spell("$0 *$1", spellType(result.getType()), name));
    arguments.push_back("&" + use(result));
  }
  for (Value input : op.getInputs()) {
    std::string name = spell("sarek_operand$0", operands.size());
    operands.push_back(name);
    parameters.push_back(spell("$0 $1", spellType(input.getType()), name));
    arguments.push_back(use(input));
  }
  std::optional<std::string> text = substitute(
      cast<StringAttr>(op.getBodies().begin()->getValue()), operands);
  if (!text) {
    emitError(op.getLoc(), "in the OpenCL body of '")
        << op.getIntrinsic() << "', each '$' needs a number below "
        << operands.size() << ": the results come first, then the arguments";
    hasFailed = true;
    return;
  }
  std::string function = prelude.addFunction(
      prelude.makeName("intrinsic"), "void $0($1)", "$2",
      {parameters.empty() ? "void" : llvm::join(parameters, ", "), *text});
  line(spell("$0($1);", function, llvm::join(arguments, ", ")));
}

bool KernelPrinter::printIntrinsic(Operation *op) {
  if (isa<BarrierOp, WarpBarrierOp, FenceOp>(op)) {
    line(spell(spellSynchronization(op),
               "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE"));
    return true;
  }
  if (auto native = dyn_cast<NativeOp>(op)) {
    printNative(native);
    return true;
  }
  auto query = [](StringRef function, auto id) {
    return spell("get_$0($1)", function, static_cast<unsigned>(id.getAxis()));
  };
  std::string expression =
      llvm::TypeSwitch<Operation *, std::string>(op)
          .Case([&](ThreadIdOp id) { return query("local_id", id); })
          .Case([&](BlockIdOp id) { return query("group_id", id); })
          .Case([&](GlobalIdOp id) { return query("global_id", id); })
          .Case([&](BlockDimOp id) { return query("local_size", id); })
          .Case([&](GridDimOp id) { return query("num_groups", id); })
          .Case([&](ShuffleOp shuffle) { return spellShuffle(shuffle); })
          .Case([&](BallotOp ballot) { return spellBallot(ballot); })
          .Case([&](ApproxOp approximation) {
            return arch.ptx ? spellApproximation(approximation) : "";
          })
          .Default([](Operation *) { return ""; });
  if (!expression.empty())
    define(op->getResult(0), expression);
  return !expression.empty();
}

} // namespace sarek::opencl
