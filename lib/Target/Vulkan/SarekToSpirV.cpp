// Converts a `gpu.module` of kernels to a `spirv.module` for Vulkan.

#include "Legalize.h"
#include "Memory.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/Pass.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Launch.h"

namespace sarek {
#define GEN_PASS_DECL
#define GEN_PASS_DEF_CONVERTSAREKTOSPIRVPASS
#include "Passes.h.inc"

using spirv::BuiltIn;
using spirv::Capability;

namespace {

/// Values that leave a branch or go round a loop pass through variables, which
/// every driver turns into registers.
class KernelConverter {
public:
  KernelConverter(SpirVBuilder &b, gpu::GPUFuncOp kernel)
      : b(b), memory(b, kernel) {}

  /// Converts all but the terminator.
  void convert(Block &block) {
    for (Operation &op : block.without_terminator()) {
      b.setLoc(op.getLoc());
      convert(&op);
    }
  }

private:
  void convert(Operation *op) {
    llvm::TypeSwitch<Operation *>(op)
        .Case<scf::IfOp, scf::ForOp, scf::WhileOp, gpu::ShuffleOp, FenceOp,
              InstructionOp>([&](auto typed) { convert(typed); })
        .Case([&](StoreOp store) { memory.convert(store); })
        .Case([&](gpu::BarrierOp) { barrier(spirv::Scope::Workgroup); })
        .Case([&](WarpBarrierOp) { barrier(spirv::Scope::Subgroup); })
        .Default([&](Operation *) {
          Value result = convertValue(op);
          if (!result)
            return refuse(op);
          b.values.map(op->getResults(), ValueRange(result));
        });
  }

  void refuse(Operation *op) {
    if (auto native = dyn_cast<NativeOp>(op))
      b.refuse(Refusal::Unsupported)
          << "intrinsic '" << native.getIntrinsic()
          << "' has a body for Vulkan, which takes no native code; remove it "
             "to use the portable body";
    else
      b.refuse(Refusal::Unsupported)
          << "'" << op->getName() << "' cannot be converted to SPIR-V";
    for (Value result : op->getResults())
      b.values.map(result, b.op("Undef", b.convertType(result.getType()), {}));
  }

  Value convertValue(Operation *op) {
    return llvm::TypeSwitch<Operation *, Value>(op)
        .Case<ArrayOpInterface>(
            [&](Operation *) { return memory.declareArray(op); })
        .Case<LoadOp, AtomicOp, AddressOp>(
            [&](auto access) { return memory.convert(access); })
        .Case([&](gpu::ThreadIdOp id) {
          return getId(BuiltIn::LocalInvocationId, id.getDimension());
        })
        .Case([&](gpu::LaneIdOp) {
          b.require(Capability::GroupNonUniform);
          return getPlaceInSubgroup();
        })
        .Case([&](gpu::BlockIdOp id) {
          return getId(BuiltIn::WorkgroupId, id.getDimension());
        })
        .Case([&](gpu::GridDimOp id) {
          return getId(BuiltIn::NumWorkgroups, id.getDimension());
        })
        .Case([&](gpu::BlockDimOp id) {
          auto block =
              op->getParentOfType<gpu::GPUFuncOp>().getKnownBlockSize();
          return block ? b.i32((*block)[static_cast<size_t>(id.getDimension())])
                       : getId(BuiltIn::WorkgroupSize, id.getDimension());
        })
        .Case([&](vector::ExtractOp part) {
          return b.extract(b.values.lookup(part.getSource()),
                           static_cast<int32_t>(part.getStaticPosition()[0]));
        })
        .Case([&](vector::FromElementsOp whole) {
          Values lanes;
          for (Value lane : whole.getElements())
            lanes.push_back(b.values.lookup(lane));
          return b.op("CompositeConstruct", b.convertType(whole.getType()),
                      lanes);
        })
        .Case([&](VoteOp poll) { return vote(poll); })
        .Case([&](BallotOp poll) { return ballot(poll); })
        .Default([&](Operation *) { return convertArithmetic(b, op); });
  }

  Value getId(BuiltIn builtIn, gpu::Dimension axis) {
    return b.extract(b.loadBuiltIn(builtIn, VectorType::get(3, b.getI32Type())),
                     static_cast<int32_t>(axis));
  }

  Values declare(TypeRange types) {
    return llvm::map_to_vector<4>(
        types, [&](Type type) { return b.variable(b.convertType(type)); });
  }

  void write(ValueRange variables, ValueRange values) {
    for (auto [variable, value] : llvm::zip(variables, values))
      b.store(variable, b.values.lookup(value));
  }

  void read(ValueRange variables, ValueRange values) {
    for (auto [variable, value] : llvm::zip(variables, values))
      b.values.map(value, b.load(variable));
  }

  void convert(Block &block, ValueRange yielded) {
    convert(block);
    write(yielded, block.getTerminator()->getOperands());
  }

  void convert(scf::IfOp op) {
    Values results = declare(op.getResultTypes());
    auto otherwise = [&] { convert(*op.elseBlock(), results); };
    b.ifElse(
        b.values.lookup(op.getCondition()),
        [&] { convert(*op.thenBlock(), results); },
        op.elseBlock() ? otherwise : function_ref<void()>());
    read(results, op.getResults());
  }

  /// `--sarek-normalize-loops` has made sure that the counter cannot wrap.
  void convert(scf::ForOp op) {
    Value counter = b.variable(op.getStep().getType()), now;
    Values state = declare(op.getResultTypes());
    write(counter, op.getLowerBound());
    write(state, op.getInitArgs());
    b.loop(
        [&] {
          now = b.load(counter);
          return b.op("SLessThan", b.getI1Type(),
                      {now, b.values.lookup(op.getUpperBound())});
        },
        [&] {
          b.values.map(op.getInductionVar(), now);
          read(state, op.getRegionIterArgs());
          convert(*op.getBody(), state);
          b.store(counter, b.op("IAdd", {now, b.values.lookup(op.getStep())}));
        });
    read(state, op.getResults());
  }

  void convert(scf::WhileOp op) {
    Values state = declare(op.getOperandTypes());
    Values results = declare(op.getResultTypes());
    write(state, op.getInits());
    b.loop(
        [&] {
          read(state, op.getBeforeArguments());
          convert(*op.getBeforeBody());
          write(results, op.getConditionOp().getArgs());
          return b.values.lookup(op.getConditionOp().getCondition());
        },
        [&] {
          read(results, op.getAfterArguments());
          convert(*op.getAfterBody(), state);
        });
    read(results, op.getResults());
  }

  NamedAttribute orderAllMemory() {
    using Semantics = spirv::MemorySemantics;
    Semantics all = Semantics::AcquireRelease | Semantics::UniformMemory |
                    Semantics::WorkgroupMemory;
    if (b.hasMemoryModel)
      all = all | Semantics::MakeAvailable | Semantics::MakeVisible;
    return b.semantics("memory_semantics", all);
  }

  void convert(InstructionOp op) {
    Values inputs;
    for (Value input : op.getInputs())
      inputs.push_back(b.values.lookup(input));
    Value result =
        b.op(op.getText(), op.getNumResults() != 0 ? op.getType(0) : Type(),
             inputs, op->getDiscardableAttrDictionary().getValue());
    b.values.map(op.getResults(), ValueRange(result));
  }

  void barrier(spirv::Scope scope) {
    if (scope == spirv::Scope::Subgroup)
      b.require(Capability::GroupNonUniform);
    b.op("ControlBarrier", Type(), {},
         {b.scope("execution_scope", scope), b.scope("memory_scope", scope),
          orderAllMemory()});
  }

  void convert(FenceOp op) {
    b.op("MemoryBarrier", Type(), {},
         {b.scope("memory_scope", op.getScope() == Scope::Device
                                      ? spirv::Scope::Device
                                      : spirv::Scope::Workgroup),
          orderAllMemory()});
  }

  Value subgroupOp(StringRef name, Type type, ValueRange operands) {
    b.require(Capability::GroupNonUniform);
    return b.op(name, type, operands,
                {b.scope("execution_scope", spirv::Scope::Subgroup)});
  }

  Value getPlaceInSubgroup() {
    return b.loadBuiltIn(BuiltIn::SubgroupLocalInvocationId, b.getI32Type());
  }

  /// A wider subgroup is split into warps, each of which reads only itself.
  bool splitsSubgroups() const { return b.arch.subgroupSize > kWarpSize; }

  void convert(gpu::ShuffleOp op) {
    b.require(Capability::GroupNonUniformShuffle);
    Value value = b.values.lookup(op.getValue());
    Value own = getPlaceInSubgroup(), first;
    if (splitsSubgroups()) {
      first = b.op("BitwiseAnd", {own, b.i32(-kWarpSize)});
      own = b.op("ISub", {own, first});
    }
    // In the order of `gpu::ShuffleMode`, whose last names the lane itself.
    static constexpr StringLiteral kSteps[] = {"BitwiseXor", "IAdd", "ISub"};
    Value source = b.values.lookup(op.getOffset());
    if (op.getMode() != gpu::ShuffleMode::IDX)
      source = b.op(kSteps[static_cast<size_t>(op.getMode())], {own, source});
    Value lane = b.op("BitwiseAnd", {source, b.i32(kWarpSize - 1)});
    Value place = first ? b.op("IAdd", {first, lane}) : lane;
    b.values.map(op.getResults(),
                 Values{subgroupOp("GroupNonUniformShuffle", value.getType(),
                                   {value, place}),
                        b.op("IEqual", b.getI1Type(), {lane, source})});
  }

  /// An i32 with a bit for each lane of the thread's warp.
  Value pollWarp(Value condition) {
    b.require(Capability::GroupNonUniformBallot);
    Value words = subgroupOp("GroupNonUniformBallot",
                             VectorType::get(4, b.getI32Type()), condition);
    if (!splitsSubgroups())
      return b.extract(words, 0);
    Value warp = b.op("UDiv", {getPlaceInSubgroup(), b.i32(kWarpSize)});
    return b.op("VectorExtractDynamic", b.getI32Type(), {words, warp});
  }

  Value vote(VoteOp op) {
    Value condition = b.values.lookup(op.getCondition());
    bool isAny = op.getKind() == VoteKind::Any;
    if (splitsSubgroups()) {
      Value lanes =
          pollWarp(isAny ? condition : b.op("LogicalNot", {condition}));
      return b.op(isAny ? "INotEqual" : "IEqual", op.getType(),
                  {lanes, b.i32(0)});
    }
    b.require(Capability::GroupNonUniformVote);
    return subgroupOp(isAny ? "GroupNonUniformAny" : "GroupNonUniformAll",
                      op.getType(), condition);
  }

  Value ballot(BallotOp op) {
    return b.resize(pollWarp(b.values.lookup(op.getCondition())), op.getType());
  }

  SpirVBuilder &b;
  MemoryConverter memory;
};

} // namespace

static void dropUnusedArguments(gpu::GPUFuncOp kernel) {
  llvm::BitVector unused;
  for (auto [i, argument] : llvm::enumerate(kernel.getArguments()))
    unused.push_back(argument.use_empty() &&
                     !kernel.getArgAttr(i, kAssumedAttribute));
  // Only a type that cannot lose arguments makes this fail.
  (void)kernel.eraseArguments(unused);
}

static void convertKernel(SpirVBuilder &b, gpu::GPUFuncOp kernel) {
  b.setLoc(kernel.getLoc());
  std::optional<ArrayRef<int32_t>> block = kernel.getKnownBlockSize();
  if (!block &&
      !kernel->getParentOfType<ModuleOp>()->hasAttr(kOpenBlockAttribute)) {
    b.refuse(Refusal::Argument)
        << "a Vulkan shader has a fixed block size; give kernel '"
        << kernel.getName() << "' a 'block [X, Y, Z]', or pass --block=X,Y,Z"
        << " (to a pipeline of sarek-opt, =block=X,Y,Z)";
    return;
  }
  if (!b.arch.hasWarps() && (containsOp<gpu::ShuffleOp>(kernel) ||
                             containsOp(kernel, synchronizesWarp))) {
    b.refuse(Refusal::Unsupported)
        << "the target's subgroups cannot do warp ops; run "
           "--sarek-emulate-warps first";
    return;
  }
  dropUnusedArguments(kernel);
  fitWideAccesses(kernel);
  if (failed(legalizeForVulkan(kernel, b.arch)) ||
      failed(avoidDriverBugs(kernel, b.arch)))
    return b.noteRefusal();
  b.startKernel(kernel.getName());
  // Declaring it is what lets the launch choose, whether or not it is read.
  if (!block)
    b.loadBuiltIn(BuiltIn::WorkgroupSize, VectorType::get(3, b.getI32Type()));
  KernelConverter(b, kernel).convert(kernel.front());
  b.finishKernel(block.value_or(ArrayRef<int32_t>({1, 1, 1})));
}

namespace {
struct ConvertSarekToSpirVPass
    : impl::ConvertSarekToSpirVPassBase<ConvertSarekToSpirVPass> {
  using ConvertSarekToSpirVPassBase::ConvertSarekToSpirVPassBase;

  void runOnOperation() override {
    llvm::Expected<VulkanArch> target = VulkanArch::parse(arch);
    if (!target) {
      emitError(getOperation().getLoc(), toString(target.takeError()));
      return signalPassFailure();
    }
    for (gpu::GPUModuleOp module :
         collectOps<gpu::GPUModuleOp>(getOperation())) {
      if (!module.getName().starts_with("sarek_kernels"))
        continue;
      if (failed(requireCoreForm(module)))
        return signalPassFailure();
      SpirVBuilder b(module, *target);
      for (gpu::GPUFuncOp kernel : module.getOps<gpu::GPUFuncOp>())
        convertKernel(b, kernel);
      if (failed(b.finishModule()))
        return signalPassFailure();
      module.erase();
    }
  }
};
} // namespace

} // namespace sarek
