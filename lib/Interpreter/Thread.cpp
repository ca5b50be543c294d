// One thread of a kernel, as an explicit stack of frames.

#include "Machine.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sarek::interpreter {

static constexpr size_t kMaxStackMebibytes = 256;
static constexpr size_t kMaxCallNotes = 8;

static uint64_t mix(uint64_t hash, uint64_t value) {
  return llvm::hash_combine(hash, value);
}

void Thread::selectTopFrame() {
  registers = stack.data() + frames.back().firstRegister;
  code = frames.back().function->code.data();
}

void Thread::enter(ArrayRef<Bits> arguments) {
  const Frame &frame = frames.back();
  size_t end = frame.firstRegister + frame.function->registerCount;
  if (end > stack.size())
    stack.resize(end);
  selectTopFrame();
  llvm::copy(arguments, registers);
  next = code;
}

void Thread::start(const Function &kernel, ArrayRef<Bits> arguments) {
  frames.assign(1, {.function = &kernel});
  liveLocals.clear();
  state = Running;
  enter(arguments);
}

void Thread::gather(ArrayRef<Register> values) {
  transit.clear();
  for (Register value : values)
    transit.push_back(registers[value]);
}

void Thread::call(const Call &call) {
  const Frame &caller = frames.back();
  const Cycle *cycle = call.callee->cycle;
  bool recurs = cycle && cycle == caller.function->cycle;
  Frame frame{.function = call.callee,
              .origin = &call,
              .resume = next,
              .firstRegister =
                  caller.firstRegister + caller.function->registerCount,
              .firstLocal = liveLocals.size(),
              .depth = recurs ? caller.depth + 1 : 1,
              // The calls at one depth of a recursion share their arrays.
              .callChain = recurs ? mix(caller.callChain, UINT64_MAX)
                                  : identifyCallChain(call.place.site),
              .visit = identifyVisit(call.place)};
  if (recurs && frame.depth > *cycle->maxDepth)
    return machine.fault(*this, "recursion of '" + call.callee->getName() +
                                    "' passed its max_depth of " +
                                    Twine(*cycle->maxDepth));
  if (frame.firstRegister * sizeof(Bits) + frames.size() * sizeof(Frame) >
      kMaxStackMebibytes << 20)
    return machine.abort(*this, "the calls need more than the interpreter's " +
                                    Twine(kMaxStackMebibytes) +
                                    " MiB of stack");
  gather(call.arguments);
  frames.push_back(frame);
  enter(transit);
}

void Thread::tailCall(const Call &call) {
  gather(call.arguments);
  Frame &frame = frames.back();
  frame.function = call.callee;
  // It is the next trip of a loop, whichever call starts it.
  frame.visit = mix(frame.visit, UINT64_MAX);
  enter(transit);
}

void Thread::returnValues(ArrayRef<Register> values) {
  Frame frame = frames.back();
  if (!frame.origin) {
    state = Finished;
    return;
  }
  for (Array *array : llvm::drop_begin(liveLocals, frame.firstLocal))
    llvm::fill(array->defined, 0);
  liveLocals.resize(frame.firstLocal);
  gather(values);
  frames.pop_back();
  selectTopFrame();
  next = frame.resume;
  for (auto [result, value] : llvm::zip(frame.origin->results, transit))
    registers[result] = value;
}

void Thread::waitAt(const Meeting &target) {
  state = Waiting;
  meeting = &target;
  visit = identifyVisit(target.place);
}

void Thread::runWhileWaiting(size_t position) {
  if (state != Waiting)
    return;
  llvm::SaveAndRestore resume(next, code + position);
  llvm::SaveAndRestore quiet(traced, false);
  state = Running;
  runUntilBlocked();
}

uint64_t Thread::identifyVisit(const Place &place) const {
  uint64_t hash = mix(frames.back().visit, place.site);
  for (Register trip : place.trips)
    hash = mix(hash, registers[trip]);
  return hash;
}

uint64_t Thread::identifyCallChain(Site site) const {
  return mix(frames.back().callChain, site);
}

Array &Thread::getLocalArray(Site site) {
  Array &array = locals[{site, frames.size()}];
  if (!llvm::is_contained(
          llvm::drop_begin(liveLocals, frames.back().firstLocal), &array))
    liveLocals.push_back(&array);
  return array;
}

std::string Thread::describeCalls() const {
  std::string notes;
  for (const Frame &frame :
       llvm::reverse(ArrayRef(frames).drop_front().take_back(kMaxCallNotes)))
    notes += makeNote(frame.resume[-1].op, "called from here");
  return notes;
}

} // namespace sarek::interpreter
