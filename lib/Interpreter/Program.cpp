// A kernel and its functions, decoded into instructions over registers.

#include "Decoder.h"
#include "sarek/Dialect/Locations.h"

namespace sarek::interpreter {

void MemRef::cover(Array &array, ArrayRef<int64_t> shape) const {
  pointAt(&array, std::bit_cast<Bits>(array.bytes.data()));
  Bits elements = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    size(axis) = shape[axis];
    stride(axis) = elements;
    elements *= shape[axis];
  }
}

const Function &Program::decode(KernelOp kernel, ArrayRef<Type> typeArguments) {
  const Function &entry = request(kernel, typeArguments, nullptr);
  // Depth first, so that an endless instantiation soon reaches its limit.
  while (!pending.empty() && !error)
    Decoder(*this, *pending.pop_back_val()).decodeBody();
  return entry;
}

const Function &Program::request(FunctionOpInterface op,
                                 ArrayRef<Type> typeArguments,
                                 const Function *requester) {
  SmallVector<Function *> &known = instances[op];
  for (Function *function : known)
    if (llvm::equal(function->typeArguments, typeArguments))
      return *function;
  Function &function = functions.emplace_back();
  function.op = op;
  function.typeArguments.assign(typeArguments);
  function.requester = requester;
  function.cycle = calls.getCycle(op);
  known.push_back(&function);
  pending.push_back(&function);
  return function;
}

const Encoding &Program::getEncoding(Type type) {
  std::unique_ptr<Encoding> &encoding = encodings[type];
  if (!encoding)
    encoding = std::make_unique<Encoding>(type);
  return *encoding;
}

std::string makeError(Operation *op, const Twine &text) {
  return (describeLocation(op->getLoc()) + ": error: " + text).str();
}

std::string makeNote(Operation *op, const Twine &text) {
  return ("\n" + describeLocation(op->getLoc()) + ": note: " + text).str();
}

} // namespace sarek::interpreter
