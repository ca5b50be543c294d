// Compares the subscripts and guards of accesses.
//
// If two accesses touch one element, their subscripts are equal. Where those
// are the same polynomial of the ids, and no two threads give it the same
// value, one thread has made both accesses.

#include "Legality.h"
#include "Inside.h"

namespace sarek::fusion {

bool Legality::areSeparate(Value written, Value other) {
  Overlap overlap = host.getOverlap(written, other);
  if (overlap == Overlap::Unlikely)
    assumptions.disjoint[written].insert(other);
  return overlap <= Overlap::Unlikely;
}

bool Legality::preserves(const Stage &writer, Value array) {
  return llvm::all_of(writer.arrays, [&](const auto &entry) {
    return !entry.second.written || areSeparate(entry.first, array);
  });
}

Value Legality::findDependence(const Stage &first, const Stage &second) {
  for (auto [writer, user] :
       {std::pair(&first, &second), std::pair(&second, &first)})
    for (const auto &entry : user->arrays)
      if (!preserves(*writer, entry.first))
        return entry.first;
  return {};
}

/// Whether the guards of `access` keep the id `atom` below `limit`, which is
/// taken to lie from 0 to 2^31 - 1.
static bool isBelow(const Access &access, const Shape &shape, Atom atom,
                    const Polynomial &limit) {
  std::optional<int64_t> blocks = getConstant(shape.grid[atom.axis]);
  if (blocks &&
      *blocks <= limit.getConstant().value_or(-1) / shape.block[atom.axis] &&
      limit.getConstant())
    return true;
  SmallVector<Guard> bounds;
  findGuards(access.op, bounds);
  Subscripts analysis(shape);
  return llvm::any_of(bounds, [&](const Guard &bound) {
    std::optional<int64_t> slack =
        (limit - analysis.get(bound.limit).polynomial).getConstant();
    return bound.isStrict &&
           analysis.get(bound.value) == Subscript{Polynomial(atom)} && slack &&
           *slack >= 0 && *slack <= (bound.isUnsigned ? 0 : 1 << 30);
  });
}

/// Whether only ids and the host's values make up the subscript.
static bool isPlain(const Subscript &subscript) {
  return !subscript.polynomial.has(Atom::Opaque);
}

/// As `2 * i` and `2 * j + 1`, for any `i` and `j`.
static bool neverEqual(const Subscript &a, const Subscript &b) {
  std::optional<int64_t> distance =
      (a.polynomial - b.polynomial).wrap(32).getConstant();
  if (!distance || *distance == 0)
    return false;
  return llvm::all_of(a.polynomial.getTerms(), [&](const auto &term) {
    bool varies = llvm::any_of(term.first, [](const Atom &atom) {
      return atom.kind != Atom::Parameter;
    });
    return !varies || std::countr_zero<uint64_t>(term.second) >
                          std::countr_zero<uint64_t>(*distance);
  });
}

namespace {
/// Finds the ids that two threads share if they give subscripts equal values.
class Solver {
public:
  struct Side {
    const Access &access;
    const Shape &shape;
  };

  Solver(HostValues &host, Side first, Side second)
      : host(host), sides{first, second} {
    for (unsigned axis = 0; axis < 3; ++axis)
      if (first.shape.hasOneThread(axis) && second.shape.hasOneThread(axis))
        shared.push_back(Atom::id(Atom::GlobalId, axis));
  }

  bool sharesAllIds() const {
    return llvm::all_of(llvm::seq(3U), [&](unsigned axis) {
      return isShared(Atom::id(Atom::GlobalId, axis));
    });
  }

  /// Returns whether the subscript has told anything new.
  bool learn(const Subscript &subscript) {
    SmallVector<Atom, 3> open = subscript.polynomial.getVariables();
    llvm::erase_if(open, [&](Atom atom) { return isShared(atom); });
    if (open.empty() ||
        !(open.size() == 1 ? isInjective(subscript, open.front())
                           : isRowMajor(subscript.polynomial, open)))
      return false;
    shared.append(open);
    return true;
  }

  SmallVector<Value> conditions;

private:
  bool isShared(Atom atom) const {
    return llvm::is_contained(shared, atom) ||
           llvm::is_contained(shared, Atom{Atom::GlobalId, atom.axis});
  }

  void assumeFewer(unsigned axis, Value pitch, int64_t most) {
    for (const Side &side : sides)
      conditions.push_back(host.isWithin(
          host.compute<arith::MulIOp>(side.shape.getExtent(host, axis), pitch),
          most));
  }

  /// `c * id` repeats only after 2^32 / gcd(c, 2^32) threads.
  bool isInjective(const Subscript &subscript, Atom id) {
    int64_t factor =
        subscript.polynomial.getCoefficient(id).getConstant().value_or(0);
    int zeros = std::countr_zero<uint64_t>(factor);
    if (zeros >= 31)
      return false;
    if (subscript.narrow && zeros > 1)
      assumeFewer(id.axis, host.getIndex(int64_t{1} << zeros),
                  int64_t{1} << 32);
    return true;
  }

  /// A constant or a value of the host that, times `stride`, is `next`.
  static std::optional<Polynomial> divide(const Polynomial &next,
                                          const Polynomial &stride) {
    if (next.getTerms().size() != 1)
      return std::nullopt;
    const auto &[monomial, coefficient] = *next.getTerms().begin();
    SmallVector<Polynomial> candidates{
        Polynomial(coefficient / stride.getTerms().begin()->second)};
    for (const Atom &atom : monomial)
      if (atom.kind == Atom::Parameter)
        candidates.emplace_back(atom);
    for (const Polynomial &candidate : candidates)
      if (candidate * stride == next && coefficient > 0)
        return candidate;
    return std::nullopt;
  }

  /// `x + w * y + w * h * z`, under the guards `x < w` and `y < h`.
  bool isRowMajor(const Polynomial &subscript, SmallVector<Atom, 3> open) {
    if (subscript.has(Atom::BlockId))
      return false;
    auto *unit = llvm::find_if(open, [&](Atom id) {
      return subscript.getCoefficient(id).getConstant() == 1;
    });
    if (unit == open.end())
      return false;
    constexpr int64_t kLargest = std::numeric_limits<int32_t>::max();
    Atom inner = *unit;
    Polynomial stride(1);
    Value pitch = host.getIndex(1);
    SmallVector<Value> needed;
    for (open.erase(unit); !open.empty();) {
      std::optional<Polynomial> size;
      auto *outer = llvm::find_if(open, [&](Atom id) {
        size = divide(subscript.getCoefficient(id), stride);
        return size && llvm::all_of(sides, [&](const Side &side) {
                 return isBelow(side.access, side.shape, inner, *size);
               });
      });
      if (outer == open.end())
        return false;
      Value length = host.compute(*size);
      pitch = host.compute<arith::MulIOp>(pitch, length);
      needed.append(
          {host.isWithin(length, kLargest), host.isWithin(pitch, kLargest)});
      stride = stride * *size;
      inner = *outer;
      open.erase(outer);
    }
    conditions.append(needed);
    assumeFewer(inner.axis, pitch, int64_t{1} << 32);
    return true;
  }

  HostValues &host;
  std::array<Side, 2> sides;
  SmallVector<Atom> shared;
};
} // namespace

bool Legality::meetWithinThread(const Access &a, const Shape &shapeOfA,
                                const Access &b, const Shape &shapeOfB) {
  Solver solver(host, {a, shapeOfA}, {b, shapeOfB});
  if (!a.subscripts || !b.subscripts)
    return solver.sharesAllIds();
  for (bool learned = true; learned && !solver.sharesAllIds();) {
    learned = false;
    for (auto [first, second] : llvm::zip(*a.subscripts, *b.subscripts)) {
      if (neverEqual(first, second))
        return true;
      if (first == second && isPlain(first))
        learned |= solver.learn(first);
    }
  }
  if (!solver.sharesAllIds())
    return false;
  assumptions.conditions.insert_range(solver.conditions);
  return true;
}

std::string describeAccess(const Access &access) {
  std::string text = access.writes ? "writes " : "reads ";
  if (isa<AtomicOp>(access.op))
    text = "atomically " + text;
  text += describeArray(access.array);
  if (!access.subscripts)
    return text + " through a view";
  if (!llvm::all_of(*access.subscripts, isPlain))
    return text + " at a subscript that the ids do not determine";
  auto describe = [](const Subscript &index) {
    return index.polynomial.str([](Atom) { return "n"; });
  };
  return text + " at [" +
         llvm::join(llvm::map_range(*access.subscripts, describe), ", ") + "]";
}

Verdict Legality::checkConcatenation(const Stage &first, const Stage &second) {
  for (const auto &[array, earlier] : first.arrays) {
    for (const auto &[other, later] : second.arrays) {
      if (!earlier.written && !later.written)
        continue;
      if (array != other) {
        if (earlier.written ? areSeparate(array, other)
                            : areSeparate(other, array))
          continue;
        return Obstacle{"they take different views of one array"};
      }
      for (const Access &a : earlier.accesses)
        for (const Access &b : later.accesses)
          if ((a.writes || b.writes) &&
              !meetWithinThread(a, first.shape, b, second.shape))
            return Obstacle{
                second.describe() + " " + describeAccess(b) +
                    ", which another thread of " + first.describe() + " may " +
                    (a.writes ? "write" : "read"),
                {{b.op->getLoc(), second.describe() + " " + describeAccess(b)},
                 {a.op->getLoc(), first.describe() + " " + describeAccess(a)}}};
    }
  }
  return std::nullopt;
}

bool Legality::ownsOneElement(const Stage &stage, Value array) {
  ArrayRef<Access> accesses = stage.arrays.find(array)->second.accesses;
  return llvm::all_of(accesses, [&](const Access &access) {
    return access.isPlain() &&
           access.subscripts == accesses.front().subscripts &&
           llvm::all_of(*access.subscripts, isPlain) &&
           meetWithinThread(access, stage.shape, access, stage.shape);
  });
}

} // namespace sarek::fusion
