// Translates the host code of a pipeline into instructions.

#include "Compiler/HostArithmetic.h"
#include "Compiler/Signatures.h"
#include "Engine/Description.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Generics.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/Locations.h"
#include "sarek/Pipeline/Compile.h"

namespace sarek::engine {

using pipeline::Body;
using pipeline::Instruction;
using pipeline::Opcode;

static int32_t getWidth(Value value) {
  return static_cast<int32_t>(getBitWidth(value.getType()));
}

namespace {
class HostProgramBuilder : ArithmeticEncoder {
public:
  HostProgramBuilder(Module &module, CompiledPipeline &compiled,
                     const llvm::StringMap<Kernel *> &given)
      : module(module), symbols(module.getRoot()), kernels(given),
        compiled(compiled), program(compiled.program) {
    for (const std::unique_ptr<Kernel> &kernel : module.getKernels())
      kernels.try_emplace(kernel->getName(), kernel.get());
  }

  LogicalResult run(PipelineOp pipeline) {
    program.signature = describeParameters(pipeline);
    for (Value argument : pipeline.getArguments())
      define(argument);
    program.body = build(*pipeline.getBody());
    return failure(refused);
  }

private:
  uint32_t define(Value value) {
    return registers[value] = program.registers++;
  }

  /// Appends `instruction`, and returns the new register that holds its result.
  uint32_t add(Instruction instruction) {
    instruction.results = {program.registers++};
    return body->instructions.emplace_back(std::move(instruction)).results[0];
  }

  uint32_t addConstant(uint64_t bits) override {
    return add({.numbers = {static_cast<int64_t>(bits)}});
  }

  uint32_t addOperation(abi::Operation operation,
                        ArrayRef<uint32_t> operands) override {
    return add({.opcode = Opcode::Compute,
                .operands = operands.vec(),
                .width = operation.width,
                .numbers = {operation.resultWidth},
                .location = location,
                .arithmetic = operation.kind});
  }

  std::vector<uint32_t> get(ValueRange values) const {
    std::vector<uint32_t> found;
    for (Value value : values)
      found.push_back(registers.at(value));
    return found;
  }

  void append(Instruction &instruction, ArrayRef<OpFoldResult> sizes) {
    for (OpFoldResult size : sizes)
      instruction.operands.push_back(
          isa<Value>(size) ? registers.at(cast<Value>(size))
                           : addConstant(*getConstantIntValue(size)));
  }

  Body build(Block &block) {
    Body built;
    Body *outer = std::exchange(body, &built);
    for (Operation &op : block) {
      if (isa<scf::YieldOp, ReturnOp>(op))
        built.yields = get(op.getOperands());
      else
        build(&op);
    }
    body = outer;
    return built;
  }

  void build(Operation *op) {
    location = describeLocation(op->getLoc());
    Instruction instruction{.operands = get(op->getOperands()),
                            .location = location};
    if (auto named = dyn_cast<GetConstOp>(op)) {
      registers[named] = addConstant(lookUp(named));
      return;
    }
    // A pipeline also chooses among arrays and aggregates.
    if (isa<arith::SelectOp>(op)) {
      instruction.opcode = Opcode::Select;
    } else if (isHostArithmetic(op)) {
      registers[op->getResult(0)] =
          encodeArithmetic(op, instruction.operands).front();
      return;
    } else if (!describeArray(op, instruction)) {
      describeControl(op, instruction);
    }
    if (!isa<scf::ForOp>(op))
      for (Value result : op->getResults())
        instruction.results.push_back(define(result));
    body->instructions.push_back(std::move(instruction));
  }

  uint64_t lookUp(GetConstOp named) {
    if (auto value = symbols.lookup<ConstOp>(named.getName()).getValue())
      return getConstantBits(*value);
    named.emitError("constant '")
        << named.getName() << "' is declared, but no module defines it";
    refused = true;
    return 0;
  }

  bool describeArray(Operation *op, Instruction &instruction) {
    std::vector<int64_t> &numbers = instruction.numbers;
    Builder builder(op);
    auto addGroups = [&](auto reshape) {
      for (const ReassociationIndices &group :
           reshape.getReassociationIndices())
        numbers.push_back(std::ssize(group));
    };
    if (auto temp = dyn_cast<TempOp>(op)) {
      instruction.opcode = Opcode::Temp;
      instruction.operands.clear();
      append(instruction, getMixedValues(temp.getType().getShape(),
                                         temp.getSizes(), builder));
      numbers = {getByteSize(temp.getType().getElementType())};
    } else if (isa<memref::CastOp>(op)) {
      auto type = cast<MemRefType>(op->getResult(0).getType());
      instruction.opcode = Opcode::Cast;
      numbers = type.getShape();
      if (!type.getLayout().isIdentity())
        llvm::append_range(numbers, type.getStridesAndOffset().first);
    } else if (auto view = dyn_cast<memref::SubViewOp>(op)) {
      instruction.opcode = Opcode::Slice;
      instruction.operands.resize(1);
      append(instruction, view.getMixedOffsets());
      append(instruction, view.getMixedSizes());
      append(instruction, view.getMixedStrides());
      llvm::SmallBitVector dropped = view.getDroppedDims();
      for (size_t axis = 0; axis < dropped.size(); ++axis)
        numbers.push_back(dropped.test(axis) ? 1 : 0);
    } else if (auto transpose = dyn_cast<memref::TransposeOp>(op)) {
      instruction.opcode = Opcode::Transpose;
      for (unsigned axis :
           llvm::seq(transpose.getPermutation().getNumResults()))
        numbers.push_back(transpose.getPermutation().getDimPosition(axis));
    } else if (auto collapse = dyn_cast<memref::CollapseShapeOp>(op)) {
      instruction.opcode = Opcode::Collapse;
      addGroups(collapse);
    } else if (auto expand = dyn_cast<memref::ExpandShapeOp>(op)) {
      instruction.opcode = Opcode::Expand;
      instruction.operands.resize(1);
      append(instruction, getMixedValues(expand.getStaticOutputShape(),
                                         expand.getOutputShape(), builder));
      addGroups(expand);
    } else if (isa<memref::DimOp, DisjointOp>(op)) {
      instruction.opcode =
          isa<DisjointOp>(op) ? Opcode::Disjoint : Opcode::Size;
    } else {
      return false;
    }
    return true;
  }

  void describeControl(Operation *op, Instruction &instruction) {
    if (auto launch = dyn_cast<LaunchOp>(op))
      return describeLaunch(launch, instruction);
    instruction.opcode = Opcode::If;
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      instruction.opcode = loop.getUnsignedCmp() ? Opcode::ForU : Opcode::ForS;
      instruction.width = getWidth(loop.getInductionVar());
      for (Value argument : loop.getBody()->getArguments())
        instruction.results.push_back(define(argument));
      for (auto [result, carried] :
           llvm::zip(loop.getResults(), llvm::drop_begin(instruction.results)))
        registers[result] = carried;
    }
    for (Region &region : op->getRegions())
      instruction.bodies.push_back(region.empty() ? Body()
                                                  : build(region.front()));
  }

  void describeLaunch(LaunchOp launch, Instruction &instruction) {
    auto kernel = symbols.lookup<KernelOp>(launch.getKernel());
    if (hasSlots(kernel)) {
      launch.emitError("kernel '")
          << kernel.getName()
          << "' has been lowered already; give it as it was written";
      refused = true;
      return;
    }
    SmallVector<Type> types = *launch.getTypeArguments(kernel);
    SmallVector<OpFoldResult, 3> block = launch.getBlockSizes(kernel);
    instruction.opcode = Opcode::Launch;
    instruction.operands.clear();
    append(instruction, launch.getGridSizes());
    append(instruction, block);
    llvm::append_range(instruction.operands, get(launch.getInputs()));
    TypeBindings bindings(getTypeParams(kernel), types);
    for (auto [i, type] : llvm::enumerate(kernel.getArgumentTypes()))
      instruction.types.push_back(toRuntimeType(
          toAbiType(bindings.applyToDeclared(getElementTypeOrSelf(type)),
                    kernel.getArgAttr(i, SarekDialect::kUnsigned) != nullptr)));

    size_t position = addKernel(kernel);
    instruction.numbers = {static_cast<int64_t>(position)};
    BundleItem &item = compiled.items.emplace_back();
    item.kernel = static_cast<Kernel *>(compiled.kernels[position]);
    item.types.emplace();
    for (Type type : types)
      item.types->push_back(toAbiType(type));
    item.block.emplace();
    if (auto sizes = getConstantIntValues(block);
        sizes && *llvm::max_element(*sizes) <= kMaxBlockThreads)
      llvm::copy(*sizes, item.block->begin());
  }

  /// Returns the position of `op` among the kernels that the program names.
  size_t addKernel(KernelOp op) {
    auto [entry, isNew] = positions.try_emplace(op, program.kernels.size());
    if (isNew) {
      Kernel *kernel = kernels.lookup(op.getName());
      if (!kernel)
        compiled.fusedKernels.push_back(kernel = module.adopt(op));
      program.kernels.push_back(op.getName().str());
      compiled.kernels.push_back(kernel);
    }
    return entry->second;
  }

  Module &module;
  SymbolTable symbols;
  llvm::StringMap<Kernel *> kernels;
  CompiledPipeline &compiled;
  pipeline::HostProgram &program;
  DenseMap<Value, uint32_t> registers;
  DenseMap<Operation *, size_t> positions;
  Body *body = nullptr;
  /// The location of the op that is being translated.
  std::string location;
  bool refused = false;
};
} // namespace

LogicalResult compilePipeline(Module &module, PipelineOp pipeline,
                              CompiledPipeline &compiled,
                              const llvm::StringMap<Kernel *> &kernels) {
  return HostProgramBuilder(module, compiled, kernels).run(pipeline);
}

} // namespace sarek::engine
