// The checks on each access to memory, and on promises of uniformity.

#include "Machine.h"

#include <cstring>

namespace sarek::interpreter {

void Machine::faultOnIndex(Thread &thread, Bits index, Bits size, size_t axis) {
  fault(thread, "index " + Twine(int64_t(index)) + " is outside axis " +
                    Twine(axis) + " of size " + Twine(size));
}

static StringRef describeAccess(AccessKind kind) {
  switch (kind) {
  case AccessKind::Read:
  case AccessKind::SeedRead:
    return "read";
  case AccessKind::Write:
  case AccessKind::Overwritten:
    return "write";
  default:
    return "atomic access";
  }
}

bool Machine::checkRace(Thread &thread, const Reference &reference,
                        AccessKind kind, const std::byte *value) {
  bool shared = reference.array->space == Array::Shared;
  std::optional<Access> rival =
      (shared ? sharedShadow : globalShadow)
          .record({kind, ordering.stamp(thread.number, reference.site)},
                  ArrayRef(reference.address, reference.encoding->getSize()),
                  value);
  if (!rival)
    return true;
  std::string notes =
      makeNote(program.sites[rival->stamp.site],
               "the other " + describeAccess(rival->kind) + " is here, in " +
                   describeThread(rival->stamp.block, rival->stamp.thread));
  if (earlyRead) {
    error.reset();
    notes += makeNote(earlyRead, "uninitialised memory was read here");
  }
  abort(thread,
        "data race in " + Twine(shared ? "shared" : "global") +
            " memory: nothing orders this " + describeAccess(kind) +
            " with another thread's " + describeAccess(rival->kind),
        notes);
  return false;
}

static uint8_t *getDefinedFlags(const Reference &reference) {
  Array &array = *reference.array;
  return array.defined.data() + (reference.address - array.bytes.data());
}

static bool isDefined(const Reference &reference) {
  if (reference.array->defined.empty())
    return true;
  const uint8_t *flags = getDefinedFlags(reference);
  return llvm::none_of(reference.encoding->getFields(),
                       [&](Encoding::Span field) {
                         return llvm::is_contained(
                             ArrayRef(flags + field.offset, field.size), 0);
                       });
}

void Machine::reportUndefined(Thread &thread, const Array &array) {
  std::string note = makeNote(array.origin, "the array is made here");
  if (array.space == Array::Local)
    return abort(thread, "read of uninitialised local memory", note);
  if (!error)
    earlyRead = thread.getOp();
  stop(thread, "read of uninitialised shared memory",
       thread.describeCalls() + note);
}

bool Machine::checkRead(Thread &thread, const Reference &reference,
                        AccessKind kind) {
  if (reference.array->watched && !checkRace(thread, reference, kind, nullptr))
    return false;
  if (isDefined(reference))
    return true;
  reportUndefined(thread, *reference.array);
  return false;
}

bool Machine::write(Thread &thread, const Reference &reference, AccessKind kind,
                    Bits *value) {
  const Array &array = *reference.array;
  if (array.space == Array::Constant) {
    abort(thread, "a constant table cannot be written",
          makeNote(array.origin, "the table is declared here"));
    return false;
  }
  if (array.watched && !checkRace(thread, reference, kind, asBytes(value)))
    return false;
  int64_t size = reference.encoding->getSize();
  std::memcpy(reference.address, value, size);
  if (!array.defined.empty())
    std::fill_n(getDefinedFlags(reference), size, 1);
  return true;
}

void Machine::checkUniform(Thread &thread, const Place &place, Type type,
                           Bits value) {
  Promise first = promises
                      .try_emplace(thread.identifyVisit(place),
                                   Promise{value, thread.number})
                      .first->second;
  if (first.value == value)
    return;
  auto spell = [&](Bits bits) {
    std::string text;
    llvm::raw_string_ostream out(text);
    printData(out, type, asBytes(&bits));
    return text;
  };
  abort(
      thread, "assume_uniform is false: the value is " + spell(value),
      makeNote(thread.getOp(), "it is " + spell(first.value) + " in " +
                                   describeThread(blockNumber, first.thread)));
}

bool Machine::checkAgreement(MutableArrayRef<Thread> block,
                             ArrayRef<Register> inputs) {
  Thread &first = block.front();
  Thread *other = llvm::find_if(block, [&](Thread &thread) {
    return llvm::any_of(
        inputs, [&](Register input) { return thread[input] != first[input]; });
  });
  if (other == block.end())
    return true;
  abort(*other,
        "a tile belongs to the whole block, but its threads disagree on an "
        "operand of '" +
            first.getOp()->getName().getStringRef() + "'",
        makeNote(first.getOp(), "the operand has another value in " +
                                    describeThread(blockNumber, first.number)));
  return false;
}

} // namespace sarek::interpreter
