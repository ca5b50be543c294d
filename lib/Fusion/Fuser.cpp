// Chooses which stages to fuse, and in which way.

#include "Fuser.h"
#include "Cost.h"
#include "Inside.h"
#include "Legality.h"
#include "Rewrites.h"

namespace sarek::fusion {

/// How many stages back a partner is looked for, which bounds the time.
static constexpr size_t kWindow = 16;

Verdict Fuser::findReaders(size_t position, Value temp,
                           SmallVectorImpl<Stage *> &readers) const {
  if (!host.isPrivate(temp))
    return Obstacle{describeArray(temp) + " must be stored, as others see it"};
  bool hasViews = llvm::any_of(
      temp.getUsers(), llvm::IsaPred<memref::CastOp, memref::ExpandShapeOp>);
  for (auto [i, stage] : llvm::enumerate(stages)) {
    for (Value array : stage->arrays.keys())
      if (hasViews && host.getOverlap(array, temp) == Overlap::Likely)
        return Obstacle{stage->describe() + " takes a view of " +
                        describeArray(temp)};
    const auto *use = stage->arrays.find(temp);
    if (use == stage->arrays.end())
      continue;
    if (stage->obstacle)
      return stage->obstacle;
    if (i == position)
      continue;
    for (const Access &access : use->second.accesses)
      if (i < position || access.writes || !access.isPlain())
        return Obstacle{stage->describe() + " also " + describeAccess(access),
                        {{access.op->getLoc(), "it does so here"}}};
    readers.push_back(stage.get());
  }
  if (readers.empty())
    return Obstacle{"nothing reads " + describeArray(temp)};
  return std::nullopt;
}

Verdict Fuser::recompute(size_t position, Value temp, bool onlyIfFree) {
  Stage &writer = *stages[position];
  SmallVector<Stage *> readers;
  Formula formula;
  if (Verdict verdict = findReaders(position, temp, readers))
    return verdict;
  Assumptions needed = writer.assumptions;
  if (Verdict verdict = formula.derive(writer, temp, host, needed))
    return verdict;

  Legality legality(host, needed);
  ElementCost cost = getElementCost(formula.getBlock(), writer.shape);
  for (size_t i = position + 1; stages[i - 1].get() != readers.back(); ++i)
    for (Value input : cost.bytes.keys())
      if (!legality.preserves(*stages[i], input))
        return Obstacle{stages[i]->describe() + " writes " +
                        describeArray(input) + ", which " + writer.describe() +
                        " reads"};

  bool writerGoes = llvm::all_of(writer.arrays, [&](const auto &entry) {
    return entry.first == temp || !entry.second.written;
  });
  if (Verdict verdict = checkRecomputation(temp, cost, writer, writerGoes,
                                           readers, onlyIfFree))
    return verdict;
  for (Stage *reader : readers) {
    Footprint copies = measure(formula.getBlock());
    copies.ops *= std::ssize(reader->arrays[temp].accesses);
    if (Verdict verdict = checkSize(copies, reader->footprint, /*nested=*/true))
      return verdict;
  }

  assumptions.add(needed);
  for (Stage *reader : readers) {
    for (const Access &load : reader->arrays[temp].accesses)
      keepFaults(load.op, reader->shape, host, reader->assumptions);
    formula.replaceLoads(*reader, temp);
    for (LaunchOp launch : llvm::reverse(writer.launches))
      if (!llvm::is_contained(reader->launches, launch))
        reader->launches.insert(reader->launches.begin(), launch);
    reader->changed = true;
    reader->update(/*withCse=*/!onlyIfFree);
  }
  for (const auto &[array, use] : writer.arrays)
    for (const Access &access : use.accesses)
      if (access.subscripts && (writerGoes || array == temp))
        keepFaults(access.op, writer.shape, host, assumptions);
  if (writerGoes) {
    stages.erase(stages.begin() + static_cast<ptrdiff_t>(position));
    return std::nullopt;
  }
  for (const Access &store : writer.arrays[temp].accesses)
    store.op->erase();
  writer.changed = true;
  writer.update();
  return std::nullopt;
}

/// From the last stage back, so that the arms of a diamond are in their
/// consumer by the time that their common producer is looked at.
bool Fuser::recomputeAll(bool onlyIfFree) {
  bool changed = false;
  for (size_t i = stages.size(); i-- > 0;) {
    size_t count = stages.size();
    for (Value array : llvm::to_vector(stages[i]->arrays.keys()))
      if (stages.size() == count && host.isPrivate(array) &&
          stages[i]->writes(array))
        changed |= !recompute(i, array, onlyIfFree);
  }
  return changed;
}

/// Whether running the two together could save a trip to memory.
bool Fuser::shareMemory(const Stage &first, const Stage &second) {
  Assumptions ignored;
  Legality legality(host, ignored);
  for (const auto &[array, earlier] : first.arrays) {
    const auto *later = second.arrays.find(array);
    if (later == second.arrays.end())
      continue;
    for (const Access &a : earlier.accesses)
      for (const Access &b : later->second.accesses)
        if (a.writes || b.writes ||
            (a.subscripts == b.subscripts &&
             legality.meetWithinThread(a, first.shape, b, second.shape)))
          return true;
  }
  return false;
}

void Fuser::privatizeTemps(Stage &stage) {
  for (Value array : llvm::to_vector(stage.arrays.keys())) {
    auto usesIt = [&](const std::unique_ptr<Stage> &other) {
      return llvm::any_of(other->arrays.keys(), [&](Value used) {
        return used == array ? other.get() != &stage
                             : host.getOverlap(used, array) == Overlap::Likely;
      });
    };
    if (host.isPrivate(array) && stage.arrays.contains(array) &&
        llvm::none_of(stages, usesIt) &&
        Legality(host, stage.assumptions).ownsOneElement(stage, array)) {
      for (const Access &access : stage.arrays[array].accesses)
        keepFaults(access.op, stage.shape, host, stage.assumptions);
      privatize(stage, array);
      stage.update(/*withCse=*/false);
    }
  }
}

Verdict Fuser::concatenate(size_t first, size_t second) {
  const Stage &a = *stages[first], &b = *stages[second];
  if (a.obstacle || b.obstacle)
    return a.obstacle ? a.obstacle : b.obstacle;
  Assumptions needed;
  if (Verdict verdict = Legality(host, needed).checkConcatenation(a, b))
    return verdict;
  if (a.needsBlock && b.needsBlock && a.shape.block != b.shape.block)
    return Obstacle{"the threads of each cooperate, in blocks of other sizes"};

  // One of the two must pass the stages between them.
  auto pass = [&](const Stage &moved) -> Verdict {
    Assumptions more;
    for (size_t i = first + 1; i < second; ++i)
      if (Value array = Legality(host, more).findDependence(moved, *stages[i]))
        return Obstacle{stages[i]->describe() + ", which also uses " +
                        describeArray(array) + ", must run between them"};
    needed.add(more);
    return std::nullopt;
  };
  bool sinks = !pass(a);
  if (Verdict verdict = sinks ? Verdict() : pass(b))
    return verdict;

  if (Verdict verdict = checkSize(a.footprint, b.footprint, /*nested=*/false))
    return verdict;
  std::unique_ptr<Stage> both = fusion::concatenate(a, b, host);
  if (Verdict verdict = checkRegisters(
          both->footprint.registers,
          std::max(a.footprint.registers, b.footprint.registers)))
    return verdict;

  assumptions.add(needed);
  Stage &merged = *both;
  stages[sinks ? second : first] = std::move(both);
  stages.erase(stages.begin() + static_cast<ptrdiff_t>(sinks ? first : second));
  privatizeTemps(merged);
  return std::nullopt;
}

bool Fuser::concatenateAll() {
  bool changed = false;
  for (size_t second = 1; second < stages.size();) {
    bool merged = false;
    for (size_t back = 1; back <= std::min(second, kWindow) && !merged; ++back)
      merged = shareMemory(*stages[second - back], *stages[second]) &&
               !concatenate(second - back, second);
    changed |= merged;
    second = merged ? std::max<size_t>(second - 1, 1) : second + 1;
  }
  return changed;
}

void Fuser::run() {
  // CSE after each step would take most of the time for a long chain. Only the
  // steps that repeat work need it at once, for the cost of the next.
  auto runCse = [&] {
    for (const std::unique_ptr<Stage> &stage : stages)
      if (stage->changed)
        stage->update();
  };
  // This leaves one guard around a chain, as if it were written as one kernel.
  if (recomputeAll(/*onlyIfFree=*/true))
    runCse();
  for (bool changed = true; changed;) {
    changed = concatenateAll();
    if (changed)
      runCse();
    changed |= recomputeAll(/*onlyIfFree=*/false);
  }
}

void Fuser::explain(SmallVectorImpl<FusionRemark> &remarks) {
  llvm::MapVector<Value, size_t> lastWriter;
  for (auto [second, consumer] : llvm::enumerate(stages)) {
    llvm::SmallDenseSet<size_t> explained;
    for (const auto &[array, use] : consumer->arrays) {
      auto *writer = lastWriter.find(array);
      if (writer == lastWriter.end())
        writer =
            llvm::find_if(lastWriter, [&, array = array](const auto &entry) {
              return host.getOverlap(entry.first, array) == Overlap::Likely;
            });
      if (writer == lastWriter.end() ||
          !explained.insert(writer->second).second)
        continue;
      size_t first = writer->second;
      Obstacle obstacle{"too many launches lie between them"};
      // `run` has tried both rewrites on the stages as they are, so they fail.
      if (writer->first != array)
        obstacle = {"they take different views of " +
                    describeArray(writer->first)};
      else if (second - first <= kWindow)
        obstacle = *concatenate(first, second);
      if (writer->first == array && host.isPrivate(array)) {
        Obstacle other = *recompute(first, array, /*onlyIfFree=*/false);
        if (other.text != obstacle.text)
          obstacle.text += "; and " + other.text;
        if (obstacle.notes.empty())
          obstacle.notes = other.notes;
      }
      remarks.push_back({consumer->launches.back().getLoc(),
                         stages[first]->describe() + " and " +
                             consumer->describe() +
                             " stay apart: " + obstacle.text,
                         obstacle.notes});
    }
    for (const auto &[array, use] : consumer->arrays)
      if (use.written)
        lastWriter[array] = second;
  }
}

} // namespace sarek::fusion
