// Remembers who accessed each byte, to find data races.

#ifndef SAREK_LIB_INTERPRETER_SHADOW_H
#define SAREK_LIB_INTERPRETER_SHADOW_H

#include "Ordering.h"

namespace sarek::interpreter {

enum class AccessKind : uint8_t {
  Read,
  /// A plain load of an array that its function also compares and swaps.
  SeedRead,
  AtomicRead,
  Write,
  AtomicWrite,
  /// The write of a compare-and-swap, which plain loads may race with.
  Swap,
  /// A `Write` whose value has been replaced, so that no store can match it.
  Overwritten
};

struct Access {
  AccessKind kind;
  Stamp stamp;
};

/// Accesses are recorded by host address, so races between arguments that alias
/// are found too.
class Shadow {
public:
  explicit Shadow(Ordering &ordering) : ordering(ordering) {}

  /// Notes an access to `memory`, which has not been made yet, and returns an
  /// earlier one that it races with. `value` is what it writes, or null.
  std::optional<Access> record(Access access, ArrayRef<std::byte> memory,
                               const std::byte *value);

  void clear() { pages.clear(); }

private:
  static constexpr size_t kPageBytes = 512;
  static constexpr size_t kKinds = size_t(AccessKind::Overwritten) + 1;

  /// Two accesses stand for all of their kind: the oldest that no barrier puts
  /// before a later one, and the newest. Under barriers, whatever races with
  /// one that was dropped races with one of these too.
  using Cell = std::array<Stamp, 2>;

  /// A cell covers as many bytes as the page's accesses so far allow, and each
  /// kind of access gets its cells when it first occurs.
  struct Page {
    void splitCells(size_t bytes);
    Cell &getCell(AccessKind kind, size_t position);

    size_t cellBytes = 16;
    std::array<std::vector<Cell>, kKinds> cells;
  };

  std::optional<Access> findRace(const Page &page, size_t position,
                                 Access access, bool changes);
  void remember(Page &page, size_t position, Access access, bool changes);

  Ordering &ordering;
  DenseMap<uintptr_t, std::unique_ptr<Page>> pages;
};

} // namespace sarek::interpreter

#endif // SAREK_LIB_INTERPRETER_SHADOW_H
