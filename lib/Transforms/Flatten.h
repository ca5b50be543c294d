// Rebuilds a kernel with each value replaced by its scalar parts.

#ifndef SAREK_LIB_TRANSFORMS_FLATTEN_H
#define SAREK_LIB_TRANSFORMS_FLATTEN_H

#include "sarek/Dialect/Emitter.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/OpBudget.h"
#include "sarek/Dialect/Tiles.h"

namespace sarek {

/// A scalar of an aggregate. The payloads of a variant are integer words.
struct Leaf {
  int64_t offset;
  Type type;
};

SmallVector<Leaf> getLeaves(Type type);

/// The type that memory holds for a scalar: a byte for `i1`.
Type getStoredType(Type scalar);

/// How many elements of a buffer one element of a memref takes.
int64_t getScale(Type element);

class Flattener {
public:
  Flattener(KernelOp kernel, bool checked)
      : kernel(kernel), budget(kernel),
        b(kernel.getLoc(), kernel.getContext(), &budget), checked(checked) {}

  LogicalResult run();

private:
  /// The parts of a memref. Offset and strides count its elements. The tag is
  /// negative if a check has failed on the way to the view.
  struct View {
    Value tag, offset;
    Values sizes, strides;

    Values getParts() const;
  };

  /// A place in memory, which may lie in one of several buffers.
  struct Place {
    SmallVector<unsigned, 2> roots;
    Value tag;
    /// In elements of those buffers: bytes, if they hold aggregates.
    Value index;
    /// What must hold for the place to lie inside its array.
    Values conditions;
  };

  // Flatten.cpp: arguments, control flow and scalar ops.
  void flattenArguments(Block &entry);
  Values flattenBlock(Block &block, ValueRange arguments = {});
  LogicalResult flattenOp(Operation *op);
  bool flattenControl(Operation *op);
  void flattenScalar(Operation *op);
  SmallVector<Type> getPartTypes(Type type);
  Values getParts(ValueRange values) const;
  Value get(Value scalar) const { return parts.at(scalar).front(); }
  void bind(ValueRange values, ValueRange all);
  /// Returns whether the index is inside; without checks, true.
  Value checkIndex(Value index, Value size, size_t axis);
  Value fromStored(Value value, Type type);
  Value toStored(Value value);

  // FlattenAggregates.cpp
  bool flattenAggregate(Operation *op);
  bool flattenComplex(Operation *op);
  Values extract(ValueRange aggregate, ArrayRef<PathStep> steps,
                 ValueRange positions);
  Values insert(ValueRange aggregate, ArrayRef<PathStep> steps,
                ValueRange positions, ValueRange member);
  Values wrap(WrapOp op);
  Values unwrap(UnwrapOp op);
  SmallVector<PathStep> followPath(Type type, ArrayAttr path,
                                   ValueRange positions,
                                   Values *conditions = nullptr);

  // FlattenViews.cpp
  void createArrays(Block &body);
  Values addRoot(Value original, Value buffer, Values sizes, Values strides);
  MemRefType getBufferType(MemRefType type, int64_t elements);
  Value createTable(TableOp op);
  bool flattenView(Operation *op);
  Values sizeShared(SharedOp op);
  Value require(Value condition, const Twine &what);
  void dropUnless(View &view, Value condition);
  Value isEmpty(const View &view);
  void checkCast(memref::CastOp op, View &source);
  Value checkSlice(Value first, Value count, Value step, Value size,
                   size_t axis);
  Values takeSubView(memref::SubViewOp op);
  Values collapse(memref::CollapseShapeOp op);
  Values expand(memref::ExpandShapeOp op);
  View getView(Value memref);
  Value materialize(OpFoldResult size);
  SmallVector<unsigned, 2> findRoots(Value memref);

  // FlattenAccesses.cpp
  bool flattenAccess(Operation *op);
  Place locate(Value memref, ValueRange indices);
  template <typename Op>
  std::pair<Place, Type> locateMember(Op op);
  Value getIndex(const Place &place, int64_t offset);
  Values visit(const Place &place, TypeRange results,
               function_ref<Values(Value buffer)> access);
  SmallVector<Leaf> getStoredLeaves(Type type);
  Values read(const Place &place, Type type);
  void write(const Place &place, Type type, ValueRange values);
  void checkWritable(Value buffer);

  // FlattenTiles.cpp
  bool flattenTile(Operation *op);
  template <typename Op>
  Values accessTile(Op op, TypeRange results,
                    function_ref<Values(const TileWindow &)> access);
  Value loadTile(TileLoadOp op);
  void storeTile(TileStoreOp op);

  KernelOp kernel;
  OpBudget budget;
  Emitter b;
  bool checked;
  bool refused = false;
  DenseMap<Value, Values> parts;
  /// The one-dimensional buffers. A view's tag is a position in this list.
  SmallVector<Value> buffers;
  DenseMap<Value, unsigned> tagOfRoot;
};

} // namespace sarek

#endif // SAREK_LIB_TRANSFORMS_FLATTEN_H
