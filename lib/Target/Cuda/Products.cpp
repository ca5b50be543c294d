// The instructions of the tensor cores: `mma.sync` for one warp, and Hopper's
// `wgmma` for a group of four.

#include "Tiles.h"
#include "sarek/Dialect/Launch.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Tiles/Ahead.h"
#include "llvm/Support/FormatVariadic.h"

namespace sarek::cuda {
using namespace tiles;

/// Each instruction takes this many bytes of a factor along the sum.
static constexpr int64_t kStepBytes = 32;

/// The rows of one `mma.sync`, and the most columns of one `wgmma`.
static constexpr int64_t kRows = 16, kMaxColumns = 256;

/// Gives text such as "f32.bf16.bf16".
static std::string spellTypes(std::array<Type, 2> types) {
  std::string text = isa<FloatType>(types[0]) ? "f32" : "s32";
  for (Type type : types)
    text += type.isBF16()              ? ".bf16"
            : type.isF16()             ? ".f16"
            : type.isUnsignedInteger() ? ".u8"
                                       : ".s8";
  return text;
}

/// Gives text such as "{$4, $5}".
static std::string spellOperands(int64_t first, int64_t count) {
  auto names = llvm::map_range(llvm::seq(first, first + count), [](int64_t i) {
    return "$" + std::to_string(i);
  });
  return "{" + llvm::join(names, ", ") + "}";
}

Values multiplyInWarp(Emitter &b, std::array<Type, 2> types, ValueRange lhs,
                      ValueRange rhs, ValueRange sums) {
  return emitPtx(
      b,
      llvm::formatv("mma.sync.aligned.m16n8k{0}.row.col.{1}.{2} {3}, {4}, {5}, "
                    "{3};",
                    kStepBytes / getByteSize(types[0]), spellTypes(types),
                    isa<FloatType>(types[0]) ? "f32" : "s32",
                    spellOperands(0, 4), spellOperands(8, 4),
                    spellOperands(12, 2)),
      llvm::to_vector(llvm::concat<Value>(sums, lhs, rhs)), sums.getTypes(),
      /*tied=*/4);
}

static std::array<Type, 2> getFactorTypes(TileMatmulOp op) {
  return {op.getLhs().getType().getElement(),
          op.getRhs().getType().getElement()};
}

/// The positions of a share's registers in the order of the instructions: for
/// each 16 rows and each `width` registers of a row, the upper row first.
static SmallVector<int64_t> listFragments(const Share &share, int64_t width) {
  SmallVector<int64_t> order;
  int64_t columns = share.layout[1].countRegisters();
  for (int64_t row = 0; row < share.layout[0].countRegisters(); row += 2)
    for (int64_t column = 0; column < columns; column += width)
      for (int64_t own : {row, row + 1})
        llvm::append_range(order, llvm::seq(own * columns + column,
                                            own * columns + column + width));
  return order;
}

static Values gather(const Share &share, ArrayRef<int64_t> order) {
  return llvm::map_to_vector<4>(
      order, [&](int64_t position) { return share.registers[position]; });
}

static void scatter(Share &share, ArrayRef<int64_t> order, ValueRange values) {
  for (auto [position, value] : llvm::zip(order, values))
    share.registers[position] = value;
}

Value TileLowering::getStart(const Factor &factor) {
  if (!factor.ring)
    return getAddress(b.i32(factor.start));
  const Ring &ring = *factor.ring;
  return getAddress(
      b.add(b.mul(getSlot(ring, getTrip(b, ring.loop)), ring.slotBytes),
            ring.start + factor.start));
}

/// The first row or column of the sums that lies `offset` past those of the
/// thread's `group` of warps. A warp that has only padding there repeats
/// another warp's work, so as to stay inside the factor.
Value TileLowering::getFirstLine(const AxisLayout &axis, int64_t offset,
                                 int64_t group) {
  Value unit = modulo(divide(warp, axis.unitStep / kWarpSize), axis.units);
  Value line = b.add(b.mul(divide(unit, group), group * axis.granule), offset);
  return axis.getPaddedExtent() == axis.extent ? line
                                               : modulo(line, axis.extent);
}

void TileLowering::multiplyByWarps(TileMatmulOp op, const Share *lhs,
                                   Share &sums) {
  // Four squares of 8 x 8: two along the factor's own axis, then two more along
  // the sum. Each lane gives the address of one row of one square.
  auto load = [&](unsigned side, int64_t offset, int64_t step) {
    const Factor &factor = factors.at(&op->getOpOperand(side));
    Value line = getFirstLine(sums.layout[side], offset, 1);
    Value beside = modulo(divide(thread, 8), 2);
    Value along = modulo(divide(thread, 16), 2);
    Value row = factor.isAlongSum ? line : b.i32(step * kRows);
    Value byte = factor.isAlongSum ? b.i32(step * kStepBytes) : b.mul(line, 2);
    if (factor.isAlongSum)
      std::swap(beside, along);
    Value own = locate(factor, b.add(b.mul(along, 8), modulo(thread, 8)),
                       b.mul(beside, 16));
    Value corner =
        b.add(b.mul(divide(byte, factor.span), factor.getPanelBytes()),
              b.mul(row, factor.span));
    return emitPtx(
        b,
        llvm::formatv("ldmatrix.sync.aligned.m8n8.x4{0}.shared.b16 {1}, [$4];",
                      factor.isAlongSum ? "" : ".trans", spellOperands(0, 4)),
        b.add(b.add(getStart(factor), b.bitXor(own, modulo(byte, factor.span))),
              corner),
        SmallVector<Type>(4, b.getI32Type()));
  };
  std::array<Type, 2> types = getFactorTypes(op);
  int64_t steps =
      op.getRhs().getType().getRows() * getByteSize(types[0]) / kStepBytes;
  int64_t across = sums.layout[1].countRegisters() / 2;
  SmallVector<int64_t> order = listFragments(sums, 2);
  Values held = lhs ? gather(*lhs, listFragments(*lhs, 1)) : Values();
  for (int64_t step = 0; step < steps; ++step) {
    SmallVector<Values> left;
    for (int64_t row = 0; row < sums.layout[0].countRegisters(); row += 2)
      left.push_back(
          lhs ? Values(ArrayRef(held).slice(4 * (row / 2 * steps + step), 4))
              : load(0, sums.layout[0].getOffset(row), step));
    for (int64_t column = 0; column < across; column += 2) {
      Values right = load(1, 8 * column, step);
      for (auto [row, own] : llvm::enumerate(left))
        for (int64_t half : {0, 1}) {
          auto part =
              ArrayRef(order).slice(4 * (row * across + column + half), 4);
          scatter(sums, part,
                  multiplyInWarp(b, types, own, {right[half], right[2 + half]},
                                 gather(sums, part)));
        }
    }
  }
}

/// The bytes from the factor's start to one of its rows or columns of the sums.
static Value findLine(Emitter &b, const Factor &factor, Value line) {
  return b.mul(line, factor.isAlongSum ? factor.span
                                       : factor.rows * factor.elementBytes);
}

/// Text that sets `name` to the descriptor of one step of a factor. Operand
/// `number` has the factor's address, divided by 16.
static std::string describeStep(StringRef name, const Factor &factor,
                                int64_t number, int64_t step) {
  int64_t byte = step * kStepBytes;
  int64_t offset =
      factor.isAlongSum
          ? byte / factor.span * factor.getPanelBytes() + byte % factor.span
          : step * kRows * factor.span;
  int64_t toNextPanel = factor.isAlongSum ? 16 : factor.getPanelBytes();
  int64_t toNextRows = 8 * factor.span;
  int64_t swizzling = 8 - llvm::Log2_64(factor.span);
  return llvm::formatv("add.u32 low, ${0}, {1}; mov.b64 {2}, {{low, {3}};\n",
                       number, offset / 16 + (toNextPanel / 16 << 16), name,
                       toNextRows / 16 + (swizzling << 30));
}

/// All instructions are in one piece of text, so that LLVM puts no move of the
/// sums between them.
void TileLowering::multiplyByGroups(TileMatmulOp op, const Share *lhs,
                                    Share &sums) {
  std::array<Type, 2> types = getFactorTypes(op);
  int64_t depth = kStepBytes / getByteSize(types[0]);
  int64_t steps = op.getRhs().getType().getRows() / depth;
  int64_t columns = sums.layout[1].granule;
  SmallVector<int64_t> order = listFragments(sums, 2);
  bool startsAtZero = isZero(op.getTotal());
  Values inputs = startsAtZero ? Values() : gather(sums, order);
  auto addInputs = [&](ValueRange values) -> int64_t {
    llvm::append_range(inputs, values);
    return order.size() + inputs.size() - values.size();
  };
  auto addFactor = [&](unsigned side, int64_t offset) {
    const Factor &factor = factors.at(&op->getOpOperand(side));
    Value line = getFirstLine(sums.layout[side], offset, side == 0 ? 4 : 1);
    Value address = b.add(getStart(factor), findLine(b, factor, line));
    return addInputs(modulo(divide(address, 16), 1 << 14));
  };
  const Factor *left = lhs ? nullptr : &factors.at(&op.getLhsMutable());
  const Factor &right = factors.at(&op.getRhsMutable());
  int64_t held = lhs ? addInputs(gather(*lhs, listFragments(*lhs, 1))) : 0;
  std::string options;
  if (isa<FloatType>(types[0]))
    options = llvm::formatv(", 1, 1{0}, {1}",
                            !left              ? ""
                            : left->isAlongSum ? ", 0"
                                               : ", 1",
                            right.isAlongSum ? 0 : 1);

  std::string text =
      "{ .reg .b32 low; .reg .b64 left, right;\nwgmma.fence.sync.aligned;\n";
  for (int64_t row = 0; row < sums.layout[0].countRegisters() / 2; ++row) {
    int64_t ofLeft = left ? addFactor(0, sums.layout[0].getOffset(2 * row)) : 0;
    for (int64_t column = 0; column < columns; column += kMaxColumns) {
      int64_t width = std::min(columns - column, kMaxColumns);
      int64_t ofRight = addFactor(1, column);
      for (int64_t step = 0; step < steps; ++step) {
        text += left ? describeStep("left", *left, ofLeft, step) : "";
        text += describeStep("right", right, ofRight, step);
        text += llvm::formatv(
            "wgmma.mma_async.sync.aligned.m64n{0}k{1}.{2} {3}, {4}, right, "
            "{5}{6};\n",
            width, depth, spellTypes(types),
            spellOperands((row * columns + column) / 2, width / 2),
            left ? "left" : spellOperands(held + 4 * (row * steps + step), 4),
            startsAtZero && step == 0 ? 0 : 1, options);
      }
    }
  }
  scatter(sums, order,
          emitPtx(b, text + "wgmma.commit_group.sync.aligned; }", inputs,
                  SmallVector<Type>(order.size(), sums.type),
                  startsAtZero ? 0 : order.size()));
}

/// The sums pass through the wait, so that no use of them moves before it.
void TileLowering::waitForGroup(Share &sums) {
  sums.registers =
      emitPtx(b, "wgmma.wait_group.sync.aligned 0;", sums.registers,
              ValueRange(sums.registers).getTypes(), sums.registers.size());
}

void TileLowering::multiply(TileMatmulOp op) {
  if (!op->hasAttr(kTensorCoresAttribute))
    return Expander::multiply(op);
  std::optional<Share> lhs;
  if (!factors.contains(&op.getLhsMutable())) {
    // A factor from before a loop is packed there.
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(
        op.getLhs().getParentBlock()->findAncestorOpInBlock(*op));
    lhs = packPairs(getShare(op.getLhs()));
  }
  SmallVector<OpOperand *> stored{&op.getLhsMutable(), &op.getRhsMutable()};
  llvm::erase_if(stored, [&](OpOperand *use) {
    return !factors.contains(use) || factors.at(use).read;
  });
  if (!stored.empty()) {
    BarrierOp::create(b);
    for (OpOperand *use : stored)
      storeFactor(factors.at(use), getShare(use->get()));
    finishCopies();
  }
  auto ring = llvm::find_if(rings, [&](Ring &each) { return each.user == op; });
  Share sums = getShare(op.getTotal());
  if (!isByGroups(op)) {
    multiplyByWarps(op, lhs ? &*lhs : nullptr, sums);
  } else {
    multiplyByGroups(op, lhs ? &*lhs : nullptr, sums);
    if (ring != rings.end() && ring->overlapsTrips) {
      emitPtx(b, "wgmma.wait_group.sync.aligned 1;");
      Value trip = getTrip(b, ring->loop);
      b.ifThen(b.compare(Predicate::ne, trip, 0),
               [&] { release(*ring, b.add(trip, -1)); });
    }
    if (ring != rings.end())
      refill(*ring);
    if (ring == rings.end() || !ring->overlapsTrips)
      waitForGroup(sums);
  }
  shares[op] = sums;
  InFlightDiagnostic remark = explain(op);
  remark << "this product uses " << (isByGroups(op) ? "wgmma" : "mma.sync")
         << " on " << grid.warps[0] << " x " << grid.warps[1] << " warps";
  if (ring != rings.end())
    remark << ", with " << ring->stages << " stages that "
           << (ring->usesTensorMaps ? "the copy engine may fill"
                                    : "threads fill");
}

} // namespace sarek::cuda
