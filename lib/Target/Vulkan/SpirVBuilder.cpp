// Builds ops of the spirv dialect, and keeps the list of what they need.

#include "SpirVBuilder.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/NumberTypes.h"

namespace sarek {
using spirv::Capability;
using spirv::StorageClass;

Operation *SpirVBuilder::createOp(StringRef name, TypeRange types,
                                  ValueRange operands,
                                  ArrayRef<NamedAttribute> attributes,
                                  BlockRange successors, bool hasRegion) {
  OperationState state(getLoc(), ("spirv." + name).str(), operands, types,
                       attributes, successors);
  if (hasRegion)
    state.addRegion();
  return OpBuilder::create(state);
}

SpirVBuilder::SpirVBuilder(Operation *anchor, const VulkanArch &arch)
    : ImplicitLocOpBuilder(anchor->getLoc(), anchor), arch(arch),
      hasMemoryModel(containsOp<InstructionOp>(anchor)) {
  module = createOp(
      "module", {}, {},
      {{"addressing_model",
        getAttr<spirv::AddressingModelAttr>(
            spirv::AddressingModel::PhysicalStorageBuffer64)},
       {"memory_model", getAttr<spirv::MemoryModelAttr>(
                            hasMemoryModel ? spirv::MemoryModel::Vulkan
                                           : spirv::MemoryModel::GLSL450)}},
      {}, /*hasRegion=*/true);
  module->getRegion(0).emplaceBlock();
  require(Capability::Shader);
  require(Capability::PhysicalStorageBufferAddresses);
  if (hasMemoryModel) {
    require(Capability::VulkanMemoryModel);
    require(Capability::VulkanMemoryModelDeviceScope);
  }
}

LogicalResult SpirVBuilder::finishModule() {
  SmallVector<spirv::Extension> extensions;
  if (capabilities.contains(Capability::AtomicFloat32AddEXT))
    extensions.push_back(spirv::Extension::SPV_EXT_shader_atomic_float_add);
  if (capabilities.contains(Capability::CooperativeMatrixKHR))
    extensions.push_back(spirv::Extension::SPV_KHR_cooperative_matrix);
  if (capabilities.contains(Capability::BFloat16TypeKHR))
    extensions.push_back(spirv::Extension::SPV_KHR_bfloat16);
  module->setAttr("vce_triple",
                  spirv::VerCapExtAttr::get(spirv::Version::V_1_5,
                                            capabilities.getArrayRef(),
                                            extensions, getContext()));
  return failure(refused);
}

void SpirVBuilder::startKernel(StringRef name) {
  kernelName = getStringAttr(name);
  setInsertionPointToEnd(&module->getRegion(0).front());
  kernel = createOp("func", {}, {},
                    {{"sym_name", kernelName},
                     {"function_type", TypeAttr::get(getFunctionType({}, {}))},
                     {"function_control", getAttr<spirv::FunctionControlAttr>(
                                              spirv::FunctionControl::None)}},
                    {}, /*hasRegion=*/true);
  createBlock(&kernel->getRegion(0));
  interface.clear();
  usedTypes.clear();
  builtIns.clear();
}

void SpirVBuilder::addExecutionMode(spirv::ExecutionMode mode,
                                    ArrayRef<int32_t> operands) {
  op("ExecutionMode", Type(), {},
     {{"fn", FlatSymbolRefAttr::get(kernelName)},
      {"execution_mode", getAttr<spirv::ExecutionModeAttr>(mode)},
      {"values", getI32ArrayAttr(operands)}});
}

void SpirVBuilder::addFloatControls() {
  using enum VulkanFeature;
  using Mode = spirv::ExecutionMode;
  if (!usedTypes.contains(getF32Type()) && !usedTypes.contains(getF64Type()))
    return;
  auto add = [&](Mode mode, Capability capability, VulkanFeature narrow,
                 VulkanFeature wide) {
    for (auto [feature, width] : {std::pair(narrow, 32), std::pair(wide, 64)})
      if (arch.has(feature)) {
        require(capability);
        addExecutionMode(mode, width);
      }
  };
  add(Mode::DenormPreserve, Capability::DenormPreserve, Denorm32, Denorm64);
  add(Mode::RoundingModeRTE, Capability::RoundingModeRTE, Rte32, Rte64);
  add(Mode::SignedZeroInfNanPreserve, Capability::SignedZeroInfNanPreserve,
      InfNan32, InfNan64);
}

void SpirVBuilder::finishKernel(ArrayRef<int32_t> block) {
  op("Return", Type(), {});
  setInsertionPointAfter(kernel);
  op("EntryPoint", Type(), {},
     {{"execution_model",
       getAttr<spirv::ExecutionModelAttr>(spirv::ExecutionModel::GLCompute)},
      {"fn", FlatSymbolRefAttr::get(kernelName)},
      {"interface", getArrayAttr(interface)}});
  addExecutionMode(spirv::ExecutionMode::LocalSize, block);
  addFloatControls();
}

InFlightDiagnostic SpirVBuilder::refuse(Refusal refusal) {
  InFlightDiagnostic error = sarek::refuse(getLoc(), refusal);
  if (std::exchange(refused, true))
    error.abandon();
  return error;
}

void SpirVBuilder::require(Capability capability, VulkanFeature feature,
                           StringRef what) {
  require(capability);
  if (!arch.has(feature))
    refuse(Refusal::Unsupported)
        << what << " need the feature '" << getName(feature) << "' ("
        << getVulkanName(feature) << "), which the target lacks";
}

void SpirVBuilder::requireType(Type type) {
  if (isa<spirv::CooperativeMatrixType>(type)) {
    require(Capability::CooperativeMatrixKHR);
    if (getElementTypeOrSelf(type).isF16())
      require(Capability::Float16, VulkanFeature::Float16, "matrices of f16");
    if (getElementTypeOrSelf(type).isBF16()) {
      require(Capability::BFloat16TypeKHR);
      require(Capability::BFloat16CooperativeMatrixKHR);
    }
  }
  type = getElementTypeOrSelf(type);
  if (!usedTypes.insert(type).second)
    return;
  if (type.isF64())
    require(Capability::Float64, VulkanFeature::Float64, "f64 values");
  else if (type.isInteger(64))
    require(Capability::Int64, VulkanFeature::Int64,
            "addresses and 64-bit integers");
  else if (type.isInteger(16))
    require(Capability::Int16, VulkanFeature::Int16, "16-bit values");
  else if (type.isInteger(8))
    require(Capability::Int8, VulkanFeature::Int8, "8-bit values");
}

Type SpirVBuilder::convertType(Type type) {
  if (auto wide = dyn_cast<VectorType>(type))
    return wide.clone(convertType(wide.getElementType()));
  if (type.isIndex())
    return getI32Type();
  return isNarrowFloat(type) ? getIntegerType(getBitWidth(type)) : type;
}

Value SpirVBuilder::op(StringRef name, Type type, ValueRange operands,
                       ArrayRef<NamedAttribute> attributes) {
  if (!type) {
    createOp(name, {}, operands, attributes);
    return {};
  }
  requireType(type);
  return createOp(name, type, operands, attributes)->getResult(0);
}

Value SpirVBuilder::constant(Type type, int64_t value) {
  APInt bits = APInt(64, value, true).trunc(getBitWidth(type));
  return op("Constant", type, {}, {{"value", getIntegerAttr(type, bits)}});
}

Value SpirVBuilder::resize(Value value, Type type, bool isSigned) {
  Type from = value.getType();
  if (from == type)
    return value;
  if (from.isInteger(1))
    return op("Select", type,
              {value, constant(type, isSigned ? -1 : 1), constant(type, 0)});
  if (type.isInteger(1))
    return op(
        "INotEqual", type,
        {op("BitwiseAnd", {value, constant(from, 1)}), constant(from, 0)});
  return op(isSigned ? "SConvert" : "UConvert", type, value);
}

Value SpirVBuilder::bitcast(Value value, Type type) {
  return value.getType() == type ? value : op("Bitcast", type, value);
}

Value SpirVBuilder::extract(Value vector, int32_t position) {
  return op("CompositeExtract", getElementTypeOrSelf(vector), vector,
            {{"indices", getI32ArrayAttr(position)}});
}

Value SpirVBuilder::variable(Type type, Attribute initializer) {
  InsertionGuard guard(*this);
  setInsertionPointToStart(&kernel->getRegion(0).front());
  Values operands;
  if (initializer)
    operands.push_back(op("Constant", type, {}, {{"value", initializer}}));
  return op("Variable", spirv::PointerType::get(type, StorageClass::Function),
            operands,
            {{"storage_class",
              getAttr<spirv::StorageClassAttr>(StorageClass::Function)}});
}

Value SpirVBuilder::global(StringRef name, Type type, StorageClass storage,
                           StringRef builtIn) {
  InsertionGuard guard(*this);
  Type pointer = spirv::PointerType::get(type, storage);
  // `_x` is followed by hex digits in the symbol of any kernel.
  StringAttr symbol = getStringAttr(kernelName.strref() + "_xs" +
                                    Twine(interface.size()) + "_" + name);
  SmallVector<NamedAttribute> attributes{{"sym_name", symbol},
                                         {"type", TypeAttr::get(pointer)}};
  if (!builtIn.empty())
    attributes.emplace_back("built_in", getStringAttr(builtIn));
  setInsertionPoint(kernel);
  op("GlobalVariable", Type(), {}, attributes);
  interface.push_back(FlatSymbolRefAttr::get(symbol));
  setInsertionPointToStart(&kernel->getRegion(0).front());
  return op("mlir.addressof", pointer, {}, {{"variable", interface.back()}});
}

Value SpirVBuilder::loadBuiltIn(spirv::BuiltIn builtIn, Type type) {
  Value &pointer = builtIns[builtIn];
  StringRef name = stringifyBuiltIn(builtIn);
  if (!pointer)
    pointer = global(name, type, StorageClass::Input, name);
  return load(pointer);
}

Value SpirVBuilder::member(Value pointer, Type type, ValueRange path) {
  Values operands{pointer};
  llvm::append_range(operands, path);
  auto storage = cast<spirv::PointerType>(pointer.getType()).getStorageClass();
  return op("AccessChain", spirv::PointerType::get(type, storage), operands);
}

SmallVector<NamedAttribute> SpirVBuilder::describeAccess(Value pointer,
                                                         int64_t alignment) {
  using spirv::MemoryAccess;
  SmallVector<NamedAttribute> attributes;
  MemoryAccess access = MemoryAccess::None;
  if (alignment != 0) {
    access = MemoryAccess::Aligned;
    attributes.emplace_back("alignment", getI32IntegerAttr(alignment));
  }
  if (hasMemoryModel &&
      (coherent.contains(pointer) ||
       cast<spirv::PointerType>(pointer.getType()).getStorageClass() ==
           StorageClass::Workgroup))
    access = access | MemoryAccess::NonPrivatePointer;
  if (access != MemoryAccess::None)
    attributes.emplace_back("memory_access",
                            getAttr<spirv::MemoryAccessAttr>(access));
  return attributes;
}

Value SpirVBuilder::load(Value pointer, int64_t alignment) {
  return op("Load",
            cast<spirv::PointerType>(pointer.getType()).getPointeeType(),
            pointer, describeAccess(pointer, alignment));
}

void SpirVBuilder::store(Value pointer, Value value, int64_t alignment) {
  op("Store", Type(), {pointer, value}, describeAccess(pointer, alignment));
}

NamedAttribute SpirVBuilder::scope(StringRef name, spirv::Scope value) {
  return {name, getAttr<spirv::ScopeAttr>(value)};
}

NamedAttribute SpirVBuilder::semantics(StringRef name,
                                       spirv::MemorySemantics value) {
  return {name, getAttr<spirv::MemorySemanticsAttr>(value)};
}

void SpirVBuilder::branch(Block *target) {
  createOp("Branch", {}, {}, {}, target);
}

void SpirVBuilder::branch(Value condition, Block *whenTrue, Block *whenFalse) {
  createOp("BranchConditional", {}, condition,
           {{"operandSegmentSizes", getDenseI32ArrayAttr({1, 0, 0})}},
           {whenTrue, whenFalse});
}

/// The last block is the merge block. Inserts into the first.
SmallVector<Block *, 5> SpirVBuilder::addBlocks(Operation *construct,
                                                unsigned count) {
  Region &region = construct->getRegion(0);
  SmallVector<Block *, 5> blocks;
  while (blocks.size() < count)
    blocks.push_back(createBlock(&region, region.end()));
  op("mlir.merge", Type(), {});
  setInsertionPointToEnd(blocks.front());
  return blocks;
}

void SpirVBuilder::ifElse(Value condition, function_ref<void()> whenTrue,
                          function_ref<void()> whenFalse) {
  Operation *selection = createOp(
      "mlir.selection", {}, {},
      {{"selection_control",
        getAttr<spirv::SelectionControlAttr>(spirv::SelectionControl::None)}},
      {}, /*hasRegion=*/true);
  InsertionGuard guard(*this);
  auto blocks = addBlocks(selection, whenFalse ? 4 : 3);
  branch(condition, blocks[1], blocks[2]);
  auto fill = [&](Block *block, function_ref<void()> side) {
    setInsertionPointToEnd(block);
    side();
    branch(blocks.back());
  };
  fill(blocks[1], whenTrue);
  if (whenFalse)
    fill(blocks[2], whenFalse);
}

void SpirVBuilder::loop(function_ref<Value()> test, function_ref<void()> body) {
  Operation *construct =
      createOp("mlir.loop", {}, {},
               {{"loop_control",
                 getAttr<spirv::LoopControlAttr>(spirv::LoopControl::None)}},
               {}, /*hasRegion=*/true);
  InsertionGuard guard(*this);
  auto blocks = addBlocks(construct, 5);
  Block *header = blocks[1], *inside = blocks[2], *latch = blocks[3];
  branch(header);
  setInsertionPointToEnd(header);
  branch(test(), inside, blocks.back());
  setInsertionPointToEnd(inside);
  body();
  branch(latch);
  setInsertionPointToEnd(latch);
  branch(header);
}

} // namespace sarek
