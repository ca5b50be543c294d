// Builds the functions through which host code runs pipelines.

#include "Calls.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "sarek-abi/NumberTypes.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/NumberTypes.h"

namespace sarek {

bool isHostType(Type type) {
  auto array = dyn_cast<MemRefType>(type);
  return findNumberType(array ? array.getElementType() : type);
}

CallBuilder::CallBuilder(ModuleOp module, SymbolTable &symbols, StringRef bytes,
                         bool isBundle)
    : module(module), symbols(symbols),
      pointer(LLVM::LLVMPointerType::get(module.getContext())),
      imageSize(std::ssize(bytes)) {
  Emitter b = atStart();
  Type size = b.getI64Type();
  image = addBytes("sarek_image", bytes);
  state = LLVM::GlobalOp::create(b, size, /*isConstant=*/false,
                                 LLVM::Linkage::Internal, "sarek_state",
                                 b.getI64IntegerAttr(0));
  symbols.insert(state);
  call = declare(isBundle ? "sarekCallBundle" : "sarekCallSource", pointer,
                 {pointer, pointer, size, pointer, pointer, size});
  report = declare("sarekCallReport", b.getI32Type(), pointer);
}

Emitter CallBuilder::atStart() {
  Emitter b(module.getLoc(), module.getContext());
  b.setInsertionPointToStart(module.getBody());
  return b;
}

LLVM::GlobalOp CallBuilder::addBytes(StringRef name, StringRef bytes) {
  Emitter b = atStart();
  auto global = LLVM::GlobalOp::create(
      b, LLVM::LLVMArrayType::get(b.getI8Type(), bytes.size()),
      /*isConstant=*/true, LLVM::Linkage::Internal, name,
      b.getStringAttr(bytes));
  symbols.insert(global);
  return global;
}

LLVM::LLVMFuncOp CallBuilder::declare(StringRef name, Type result,
                                      ArrayRef<Type> inputs) {
  if (auto known = symbols.lookup<LLVM::LLVMFuncOp>(name))
    return known;
  Emitter b = atStart();
  auto function = LLVM::LLVMFuncOp::create(
      b, name, LLVM::LLVMFunctionType::get(result, inputs));
  symbols.insert(function);
  return function;
}

Value CallBuilder::getText(Emitter &b, StringRef text) {
  LLVM::GlobalOp &global = texts[text];
  if (!global)
    global = addBytes("sarek_text", text.str() + '\0');
  return LLVM::AddressOfOp::create(b, global);
}

/// Each of `words` takes eight bytes.
Value CallBuilder::putOnStack(Emitter &b, ValueRange words) {
  Type word = b.getI64Type();
  Value start =
      LLVM::AllocaOp::create(b, pointer, word, b.i64(std::ssize(words) + 1));
  for (auto [i, value] : llvm::enumerate(words)) {
    Value place =
        LLVM::GEPOp::create(b, pointer, word, start,
                            ArrayRef{LLVM::GEPArg(static_cast<int32_t>(i))});
    LLVM::StoreOp::create(
        b, value.getType().isIndex() ? b.resize(value, word, true) : value,
        place);
  }
  return start;
}

/// The values that, stored eight bytes apart, give the bytes of a number.
static Values toWords(Emitter &b, Value number) {
  if (number.getType().isInteger(1))
    return {b.resize(number, b.getI8Type(), /*isSigned=*/false)};
  auto pair = dyn_cast<ComplexType>(number.getType());
  if (!pair)
    return {number};
  Value re = complex::ReOp::create(b, pair.getElementType(), number);
  Value im = complex::ImOp::create(b, pair.getElementType(), number);
  if (pair.getElementType().isF64())
    return {re, im};
  auto widen = [&](Value part) {
    return b.resize(b.bitcast(part, b.getI32Type()), b.getI64Type(), false);
  };
  Value low = widen(re), high = widen(im);
  return {b.bitOr(low, arith::ShLIOp::create(b, high, b.i64(32)))};
}

/// The members of a `SarekCallArgument`.
Values CallBuilder::describe(Emitter &b, Value argument, bool isUnsigned) {
  auto array = dyn_cast<MemRefType>(argument.getType());
  Type element = array ? array.getElementType() : argument.getType();
  Value type = getText(b, findNumberType(element, isUnsigned)->name);
  if (!array) {
    Value none = b.i64(0);
    return {type, putOnStack(b, toWords(b, argument)), b.i64(-1), none, none};
  }
  auto layout = memref::ExtractStridedMetadataOp::create(b, argument);
  Value base = memref::ExtractAlignedPointerAsIndexOp::create(b, argument);
  // Left to fold, these would make constants that `--convert-to-llvm` misses.
  auto get = [&](ArrayRef<OpFoldResult> numbers) {
    return getValueOrCreateConstantIndexOp(b, b.getLoc(), numbers);
  };
  Value offset = get(layout.getConstifiedMixedOffset()).front();
  return {type, b.add(base, b.mul(offset, getByteSize(element))),
          b.i64(array.getRank()),
          putOnStack(b, get(layout.getConstifiedMixedSizes())),
          putOnStack(b, get(layout.getConstifiedMixedStrides()))};
}

void CallBuilder::replace(PipelineOp pipeline) {
  Emitter b(pipeline);
  auto function =
      func::FuncOp::create(b, pipeline.getName(), pipeline.getFunctionType());
  function.setVisibility(pipeline.getVisibility());
  function->setDiscardableAttrs(pipeline->getDiscardableAttrDictionary());
  b.setInsertionPointToStart(function.addEntryBlock());
  Values words;
  for (BlockArgument argument : function.getArguments())
    words.append(
        describe(b, argument,
                 pipeline.getArgAttr(argument.getArgNumber(),
                                     SarekDialect::kUnsigned) != nullptr));
  Values inputs{LLVM::AddressOfOp::create(b, state),
                LLVM::AddressOfOp::create(b, image),
                b.i64(imageSize),
                getText(b, pipeline.getName()),
                putOnStack(b, words),
                b.i64(function.getNumArguments())};
  Value error = LLVM::CallOp::create(b, call, inputs).getResult();
  Value code = LLVM::CallOp::create(b, report, error).getResult();
  cf::AssertOp::create(b, b.compare(Predicate::eq, code, 0),
                       ("pipeline '" + pipeline.getName() + "' failed").str());
  func::ReturnOp::create(b);
  symbols.erase(pipeline);
  symbols.insert(function);
}

} // namespace sarek
