// The index analysis in terms that hold across launches.

#include "Subscripts.h"

namespace sarek::fusion {

void Shape::assumeValid(HostValues &host, Assumptions &assumptions) const {
  for (auto [blocks, threads] : llvm::zip(grid, block))
    assumptions.conditions.insert(
        host.isWithin(blocks, std::numeric_limits<int32_t>::max() / threads));
}

Subscripts::Subscripts(const Shape &shape, IndexAnalysis::Mode mode)
    : shape(shape), ranges(LaunchSizes{shape.block}),
      analysis(ranges, mode, isHostValue) {}

Polynomial Subscripts::evaluate(Value value) {
  // Most subscripts are just this, which need not be split and joined again.
  if (auto id = value.getDefiningOp<GlobalIdOp>())
    return Polynomial(*matchId(id));
  Polynomial result = analysis.get(value).substitute([&](Atom atom) {
    if (atom.value) {
      auto size = atom.getValue().getDefiningOp<GridDimOp>();
      return size
                 ? analysis.get(shape.grid[static_cast<size_t>(size.getAxis())])
                 : Polynomial(atom);
    }
    int64_t size = shape.block[atom.axis];
    Polynomial global(Atom::id(Atom::GlobalId, atom.axis)), block;
    if (size == 1)
      block = global;
    else if (!shape.hasOneBlock(atom.axis))
      block = Polynomial(Atom::id(Atom::BlockId, atom.axis, size));
    return atom.kind == Atom::BlockId ? block
                                      : global - block * Polynomial(size);
  });
  return result.wrap(getIntegerWidth(value) == 32 ? 32 : 64);
}

Subscript Subscripts::get(Value value) {
  Value source = value;
  while (!isHostValue(source) && getIntegerWidth(source) == 64 &&
         isSignedCast(source.getDefiningOp()))
    source = source.getDefiningOp()->getOperand(0);
  if (getIntegerWidth(source) != 32)
    return {evaluate(value)};
  // Ranges could show more, but then the answer would differ between launches.
  Polynomial polynomial = evaluate(source);
  std::optional<Atom> atom = polynomial.getAtom();
  bool fits =
      polynomial.getConstant() ||
      (atom && (!atom->value || getIntegerWidth(atom->getValue()) == 32));
  return {polynomial, !fits};
}

} // namespace sarek::fusion
