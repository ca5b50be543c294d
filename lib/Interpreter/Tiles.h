// The tiles that a block holds. A register holds only the handle of one.

#ifndef SAREK_LIB_INTERPRETER_TILES_H
#define SAREK_LIB_INTERPRETER_TILES_H

#include "Numbers.h"

#include <unordered_map>

namespace sarek::interpreter {

/// The elements of a matrix, row by row.
using Elements = std::vector<Bits>;

/// A tile never changes, and no handle is given out twice.
class Tiles {
public:
  /// Returns the handle of a new tile. It may free the tiles whose handles are
  /// not among `roots`.
  Bits add(Elements elements, ArrayRef<Bits> roots);

  /// The result lasts until the next `add`. An undefined tile has the handle
  /// zero, and reads as `count` zeros.
  ArrayRef<Bits> get(Bits handle, size_t count);

private:
  void freeUnreachable(ArrayRef<Bits> roots);

  std::unordered_map<Bits, Elements> tiles;
  Elements zeros;
  /// A number that looks like a handle keeps a tile alive, so the handles start
  /// far from common numbers.
  Bits nextHandle = 0x711e'0000'0000'0000;
  size_t nextCollection = 0;
};

} // namespace sarek::interpreter

#endif // SAREK_LIB_INTERPRETER_TILES_H
