// Prints constants, arithmetic and conversions.

#include "PoclBugs.h"
#include "Printer.h"
#include "sarek/Analysis/NvidiaBugs.h"
#include "sarek/Dialect/Layout.h"

namespace sarek::opencl {

/// The relation of an integer predicate, and whether that is signed.
static std::pair<StringRef, bool> getRelation(arith::CmpIPredicate predicate) {
  static constexpr std::array<StringLiteral, 10> kRelations{
      "==", "!=", "<", "<=", ">", ">=", "<", "<=", ">", ">="};
  return {kRelations[static_cast<size_t>(predicate)],
          predicate >= arith::CmpIPredicate::slt &&
              predicate <= arith::CmpIPredicate::sge};
}

static StringRef getPattern(arith::CmpFPredicate predicate) {
  static constexpr std::array<StringLiteral, 16> kPatterns{
      "false",
      "$0 == $1",
      "$0 > $1",
      "$0 >= $1",
      "$0 < $1",
      "$0 <= $1",
      "$0 < $1 || $0 > $1",
      "!isnan($0) && !isnan($1)",
      "!($0 < $1 || $0 > $1)",
      "!($0 <= $1)",
      "!($0 < $1)",
      "!($0 >= $1)",
      "!($0 > $1)",
      "$0 != $1",
      "isnan($0) || isnan($1)",
      "true"};
  return kPatterns[static_cast<size_t>(predicate)];
}

/// A narrower variable keeps the low bits of an integer, but a bool does not.
static std::string truncate(Value result, const std::string &expression) {
  return result.getType().isInteger(1) ? spell("($0) & 1", expression)
                                       : expression;
}

/// The same integer, since launches have no offset, but a driver cannot tell
/// where it comes from.
static std::string hide(const std::string &expression) {
  return spell("($0) ^ (uint)get_global_offset(0)", expression);
}

std::string KernelPrinter::spellIntegerOp(Operation *op) {
  Value x = op->getOperand(0), y = op->getOperands().back();
  unsigned width = getBitWidth(x.getType());
  auto apply = [&](StringRef pattern, bool isSigned = false) {
    std::string right = useAs(y, isSigned);
    if (hiddenSteps.contains(op) ||
        (!arch.cpu && (addsHugeConstant(op) || mayShiftWideBy31(op))))
      right = spell("($0)", hide(right));
    return truncate(x, spell(pattern, useAs(x, isSigned), right));
  };
  auto bitwise = [&](StringRef symbol) {
    return spell("$0 $1 $2", use(x), symbol, use(y));
  };
  return llvm::TypeSwitch<Operation *, std::string>(op)
      .Case([&](arith::AddIOp) { return apply("$0 + $1"); })
      .Case([&](arith::SubIOp) { return apply("$0 - $1"); })
      .Case([&](arith::MulIOp) { return apply("$0 * $1"); })
      .Case([&](arith::DivUIOp) { return apply("$0 / $1"); })
      .Case([&](arith::DivSIOp) { return apply("$0 / $1", true); })
      .Case([&](arith::RemUIOp) { return apply("$0 % $1"); })
      .Case([&](arith::RemSIOp) { return apply("$0 % $1", true); })
      .Case([&](arith::ShLIOp) { return apply("$0 << $1"); })
      .Case([&](arith::ShRUIOp) { return apply("$0 >> $1"); })
      .Case([&](arith::ShRSIOp) { return apply("$0 >> $1", true); })
      .Case([&](arith::MinUIOp) { return apply("min($0, $1)"); })
      .Case([&](arith::MinSIOp) { return apply("min($0, $1)", true); })
      .Case([&](arith::MaxUIOp) { return apply("max($0, $1)"); })
      .Case([&](arith::MaxSIOp) { return apply("max($0, $1)", true); })
      .Case([&](arith::AndIOp) { return bitwise("&"); })
      .Case([&](arith::OrIOp) { return bitwise("|"); })
      .Case([&](arith::XOrIOp) {
        return use(y) == "true" ? "!" + use(x) : bitwise("^");
      })
      .Case([&](arith::CmpIOp compare) {
        auto [relation, isSigned] = getRelation(compare.getPredicate());
        return isSigned
                   ? spell("$0 $1 $2", useSigned(x), relation, useSigned(y))
                   : bitwise(relation);
      })
      // Some drivers take `abs` of the lowest number to be undefined.
      .Case([&](math::AbsIOp) {
        return spell("$0 < 0 ? -$1 : $1", useSigned(x), useUnsigned(x));
      })
      .Case([&](math::CtPopOp) { return apply("popcount($0)"); })
      .Case([&](math::CountLeadingZerosOp) {
        return spell(width < 32 ? "clz($0) - $1" : "clz($0)", useUnsigned(x),
                     32 - width);
      })
      .Case([&](math::CountTrailingZerosOp) {
        return spell(width < 32 ? "popcount(~$0 & ($0 - 1) & $1u)"
                                : "popcount(~$0 & ($0 - 1))",
                     useUnsigned(x), llvm::maxUIntN(width));
      })
      .Default([](Operation *) { return ""; });
}

/// OpenCL's `fmin` leaves the order of the zeros open, and may not ignore a
/// signalling NaN.
std::string KernelPrinter::spellExtremum(Operation *op, bool isMinimum,
                                         bool ignoresNaN) {
  Type type = op->getResult(0).getType();
  unsigned width = getBitWidth(type);
  std::string which = isMinimum ? "min" : "max";
  std::string name =
      spell("$0$1_f$2", which, ignoresNaN ? "num" : "imum", width);
  constexpr StringLiteral kSignature = "$1 $0($1 a, $1 b)";
  if (arch.ptx && ignoresNaN)
    prelude.addFunction(name, kSignature,
                        "$1 result;\n"
                        "__asm__(\"$2.f$3 %0, %1, %2;\" : \"=$4\"(result) : "
                        "\"$4\"(a), \"$4\"(b));\n"
                        "return result;",
                        {spellType(type), which, std::to_string(width),
                         type.isF32() ? "f" : "d"});
  else
    prelude.addFunction(name, kSignature,
                        "const $1 tie = as_$1(as_$2(a) $3 as_$2(b));\n"
                        "return a == b ? tie : (a $4 b) | ($5 != $5) ? a : b;",
                        {spellType(type), spellInteger(width, false),
                         isMinimum ? "|" : "&", isMinimum ? "<" : ">",
                         ignoresNaN ? "b" : "a"});
  return name + "($0, $1)";
}

std::string KernelPrinter::spellFloatOp(Operation *op) {
  auto round = [&](const std::string &name) {
    if (!arch.cpu)
      return name + "($0)";
    prelude.add(kRoundingMacro);
    bool isFloat = op->getResult(0).getType().isF32();
    return "ROUND(" + name + (isFloat ? ", f, $0)" : ", , $0)");
  };
  std::string pattern =
      llvm::TypeSwitch<Operation *, std::string>(op)
          .Case([](arith::AddFOp) { return "$0 + $1"; })
          .Case([](arith::SubFOp) { return "$0 - $1"; })
          .Case([](arith::MulFOp) { return "$0 * $1"; })
          .Case([](arith::DivFOp) { return "$0 / $1"; })
          .Case([](arith::NegFOp) { return "-$0"; })
          .Case([](math::AbsFOp) { return "fabs($0)"; })
          .Case([&](math::CeilOp) { return round("ceil"); })
          .Case([&](math::FloorOp) { return round("floor"); })
          .Case([&](math::TruncOp) { return round("trunc"); })
          .Case([&](math::RoundEvenOp) { return round("rint"); })
          .Case([](math::CopySignOp) { return "copysign($0, $1)"; })
          .Case([](math::FmaOp) { return "fma($0, $1, $2)"; })
          .Case([](math::SqrtOp) { return "sqrt($0)"; })
          .Case([](arith::CmpFOp compare) {
            return getPattern(compare.getPredicate()).str();
          })
          .Case<arith::MinNumFOp, arith::MaxNumFOp>([&](auto) {
            return spellExtremum(op, isa<arith::MinNumFOp>(op), true);
          })
          .Case<arith::MinimumFOp, arith::MaximumFOp>([&](auto) {
            return spellExtremum(op, isa<arith::MinimumFOp>(op), false);
          })
          .Default([](Operation *) { return ""; });
  return *substitute(pattern,
                     llvm::map_to_vector(op->getOperands(), [&](Value operand) {
                       return use(operand);
                     }));
}

/// These two built-ins need no cl_khr_fp16.
static std::string addHalfConversion(Prelude &prelude, bool toHalf) {
  std::string bits = prelude.getAliasingType("ushort");
  if (toHalf)
    return prelude.addFunction("f32_to_f16", "ushort $0(float x)",
                               "$1 bits;\n"
                               "vstore_half_rte(x, 0, (half *)&bits);\n"
                               "return bits;",
                               bits);
  return prelude.addFunction("f16_to_f32", "float $0($1 bits)",
                             "return vload_half(0, (const half *)&bits);",
                             bits);
}

std::string KernelPrinter::spellConversion(Operation *op) {
  Value x = op->getOperand(0), result = op->getResult(0);
  Type from = x.getType(), to = result.getType();
  // Folding joins a conversion to f32 with the next one, to f16. An integer
  // that an f32 cannot hold is infinite as an f16, so nothing rounds twice.
  auto convert = [&](const std::string &operand) {
    return to.isF16()
               ? spell("$0($1)", addHalfConversion(prelude, true), operand)
               : spell("($0)$1", spellType(to), operand);
  };
  return llvm::TypeSwitch<Operation *, std::string>(op)
      .Case([&](arith::ExtUIOp) { return use(x); })
      .Case([&](arith::TruncIOp) { return truncate(result, use(x)); })
      .Case<arith::ExtSIOp, WidenOp>([&](auto) { return useSigned(x); })
      .Case([&](arith::SIToFPOp) { return convert(useSigned(x)); })
      .Case([&](arith::UIToFPOp) { return convert(useUnsigned(x)); })
      // The operand has been brought into the result's range.
      .Case<arith::FPToSIOp, arith::FPToUIOp>([&](auto) {
        return spell("($0)$1",
                     spellInteger(std::max(getBitWidth(to), 32U),
                                  isa<arith::FPToSIOp>(op)),
                     use(x));
      })
      .Case<arith::ExtFOp, arith::TruncFOp>([&](auto) {
        if (!arch.cpu && narrowsDouble(op))
          return convert(
              spell("as_double($0)", hide(spell("as_ulong($0)", use(x)))));
        return from.isF16()
                   ? spell("$0($1)", addHalfConversion(prelude, false), use(x))
                   : convert(use(x));
      })
      .Case([&](arith::BitcastOp) {
        return spellType(from) == spellType(to)
                   ? use(x)
                   : spell("as_$0($1)", spellType(to), use(x));
      })
      .Default([](Operation *) { return ""; });
}

std::string KernelPrinter::spellHighProduct(Operation *op, bool isSigned) {
  Value x = op->getOperand(0), y = op->getOperand(1);
  unsigned width = getBitWidth(x.getType());
  return truncate(x, spell(width < 32 ? "$0 * $1 >> $2" : "mul_hi($0, $1)",
                           useAs(x, isSigned), useAs(y, isSigned), width));
}

bool KernelPrinter::printArithmetic(Operation *op) {
  if (op->getNumResults() == 0 ||
      !llvm::all_of(op->getOperandTypes(), isScalar))
    return false;
  Value result = op->getResult(0);
  if (isa<arith::ConstantOp, UndefOp>(op)) {
    auto constant = dyn_cast<arith::ConstantOp>(op);
    TypedAttr value = constant ? constant.getValue()
                               : Builder(op).getZeroAttr(result.getType());
    names[result] = spellConstant(value);
    if (auto integer = dyn_cast<IntegerAttr>(value))
      signedNames[result] = spellSignedConstant(integer.getValue());
    return true;
  }
  if (op->getNumOperands() == 0)
    return false;
  Value x = op->getOperand(0), y = op->getOperands().back();
  auto defineResult = [&](const std::string &expression) {
    bool hides = mayNegateNarrowInteger(op) || mayBecomeMagnitude(op);
    define(result, !arch.cpu && hides ? hide(expression) : expression);
  };
  if (isa<arith::MulSIExtendedOp, arith::MulUIExtendedOp>(op)) {
    defineResult(truncate(x, useUnsigned(x) + " * " + useUnsigned(y)));
    define(op->getResult(1),
           spellHighProduct(op, isa<arith::MulSIExtendedOp>(op)));
    return true;
  }
  if (isa<arith::AddUIExtendedOp>(op)) {
    defineResult(truncate(x, useUnsigned(x) + " + " + useUnsigned(y)));
    define(op->getResult(1), use(result) + " < " + use(x));
    return true;
  }
  std::string expression;
  if (isa<arith::SelectOp>(op))
    expression = spell("$0 ? $1 : $2", use(x), use(op->getOperand(1)), use(y));
  else if (isa<AssumeUniformOp, LikelyOp>(op))
    expression = use(x);
  else
    expression = spellConversion(op);
  if (expression.empty())
    expression =
        isa<FloatType>(x.getType()) ? spellFloatOp(op) : spellIntegerOp(op);
  if (!expression.empty())
    defineResult(expression);
  return !expression.empty();
}

} // namespace sarek::opencl
