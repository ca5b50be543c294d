// Reads and writes the threads' shares of tiles.

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "sarek/Analysis/Buffers.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Tiles/Ahead.h"
#include "sarek/Tiles/Expander.h"

namespace sarek::tiles {

/// The most registers that a factor may keep while a product is computed.
static constexpr int64_t kMaxRegistersAhead = 64;

bool isColumnMajor(const TileWindow &window) {
  return getConstant(window.strides[0]) == 1 &&
         getConstant(window.strides[1]) != 1;
}

TileMatmulOp findProduct(TileReadOp read) {
  if (!read->hasOneUse() || read->use_begin()->getOperandNumber() > 1)
    return {};
  return dyn_cast<TileMatmulOp>(*read->user_begin());
}

/// Each load and store of a tile came with two barriers. If the threads write
/// nothing by themselves, only a store that meets another access needs any.
void Expander::dropBarriers() {
  SmallVector<Operation *> accesses = collectOps<Operation *>(kernel);
  llvm::erase_if(accesses, [](Operation *op) {
    Value buffer = getBuffer(op);
    return !buffer || isLog(buffer) || buffer.getDefiningOp<LocalOp>();
  });
  auto conflicts = [&](Operation *op) {
    return llvm::any_of(accesses, [&](Operation *other) {
      return (writesBuffer(op) || writesBuffer(other)) &&
             mayAlias(getBuffer(op), getBuffer(other)) &&
             (op != other || op->getParentOfType<LoopLikeOpInterface>());
    });
  };
  if (!containsOp<NativeOp, FenceOp>(kernel) &&
      llvm::all_of(accesses, [](Operation *op) {
        return isTileOp(op) || !writesBuffer(op);
      })) {
    kernel.walk([](BarrierOp barrier) { barrier.erase(); });
    for (Operation *op : accesses)
      if (writesBuffer(op) && conflicts(op)) {
        b.moveTo(op);
        BarrierOp::create(b);
        b.setInsertionPointAfter(op);
        BarrierOp::create(b);
      }
  }
  kernel.walk([&](BarrierOp barrier) {
    Operation *op = barrier->getPrevNode();
    while (op &&
           (isMemoryEffectFree(op) || (isa<TileReadOp>(op) && !conflicts(op))))
      op = op->getPrevNode();
    if (isa_and_nonnull<BarrierOp>(op))
      barrier.erase();
  });
}

void Expander::readAhead(scf::ForOp loop) {
  for (TileReadOp read :
       llvm::to_vector(loop.getBody()->getOps<TileReadOp>())) {
    TileMatmulOp product = findProduct(read);
    if (!read->hasAttr(kFactorAttribute) || !product ||
        product->getParentOp() != loop || !findCountedLoop(read) ||
        mayFollowWrite(read) ||
        describe(read).countRegisters() > kMaxRegistersAhead)
      continue;
    b.moveTo(loop);
    Value trips = countTrips(b, loop);
    auto readOn = [&](Value trip, Value exists) {
      auto [window, fill] = findWindowOnTrip(b, read, trip);
      window.valid = b.bitAnd(window.valid, exists);
      // Both copies must agree on the layout, which the strides decide.
      for (auto [stride, own] :
           llvm::zip(window.strides, TileWindow::of(read).strides))
        stride = getConstant(own) ? b.i64(*getConstant(own)) : stride;
      Value tile = readTile(b, read.getType(), window, fill);
      tile.getDefiningOp()->setAttrs(read->getAttrs());
      return tile;
    };
    Value first = readOn(b.like(trips, 0), b.compare(Predicate::ne, trips, 0));
    b.moveTo(product);
    // The last trip reads its own tile again, which needs no test.
    Value next = readOn(
        b.combine(Combiner::UMin, b.add(getTrip(b, loop), 1), b.add(trips, -1)),
        b.i1(true));
    next.getDefiningOp()->setAttr(kAheadAttribute, b.getUnitAttr());
    IRRewriter rewriter(loop);
    loop = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(
        rewriter, first, /*replaceInitOperandUsesInLoop=*/false,
        [&](OpBuilder &, Location, ArrayRef<BlockArgument>) {
          return SmallVector<Value>{next};
        }));
    replaceOp(read, loop.getRegionIterArgs().back());
  }
}

void Expander::startDelayedReads() {
  for (TileReadOp op : std::exchange(delayed, {}))
    read(op);
}

Overlap Expander::findOverlap(const TileWindow &window,
                              std::array<int64_t, 2> shape) {
  Overlap overlap{window.offset};
  for (unsigned axis : {0, 1}) {
    overlap.start =
        b.add(overlap.start, b.mul(window.origin[axis], window.strides[axis]));
    Clipped inside(b, window.origin[axis], window.sizes[axis], shape[axis]);
    overlap.first[axis] = b.resize(inside.begin, b.getI32Type(), false);
    overlap.count[axis] =
        b.resize(b.sub(inside.end, inside.begin), b.getI32Type(), false);
  }
  overlap.count[0] =
      b.createOrFold<arith::SelectOp>(window.valid, overlap.count[0], b.i32(0));
  return overlap;
}

Value Expander::isInside(const Overlap &overlap, unsigned axis, Value index) {
  return b.compare(Predicate::ult, b.sub(index, overlap.first[axis]),
                   overlap.count[axis]);
}

Value Expander::hasWholeRuns(const TileWindow &window, const Overlap &overlap,
                             int64_t length) {
  return b.bitAnd(b.compare(Predicate::eq, window.strides[1], 1),
                  areMultiples({overlap.first[1], overlap.count[1],
                                overlap.start, window.strides[0]},
                               length));
}

Values Expander::loadRun(Type type, int64_t length, Value buffer, Value index) {
  if (length == 1)
    return {LoadOp::create(b, type, buffer, index)};
  Value run = LoadOp::create(b, VectorType::get(length, type), buffer, index);
  Values values;
  for (int64_t position = 0; position < length; ++position)
    values.push_back(vector::ExtractOp::create(b, run, position));
  return values;
}

void Expander::storeRun(ValueRange values, Value buffer, Value index) {
  Value run = values.front();
  if (values.size() > 1)
    run = vector::FromElementsOp::create(
        b, VectorType::get(std::ssize(values), run.getType()), values);
  b.store(run, buffer, index);
}

/// Visits `width` registers at a time. `part` chooses an element of packed
/// ones.
void Expander::visitRuns(const TileWindow &window, const Overlap &overlap,
                         const Share &share, int64_t width, int64_t part,
                         bool writes, RunVisitor visit) {
  auto locate = [&](unsigned axis, Value number) {
    const AxisLayout &layout = share.layout[axis];
    // All threads read the element that they have in common, and one writes it.
    Value first = layout.extent == 1 && !writes ? b.i32(0) : getFirst(layout);
    Value offset = getOffset(layout, number);
    if (axis == 1) {
      first = b.mul(first, share.packed);
      offset = b.add(b.mul(offset, share.packed), part);
    }
    Value exists = layout.extent == 1 && !writes
                       ? b.i1(true)
                       : isWithin(layout, number, 0, layout.extent);
    return std::tuple(overlap.count[axis]
                          ? isInside(overlap, axis, b.add(first, offset))
                          : exists,
                      b.mul(b.widen(first), window.strides[axis]),
                      b.mul(b.widen(offset), window.strides[axis]));
  };
  forEach(share.layout[0].countRegisters(), 1, [&](Value row) {
    auto [hasRow, firstRow, rowOffset] = locate(0, row);
    forEach(share.layout[1].countRegisters(), width, [&](Value column) {
      auto [hasColumn, firstColumn, columnOffset] = locate(1, column);
      Value own = b.add(overlap.start, b.add(firstRow, firstColumn));
      visit(row, column, b.add(b.add(own, rowOffset), columnOffset),
            b.bitAnd(hasRow, hasColumn));
    });
  });
}

/// `byRuns` gets the window with its column stride of 1, and a width.
void Expander::access(
    const TileWindow &window, Share &share,
    function_ref<void(const TileWindow &, const Overlap &, int64_t)> byRuns,
    function_ref<void(const Overlap &)> byElements) {
  std::array shape{share.layout[0].extent,
                   share.layout[1].extent * share.packed};
  Overlap overlap = findOverlap(window, shape);
  int64_t bytes = getByteSize(share.type);
  int64_t width = std::min(share.layout[1].run, kArrayAlignment / bytes);
  if (!usesRegisters || width * share.packed == 1 ||
      getAlignment(window.buffer) < width * bytes)
    return byElements(overlap);
  TileWindow dense = window;
  dense.strides[1] = b.i64(1);
  auto inside = [&] { byRuns(dense, Overlap{overlap.start}, width); };
  auto atEdge = [&] { byRuns(dense, overlap, width); };
  Value isWhole =
      b.bitAnd(b.compare(Predicate::eq, overlap.count[0], shape[0]),
               b.compare(Predicate::eq, overlap.count[1], shape[1]));
  branch(
      hasWholeRuns(window, overlap, width * share.packed), share,
      [&] { branch(isWhole, share, inside, atEdge); },
      [&] { byElements(overlap); });
}

void Expander::read(TileReadOp op) {
  Share share = describe(op);
  TileWindow window = TileWindow::of(op);
  window = share.isTransposed ? window.transposed() : window;
  auto load = [&](Value isInside, Value index, Value fill, int64_t width) {
    return b.ifElse(
        isInside,
        [&] { return loadRun(fill.getType(), width, window.buffer, index); },
        [&] { return Values(width, fill); });
  };
  auto byRuns = [&](const TileWindow &dense, const Overlap &overlap,
                    int64_t width) {
    Value fill = share.packed == 1
                     ? op.getFill()
                     : pack(b, Values(share.packed, op.getFill()));
    visitRuns(dense, overlap, share, width, 0, /*writes=*/false,
              [&](Value row, Value column, Value index, Value isInside) {
                for (auto [position, value] :
                     llvm::enumerate(load(isInside, index, fill, width)))
                  set(share, row, b.add(column, position), value);
              });
  };
  auto byElements = [&](const Overlap &overlap) {
    SmallVector<Share> parts(share.packed, share);
    for (auto [part, own] : llvm::enumerate(parts))
      visitRuns(window, overlap, share, 1, part, /*writes=*/false,
                [&](Value row, Value column, Value index, Value isInside) {
                  set(own, row, column,
                      load(isInside, index, op.getFill(), 1).front());
                });
    for (auto [position, word] : llvm::enumerate(share.registers)) {
      Values elements;
      for (const Share &part : parts)
        elements.push_back(part.registers[position]);
      word = share.packed == 1 ? elements.front() : pack(b, elements);
    }
  };
  access(window, share, byRuns, byElements);
  shares[op] = share;
}

void Expander::write(TileWriteOp op) {
  Share share = getShare(op.getValue());
  TileWindow window = TileWindow::of(op);
  Type element = share.type;
  // The tensor cores leave a thread only 4 bytes of such a row together.
  if (grid.fragment != 0 && getByteSize(element) == 2 &&
      share.layout[0].extent > 1 && share.layout[1].extent % 8 == 0 &&
      !isColumnMajor(window)) {
    Share pairs = packPairs(share);
    // If rows are not aligned, neighbouring threads should store neighbours.
    bool mayBeAligned = getConstant(window.strides[0]).value_or(0) % 8 == 0;
    share = createShare(
        getCopyLayout(pairs.layout[0].extent, pairs.layout[1].extent,
                      grid.countThreads(), mayBeAligned ? 4 : 1),
        pairs.type);
    share.packed = 2;
    rearrange(pairs, share, /*transposes=*/false);
  }
  // The branches set no register.
  Share shape = share;
  shape.registers.clear();
  auto byRuns = [&](const TileWindow &dense, const Overlap &overlap,
                    int64_t width) {
    visitRuns(dense, overlap, share, width, 0, /*writes=*/true,
              [&](Value row, Value column, Value index, Value isInside) {
                Values run;
                for (int64_t position = 0; position < width; ++position)
                  run.push_back(get(share, row, b.add(column, position)));
                b.ifThen(isInside,
                         [&] { storeRun(run, window.buffer, index); });
              });
  };
  auto byElements = [&](const Overlap &overlap) {
    for (int64_t part = 0; part < share.packed; ++part)
      visitRuns(window, overlap, share, 1, part, /*writes=*/true,
                [&](Value row, Value column, Value index, Value isInside) {
                  Value value = get(share, row, column);
                  if (share.packed > 1)
                    value = unpack(value, element, part);
                  b.ifThen(isInside,
                           [&] { b.store(value, window.buffer, index); });
                });
  };
  access(window, shape, byRuns, byElements);
}

} // namespace sarek::tiles
