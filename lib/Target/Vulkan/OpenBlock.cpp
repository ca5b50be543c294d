// Makes a shader's block size three specialization constants, which MLIR cannot
// express: it has no way to decorate a constant as a built-in.

#include "SpirV.h"

#include <spirv.hpp>

namespace sarek {

using Instruction = llvm::ArrayRef<uint32_t>;

static constexpr size_t kHeaderWords = 5, kBoundWord = 3;

static spv::Op getOpcode(Instruction instruction) {
  return static_cast<spv::Op>(instruction.front() & spv::OpCodeMask);
}

void openBlockSize(SpirVWords &words) {
  llvm::SmallVector<Instruction> instructions;
  for (auto rest = Instruction(words).drop_front(kHeaderWords); !rest.empty();
       rest = rest.drop_front(instructions.back().size()))
    instructions.push_back(
        rest.take_front(rest.front() >> spv::WordCountShift));

  SpirVWords out(words.begin(), words.begin() + kHeaderWords);
  auto emit = [&](spv::Op opcode, Instruction operands) {
    out.push_back((operands.size() + 1) << spv::WordCountShift | opcode);
    llvm::append_range(out, operands);
  };
  const Instruction *builtIn =
      llvm::find_if(instructions, [](Instruction each) {
        return getOpcode(each) == spv::OpDecorate &&
               each[2] == spv::DecorationBuiltIn &&
               each[3] == spv::BuiltInWorkgroupSize;
      });
  if (builtIn == instructions.end())
    return;
  uint32_t size = (*builtIn)[1], first = out[kBoundWord];
  out[kBoundWord] += 3;

  // What a pointer points to, and what a vector holds.
  llvm::DenseMap<uint32_t, uint32_t> inner;
  for (const Instruction &each : instructions) {
    spv::Op opcode = getOpcode(each);
    if (opcode == spv::OpTypePointer || opcode == spv::OpTypeVector)
      inner[each[1]] = each[opcode == spv::OpTypePointer ? 3 : 2];
    if (opcode == spv::OpEntryPoint) {
      // The variables come after the name, whose words could be any number.
      llvm::SmallVector<uint32_t> operands(each.drop_front());
      operands.erase(
          std::prev(llvm::find(llvm::reverse(operands), size).base()));
      emit(opcode, operands);
    } else if (opcode == spv::OpVariable && each[2] == size) {
      uint32_t vector = inner[each[1]];
      for (uint32_t axis = 0; axis < 3; ++axis)
        emit(spv::OpSpecConstant, {inner[vector], first + axis, 1});
      emit(spv::OpSpecConstantComposite,
           {vector, size, first, first + 1, first + 2});
    } else if (opcode == spv::OpLoad && each[3] == size) {
      emit(spv::OpCopyObject, each.slice(1, 3));
    } else {
      emit(opcode, each.drop_front());
    }
    if (&each == builtIn)
      for (uint32_t axis = 0; axis < 3; ++axis)
        emit(spv::OpDecorate, {first + axis, spv::DecorationSpecId, axis});
  }
  words = std::move(out);
}

} // namespace sarek
