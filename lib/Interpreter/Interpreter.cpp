// Decodes a kernel, binds a launch's arguments to it, and runs it.

#include "Decoder.h"
#include "sarek-abi/StridedView.h"
#include "sarek/Dialect/Layout.h"

namespace sarek::interpreter {

namespace {
/// A buffer that the launch passes, and the addresses that it spans.
struct Buffer {
  Array array;
  abi::ByteRange range;
  bool written = false;
};

/// The registers that each thread starts with, and the buffers behind them.
class Arguments {
public:
  void addValue(const Encoding &encoding, const Argument &argument) {
    encoding.read(argument.data,
                  append(llvm::divideCeil(encoding.getSize(), sizeof(Bits))));
  }

  void addBuffer(MemRefType type, const Argument &argument, bool written) {
    auto address = std::bit_cast<Bits>(argument.data);
    abi::StridedView view(argument.shape.size(), argument.shape.data(),
                          argument.strides.data(),
                          getByteSize(type.getElementType()));
    Buffer &buffer =
        buffers.emplace_back(Buffer{{}, view.getRange().at(address), written});
    MemRef memref(append(MemRef::getRegisterCount(type.getRank())));
    memref.pointAt(&buffer.array, address);
    for (auto [axis, size, stride] :
         llvm::enumerate(argument.shape, argument.strides)) {
      memref.size(axis) = size;
      memref.stride(axis) = stride;
    }
  }

  /// Only memory that some argument can write needs a shadow.
  void watchWrittenMemory() {
    for (Buffer &buffer : buffers)
      buffer.array.watched = llvm::any_of(buffers, [&](const Buffer &other) {
        return other.written && other.range.overlaps(buffer.range);
      });
  }

  ArrayRef<Bits> getRegisters() const { return registers; }

private:
  Bits *append(size_t count) {
    registers.append(count, 0);
    return registers.end() - count;
  }

  SmallVector<Bits> registers;
  std::deque<Buffer> buffers;
};
} // namespace

static bool isWithin(Dim3 position, Dim3 sizes) {
  return std::ranges::equal(position, sizes,
                            [](int32_t coordinate, int32_t size) {
                              return coordinate >= 0 && coordinate < size;
                            });
}

static std::optional<std::string> checkLaunch(KernelOp kernel,
                                              const Launch &launch) {
  auto [x, y, z] = launch.block;
  if (*llvm::min_element(launch.grid) < 0 || std::min({x, y, z}) < 1 ||
      std::max({x, y, z}) > kMaxBlockThreads || x * y * z > kMaxBlockThreads)
    return makeError(kernel, "a launch needs a grid that is not negative, and "
                             "a block of 1 to " +
                                 Twine(kMaxBlockThreads) + " threads");
  if (launch.traced && (!isWithin(launch.traced->block, launch.grid) ||
                        !isWithin(launch.traced->thread, launch.block)))
    return makeError(kernel, "the traced thread is outside the launch, whose "
                             "grid is " +
                                 spell(launch.grid) + " and block " +
                                 spell(launch.block));
  if (kernel.getWarpSize().value_or(kWarpSize) != kWarpSize)
    return makeError(
        kernel, "the kernel demands warps of " + Twine(*kernel.getWarpSize()) +
                    " threads, but the interpreter's have " + Twine(kWarpSize));
  size_t typeCount = getTypeParams(kernel).size();
  if (launch.typeArguments.size() != typeCount ||
      launch.arguments.size() != kernel.getNumArguments())
    return makeError(
        kernel, "a launch needs " + Twine(typeCount) + " type arguments and " +
                    Twine(kernel.getNumArguments()) + " arguments");
  return std::nullopt;
}

std::optional<std::string> run(KernelOp kernel, const Launch &launch) {
  if (std::optional<std::string> error = checkLaunch(kernel, launch))
    return error;
  Program program(kernel, launch.traced && launch.trace);
  const Function &entry = program.decode(kernel, launch.typeArguments);
  if (program.error)
    return program.error;

  TypeBindings bindings(getTypeParams(kernel), launch.typeArguments);
  Arguments arguments;
  for (auto [parameter, argument] :
       llvm::zip(kernel.getArguments(), launch.arguments)) {
    Type type = bindings.applyToValue(parameter.getType());
    auto buffer = dyn_cast<MemRefType>(type);
    if (!buffer) {
      arguments.addValue(program.getEncoding(type), argument);
      continue;
    }
    if (std::ssize(argument.shape) != buffer.getRank() ||
        std::ssize(argument.strides) != buffer.getRank())
      return makeError(kernel, "argument " + Twine(parameter.getArgNumber()) +
                                   " needs a shape and strides of rank " +
                                   Twine(buffer.getRank()));
    arguments.addBuffer(buffer, argument,
                        program.calls.mayBeWritten(parameter));
  }
  arguments.watchWrittenMemory();
  return Machine(program, kernel, launch).run(entry, arguments.getRegisters());
}

} // namespace sarek::interpreter
