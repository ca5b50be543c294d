// Runs a host program, and collects its launches in a schedule.

#include "Operations.h"

#include <algorithm>
#include <cstring>

namespace sarek::pipeline {

/// A schedule is whole before it starts, so a runaway loop must end here.
static constexpr size_t kMaxLaunches = 1 << 20, kMaxTrips = 1 << 24;

namespace {
class Evaluator {
public:
  Evaluator(std::span<void *const> kernels, std::vector<Operand> registers,
            Schedule &schedule)
      : kernels(kernels), registers(std::move(registers)), schedule(schedule) {}

  void run(const Body &body) {
    for (const Instruction &instruction : body.instructions) {
      current = &instruction;
      run(instruction);
    }
  }

  /// The instruction that failed.
  const Instruction *current = nullptr;

private:
  const Operand &get(size_t operand) const {
    return registers.at(current->operands.at(operand));
  }

  uint64_t getBits(size_t operand) const {
    const std::string &bytes = get(operand).value;
    uint64_t bits = 0;
    std::memcpy(&bits, bytes.data(), std::min(bytes.size(), sizeof bits));
    return bits;
  }

  Numbers getNumbers(size_t first) const {
    Numbers numbers;
    for (size_t i = first; i < current->operands.size(); ++i)
      numbers.push_back(static_cast<int64_t>(getBits(i)));
    return numbers;
  }

  Operand &getResult() { return registers.at(current->results.at(0)); }

  static void setBits(Operand &result, uint64_t bits) {
    result.value.assign(reinterpret_cast<const char *>(&bits), sizeof bits);
  }

  /// All are read before any is written.
  void assign(std::span<const uint32_t> targets,
              std::span<const uint32_t> sources) {
    std::vector<Operand> values;
    for (uint32_t source : sources)
      values.push_back(registers.at(source));
    for (size_t i = 0; i < targets.size(); ++i)
      registers.at(targets[i]) = std::move(values.at(i));
  }

  void compute(const Instruction &instruction) {
    using enum abi::Operator;
    abi::Operator kind = instruction.arithmetic;
    auto check = [](int64_t width) {
      if (width < 1 || width > 64)
        throw std::out_of_range("width");
      return static_cast<uint8_t>(width);
    };
    bool converts = kind == ResizeS || kind == ResizeU || kind == ResizeF ||
                    kind == IntToFloat;
    abi::Operation operation{
        kind, check(instruction.width),
        check(converts ? instruction.numbers.at(0) : instruction.width)};
    uint64_t a = abi::truncate(getBits(0), operation.width);
    uint64_t b = instruction.operands.size() > 1
                     ? abi::truncate(getBits(1), operation.width)
                     : 0;
    if (abi::dividesIntegers(kind) && b == 0)
      refuse("the host divides by zero");
    setBits(getResult(), abi::compute(operation, a, b));
  }

  void createTemp(const Instruction &instruction) {
    Operand temp;
    temp.temp = std::ssize(schedule.temps);
    temp.elementSize = instruction.numbers.at(0);
    temp.shape = getNumbers(0);
    schedule.temps.push_back(makeDense(temp));
    getResult() = std::move(temp);
  }

  bool isDisjoint(const Instruction &instruction) const {
    for (size_t i = 1; i < instruction.operands.size(); ++i)
      if (overlap(get(0), get(i)))
        return false;
    return !get(0).getView().mayOverlapItself();
  }

  void launch(const Instruction &instruction) {
    if (schedule.steps.size() == kMaxLaunches)
      throw Failure(SAREK_ERROR_LIMIT, abi::concat("one call may make at most ",
                                                   kMaxLaunches, " launches"));
    auto kernel = static_cast<size_t>(instruction.numbers.at(0));
    if (kernel >= kernels.size())
      throw std::out_of_range("kernel");
    Step step{kernels[kernel]};
    for (size_t axis = 0; axis < 3; ++axis) {
      step.size.grid[axis] = static_cast<int64_t>(getBits(axis));
      step.size.block[axis] = static_cast<int64_t>(getBits(3 + axis));
    }
    step.operands.reserve(instruction.types.size());
    for (const SarekType *type : instruction.types) {
      Operand &operand =
          step.operands.emplace_back(get(6 + step.operands.size()));
      operand.type = type;
      if (!operand.isArray())
        operand.value.resize(sarekTypeSize(type));
    }
    schedule.steps.push_back(std::move(step));
  }

  /// The counter never wraps, and a step that is not positive makes no trips.
  void loop(const Instruction &instruction) {
    int32_t width = std::clamp(instruction.width, 1, 64);
    auto read = [&](size_t operand) -> __int128 {
      if (instruction.opcode == Opcode::ForS)
        return abi::extend(getBits(operand), width);
      return abi::truncate(getBits(operand), width);
    };
    __int128 begin = read(0), end = read(1), step = read(2);
    Operand &counter = getResult();
    auto carried = std::span(instruction.results).subspan(1);
    assign(carried, std::span(instruction.operands).subspan(3));
    for (__int128 i = begin; step > 0 && i < end; i += step) {
      if (++trips > kMaxTrips) {
        current = &instruction;
        throw Failure(SAREK_ERROR_LIMIT,
                      abi::concat("the loops of one call may make at most ",
                                  kMaxTrips, " trips"));
      }
      setBits(counter, abi::truncate(static_cast<uint64_t>(i), width));
      run(instruction.bodies.at(0));
      assign(carried, instruction.bodies[0].yields);
    }
  }

  void run(const Instruction &instruction) {
    const Numbers &numbers = instruction.numbers;
    switch (instruction.opcode) {
    case Opcode::Constant:
      return setBits(getResult(), numbers.at(0));
    case Opcode::Select:
      getResult() = get((getBits(0) & 1) != 0 ? 1 : 2);
      return;
    case Opcode::Size:
      if (getBits(1) >= get(0).shape.size())
        refuse("the array has no axis ", static_cast<int64_t>(getBits(1)));
      return setBits(getResult(), get(0).shape[getBits(1)]);
    case Opcode::Temp:
      return createTemp(instruction);
    case Opcode::Cast:
      checkCast(get(0), numbers);
      getResult() = get(0);
      return;
    case Opcode::Slice:
      getResult() = slice(get(0), getNumbers(1), numbers);
      return;
    case Opcode::Transpose:
      getResult() = transpose(get(0), numbers);
      return;
    case Opcode::Collapse:
      getResult() = collapse(get(0), numbers);
      return;
    case Opcode::Expand:
      getResult() = expand(get(0), numbers, getNumbers(1));
      return;
    case Opcode::Disjoint:
      return setBits(getResult(), isDisjoint(instruction) ? 1 : 0);
    case Opcode::Launch:
      return launch(instruction);
    case Opcode::If: {
      const Body &side = instruction.bodies.at(~getBits(0) & 1);
      run(side);
      return assign(instruction.results, side.yields);
    }
    case Opcode::ForS:
    case Opcode::ForU:
      return loop(instruction);
    case Opcode::Compute:
      return compute(instruction);
    }
  }

  std::span<void *const> kernels;
  std::vector<Operand> registers;
  Schedule &schedule;
  size_t trips = 0;
};
} // namespace

Error evaluate(const HostProgram &program, std::span<void *const> kernels,
               std::vector<Operand> arguments, Schedule &schedule) {
  arguments.resize(program.registers);
  Evaluator evaluator(kernels, std::move(arguments), schedule);
  std::string where = "pipeline '" + program.signature.name + "'";
  try {
    evaluator.run(program.body);
    return nullptr;
  } catch (const Failure &failure) {
    return sarekErrorCreate(failure.code,
                            abi::concat(evaluator.current->location, ": in ",
                                        where, ": ", failure.what())
                                .c_str());
  } catch (const std::out_of_range &) {
    return sarekErrorCreate(SAREK_ERROR_ARGUMENT,
                            (where + " has a malformed plan").c_str());
  }
}

} // namespace sarek::pipeline
