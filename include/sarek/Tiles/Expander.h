// The portable expansion of tiles into the code of threads. A back end with
// tensor cores derives from it, and replaces the products and their factors.

#ifndef SAREK_TILES_EXPANDER_H
#define SAREK_TILES_EXPANDER_H

#include "sarek/Dialect/CoreForm.h"
#include "sarek/Tiles/Layout.h"
#include "sarek/Tiles/Rewriter.h"

#include <map>

namespace sarek::tiles {

/// A thread's share of a tile: a register for each of its rows and columns.
struct Share {
  int64_t countRegisters() const {
    return layout[0].countRegisters() * layout[1].countRegisters();
  }

  TileLayout layout;
  Type type;
  /// A register may be an i32 with this many neighbours of a row. The layout
  /// then counts such words.
  int64_t packed = 1;
  /// Whether the layout's rows are the tile's columns.
  bool isTransposed = false;
  /// The registers row by row, or else the local array that holds them.
  Values registers;
  Value array;
};

/// The part of a tile that lies inside its view.
struct Overlap {
  /// The index that the tile's first element has, or would have, in the buffer.
  Value start;
  /// The first row and column inside, and how many are. These are i32, or null
  /// if the whole tile is inside.
  std::array<Value, 2> first, count;
};

/// Where the rows or columns from `begin` up to `end` of a share lie in the
/// scratch array. The start and the strides count bytes.
struct Slab {
  unsigned axis;
  int64_t begin, end, start;
  std::array<int64_t, 2> strides;
};

/// Whether the rows of a view have gaps, and its columns have none.
bool isColumnMajor(const TileWindow &window);

/// The product of which `read` is a factor, if that is its only use.
TileMatmulOp findProduct(TileReadOp read);

/// Whether the portable expansion of `op` may use the scratch array.
bool mayExchange(Operation *op, const ThreadGrid &grid);

/// An i32 with the bits of narrower numbers, the first one lowest.
Value pack(Emitter &b, ValueRange elements);

class Expander : public TileRewriter {
public:
  Expander(KernelOp kernel, const ThreadGrid &grid, int64_t sharedLimit,
           bool isGpu);

  LogicalResult expand();

protected:
  // Expander.cpp: shares, and the ops that move no element.

  /// Runs before any op is lowered, and says how factors are to be read.
  virtual void prepare();
  void lower(Operation *op) override;
  SmallVector<Type> getPartTypes(Value receiver) override;
  Values getParts(Value tile, Value receiver) override;
  void bindParts(Value receiver, ValueRange parts) override;

  virtual Share getShare(Value tile) { return shares.at(tile); }
  /// A share for `tile`, whose registers are yet to be set.
  Share describe(Value tile);
  Share createShare(const TileLayout &layout, Type type);
  Value get(const Share &share, Value row, Value column);
  void set(Share &share, Value row, Value column, Value value);

  /// Counts up to `end`, in a loop or, with registers, by repeating `body`.
  void forEach(int64_t end, int64_t step, function_ref<void(Value)> body);
  void forEach(const Share &share, function_ref<void(Value, Value)> body);
  /// Control flow whose body sets the registers of `share`.
  void repeat(int64_t trips, Share &share, function_ref<void(Value)> body);
  /// Keeps the loop that has just been built from being unrolled.
  void keepRolled();
  void branch(Value condition, Share &share, function_ref<void()> whenTrue,
              function_ref<void()> whenFalse);

  Value divide(Value number, int64_t divisor);
  Value modulo(Value number, int64_t divisor);
  Value areMultiples(ArrayRef<Value> numbers, int64_t divisor);
  Value getUnit(const AxisLayout &axis);
  Value getLane(const AxisLayout &axis);
  /// The index of the thread's first register, and how far another's is past
  /// it.
  Value getFirst(const AxisLayout &axis);
  Value getOffset(const AxisLayout &axis, Value number);
  Value getIndex(const AxisLayout &axis, Value number) {
    return b.add(getFirst(axis), getOffset(axis, number));
  }
  /// Whether the register's index is from `begin` to `end - 1`.
  Value isWithin(const AxisLayout &axis, Value number, int64_t begin,
                 int64_t end);

  /// The i32 whose low half is the first of two 16-bit numbers.
  virtual Value packPair(Value low, Value high);
  Value unpack(Value word, Type element, int64_t position);
  Share packPairs(const Share &share);

  // Accesses.cpp

  void dropBarriers();
  /// Reads the factors of each product in `loop` one trip ahead.
  void readAhead(scf::ForOp loop);
  /// A product calls this once its factors have left their registers.
  void startDelayedReads();
  Overlap findOverlap(const TileWindow &window, std::array<int64_t, 2> shape);
  Value isInside(const Overlap &overlap, unsigned axis, Value index);
  /// Whether runs of `length` in a row are contiguous, aligned from the
  /// buffer's start, and either all inside or all outside.
  Value hasWholeRuns(const TileWindow &window, const Overlap &overlap,
                     int64_t length);
  Values loadRun(Type type, int64_t length, Value buffer, Value index);
  void storeRun(ValueRange values, Value buffer, Value index);
  void read(TileReadOp op);
  void write(TileWriteOp op);

  // Exchanges.cpp: the ops that pass elements through the scratch array.

  /// Makes sure of that many bytes from `scratchStart` on.
  void reserveScratch(int64_t bytes);
  /// How many of `count` slices of `bytes` to exchange at a time.
  int64_t countPerExchange(int64_t count, int64_t bytes) const;
  /// The index of a byte, from the thread's own part and an offset, both i32.
  Value locateInScratch(Value own, Value offset);
  /// `convert` gives what is stored for an element, which has `bytes`.
  void stage(const Share &share, const Slab &slab, int64_t bytes,
             function_ref<Value(Value)> convert);
  /// Fills `to` with the elements of `from`, or of its transpose.
  void rearrange(const Share &from, Share &to, bool transposes);
  void reduce(TileReduceOp op);
  virtual void multiply(TileMatmulOp op);

  /// On a read that is a factor: how many elements a register packs.
  static constexpr StringLiteral kFactorAttribute = "factor";
  /// On a read whose tile is for the next trip of its loop.
  static constexpr StringLiteral kAheadAttribute = "ahead";

  KernelOp kernel;
  ThreadGrid grid;
  bool isGpu, usesRegisters;
  /// The thread's place in its block.
  Value thread;
  DenseMap<Value, Share> shares;
  /// One array of bytes serves all exchanges. Each starts with a barrier.
  Value scratch;
  int64_t scratchStart = 0, scratchBytes = 0, scratchLimit;
  /// Larger exchanges gain little, and would keep blocks off a multiprocessor.
  int64_t usualScratch;

private:
  using RunVisitor =
      function_ref<void(Value row, Value column, Value index, Value isInside)>;

  Value createArray(const Share &share);
  void map(TileMapOp op);
  void access(
      const TileWindow &window, Share &share,
      function_ref<void(const TileWindow &, const Overlap &, int64_t)> byRuns,
      function_ref<void(const Overlap &)> byElements);
  void visitRuns(const TileWindow &window, const Overlap &overlap,
                 const Share &share, int64_t width, int64_t part, bool writes,
                 RunVisitor visit);
  void visitSlab(const Share &share, const Slab &slab, int64_t width,
                 bool writes, RunVisitor visit);
  void combineThrough(Share &totals, Combiner combiner, Value place,
                      int64_t count, int64_t step);

  DenseMap<Value, unsigned> buffers;
  DenseMap<unsigned, Value> arrays;
  std::map<std::array<int64_t, 6>, Value> firsts;
  SmallVector<TileReadOp> delayed;
};

/// The body of a pass that lowers tiles by `Lowering`, which is made from the
/// kernel, its grid and `options`.
template <typename Lowering, typename... Options>
LogicalResult expandTiles(KernelOp kernel, const Options &...options) {
  if (!isTiled(kernel))
    return success();
  FailureOr<ThreadGrid> grid = ThreadGrid::of(kernel);
  if (failed(grid) || failed(requireCoreForm(kernel)))
    return failure();
  return Lowering(kernel, *grid, options...).expand();
}

} // namespace sarek::tiles

#endif // SAREK_TILES_EXPANDER_H
