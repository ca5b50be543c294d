// Holds each thread's share of a tile, and lowers the ops that move no element.

#include "sarek/Tiles/Expander.h"
#include "sarek/Analysis/IntegerOps.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Launch.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/Refusal.h"
#include "sarek/Dialect/Rewriting.h"
#include "sarek/Tiles/Passes.h"

namespace sarek {
#define GEN_PASS_DEF_EXPANDTILESPASS
#include "sarek/Tiles/Passes.h.inc"

namespace tiles {

/// Every device that runs kernels has this much shared memory.
static constexpr int64_t kPortableBytes = 32 << 10;

Expander::Expander(KernelOp kernel, const ThreadGrid &grid, int64_t sharedLimit,
                   bool isGpu)
    : TileRewriter(kernel), kernel(kernel), grid(grid), isGpu(isGpu),
      usesRegisters(grid.fitsRegisters && (isGpu || grid.fragment != 0)),
      scratchLimit(sharedLimit - getSharedBytes(kernel)),
      usualScratch(std::max(kPortableBytes - getSharedBytes(kernel),
                            kPortableBytes / 4)) {}

LogicalResult Expander::expand() {
  normalizeTiles(kernel);
  dropBarriers();
  b.setInsertionPointToStart(kernel.getBody());
  thread = b.i32(0);
  for (auto [axis, size] : llvm::reverse(
           llvm::zip(std::array{Axis::X, Axis::Y, Axis::Z},
                     getFixedBlock(kernel).value_or(std::array{1, 1, 1}))))
    if (size > 1)
      thread = b.add(b.mul(thread, size), b.id<ThreadIdOp>(axis));
  scratch = createSharedArray(b, b.getI8Type(), 0);
  if (usesRegisters)
    prepare();
  else
    buffers = assignBuffers(kernel);
  run();
  scratch.setType(cast<MemRefType>(scratch.getType()).clone(scratchBytes));
  if (scratch.use_empty())
    scratch.getDefiningOp()->erase();
  if (scratchBytes <= scratchLimit)
    return success();
  return refuse(kernel.getLoc(), Refusal::Limit)
         << "the tiles of kernel '" << kernel.getName() << "' need "
         << scratchBytes << " bytes of shared memory, but " << scratchLimit
         << " are left; use smaller tiles or shared arrays";
}

void Expander::prepare() {
  kernel.walk([&](TileReadOp read) {
    if (TileMatmulOp product = findProduct(read);
        product && !product->hasAttr(kTensorCoresAttribute))
      read->setAttr(kFactorAttribute, b.getI32IntegerAttr(1));
  });
  for (scf::ForOp loop : collectOps<scf::ForOp>(kernel))
    readAhead(loop);
}

Value Expander::createArray(const Share &share) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(kernel.getBody());
  Type stored = share.type.isInteger(1) ? b.getI8Type() : share.type;
  return LocalOp::create(b, MemRefType::get(share.countRegisters(), stored));
}

Share Expander::createShare(const TileLayout &layout, Type type) {
  Share share{layout, type};
  if (usesRegisters)
    share.registers.resize(share.countRegisters());
  else
    share.array = createArray(share);
  return share;
}

Share Expander::describe(Value tile) {
  TileType type = getTileType(tile);
  if (!usesRegisters) {
    Share share{grid.getLayout(type), type.getValueType()};
    Value &array = arrays[buffers.at(tile)];
    share.array = array = array ? array : createArray(share);
    return share;
  }
  // A loop carries a factor only if it is read ahead.
  SmallVector<OpOperand *, 2> incoming = getIncoming(tile);
  auto read = (incoming.empty() ? tile : incoming.front()->get())
                  .getDefiningOp<TileReadOp>();
  auto factor =
      read ? read->getAttrOfType<IntegerAttr>(kFactorAttribute) : IntegerAttr();
  if (!factor)
    return createShare(grid.getLayout(type), type.getValueType());
  bool isTransposed = isColumnMajor(TileWindow::of(read));
  type = isTransposed ? type.transposed() : type;
  int64_t packed = factor.getInt();
  Share share =
      createShare(getCopyLayout(type.getRows(), type.getColumns() / packed,
                                grid.countThreads(), 4),
                  packed > 1 ? b.getI32Type() : type.getValueType());
  share.packed = packed;
  share.isTransposed = isTransposed;
  return share;
}

Value Expander::get(const Share &share, Value row, Value column) {
  int64_t columns = share.layout[1].countRegisters();
  if (usesRegisters) {
    Value value =
        share.registers[*getConstant(row) * columns + *getConstant(column)];
    return value ? value : b.undef(share.type);
  }
  Value value =
      b.load(share.array, b.widen(b.add(b.mul(row, columns), column)));
  return b.resize(value, share.type, /*isSigned=*/false);
}

void Expander::set(Share &share, Value row, Value column, Value value) {
  int64_t columns = share.layout[1].countRegisters();
  if (usesRegisters)
    share.registers[*getConstant(row) * columns + *getConstant(column)] = value;
  else
    b.store(b.resize(value, getElementTypeOrSelf(share.array), false),
            share.array, b.widen(b.add(b.mul(row, columns), column)));
}

void Expander::forEach(int64_t end, int64_t step,
                       function_ref<void(Value)> body) {
  if (usesRegisters || end <= step) {
    for (int64_t number = 0; number < end; number += step)
      body(b.i32(number));
    return;
  }
  Share nothing;
  repeat(end / step, nothing, [&](Value trip) { body(b.mul(trip, step)); });
}

void Expander::forEach(const Share &share,
                       function_ref<void(Value, Value)> body) {
  forEach(share.layout[0].countRegisters(), 1, [&](Value row) {
    forEach(share.layout[1].countRegisters(), 1,
            [&](Value column) { body(row, column); });
  });
}

void Expander::repeat(int64_t trips, Share &share,
                      function_ref<void(Value)> body) {
  share.registers = b.forLoop(b.i32(0), b.i32(trips), b.i32(1), share.registers,
                              [&](Value trip, ValueRange carried) {
                                share.registers = carried;
                                body(trip);
                                return share.registers;
                              });
}

void Expander::keepRolled() {
  std::prev(b.getInsertionPoint())
      ->setAttr(SarekDialect::kUnroll, b.getI64IntegerAttr(1));
}

void Expander::branch(Value condition, Share &share,
                      function_ref<void()> whenTrue,
                      function_ref<void()> whenFalse) {
  if (std::optional<int64_t> known = getConstant(condition))
    return *known != 0 ? whenTrue() : whenFalse();
  Values before = share.registers;
  auto buildSide = [&](function_ref<void()> side) {
    side();
    return std::exchange(share.registers, before);
  };
  share.registers = b.ifElse(
      condition, [&] { return buildSide(whenTrue); },
      [&] { return buildSide(whenFalse); });
}

Value Expander::divide(Value number, int64_t divisor) {
  return b.createOrFold<arith::DivUIOp>(number, b.like(number, divisor));
}

Value Expander::modulo(Value number, int64_t divisor) {
  return b.createOrFold<arith::RemUIOp>(number, b.like(number, divisor));
}

Value Expander::areMultiples(ArrayRef<Value> numbers, int64_t divisor) {
  Value all = b.i1(true);
  for (Value number : numbers)
    all = b.bitAnd(all, b.compare(Predicate::eq, modulo(number, divisor), 0));
  return all;
}

Value Expander::getUnit(const AxisLayout &axis) {
  return modulo(divide(thread, axis.unitStep), axis.units);
}

Value Expander::getLane(const AxisLayout &axis) {
  return modulo(divide(thread, axis.laneStep), axis.lanes);
}

Value Expander::getFirst(const AxisLayout &axis) {
  Value &first = firsts[{axis.units, axis.unitStep, axis.lanes, axis.laneStep,
                         axis.run, axis.granule}];
  if (!first) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointAfterValue(scratch);
    first = b.add(b.mul(getUnit(axis), axis.granule),
                  b.mul(getLane(axis), axis.run));
  }
  return first;
}

Value Expander::getOffset(const AxisLayout &axis, Value number) {
  if (std::optional<int64_t> known = getConstant(number))
    return b.i32(axis.getOffset(*known));
  int64_t each = axis.granule / axis.lanes;
  return b.add(b.add(b.mul(divide(number, each), axis.units * axis.granule),
                     b.mul(divide(modulo(number, each), axis.run),
                           axis.lanes * axis.run)),
               modulo(number, axis.run));
}

Value Expander::isWithin(const AxisLayout &axis, Value number, int64_t begin,
                         int64_t end) {
  std::optional<int64_t> known = getConstant(number);
  int64_t least = known ? axis.getOffset(*known) : 0;
  int64_t most =
      known ? least + axis.getLastFirst() : axis.getPaddedExtent() - 1;
  if (most < begin || least >= end)
    return b.i1(false);
  if (least >= begin && most < end)
    return b.i1(true);
  return b.compare(Predicate::ult, b.add(getIndex(axis, number), -begin),
                   end - begin);
}

Value Expander::packPair(Value low, Value high) { return pack(b, {low, high}); }

Value pack(Emitter &b, ValueRange elements) {
  Value word = b.i32(0);
  for (auto [position, element] : llvm::enumerate(elements)) {
    int64_t width = getBitWidth(element.getType());
    Value bits = b.resize(b.bitcast(element, b.getIntegerType(width)),
                          b.getI32Type(), /*isSigned=*/false);
    word = b.bitOr(b.createOrFold<arith::ShLIOp>(bits, b.i32(width * position)),
                   word);
  }
  return word;
}

Value Expander::unpack(Value word, Type element, int64_t position) {
  int64_t width = getBitWidth(element);
  word = b.createOrFold<arith::ShRUIOp>(word, b.i32(width * position));
  return b.bitcast(b.resize(word, b.getIntegerType(width), false), element);
}

Share Expander::packPairs(const Share &share) {
  TileLayout layout = share.layout;
  for (int64_t *number :
       {&layout[1].extent, &layout[1].run, &layout[1].granule})
    *number /= 2;
  Share pairs = createShare(layout, b.getI32Type());
  pairs.packed = 2;
  for (auto [position, word] : llvm::enumerate(pairs.registers))
    word = packPair(share.registers[2 * position],
                    share.registers[2 * position + 1]);
  return pairs;
}

void Expander::map(TileMapOp op) {
  SmallVector<Share> inputs;
  for (Value input : op.getInputs())
    inputs.push_back(getShare(input));
  Share result = describe(op);
  Value zero = b.i32(0);
  forEach(result, [&](Value row, Value column) {
    Values elements;
    for (const Share &input : inputs)
      elements.push_back(get(input, input.layout[0].extent == 1 ? zero : row,
                             input.layout[1].extent == 1 ? zero : column));
    set(result, row, column, cloneBlock(b, *op.getBody(), elements).front());
  });
  shares[op] = result;
}

void Expander::lower(Operation *op) {
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](TileReadOp load) {
        if (load->hasAttr(kAheadAttribute))
          delayed.push_back(load);
        else
          read(load);
      })
      .Case([&](TileWriteOp store) { write(store); })
      .Case([&](TileMapOp each) { map(each); })
      .Case([&](TileReduceOp total) { reduce(total); })
      .Case([&](TileMatmulOp product) { multiply(product); })
      .Case([&](TileTransposeOp swap) {
        Share result = describe(swap);
        rearrange(getShare(swap.getValue()), result, /*transposes=*/true);
        shares[swap] = result;
      })
      .Case([&](TileIotaOp iota) {
        Share result = describe(iota);
        const AxisLayout &axis = result.layout[iota.getAxis()];
        forEach(result, [&](Value row, Value column) {
          Value index = axis.extent == 1
                            ? b.i32(0)
                            : getIndex(axis, iota.getAxis() ? column : row);
          set(result, row, column, b.resize(index, result.type, false));
        });
        shares[iota] = result;
      })
      .Default([&](Operation *undefined) {
        Share result = describe(undefined->getResult(0));
        llvm::fill(result.registers, b.undef(result.type));
        shares[undefined->getResult(0)] = result;
      });
}

SmallVector<Type> Expander::getPartTypes(Value receiver) {
  Share share = describe(receiver);
  return SmallVector<Type>(share.registers.size(), share.type);
}

Values Expander::getParts(Value tile, Value) {
  return getShare(tile).registers;
}

void Expander::bindParts(Value receiver, ValueRange parts) {
  Share share = describe(receiver);
  share.registers = parts;
  shares[receiver] = share;
}

} // namespace tiles

namespace {
struct ExpandTilesPass : impl::ExpandTilesPassBase<ExpandTilesPass> {
  using ExpandTilesPassBase::ExpandTilesPassBase;

  void runOnOperation() override {
    if (failed(tiles::expandTiles<tiles::Expander>(getOperation(), sharedLimit,
                                                   isGpu)))
      signalPassFailure();
  }
};
} // namespace

} // namespace sarek
