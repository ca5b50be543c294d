// Integer arithmetic of every width, as arith, math and sarek ops.

#include "Operations.h"

namespace sarek::test {
namespace {

/// Holds any operand, signed or not, and the product of two signed ones.
using Wide = __int128;

/// Builds operations that take their operands as signed, or as unsigned.
struct Builder {
  Wide extend(Bits value) const {
    return isSigned ? Wide(type.toSigned(value)) : Wide(value);
  }

  /// `$S` is "s" or "u", and `$D` the type with its signedness.
  void add(const std::string &code, const Reference &reference,
           const Scalar &result) {
    table.push_back({substitute(code, {{"S", isSigned ? "s" : "u"},
                                       {"D", isSigned ? "$T" : "u$T"}}),
                     result, reference});
  }

  void add(const std::string &code, Wide (*compute)(Wide, Wide, int width),
           const Scalar &result) {
    add(
        code,
        [compute, *this](Bits a, Bits b) {
          return compute(extend(a), extend(b), type.width);
        },
        result);
  }

  void add(const std::string &code, Wide (*compute)(Wide, Wide, int width)) {
    add(code, compute, type);
  }

  void addDivision(const std::string &op, const std::string &typeName,
                   Wide (*compute)(Wide, Wide)) {
    add(
        op + " $A, $DIVISOR : " + typeName,
        [compute, *this](Bits a, Bits b) -> std::optional<Bits> {
          Wide divisor = extend(b == 0 ? 1 : b);
          if (a == type.getSignBit() && divisor == -1)
            return std::nullopt;
          return compute(extend(a), divisor);
        },
        type);
  }

  Operations &table;
  Scalar type;
  bool isSigned;
};

Wide add(Wide a, Wide b, int) { return a + b; }
Wide subtract(Wide a, Wide b, int) { return a - b; }
Wide multiply(Wide a, Wide b, int) { return Bits(a) * Bits(b); }
Wide multiplyHigh(Wide a, Wide b, int width) {
  return static_cast<unsigned __int128>(a) * b >> width;
}
Wide bitAnd(Wide a, Wide b, int) { return a & b; }
Wide bitOr(Wide a, Wide b, int) { return a | b; }
Wide bitXor(Wide a, Wide b, int) { return a ^ b; }
Wide shiftLeft(Wide a, Wide b, int width) { return Bits(a) << Bits(b) % width; }
Wide shiftRight(Wide a, Wide b, int width) { return a >> Bits(b) % width; }
Wide minimum(Wide a, Wide b, int) { return std::min(a, b); }
Wide maximum(Wide a, Wide b, int) { return std::max(a, b); }
Wide magnitude(Wide a, Wide, int) { return a < 0 ? -a : a; }
Wide quotient(Wide a, Wide b) { return a / b; }
Wide remainder(Wide a, Wide b) { return a % b; }

Bits lowBits(Wide a, int width) { return Scalar{"", width}.wrap(a); }
Wide countOnes(Wide a, Wide, int width) {
  return std::popcount(lowBits(a, width));
}
Wide countLeading(Wide a, Wide, int width) {
  return width - std::bit_width(lowBits(a, width));
}
Wide countTrailing(Wide a, Wide, int width) {
  return std::min(std::countr_zero(Bits(a)), width);
}

Wide power(Wide base, Wide exponent, int) {
  if (exponent < 0)
    return base == 1 || base == -1 ? (exponent % 2 != 0 ? base : 1) : 0;
  Bits result = 1;
  for (int bit = 63; bit >= 0; --bit)
    result *= result * (exponent >> bit & 1 ? Bits(base) : 1);
  return result;
}

void addComparisons(Builder builder, const std::string &ordered,
                    const std::string &equality) {
  auto add = [&](const std::string &code, const char *relation,
                 Wide (*compute)(Wide, Wide, int)) {
    builder.add(substitute(code, {{"P", relation}}), compute, kI1);
  };
  add(ordered, "lt", [](Wide a, Wide b, int) -> Wide { return a < b; });
  add(ordered, "le", [](Wide a, Wide b, int) -> Wide { return a <= b; });
  add(ordered, "gt", [](Wide a, Wide b, int) -> Wide { return a > b; });
  add(ordered, "ge", [](Wide a, Wide b, int) -> Wide { return a >= b; });
  if (!builder.isSigned)
    return;
  add(equality, "eq", [](Wide a, Wide b, int) -> Wide { return a == b; });
  add(equality, "ne", [](Wide a, Wide b, int) -> Wide { return a != b; });
}

void addArithBySign(Builder builder) {
  builder.add("arith.shr$Si $A, $B : $T", shiftRight);
  builder.add("arith.min$Si $A, $B : $T", minimum);
  builder.add("arith.max$Si $A, $B : $T", maximum);
  builder.add("$R.low, $R = arith.mul$Si_extended $A, $B : $T", multiplyHigh);
  builder.addDivision("arith.div$Si", "$T", quotient);
  builder.addDivision("arith.rem$Si", "$T", remainder);
  builder.addDivision("arith.ceildiv$Si", "$T", [](Wide a, Wide b) {
    return a / b + (a % b != 0 && (a < 0) == (b < 0));
  });
  addComparisons(builder, "arith.cmpi $S$P, $A, $B : $T",
                 "arith.cmpi $P, $A, $B : $T");
}

Operations getArith(const Scalar &type) {
  Operations table;
  Builder asSigned{table, type, true}, asUnsigned{table, type, false};
  addArithBySign(asSigned);
  addArithBySign(asUnsigned);
  asSigned.add("arith.addi $A, $B : $T", add);
  asSigned.add("arith.subi $A, $B : $T", subtract);
  asSigned.add("arith.muli $A, $B : $T", multiply);
  asSigned.add("arith.andi $A, $B : $T", bitAnd);
  asSigned.add("arith.ori $A, $B : $T", bitOr);
  asSigned.add("arith.xori $A, $B : $T", bitXor);
  asSigned.add("arith.shli $A, $B : $T", shiftLeft);
  asSigned.addDivision("arith.floordivsi", "$T", [](Wide a, Wide b) {
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
  });
  asUnsigned.add(
      "$R.sum, $R = arith.addui_extended $A, $B : $T, i1",
      [](Wide a, Wide b, int width) { return (a + b) >> width; }, kI1);
  // These would simplify if overflow were undefined.
  asSigned.add(
      R"($R.sum = arith.addi $A, $B : $T
         $R = arith.cmpi sgt, $R.sum, $A : $T)",
      [](Wide a, Wide b, int width) -> Wide {
        return Scalar{"", width}.toSigned(a + b) > a;
      },
      kI1);
  asSigned.add(R"($R.twice = arith.addi $A, $A : $T
                  $R = arith.maxsi $R.twice, $A : $T)",
               [](Wide a, Wide, int width) {
                 return std::max<Wide>(Scalar{"", width}.toSigned(a + a), a);
               });
  return table;
}

Operations getIntrinsics(const Scalar &type) {
  Operations table;
  Builder builder{table, type, true};
  builder.add("math.absi $A : $T", magnitude);
  builder.add("math.ctpop $A : $T", countOnes);
  builder.add("math.ctlz $A : $T", countLeading);
  builder.add("math.cttz $A : $T", countTrailing);
  builder.add("math.ipowi $A, $B : $T", power);
  return table;
}

/// The ops for type variables, which also take concrete types.
Operations getDeclared(const Scalar &type, bool isSigned) {
  Operations table;
  Builder builder{table, type, isSigned};
  for (auto [kind, compute] : {std::pair("add", &add),
                               {"sub", subtract},
                               {"mul", multiply},
                               {"min", minimum},
                               {"max", maximum},
                               {"pow", power},
                               {"and", bitAnd},
                               {"or", bitOr},
                               {"xor", bitXor},
                               {"shl", shiftLeft},
                               {"shr", shiftRight},
                               {"mul_hi", multiplyHigh}})
    builder.add("sarek.binary " + std::string(kind) + " $A, $B : $D", compute);
  builder.addDivision("sarek.binary div", "$D", quotient);
  builder.addDivision("sarek.binary rem", "$D", remainder);
  builder.add("sarek.unary neg $A : $D", [](Wide a, Wide, int) { return -a; });
  builder.add("sarek.unary not $A : $D", [](Wide a, Wide, int) { return ~a; });
  builder.add("sarek.unary abs $A : $D", magnitude);
  builder.add("sarek.unary popcount $A : $D", countOnes);
  builder.add("sarek.unary clz $A : $D", countLeading);
  builder.add("sarek.unary ctz $A : $D", countTrailing);
  addComparisons(builder, "sarek.compare $P $A, $B : $D",
                 "sarek.compare $P $A, $B : $D");
  return table;
}

/// Each also defines `$R.k` as zero.
Operations getMagnitudes(const Scalar &type) {
  Operations table;
  Builder builder{table, type, true};
  builder.add(R"($R.k = arith.constant 0 : $T
                 $R = math.absi $A : $T)",
              magnitude);
  builder.add(R"($R.k = arith.constant 0 : $T
                 $R.below = arith.cmpi slt, $A, $R.k : $T
                 $R.negated = arith.subi $R.k, $A : $T
                 $R = arith.select $R.below, $R.negated, $A : $T)",
              magnitude);
  builder.add(R"($R.k = arith.constant 0 : $T
                 $R.negated = arith.subi $R.k, $A : $T
                 $R = arith.maxsi $A, $R.negated : $T)",
              magnitude);
  return table;
}

/// The ways in which a compiler may come to a narrow negation or magnitude.
Operations getNegations(const Scalar &type) {
  Operations table = getMagnitudes(type);
  Builder builder{table, type, true};
  auto negate = [](Wide a, Wide, int) { return -a; };
  builder.add("sarek.unary neg $A : $T", negate);
  builder.add(R"($R.k = arith.constant -1 : $T
                 $R = arith.muli $A, $R.k : $T)",
              negate);
  builder.add(R"($R.k = arith.constant 1 : $T
                 $R.not = sarek.unary not $A : $T
                 $R = arith.addi $R.not, $R.k : $T)",
              negate);
  builder.add(R"($R.sum = arith.addi $A, $B : $T
                 $R = arith.subi $B, $R.sum : $T)",
              negate);
  builder.add(R"($R.in = arith.extsi $A : $T to i32
                 $R.out = arith.subi %i0, $R.in : i32
                 $R = arith.trunci $R.out : i32 to $T)",
              negate);
  builder.add(R"($R.in = arith.extsi $A : $T to i32
                 $R.out = math.absi $R.in : i32
                 $R = arith.trunci $R.out : i32 to $T)",
              magnitude);
  return table;
}

/// Feeds each result of `type` to `user`, which reads it as `$V`.
void addUser(Operations &table, const Operations &producers, const Scalar &type,
             const std::string &user, const Scalar &result,
             Bits (*use)(const Scalar &, Bits value, Bits b)) {
  for (const Operation &producer : producers) {
    if (producer.result.name != type.name)
      continue;
    std::string code = producer.code;
    if (code.find("$R") == std::string::npos)
      code = "$R = " + code;
    code = substitute(code, {{"R", "$V"}}) + "\n$R = " + user;
    table.push_back({substitute(code, {{"V", "$R.v"}}), result,
                     [=](Bits a, Bits b) -> std::optional<Bits> {
                       std::optional<Bits> value = producer.reference(a, b);
                       if (!value)
                         return std::nullopt;
                       return use(type, type.wrap(*value), b);
                     }});
  }
}

// A GPU keeps narrow integers in registers of 32 bits. A store would hide a
// wrong upper part.
SAREK_TEST_F(OperationTest, Integer, NarrowResultsWrapBeforeTheyAreUsed) {
  for (const Scalar &type : {kI8, kI16})
    for (const Operations &producers :
         {getArith(type), getIntrinsics(type), getNegations(type)}) {
      Operations table;
      addUser(table, producers, type, "arith.extsi $V : $T to i32", kI32,
              [](const Scalar &type, Bits value, Bits) -> Bits {
                return type.toSigned(value);
              });
      addUser(table, producers, type, "arith.extui $V : $T to i32", kI32,
              [](const Scalar &, Bits value, Bits) { return value; });
      addUser(table, producers, type, "arith.cmpi slt, $V, $B : $T", kI1,
              [](const Scalar &type, Bits value, Bits b) -> Bits {
                return type.toSigned(value) < type.toSigned(b);
              });
      expectOnLoaded(type, table);
    }
}

SAREK_TEST_F(OperationTest, Integer, MagnitudeOfTheLowestKeepsItsSign) {
  for (const Scalar &type : {kI32, kI64}) {
    Operations table;
    addUser(table, getMagnitudes(type), type, "arith.cmpi slt, $V, $V.k : $T",
            kI1, [](const Scalar &type, Bits value, Bits) -> Bits {
              return type.toSigned(value) < 0;
            });
    addUser(table, getMagnitudes(type), type, "arith.uitofp $V : $T to f32",
            kF32,
            [](const Scalar &, Bits value, Bits) { return kF32.round(value); });
    expectOnLoaded(type, table);
  }
}

// NVIDIA's assembler moves the shift ahead of the branch.
SAREK_TEST(Integer, WideShiftInBothSidesOfABranch) {
  constexpr const char *kSource = R"(
sarek.kernel @shift(%out: memref<?xi64>, %in: memref<?xi64>, %x: i64) {
  %g = sarek.global_id x
  %y = memref.load %in[%g] : memref<?xi64>
  %zero = arith.constant 0 : i64
  %count = arith.constant 31 : i64
  %factor = arith.constant 0x80000000 : i64
  %below = arith.cmpi slt, %y, %zero : i64
  scf.if %below {
    %old = memref.load %out[%g] : memref<?xi64>
    %shifted = arith.shli %x, %count : i64
    %r = arith.xori %old, %shifted : i64
    memref.store %r, %out[%g] : memref<?xi64>
  } else {
    memref.store %zero, %in[%g] : memref<?xi64>
    %product = arith.muli %x, %factor : i64
    %r = arith.subi %y, %product : i64
    memref.store %r, %out[%g] : memref<?xi64>
  }
})";
  constexpr int64_t kX = 0x76543211;
  auto in = tabulate(64, [](int i) -> int64_t { return i % 3 ? i : ~i; });
  Array<int64_t> out = upload(in);
  launch(kSource, {1, 64}, {out, upload(in), kX});
  expectEqual(out, tabulate(64, [&](int i) {
                return in[i] < 0 ? in[i] ^ (kX << 31) : in[i] - (kX << 31);
              }));
}

// The branch tells a compiler that the shift cannot overflow.
SAREK_TEST(Integer, ShiftIntoTheSignIsWidened) {
  constexpr const char *kSource = R"(
sarek.kernel @widen(%out: memref<?xi64>, %in: !ints) {
  %g = sarek.global_id x
  %x = memref.load %in[%g] : !ints
  %count = arith.constant 31 : i32
  %next = arith.addi %x, %i1 : i32
  %fits = arith.cmpi ult, %next, %i2 : i32
  scf.if %fits {
    %shifted = arith.shli %x, %count : i32
    %wide = arith.extsi %shifted : i32 to i64
    memref.store %wide, %out[%g] : memref<?xi64>
  }
})";
  Array<int64_t> out = upload(std::vector<int64_t>(4, 7));
  launch(kSource, {1, 4}, {out, upload(Ints{-2, -1, 0, 1})});
  expectEqual(out, std::vector<int64_t>{7, INT32_MIN, 0, 7});
}

// As a float, each of these numbers would be a denormal.
SAREK_TEST(Integer, BitsBelowTheSignAreTestedAfterALoop) {
  constexpr const char *kSource = R"(
sarek.kernel @any(%out: !ints, %in: !ints) {
  %g = sarek.global_id x
  %first = memref.load %in[%g] : !ints
  %x = scf.for %k = %c0 to %g step %c1 iter_args(%old = %first) -> i32 {
    %next = memref.load %in[%k] : !ints
    %new = arith.xori %old, %next : i32
    scf.yield %new : i32
  }
  %constant = arith.constant $C : i32
  %part = arith.$OP %x, %constant : i32
  %differs = arith.cmpi ne, %part, $OTHER : i32
  %r = arith.extui %differs : i1 to i32
  memref.store %r, %out[%g] : !ints
})";
  auto in = tabulate(16, [](int i) { return 1 << i; });
  for (auto [op, constant, other] : {std::tuple("andi", "0x7fffffff", "%i0"),
                                     {"andi", "0x80000000", "%x"},
                                     {"remui", "0x80000000", "%i0"},
                                     {"shli", "1", "%i0"},
                                     {"muli", "6", "%i0"}}) {
    Array<int> out = output<int>(16);
    launch(substitute(kSource, {{"OP", op}, {"C", constant}, {"OTHER", other}}),
           {1, 16}, {out, upload(in)});
    expectEqual(out, Ints(16, 1));
  }
}

SAREK_TEST(Integer, NarrowResultIsStoredAndWidened) {
  constexpr const char *kSource = R"(
sarek.kernel @both(%wide: !ints, %narrow: memref<?x$T>) {
  %g = sarek.global_id x
  %x = memref.load %narrow[%g] : memref<?x$T>
  %r = math.$OP %x : $T
  memref.store %r, %narrow[%g] : memref<?x$T>
  %extended = arith.ext$Si %r : $T to i32
  %next = arith.addi %extended, %i1 : i32
  memref.store %next, %wide[%g] : !ints
})";
  auto check = [&]<typename T>(T lowest) {
    auto in = tabulate(64, [&](int i) -> T { return lowest + i * 1237; });
    for (auto [op, compute] : {std::pair("absi", &magnitude),
                               {"ctpop", countOnes},
                               {"ctlz", countLeading},
                               {"cttz", countTrailing}})
      for (bool isSigned : {false, true}) {
        Array<int> wide = output<int>(64);
        Array<T> narrow = upload(in);
        launch(substitute(kSource, {{"T", valueType<T>()},
                                    {"OP", op},
                                    {"S", isSigned ? "s" : "u"}}),
               {1, 64}, {wide, narrow});
        std::vector<T> results;
        Ints widened;
        for (T x : in) {
          T result = results.emplace_back(compute(x, 0, 8 * sizeof(T)));
          widened.push_back(
              (isSigned ? int(result) : std::make_unsigned_t<T>(result)) + 1);
        }
        expectEqual(narrow, results);
        expectEqual(wide, widened);
      }
  };
  check(int8_t(INT8_MIN));
  check(int16_t(INT16_MIN));
}

SAREK_TEST_F(OperationTest, Integer, I1) {
  expectOperations(kI1, getArith(kI1));
}

SAREK_TEST_F(OperationTest, Integer, I8) {
  expectOperations(kI8, getArith(kI8));
}

SAREK_TEST_F(OperationTest, Integer, I16) {
  expectOperations(kI16, getArith(kI16));
}

SAREK_TEST_F(OperationTest, Integer, I32) {
  expectOperations(kI32, getArith(kI32));
}

SAREK_TEST_F(OperationTest, Integer, I64) {
  expectOperations(kI64, getArith(kI64));
}

SAREK_TEST_F(OperationTest, Integer, Index) {
  expectOperations(kIndex, getArith(kIndex));
}

SAREK_TEST_F(OperationTest, Integer, Intrinsics) {
  for (const Scalar &type : {kI8, kI16, kI64})
    expectOnLoaded(type, getIntrinsics(type));
  expectOperations(kI32, getIntrinsics(kI32));
}

SAREK_TEST_F(OperationTest, Integer, DeclaredSigned) {
  for (const Scalar &type : {kI8, kI64})
    expectOnLoaded(type, getDeclared(type, true));
}

SAREK_TEST_F(OperationTest, Integer, DeclaredUnsigned) {
  for (const Scalar &type : {kI16, kI32})
    expectOnLoaded(type, getDeclared(type, false));
}

// Whatever the quotients are, they are ordinary values: a poisoned one would
// spread to the result.
SAREK_TEST(Integer, DivisionNeverTraps) {
  constexpr const char *kSource = R"(
sarek.kernel @divide(%out: !ints, %sink: memref<?x$T>, %in: memref<?x$T>,
                     %divisor: $T) {
  %g = sarek.global_id x
  %a = memref.load %in[%g] : memref<?x$T>
  %uniform = memref.load %in[%c0] : memref<?x$T>
  %zero = arith.constant 0 : $T
  %varying = arith.minsi %a, %divisor : $T
  %b = arith.maxsi %varying, %divisor : $T
  %fixed = arith.constant $DIVISOR : $T
  %q0 = arith.divsi %a, %b : $T
  %q1 = arith.remsi %a, %fixed : $T
  %q2 = arith.divui %a, %b : $T
  %q3 = arith.remui %a, %divisor : $T
  %q4 = arith.floordivsi %uniform, %divisor : $T
  %q5 = arith.ceildivsi %a, %b : $T
  %q6 = arith.ceildivui %a, %fixed : $T
  %q7 = arith.remsi %uniform, %divisor : $T
  %s0 = arith.xori %q0, %q1 : $T
  %s1 = arith.xori %q2, %q3 : $T
  %s2 = arith.xori %q4, %q5 : $T
  %s3 = arith.xori %q6, %q7 : $T
  %s4 = arith.addi %s0, %s1 : $T
  %s5 = arith.addi %s2, %s3 : $T
  %all = arith.addi %s4, %s5 : $T
  memref.store %all, %sink[%g] : memref<?x$T>
  %negative = arith.cmpi slt, %all, %zero : $T
  scf.if %negative {
    memref.store %i1, %out[%g] : !ints
  } else {
    memref.store %i2, %out[%g] : !ints
  }
})";
  auto divide = [&]<typename T>(T divisor) {
    constexpr T kMin = std::numeric_limits<T>::min();
    std::string source = substitute(
        kSource, {{"T", valueType<T>()}, {"DIVISOR", std::to_string(divisor)}});
    Array<int> out = output<int>(33);
    Array<T> sink = output<T>(33);
    Arguments arguments = {
        out, sink,
        upload(tabulate(33, [](int i) -> T { return i % 3 ? i : kMin; })),
        divisor};
    if (divisor == 0)
      expectError(source, {1, 33}, arguments, {SAREK_ERROR_FAULT},
                  {"integer division by zero"});
    if (divisor == 0 && isInterpreter())
      return;
    launch(divisor == 0 ? Kernel(source).unchecked() : Kernel(source), {1, 33},
           arguments);
    std::vector<T> all = sink.read();
    expectEqual(out, tabulate(33, [&](int i) { return all[i] < 0 ? 1 : 2; }));
  };
  divide(0);
  divide(-1);
  divide(int64_t(0));
  divide(int64_t(-1));
}

SAREK_TEST_F(MapTest, Integer, GuardedDivisionIsNotHoisted) {
  expectMap(R"(
    %zero = arith.subi %five, %i5 : i32
    %a = scf.for %i = %i0 to %zero step %i1 iter_args(%s = %i1) -> i32 : i32 {
      %q = arith.remsi %five, %zero : i32
      scf.yield %q : i32
    }
    %digit = arith.remui %x, %i3 : i32
    %safe = arith.cmpi ne, %digit, %i0 : i32
    %r = scf.if %safe -> i32 {
      %q = arith.divsi %id, %digit : i32
      scf.yield %q : i32
    } else {
      scf.yield %a : i32
    })",
            [](int x, int id) { return x % 3 ? id / (x % 3) : 1; });
}

} // namespace
} // namespace sarek::test
