// Prints a module's kernels: their parameters, variables and control flow.

#include "Printer.h"
#include "Legalize.h"
#include "PoclBugs.h"
#include "sarek/Analysis/Counters.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Layout.h"

namespace sarek::opencl {

std::string Prelude::addFunction(const std::string &name, StringRef signature,
                                 StringRef body, ArrayRef<std::string> values) {
  SmallVector<std::string> all{name};
  llvm::append_range(all, values);
  std::string pattern = ("\nstatic inline " + signature + " {\n").str();
  for (StringRef statement : llvm::split(body, '\n'))
    pattern += ("  " + statement + "\n").str();
  add(*substitute(pattern + "}", all));
  return name;
}

std::string Prelude::getAliasingType(StringRef type) {
  add(spell("typedef $0 __attribute__((may_alias)) any_$0;", type));
  return spell("any_$0", type);
}

void KernelPrinter::line(const Twine &statement) {
  body += std::string(2 * depth, ' ') + statement.str() + "\n";
}

std::string KernelPrinter::useUnsigned(Value value) const {
  return (getBitWidth(value.getType()) < 32 ? "(uint)" : "") + use(value);
}

std::string KernelPrinter::useSigned(Value value) const {
  if (auto known = signedNames.find(value); known != signedNames.end())
    return known->second;
  unsigned width = getBitWidth(value.getType());
  if (width == 1)
    return spell("(-(int)$0)", use(value));
  return spell(width < 32 ? "(int)($0)$1" : "($0)$1", spellInteger(width, true),
               use(value));
}

void KernelPrinter::define(Value value, const std::string &expression) {
  if (keptInMemory.contains(value))
    return line(spell("$0 = $1;", use(value), expression));
  names[value] = makeName();
  line(spell("const $0 $1 = $2;", spellType(value.getType()), use(value),
             expression));
}

void KernelPrinter::declare(ValueRange variables, ValueRange initial) {
  for (auto [i, variable] : llvm::enumerate(variables)) {
    if (keptInMemory.contains(variable)) {
      if (!initial.empty())
        define(variable, use(initial[i]));
      continue;
    }
    names[variable] = makeName();
    line(spell("$0 $1$2;", spellType(variable.getType()), use(variable),
               initial.empty() ? "" : " = " + use(initial[i])));
  }
}

/// All at once: a value may be one of the variables.
void KernelPrinter::assign(ValueRange variables, ValueRange values) {
  SmallVector<std::string> sources;
  for (auto [i, value] : llvm::enumerate(values)) {
    std::string &source = sources.emplace_back(use(value));
    if (!llvm::is_contained(variables.take_front(i), value))
      continue;
    source = makeName();
    line(spell("const $0 $1 = $2;", spellType(value.getType()), source,
               use(value)));
  }
  for (auto [variable, source] : llvm::zip_equal(variables, sources))
    if (use(variable) != source)
      line(spell("$0 = $1;", use(variable), source));
}

void KernelPrinter::rename(ValueRange values, ValueRange variables) {
  for (auto [value, variable] : llvm::zip_equal(values, variables))
    names[value] = use(variable);
}

void KernelPrinter::printOps(Block &block) {
  for (Operation &op : block) {
    if (isa<ReturnOp, scf::YieldOp, scf::ConditionOp>(op))
      continue;
    if (keptScalar.contains(&op))
      line("KEEP_SCALAR;");
    printOp(&op);
    for (Value result : op.getResults())
      if (!isa<LocalOp>(op) && keptPerThread.contains(result))
        line(spell("KEEP_PER_THREAD($0);", use(result)));
  }
}

void KernelPrinter::printBody(Block &block, ValueRange variables) {
  auto keepApart = [&] {
    if (!arch.cpu || !mustBeKeptApart(block))
      return;
    prelude.add(kPoclMacros);
    line("KEEP_APART;");
  };
  ++depth;
  keepApart();
  if (keptWhole.contains(block.getParentOp()))
    line("KEEP_LOOP_WHOLE;");
  printOps(block);
  keepApart();
  assign(variables, block.getTerminator()->getOperands());
  --depth;
}

void KernelPrinter::printIf(scf::IfOp op) {
  declare(op.getResults());
  line(spell("if ($0) {", use(op.getCondition())));
  printBody(*op.thenBlock(), op.getResults());
  if (Block *other = op.elseBlock()) {
    line("} else {");
    printBody(*other, op.getResults());
  }
  line("}");
}

/// The counter cannot wrap, and a signed type tells the driver so.
void KernelPrinter::printFor(scf::ForOp op) {
  declare(op.getRegionIterArgs(), op.getInitArgs());
  rename(op.getResults(), op.getRegionIterArgs());
  Value counter = op.getInductionVar();
  std::string name = spell("i$0", variables++);
  names[counter] = spell("($0)$1", spellType(counter.getType()), name);
  signedNames[counter] = name;
  line(spell("for ($0 $1 = $2; $1 < $3; $1 += $4) {",
             getBitWidth(counter.getType()) == 64 ? "long" : "int", name,
             useSigned(op.getLowerBound()), useSigned(op.getUpperBound()),
             useSigned(op.getStep())));
  printBody(*op.getBody(), op.getRegionIterArgs());
  line("}");
}

void KernelPrinter::printWhile(scf::WhileOp op) {
  declare(op.getBeforeArguments(), op.getInits());
  declare(op.getResults());
  rename(op.getAfterArguments(), op.getResults());
  line("for (;;) {");
  ++depth;
  printOps(*op.getBeforeBody());
  scf::ConditionOp condition = op.getConditionOp();
  assign(op.getResults(), condition.getArgs());
  line(spell("if (!$0)", use(condition.getCondition())));
  line("  break;");
  --depth;
  printBody(*op.getAfterBody(), op.getBeforeArguments());
  line("}");
}

void KernelPrinter::printOp(Operation *op) {
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return printIf(branch);
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return printFor(loop);
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return printWhile(loop);
  if (printArithmetic(op) || printAccess(op) || printIntrinsic(op))
    return;
  op->emitOpError("cannot be printed as OpenCL C");
  hasFailed = true;
}

static std::string getParameterName(SlotAttr slot) {
  unsigned detail = slot.getDetail();
  std::string argument = spell("arg$0", slot.getParameter());
  switch (slot.getKind()) {
  case SlotKind::Scalar:
    return detail == 0 ? argument : spell("$0_at$1", argument, detail);
  case SlotKind::Data:
    return argument;
  case SlotKind::Size:
    return spell("$0_size$1", argument, detail);
  case SlotKind::Stride:
    return spell("$0_stride$1", argument, detail);
  case SlotKind::GridSize:
    return spell("grid_size_$0", "xyz"[detail]);
  case SlotKind::GridBase:
    return spell("grid_base_$0", "xyz"[detail]);
  case SlotKind::Log:
    return "device_log";
  case SlotKind::KernelId:
    return detail == 0 ? "kernel_id" : "launch_id";
  case SlotKind::Computed:
    return spell("computed$0", detail);
  }
  llvm_unreachable("unknown slot kind");
}

std::string KernelPrinter::printParameter(BlockArgument argument) {
  std::string name = getParameterName(getSlot(kernel, argument.getArgNumber()));
  Type type = argument.getType();
  if (isa<MemRefType>(type))
    return printBufferParameter(argument, name);
  // No parameter may be a bool, nor a double where there are none.
  if (type.isInteger(1)) {
    names[argument] = "(bool)" + name;
    return "uchar " + name;
  }
  names[argument] = name;
  return spell("$0 $1", type.isF64() && !arch.fp64 ? "ulong" : spellType(type),
               name);
}

FailureOr<std::string> KernelPrinter::print(StringRef entry) {
  if (arch.cpu) {
    keptScalar = findOpsToKeepScalar(kernel);
    keptWhole = findLoopsToKeepWhole(kernel);
    keptPerThread = findValuesToKeepPerThread(kernel);
    keptInMemory = findConditionsToKeepInMemory(kernel);
  } else {
    hiddenSteps = findStepsThatMayWrap(kernel);
  }
  if (!keptScalar.empty() || !keptWhole.empty() || !keptPerThread.empty() ||
      !keptInMemory.empty())
    prelude.add(kPoclMacros);
  std::string text = "\n__kernel";
  if (std::optional<ArrayRef<int32_t>> block = kernel.getBlock())
    text += spell(" __attribute__((reqd_work_group_size($0, $1, $2)))",
                  (*block)[0], (*block)[1], (*block)[2]);
  if (usesSubgroups(kernel, arch)) {
    prelude.enable("cl_intel_subgroups");
    text += spell("\n__attribute__((intel_reqd_sub_group_size($0)))",
                  arch.subgroupSize);
  }
  text += spell("\nvoid $0(", entry);
  llvm::ListSeparator comma(",");
  for (BlockArgument argument : kernel.getArguments())
    text += spell("$0\n    $1", StringRef(comma), printParameter(argument));
  // Shared arrays may only be declared in the outermost scope.
  kernel.walk([&](Operation *op) {
    if (auto table = dyn_cast<TableOp>(op))
      declareTable(table);
    else if (isa<SharedOp, LocalOp>(op))
      declareArray(op);
  });
  for (Value condition : keptInMemory) {
    names[condition] = makeName();
    line(spell("bool $0;", use(condition)));
    line(spell("KEEP_IN_MEMORY($0);", use(condition)));
  }
  printOps(*kernel.getBody());
  if (hasFailed)
    return failure();
  return text + ") {\n" + body + "}\n";
}

} // namespace sarek::opencl
