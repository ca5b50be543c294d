// Gives a kernel a parameter for each tensor map that it uses.

#include "TensorMaps.h"
#include "Tiles.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/ADT/StringMap.h"

namespace sarek::cuda {

/// Gives text such as "%0 2 128 64 %1 %2 4096", where `%` marks a slot.
static std::string spellRecipe(InstructionOp map) {
  auto spell = [](Value value) {
    auto slot = dyn_cast<BlockArgument>(value);
    return slot ? "%" + std::to_string(slot.getArgNumber())
                : std::to_string(*getConstant(value));
  };
  std::string text =
      spell(map.getInputs()[0].getDefiningOp<AddressOp>().getBuffer());
  for (int64_t number :
       map->getAttrOfType<DenseI64ArrayAttr>(kBoxAttribute).asArrayRef())
    text += " " + std::to_string(number);
  for (Value number : map.getInputs().drop_front())
    text += " " + spell(number);
  return text;
}

unsigned addTensorMaps(gpu::GPUFuncOp kernel) {
  llvm::StringMap<Value> addresses;
  Emitter b(&kernel.front().front());
  for (InstructionOp map : collectOps<InstructionOp>(kernel)) {
    if (!isTensorMap(map))
      continue;
    std::string recipe = spellRecipe(map);
    Value &address = addresses[recipe];
    if (!address) {
      (void)kernel.insertArgument(kernel.getNumArguments(),
                                  LLVM::LLVMPointerType::get(b.getContext()),
                                  {}, map.getLoc());
      address = LLVM::PtrToIntOp::create(b, b.getI64Type(),
                                         kernel.getArguments().back());
      emitPtx(b, "prefetch.tensormap [$0]; // sarek.tensor_map " + recipe,
              address);
    }
    replaceOp(map, address);
  }
  return addresses.size();
}

void describeTensorMaps(FunctionOpInterface kernel, unsigned count) {
  constexpr int64_t kBytes = 128, kAlignment = 64;
  Builder b(kernel);
  for (BlockArgument map : kernel.getArguments().take_back(count))
    kernel.setArgAttrs(
        map.getArgNumber(),
        {{LLVM::LLVMDialect::getByValAttrName(),
          TypeAttr::get(LLVM::LLVMArrayType::get(b.getI8Type(), kBytes))},
         {LLVM::LLVMDialect::getAlignAttrName(),
          b.getI64IntegerAttr(kAlignment)},
         {NVVM::NVVMDialect::getGridConstantAttrName(), b.getUnitAttr()}});
}

} // namespace sarek::cuda
