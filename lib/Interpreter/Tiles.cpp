// The tiles that a block holds. A register holds only the handle of one.

#include "Tiles.h"
#include "sarek/Dialect/Tiles.h"

namespace sarek::interpreter {

void Tiles::freeUnreachable(ArrayRef<Bits> roots) {
  std::unordered_map<Bits, Elements> reachable;
  for (Bits root : roots)
    reachable.insert(tiles.extract(root));
  tiles = std::move(reachable);
}

Bits Tiles::add(Elements elements, ArrayRef<Bits> roots) {
  if (tiles.size() >= nextCollection) {
    freeUnreachable(roots);
    // Waiting for the count to double spreads the cost of the search.
    nextCollection = 2 * tiles.size() + 4;
  }
  tiles.emplace(nextHandle, std::move(elements));
  return nextHandle++;
}

ArrayRef<Bits> Tiles::get(Bits handle, size_t count) {
  if (auto tile = tiles.find(handle); tile != tiles.end())
    return tile->second;
  // It has the largest size at once, so that earlier results stay valid.
  zeros.resize(kMaxTileElements);
  return ArrayRef(zeros).take_front(count);
}

} // namespace sarek::interpreter
