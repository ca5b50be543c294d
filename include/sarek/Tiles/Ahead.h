// Finds the window that a load of a tile will have on another trip of its loop.

#ifndef SAREK_TILES_AHEAD_H
#define SAREK_TILES_AHEAD_H

#include "sarek/Dialect/Tiles.h"

namespace sarek::tiles {

/// The loop whose body holds `read`, if the read's window follows from the
/// loop's counter, and the loop has a constant step. Otherwise it is null.
scf::ForOp findCountedLoop(TileReadOp read);

/// Whether the kernel may write what `read` reads.
bool mayBeWritten(TileReadOp read);

/// Whether the block may have written what `read` reads, or may do so before
/// the loops around it end. If not, it can be made early.
bool mayFollowWrite(TileReadOp read);

/// These count in the type of the loop's counter, and start at zero.
Value countTrips(Emitter &b, scf::ForOp loop);
Value getTrip(Emitter &b, scf::ForOp loop);

/// The window and the fill value of `read` on that trip of its counted loop.
std::pair<TileWindow, Value> findWindowOnTrip(Emitter &b, TileReadOp read,
                                              Value trip);

} // namespace sarek::tiles

#endif // SAREK_TILES_AHEAD_H
