// The ops of tiles. The block's threads meet at each, and it is computed once.

#include "Decoder.h"
#include "Product.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Tiles.h"

namespace sarek::interpreter {

using Threads = MutableArrayRef<Thread>;

namespace {
/// A value of a tile type.
struct Tile {
  Tile(Decoder &decoder, Value value)
      : type(cast<TileType>(decoder.typeOf(value))),
        element(Number::of(type.getElement())), rows(type.getRows()),
        columns(type.getColumns()), handle(decoder[value]) {}

  size_t size() const { return rows * columns; }

  ArrayRef<Bits> read(Thread &thread) const {
    return thread.machine.tiles.get(thread[handle], size());
  }

  /// A tile can only be used if all threads bring it, so those that the first
  /// thread cannot reach are dead.
  void assign(Threads block, Elements elements) const {
    Bits made = block[0].machine.tiles.add(std::move(elements),
                                           block[0].getLiveRegisters());
    for (Thread &thread : block)
      thread[handle] = made;
  }

  template <typename Compute>
  void generate(Threads block, Compute compute) const {
    Elements elements;
    elements.reserve(size());
    for (size_t row = 0; row < rows; ++row)
      for (size_t column = 0; column < columns; ++column)
        elements.push_back(compute(row, column));
    assign(block, std::move(elements));
  }

  TileType type;
  Number element;
  size_t rows, columns;
  Register handle;
};

/// The part of a view that a load or store covers.
class Window {
public:
  template <typename Op>
  Window(Decoder &decoder, Op op, const Tile &tile)
      : tile(tile), view(decoder[op.getView()]),
        origin{decoder[op.getRow()], decoder[op.getColumn()]},
        site(decoder.makeSite()),
        encoding(&decoder.program.getEncoding(tile.type.getValueType())) {}

  /// Calls `access` for each element that lies in the view, until it fails. The
  /// threads take turns, so a store to a view that overlaps itself is a race.
  template <typename Access>
  void forEach(Threads block, Access access) const {
    Thread &first = block[0];
    MemRef memref = first.getMemRef(view);
    if (!memref.getArray())
      return first.machine.abort(first, "the memref is undefined");
    // The meeting ends in the barrier that follows the access.
    first.machine.ordering.passBarrier();
    for (size_t position = 0; position < tile.size(); ++position) {
      // A negative index is beyond every size.
      Bits row = first[origin[0]] + position / tile.columns,
           column = first[origin[1]] + position % tile.columns;
      if (row >= memref.size(0) || column >= memref.size(1))
        continue;
      Bits offset = row * memref.stride(0) + column * memref.stride(1);
      Reference reference{memref.getArray(),
                          std::bit_cast<std::byte *>(
                              memref.address() + offset * encoding->getSize()),
                          encoding, site};
      if (!access(block[position % block.size()], reference, position))
        return;
    }
  }

private:
  Tile tile;
  Register view;
  std::array<Register, 2> origin;
  Site site;
  const Encoding *encoding;
};
} // namespace

static bool checkView(Thread &thread, Register view) {
  Array *array = thread.getMemRef(view).getArray();
  if (!array || array->space != Array::Local)
    return true;
  thread.machine.abort(thread,
                       "a tile belongs to the whole block, and a local array "
                       "to one thread; use a shared array",
                       makeNote(array->origin, "the array is made here"));
  return false;
}

/// Runs `compute` once the block has met at `op`, and agrees on its inputs.
static void emitTileOp(Decoder &decoder, Operation *op,
                       std::function<void(Threads)> compute) {
  Registers inputs;
  std::optional<Register> view;
  for (OpOperand *input : getTileInputs(op)) {
    llvm::append_range(inputs, decoder.flatten(input->get()));
    if (isa<MemRefType>(input->get().getType()))
      view = decoder[input->get()];
  }
  decoder.emitMeeting(
      view ? Meeting::Barrier : Meeting::BlockExchange,
      [inputs, view, compute = std::move(compute)](Threads block) {
        if ((!view || checkView(block[0], *view)) &&
            block[0].machine.checkAgreement(block, inputs))
          compute(block);
      });
}

static void emitLoad(Decoder &decoder, TileLoadOp op) {
  Tile result(decoder, op);
  Window window(decoder, op, result);
  std::optional<Register> fill;
  if (op.getFill())
    fill = decoder[op.getFill()];
  emitTileOp(decoder, op, [=](Threads block) {
    Elements elements(result.size(), fill ? block[0][*fill] : 0);
    window.forEach(
        block, [&](Thread &thread, const Reference &source, size_t position) {
          if (!thread.machine.checkRead(thread, source, AccessKind::Read))
            return false;
          source.encoding->read(source.address, &elements[position]);
          return true;
        });
    result.assign(block, std::move(elements));
  });
}

static void emitStore(Decoder &decoder, TileStoreOp op) {
  Tile value(decoder, op.getValue());
  Window window(decoder, op, value);
  emitTileOp(decoder, op, [=](Threads block) {
    ArrayRef<Bits> elements = value.read(block[0]);
    window.forEach(block, [&](Thread &thread, const Reference &target,
                              size_t position) {
      Bits element = elements[position];
      return thread.machine.write(thread, target, AccessKind::Write, &element);
    });
  });
}

static void emitFull(Decoder &decoder, TileFullOp op) {
  emitTileOp(decoder, op,
             [result = Tile(decoder, op),
              value = decoder[op.getValue()]](Threads block) {
               result.assign(block, Elements(result.size(), block[0][value]));
             });
}

static void emitIota(Decoder &decoder, TileIotaOp op) {
  emitTileOp(decoder, op,
             [result = Tile(decoder, op), axis = op.getAxis()](Threads block) {
               result.generate(block, [&](size_t row, size_t column) {
                 return axis == 0 ? row : column;
               });
             });
}

static void emitTranspose(Decoder &decoder, TileTransposeOp op) {
  Tile value(decoder, op.getValue()), result(decoder, op);
  emitTileOp(decoder, op, [=](Threads block) {
    ArrayRef<Bits> elements = value.read(block[0]);
    result.generate(block, [&](size_t row, size_t column) {
      return elements[column * value.columns + row];
    });
  });
}

/// The first thread runs the region for each element. Its code follows the
/// meeting, and the threads jump over it.
static void emitMap(Decoder &decoder, TileMapOp op) {
  for (Operation &inner : *op.getBody())
    if (!isMemoryEffectFree(&inner) || inner.getNumRegions() != 0 ||
        synchronizes(&inner) || isa<IdOpInterface>(inner))
      return decoder.fail("'" + inner.getName().getStringRef() +
                          "' cannot compute a tile's elements; only "
                          "arithmetic and math functions can");
  SmallVector<Tile> inputs;
  for (Value input : op.getInputs())
    inputs.emplace_back(decoder, input);
  Registers arguments = decoder.getFirsts(op.getBody()->getArguments());
  Register yielded = decoder[op.getBody()->back().getOperand(0)];
  Label body = decoder.makeLabel(), end = decoder.makeLabel();
  emitTileOp(decoder, op, [=, result = Tile(decoder, op)](Threads block) {
    Thread &thread = block[0];
    auto elements = llvm::map_to_vector(
        inputs, [&](const Tile &input) { return input.read(thread); });
    result.generate(block, [&](size_t row, size_t column) {
      for (auto [input, source, argument] :
           llvm::zip(inputs, elements, arguments))
        thread[argument] = source[(input.rows == 1 ? 0 : row) * input.columns +
                                  (input.columns == 1 ? 0 : column)];
      thread.runWhileWaiting(*body);
      return thread[yielded];
    });
  });
  decoder.emitJump(end);
  decoder.bind(body);
  decoder.decodeBlock(*op.getBody());
  decoder.emit([](Thread &thread) { thread.state = Thread::Waiting; });
  decoder.bind(end);
}

static void emitMatmul(Decoder &decoder, TileMatmulOp op) {
  Tile lhs(decoder, op.getLhs()), rhs(decoder, op.getRhs()),
      total(decoder, op.getTotal()), result(decoder, op);
  // The verifier has not seen the types of a generic function.
  if (lhs.type.getValueType() != rhs.type.getValueType() ||
      getSumType(lhs.type.getElement()) != total.type.getValueType())
    return decoder.fail("a product sums f16, bf16 or f32 in f32, f64 in f64, "
                        "or integers of 8 bits in i32");
  Product product{lhs.element, rhs.element, total.element, lhs.columns};
  emitTileOp(decoder, op, [=](Threads block) {
    Elements sums = total.read(block[0]);
    product.accumulate(lhs.read(block[0]), rhs.read(block[0]), sums);
    result.assign(block, std::move(sums));
  });
}

static void emitReduce(Decoder &decoder, TileReduceOp op) {
  Tile value(decoder, op.getValue()), result(decoder, op);
  bool isNarrow = value.element.kind == Number::NarrowFloat;
  Number wide = isNarrow ? kF32 : value.element;
  size_t count = value.type.getSize(op.getAxis());
  size_t step = op.getAxis() == 0 ? value.columns : 1;
  emitTileOp(decoder, op, [=, combiner = op.getCombiner()](Threads block) {
    ArrayRef<Bits> elements = value.read(block[0]);
    result.generate(block, [&](size_t row, size_t column) {
      auto get = [&](size_t i) {
        Bits element = elements[row * value.columns + column + i * step];
        return isNarrow ? convert(value.element, wide, element) : element;
      };
      Bits total = get(0);
      for (size_t i = 1; i < count; ++i)
        total = combine(combiner, wide, total, get(i));
      return isNarrow ? convert(wide, value.element, total) : total;
    });
  });
}

bool decodeTile(Decoder &decoder, Operation *op) {
  if (auto load = dyn_cast<TileLoadOp>(op))
    emitLoad(decoder, load);
  else if (auto store = dyn_cast<TileStoreOp>(op))
    emitStore(decoder, store);
  else if (auto full = dyn_cast<TileFullOp>(op))
    emitFull(decoder, full);
  else if (auto iota = dyn_cast<TileIotaOp>(op))
    emitIota(decoder, iota);
  else if (auto map = dyn_cast<TileMapOp>(op))
    emitMap(decoder, map);
  else if (auto transpose = dyn_cast<TileTransposeOp>(op))
    emitTranspose(decoder, transpose);
  else if (auto matmul = dyn_cast<TileMatmulOp>(op))
    emitMatmul(decoder, matmul);
  else if (auto reduce = dyn_cast<TileReduceOp>(op))
    emitReduce(decoder, reduce);
  else
    return false;
  return true;
}

} // namespace sarek::interpreter
