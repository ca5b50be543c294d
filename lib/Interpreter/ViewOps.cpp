// Shapes and views of memrefs. Each view is checked to lie within its source,
// so an index that is within its axis always reaches the memref's own array.

#include "Decoder.h"
#include "sarek/Dialect/Layout.h"

namespace sarek::interpreter {

/// `derive` fills in the axes of a view that starts where its source does.
template <typename Derive>
static void emitView(Decoder &decoder, Operation *op, Derive derive) {
  decoder.emit([derive, from = decoder[op->getOperand(0)],
                to = decoder[op->getResult(0)]](Thread &thread) {
    MemRef source = thread.getMemRef(from), view = thread.getMemRef(to);
    view.pointAt(source.getArray(), source.address());
    derive(thread, source, view);
  });
}

static bool isEmpty(MemRef memref, size_t rank) {
  return llvm::any_of(llvm::seq(rank),
                      [&](size_t axis) { return memref.size(axis) == 0; });
}

static void emitDim(Decoder &decoder, memref::DimOp op) {
  decoder.emit([source = decoder[op.getSource()], result = decoder[op],
                position = decoder[op.getIndex()],
                rank = cast<MemRefType>(op.getSource().getType()).getRank()](
                   Thread &thread) {
    Bits axis = thread[position];
    if (axis >= Bits(rank))
      return thread.machine.abort(thread, "a memref of rank " + Twine(rank) +
                                              " has no axis " +
                                              Twine(int64_t(axis)));
    thread[result] = thread.getMemRef(source).size(axis);
  });
}

static void emitFromEnd(Decoder &decoder, FromEndOp op) {
  decoder.emit([index = decoder[op.getIndex()], size = decoder[op.getSize()],
                width = decoder.numberOf(op).width,
                result = decoder[op]](Thread &thread) {
    int64_t given = llvm::SignExtend64(thread[index], width);
    bool isFromEnd = given < 0 && -Bits(given) <= thread[size];
    thread[result] = isFromEnd ? thread[size] + given : thread[index];
  });
}

static void emitCheckIndex(Decoder &decoder, CheckIndexOp op) {
  decoder.emit([index = decoder[op.getIndex()], size = decoder[op.getSize()],
                axis = op.getAxis()](Thread &thread) {
    thread.machine.checkIndex(thread, thread[index], thread[size], axis);
  });
}

static void emitCast(Decoder &decoder, memref::CastOp op) {
  auto type = cast<MemRefType>(op.getType());
  if (!type.isStrided())
    return decoder.fail("a memref needs an identity or strided layout");
  decoder.emitMoves(op.getResult(), op.getSource());
  decoder.emit([result = decoder[op], shape = type.getShape(),
                dense = type.getLayout().isIdentity(),
                strides = type.getStridesAndOffset().first](Thread &thread) {
    MemRef view = thread.getMemRef(result);
    auto check = [&](StringRef what, size_t axis, int64_t wanted, Bits actual) {
      if (ShapedType::isStatic(wanted) && Bits(wanted) != actual)
        thread.machine.abort(thread, "the cast needs " + what + " " +
                                         Twine(wanted) + " on axis " +
                                         Twine(axis) + ", but the memref has " +
                                         Twine(int64_t(actual)));
    };
    if (!view.getArray())
      return;
    Bits elements = 1;
    for (size_t axis = shape.size(); axis-- > 0; elements *= view.size(axis)) {
      check("size", axis, shape[axis], view.size(axis));
      if (view.size(axis) > 1 && !isEmpty(view, shape.size()))
        check("stride", axis, dense ? int64_t(elements) : strides[axis],
              view.stride(axis));
    }
  });
}

/// Faults unless the first and last index that a subview takes are on the axis.
static bool checkSlice(Thread &thread, MemRef source, size_t axis,
                       int64_t first, int64_t count, int64_t step) {
  if (count < 0) {
    thread.machine.abort(thread, "the subview has the negative size " +
                                     Twine(count) + " on axis " + Twine(axis));
    return false;
  }
  auto last = int64_t(std::clamp<__int128>(first + __int128(count - 1) * step,
                                           INT64_MIN, INT64_MAX));
  return count == 0 ||
         (thread.machine.checkIndex(thread, first, source.size(axis), axis) &&
          thread.machine.checkIndex(thread, last, source.size(axis), axis));
}

static void emitSubView(Decoder &decoder, memref::SubViewOp op) {
  Registers offsets = decoder.materialize(op.getMixedOffsets());
  Registers sizes = decoder.materialize(op.getMixedSizes());
  Registers steps = decoder.materialize(op.getMixedStrides());
  llvm::SmallBitVector dropped = op.getDroppedDims();
  int64_t bytes = getByteSize(decoder.resolve(op.getType().getElementType()));
  emitView(decoder, op, [=](Thread &thread, MemRef source, MemRef view) {
    for (size_t axis = 0, kept = 0; axis < sizes.size(); ++axis) {
      Bits first = thread[offsets[axis]], count = thread[sizes[axis]],
           step = thread[steps[axis]];
      if (!checkSlice(thread, source, axis, int64_t(first), int64_t(count),
                      int64_t(step)))
        return;
      view.address() += first * source.stride(axis) * bytes;
      if (dropped[axis])
        continue;
      view.size(kept) = count;
      view.stride(kept++) = source.stride(axis) * step;
    }
  });
}

static void emitTranspose(Decoder &decoder, memref::TransposeOp op) {
  SmallVector<unsigned> origins;
  for (unsigned axis : llvm::seq(op.getPermutation().getNumResults()))
    origins.push_back(op.getPermutation().getDimPosition(axis));
  emitView(decoder, op, [=](Thread &, MemRef source, MemRef view) {
    for (auto [axis, origin] : llvm::enumerate(origins)) {
      view.size(axis) = source.size(origin);
      view.stride(axis) = source.stride(origin);
    }
  });
}

static void emitCollapse(Decoder &decoder, memref::CollapseShapeOp op) {
  auto groups = op.getReassociationIndices();
  int64_t rank = op.getSrcType().getRank();
  emitView(decoder, op, [=](Thread &thread, MemRef source, MemRef view) {
    for (auto [axis, group] : llvm::enumerate(groups)) {
      Bits size = 1, stride = 1;
      for (int64_t part : llvm::reverse(group)) {
        if (size == 1)
          stride = source.stride(part);
        else if (source.size(part) != 1 && !isEmpty(source, rank) &&
                 source.stride(part) != size * stride)
          return thread.machine.abort(
              thread, "only axes that are contiguous can be collapsed");
        size *= source.size(part);
      }
      view.size(axis) = size;
      view.stride(axis) = stride;
    }
  });
}

static void emitExpand(Decoder &decoder, memref::ExpandShapeOp op) {
  auto groups = op.getReassociationIndices();
  Registers sizes = decoder.materialize(op.getMixedOutputShape());
  emitView(decoder, op, [=](Thread &thread, MemRef source, MemRef view) {
    // The axes made from a source of rank 0 are in no group.
    for (auto [axis, size] : llvm::enumerate(sizes)) {
      view.size(axis) = groups.empty() ? 1 : thread[size];
      view.stride(axis) = 1;
    }
    for (auto [axis, group] : llvm::enumerate(groups)) {
      Bits elements = 1;
      for (int64_t part : llvm::reverse(group)) {
        view.stride(part) = elements * source.stride(axis);
        elements = llvm::SaturatingMultiply(elements, view.size(part));
      }
      if (elements != source.size(axis))
        return thread.machine.abort(
            thread, "the sizes that axis " + Twine(axis) +
                        " is expanded to do not multiply to its size of " +
                        Twine(source.size(axis)));
    }
  });
}

bool decodeView(Decoder &decoder, Operation *op) {
  if (auto dim = dyn_cast<memref::DimOp>(op))
    emitDim(decoder, dim);
  else if (auto index = dyn_cast<FromEndOp>(op))
    emitFromEnd(decoder, index);
  else if (auto check = dyn_cast<CheckIndexOp>(op))
    emitCheckIndex(decoder, check);
  else if (auto rank = dyn_cast<memref::RankOp>(op))
    decoder.emitConstant(decoder[rank], rank.getMemref().getType().getRank());
  else if (auto conversion = dyn_cast<memref::CastOp>(op))
    emitCast(decoder, conversion);
  else if (auto subview = dyn_cast<memref::SubViewOp>(op))
    emitSubView(decoder, subview);
  else if (auto transpose = dyn_cast<memref::TransposeOp>(op))
    emitTranspose(decoder, transpose);
  else if (auto collapse = dyn_cast<memref::CollapseShapeOp>(op))
    emitCollapse(decoder, collapse);
  else if (auto expand = dyn_cast<memref::ExpandShapeOp>(op))
    emitExpand(decoder, expand);
  else
    return false;
  return true;
}

} // namespace sarek::interpreter
