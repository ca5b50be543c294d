// Joins chains of maps of tiles, and runs each as one loop over vectors.

#include "TileCode.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Rewriting.h"

namespace sarek::tiles {

bool canVectorize(Block &block) {
  return llvm::all_of(block.without_terminator(), [](Operation &op) {
    if (auto branch = dyn_cast<scf::IfOp>(op))
      return op.getNumResults() != 0 && canVectorize(*branch.thenBlock()) &&
             canVectorize(*branch.elseBlock());
    return isa<WidenOp, LikelyOp, UndefOp>(op) ||
           (isa<arith::ArithDialect, math::MathDialect>(op.getDialect()) &&
            !mayTrap(&op));
  });
}

/// Whether a map gives one number from outside for every element.
static bool isSplat(TileMapOp map) {
  return map.getInputs().empty() && map.getBody()->without_terminator().empty();
}

/// A smaller or shared map stays by itself, so that no element is computed
/// twice.
static bool canFuse(TileMapOp producer, TileMapOp consumer) {
  TileType type = consumer.getType();
  return producer->getBlock() == consumer->getBlock() &&
         producer.getType().withElement(type.getElement()) == type &&
         llvm::all_equal(producer->getUsers()) &&
         canVectorize(*producer.getBody());
}

/// Returns the argument that holds an element of `input`, which may be new.
static Value addInput(TileMapOp map, Value input) {
  for (auto [given, element] :
       llvm::zip(map.getInputs(), map.getBody()->getArguments()))
    if (given == input)
      return element;
  map.getInputsMutable().append(input);
  return map.getBody()->addArgument(getTileType(input).getValueType(),
                                    map.getLoc());
}

static void absorb(TileMapOp consumer, TileMapOp producer) {
  Values elements;
  for (Value input : producer.getInputs())
    elements.push_back(addInput(consumer, input));
  Block *body = consumer.getBody();
  Emitter b(&body->front());
  Value element = cloneBlock(b, *producer.getBody(), elements).front();
  for (unsigned i = body->getNumArguments(); i-- > 0;)
    if (consumer.getInputs()[i] == producer) {
      body->getArgument(i).replaceAllUsesWith(element);
      body->eraseArgument(i);
      consumer.getInputsMutable().erase(i);
    }
  // It is erased later, and until then must not count as a user.
  if (producer->use_empty())
    producer.getInputsMutable().clear();
}

static void absorbProducers(TileMapOp map) {
  bool isVectorized = canVectorize(*map.getBody());
  for (size_t i = 0; i < map.getInputs().size();) {
    auto producer = map.getInputs()[i].getDefiningOp<TileMapOp>();
    if (producer &&
        (isSplat(producer) || (isVectorized && canFuse(producer, map)))) {
      absorb(map, producer);
      // An earlier input may have lost its other user.
      i = 0;
    } else {
      ++i;
    }
  }
}

void fuseMaps(Operation *function) {
  SmallVector<TileMapOp> maps = collectOps<TileMapOp>(function);
  for (TileMapOp map : llvm::reverse(maps)) {
    if (isSplat(map))
      for (OpOperand &use : llvm::make_early_inc_range(map->getUses()))
        use.set(Emitter(use.getOwner()).clone(*map)->getResult(0));
    if (map->use_empty())
      map.erase();
    else
      absorbProducers(map);
  }
}

/// Builds the ops of `block` on vectors of `count` elements, and returns what
/// it yields. A scalar that `vectors` lacks is the same in all lanes.
static Values vectorize(Emitter &b, Block &block, IRMapping vectors,
                        int64_t count) {
  auto getOperands = [&](Operation &op) {
    return llvm::map_to_vector<4>(op.getOperands(), [&](Value scalar) {
      if (!vectors.contains(scalar))
        vectors.map(scalar, splat(b, scalar, count));
      return vectors.lookup(scalar);
    });
  };
  // The math library has its rare cases on a branch's first side.
  auto blend = [&](scf::IfOp branch, Value condition) {
    Values usual = vectorize(b, *branch.elseBlock(), vectors, count);
    return b.ifElse(
        vector::ReductionOp::create(b, vector::CombiningKind::OR, condition),
        [&] {
          Values rare = vectorize(b, *branch.thenBlock(), vectors, count);
          for (auto [chosen, other] : llvm::zip(rare, usual))
            chosen = b.select(condition, chosen, other);
          return rare;
        },
        [&] { return usual; });
  };
  for (Operation &op : block.without_terminator()) {
    Values operands = getOperands(op);
    Value result = op.getResult(0);
    if (operands.empty()) {
      vectors.map(result, splat(b, b.clone(op)->getResult(0), count));
    } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
      vectors.map(op.getResults(), blend(branch, operands[0]));
    } else if (isa<LikelyOp>(op)) {
      vectors.map(result, operands[0]);
    } else if (isa<WidenOp>(op)) {
      vectors.map(result,
                  b.resize(operands[0], getVectorOf(result.getType(), count),
                           /*isSigned=*/true));
    } else {
      for (Value copy : b.clone(op, vectors)->getResults())
        copy.setType(getVectorOf(copy.getType(), count));
    }
  }
  return getOperands(block.back());
}

/// The elements of `iota` from `at` on, along `axis`.
static Value computeIota(Emitter &b, TileIotaOp iota, Pair at, unsigned axis,
                         int64_t count) {
  Type element = iota.getType().getValueType();
  Value first =
      splat(b, b.resize(at[iota.getAxis()], element, /*isSigned=*/true), count);
  return iota.getAxis() == axis ? b.add(first, countUp(b, element, count))
                                : first;
}

void emitIota(Emitter &b, TileIotaOp op, const TileArray &result) {
  result.forEachVector(b, result.width, [&](Pair at) {
    result.store(b, computeIota(b, op, at, result.axis, result.width), at);
  });
}

void emitMap(Emitter &b, TileMapOp op, ArrayFinder getArray) {
  TileArray result = getArray(op);
  Block &body = *op.getBody();
  int64_t count = canVectorize(body) ? result.width : 1;
  auto getElements = [&](Value input, Pair at) {
    TileType type = getTileType(input);
    for (unsigned axis : {0, 1})
      if (type.getSize(axis) == 1)
        at[axis] = b.i64(0);
    int64_t own = type.getSize(result.axis) == 1 ? 1 : count;
    auto iota = input.getDefiningOp<TileIotaOp>();
    Value elements = iota ? computeIota(b, iota, at, result.axis, own)
                          : getArray(input).load(b, at, own);
    return own == count ? elements : splat(b, elements, count);
  };
  result.forEachVector(b, count, [&](Pair at) {
    Values elements;
    for (Value input : op.getInputs())
      elements.push_back(getElements(input, at));
    IRMapping vectors;
    vectors.map(body.getArguments(), elements);
    Values computed = count == 1 ? cloneBlock(b, body, elements)
                                 : vectorize(b, body, vectors, count);
    result.store(b, computed.front(), at);
  });
}

} // namespace sarek::tiles
