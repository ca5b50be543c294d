// Remembers who accessed each byte, to find data races.

#include "Shadow.h"

#include <bit>
#include <cstring>

namespace sarek::interpreter {

template <typename... Kinds>
static constexpr unsigned setOf(Kinds... kinds) {
  return ((1U << unsigned(kinds)) | ...);
}

/// The kinds that must be ordered with an access. A write that `changes`
/// nothing stores the same value as the write before it.
static unsigned getRivals(AccessKind kind, bool changes) {
  using enum AccessKind;
  switch (kind) {
  case Read:
    return setOf(Write, Overwritten, AtomicWrite);
  case Write:
    return setOf(Read, SeedRead, AtomicRead, Overwritten) |
           (changes ? setOf(Write, AtomicWrite, Swap) : 0);
  case AtomicWrite:
    return setOf(Read, Overwritten) | (changes ? setOf(Write) : 0);
  default:
    return setOf(Write, Overwritten);
  }
}

static bool isAtomic(AccessKind kind) {
  using enum AccessKind;
  return setOf(kind) & setOf(AtomicRead, AtomicWrite, Swap);
}

void Shadow::Page::splitCells(size_t bytes) {
  for (std::vector<Cell> &coarse : cells) {
    std::vector<Cell> fine;
    for (const Cell &cell : coarse)
      fine.insert(fine.end(), cellBytes / bytes, cell);
    coarse = std::move(fine);
  }
  cellBytes = bytes;
}

Shadow::Cell &Shadow::Page::getCell(AccessKind kind, size_t position) {
  std::vector<Cell> &ofKind = cells[size_t(kind)];
  if (ofKind.empty())
    ofKind.resize(kPageBytes / cellBytes);
  return ofKind[position];
}

std::optional<Access> Shadow::findRace(const Page &page, size_t position,
                                       Access access, bool changes) {
  unsigned thread = access.stamp.thread;
  for (unsigned rivals = getRivals(access.kind, changes); rivals != 0;
       rivals &= rivals - 1) {
    auto kind = AccessKind(std::countr_zero(rivals));
    const std::vector<Cell> &cells = page.cells[size_t(kind)];
    if (cells.empty())
      continue;
    for (Stamp earlier : cells[position])
      if (earlier.tick != 0 && !ordering.isBehindBarrier(earlier, thread) &&
          !ordering.wasHandedOver(earlier, isAtomic(kind), thread))
        return Access{kind, earlier};
  }
  return std::nullopt;
}

void Shadow::remember(Page &page, size_t position, Access access,
                      bool changes) {
  Cell &cell = page.getCell(access.kind, position);
  if (access.kind == AccessKind::Write && changes && cell[0].tick != 0)
    page.getCell(AccessKind::Overwritten, position) = std::exchange(cell, {});
  bool keepOldest = cell[0].tick != 0 &&
                    !ordering.isBehindBarrier(cell[0], access.stamp.thread);
  cell[keepOldest ? 1 : 0] = access.stamp;
}

std::optional<Access> Shadow::record(Access access, ArrayRef<std::byte> memory,
                                     const std::byte *value) {
  for (size_t done = 0; done < memory.size();) {
    auto address = reinterpret_cast<uintptr_t>(memory.data() + done);
    std::unique_ptr<Page> &page = pages[address / kPageBytes];
    if (!page)
      page = std::make_unique<Page>();
    size_t offset = address % kPageBytes;
    size_t size = std::min(memory.size() - done, kPageBytes - offset);
    int shift = std::countr_zero(offset | size | page->cellBytes);
    size_t step = size_t(1) << shift;
    if (step < page->cellBytes)
      page->splitCells(step);

    for (size_t position = offset >> shift, end = done + size; done < end;
         ++position, done += step) {
      bool changes =
          value && std::memcmp(memory.data() + done, value + done, step) != 0;
      if (std::optional<Access> rival =
              findRace(*page, position, access, changes))
        return rival;
      remember(*page, position, access, changes);
    }
  }
  return std::nullopt;
}

} // namespace sarek::interpreter
