// Lowers products of tiles to NVIDIA's tensor cores.

#ifndef SAREK_LIB_TARGET_CUDA_TILES_H
#define SAREK_LIB_TARGET_CUDA_TILES_H

#include "sarek/Tiles/Expander.h"

#include <deque>

namespace sarek::cuda {

/// Swizzling repeats after this many bytes, so each factor starts at a
/// multiple.
constexpr int64_t kSwizzleBytes = 1024;

struct TileOptions {
  int64_t sharedLimit;
  /// Whether the card has `wgmma`, and whether its launcher gives tensor maps.
  bool isHopper, hasTensorMaps;
  int32_t multiprocessors;
};

/// Builds a `sarek.instruction`.
Values emitPtx(Emitter &b, const Twine &text, ValueRange inputs = {},
               TypeRange results = {}, unsigned tied = 0, bool isPure = false);

/// One `mma.sync` of 16 x 8 sums. `types` are those of the two factors.
Values multiplyInWarp(Emitter &b, std::array<Type, 2> types, ValueRange lhs,
                      ValueRange rhs, ValueRange sums);

struct Ring;

/// A factor in shared memory. Its *rows* are the lines along which its elements
/// are neighbours. They are cut into panels of `span` bytes, each of which
/// holds all rows, with the 16-byte pieces of a row permuted to spread the
/// banks.
struct Factor {
  int64_t getPanelBytes() const { return rows * span; }
  int64_t getBytes() const {
    return llvm::alignTo(rows * columns * elementBytes, kSwizzleBytes);
  }

  /// The load that fills it. Without one, the product stores its registers.
  TileReadOp read;
  Ring *ring = nullptr;
  /// Whether its rows are the tile's columns, and whether they run along the
  /// sum.
  bool isTransposed, isAlongSum;
  int64_t rows, columns, elementBytes, span;
  /// In the scratch array, or in a slot of the ring.
  int64_t start = 0;
};

/// The factors that one op in a loop uses, for several trips. Each slot has two
/// barriers, which say that it is full and that it is empty again.
struct Ring {
  scf::ForOp loop;
  Operation *user;
  SmallVector<Factor *, 2> factors;
  int64_t stages = 0, slotBytes = 0, start = 0, barriers = 0;
  /// Whether the product may still run when its trip ends.
  bool overlapsTrips = false;
  bool usesTensorMaps = false;
  Value trips;
};

class TileLowering : public tiles::Expander {
public:
  TileLowering(KernelOp kernel, const tiles::ThreadGrid &grid,
               const TileOptions &options, int32_t stages)
      : Expander(kernel, grid, options.sharedLimit, /*isGpu=*/true),
        options(options), wantedStages(stages) {}

private:
  /// Bytes of the scratch array that are taken from one op up to another.
  struct Booking {
    int64_t first, last, start, end;
  };

  /// The rings that a loop fills, and the ring that an op uses.
  struct Entered {
    SmallVector<Ring *> opened;
    Ring *used = nullptr;
  };

  // LowerTiles.cpp
  void prepare() override;
  void enter(Operation *op) override;
  void leave(Operation *op) override;
  void lower(Operation *op) override;
  Value packPair(Value low, Value high) override;

  // PlaceFactors.cpp
  void placeFactors();
  bool tryToPlace(int64_t stages, bool loadsDirectly, int64_t limit);
  void addFactor(OpOperand &use, int64_t stages, bool loadsDirectly);
  int64_t book(Operation *first, Operation *last, int64_t bytes);
  int64_t findFreeStart(Operation *op) const;
  bool isByGroups(TileMatmulOp product) const;

  // CopyFactors.cpp
  /// The address of a byte of the scratch array, as PTX takes it.
  Value getAddress(Value offset);
  Value swizzle(const Factor &factor, Value offset);
  Value locate(const Factor &factor, Value row, Value byte);
  Value isAligned(Value buffer, int64_t bytes);
  /// The thread's id, in a form that keeps what follows from it out of
  /// registers until it is needed. That suits a path that is rarely taken.
  Value hideThread();
  void fenceForTensorCores();
  void copyFactor(const Factor &factor, const TileWindow &window, Value fill,
                  Value start);
  void copyByPieces(const Factor &factor, const TileWindow &window,
                    const tiles::Overlap &overlap, int64_t bytes, Value start);
  void copyByElements(const Factor &factor, const TileWindow &window,
                      const tiles::Overlap &overlap, Value fill, Value start);
  void storeFactor(const Factor &factor, const tiles::Share &share);
  void finishCopies();

  // Rings.cpp
  Value getSlot(const Ring &ring, Value trip);
  Value getBarrier(const Ring &ring, Value trip, bool isFull);
  void wait(const Ring &ring, Value trip, bool isFull);
  void openRings(ArrayRef<Ring *> own);
  void closeRings(ArrayRef<Ring *> own);
  void fill(const Ring &ring, Value trip);
  void refill(const Ring &ring);
  void arriveAsWarp(Value barrier);
  void release(const Ring &ring, Value trip);
  Value suitsTensorMap(const Factor &factor, const TileWindow &window);
  void copyByTensorMap(const Factor &factor, const TileWindow &window,
                       Value start, Value barrier);

  // Products.cpp
  void multiply(TileMatmulOp op) override;
  Value getStart(const Factor &factor);
  Value getFirstLine(const tiles::AxisLayout &axis, int64_t offset,
                     int64_t group);
  void multiplyByWarps(TileMatmulOp op, const tiles::Share *lhs,
                       tiles::Share &sums);
  void multiplyByGroups(TileMatmulOp op, const tiles::Share *lhs,
                        tiles::Share &sums);
  void waitForGroup(tiles::Share &sums);

  TileOptions options;
  int32_t wantedStages;
  /// The thread's warp, in a form that ptxas knows to be uniform.
  Value warp;
  /// The first and last position of each op and those inside it.
  DenseMap<Operation *, std::pair<int64_t, int64_t>> positions;
  SmallVector<Booking> bookings;
  std::map<OpOperand *, Factor> factors;
  std::deque<Ring> rings;
  /// The ops before which a load outside any ring must have arrived.
  DenseSet<Operation *> awaitsCopies;
  /// One for the op that is being lowered, and for each around it.
  SmallVector<Entered> entered;
};

} // namespace sarek::cuda

#endif // SAREK_LIB_TARGET_CUDA_TILES_H
