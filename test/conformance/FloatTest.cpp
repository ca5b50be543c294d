// Float arithmetic that is promised bit for bit, in all four formats.

#include "Operations.h"

namespace sarek::test {
namespace {

/// A double has more than twice the digits of the narrower formats, so rounding
/// its + - * / and sqrt once more gives their correctly rounded result.
struct Builder {
  void add(const std::string &code,
           const std::function<double(double, double)> &compute) {
    table.push_back({code, type, [compute, type = type](Bits a, Bits b) {
                       return type.round(
                           compute(type.toDouble(a), type.toDouble(b)));
                     }});
  }

  /// `outcomes` lists when the result is true: less, equal, greater, unordered.
  void addComparison(const std::string &op, const std::string &outcomes) {
    table.push_back(
        {op + " $A, $B : $T", kI1, [outcomes, type = type](Bits a, Bits b) {
           double x = type.toDouble(a), y = type.toDouble(b);
           char outcome = x < y ? '<' : x == y ? '=' : x > y ? '>' : '?';
           return outcomes.find(outcome) != std::string::npos;
         }});
  }

  Scalar type;
  Operations table;
};

double fmod(double a, double b) { return std::fmod(a, b); }

void addUnfused(Builder &builder) {
  auto round = [type = builder.type](double x) {
    return type.toDouble(type.round(x));
  };
  builder.add(R"($R.product = arith.mulf $A, $B : $T
                 $R = arith.subf $R.product, $A : $T)",
              [=](double a, double b) { return round(a * b) - a; });
  builder.add(R"($R.sum = arith.addf $A, $B : $T
                 $R = arith.subf $R.sum, $B : $T)",
              [=](double a, double b) { return round(a + b) - b; });
  builder.add("arith.subf $A, $A : $T",
              [](double a, double) { return a + -a; });
  builder.add(R"($R.less = arith.cmpf olt, $A, $B : $T
                 $R = arith.select $R.less, $A, $B : $T)",
              [](double a, double b) { return a < b ? a : b; });
  builder.add(R"($R.negated = arith.negf $A : $T
                 $R = math.fma $A, $B, $R.negated : $T)",
              [type = builder.type](double a, double b) {
                if (type.width == 64)
                  return std::fma(a, b, -a);
                if (type.width == 32)
                  return double(std::fma(float(a), float(b), float(-a)));
                return type.toDouble(type.round(std::fmal(a, b, -a)));
              });
}

/// The second form has an operand that a compiler can tell is no NaN.
void addExtremum(Builder &builder, const std::string &op,
                 double (*compute)(double, double)) {
  builder.add(op + " $A, $B : $T", compute);
  builder.add(R"($R.less = arith.cmpf olt, $B, $A : $T
                 $R.number = arith.uitofp $R.less : i1 to $T
                 $R = )" +
                  op + " $A, $R.number : $T",
              [=](double a, double b) { return compute(a, b < a); });
}

/// Floats of one sign are in the order of their bits.
Bits stepTowards(const Scalar &type, Bits a, Bits b) {
  double x = type.toDouble(a), y = type.toDouble(b);
  if (std::isunordered(x, y))
    return type.round(NAN);
  if (x == y)
    return b;
  if (x == 0)
    return type.round(std::copysign(0.0, y)) + 1;
  return (x < y) == (x > 0) ? a + 1 : a - 1;
}

void addExactFunctions(Builder &builder) {
  Scalar type = builder.type;
  builder.add("sarek.math remainder $A, $B : $T",
              [](double a, double b) { return std::remainder(a, b); });
  builder.table.push_back(
      {"sarek.math nextafter $A, $B : $T", type,
       [type](Bits a, Bits b) { return stepTowards(type, a, b); }});
  builder.table.push_back({"math.isnormal $A : $T", kI1, [type](Bits a, Bits) {
                             // The exponent field is neither all zeros nor all
                             // ones.
                             Bits mask = type.round(INFINITY);
                             return (a & mask) != 0 && (a & mask) != mask;
                           }});
  builder.add(R"($R.high = math.absf $B : $T
                 $R.low = arith.negf $R.high : $T
                 $R = math.clampf $A to [$R.low, $R.high] : $T)",
              [](double a, double b) {
                double high = std::fabs(b);
                return std::isunordered(a, b)
                           ? NAN
                           : maxNumber(minNumber(a, high), -high);
              });
}

Operations getArith(const Scalar &type) {
  Builder builder{type};
  builder.add("arith.addf $A, $B : $T", std::plus());
  builder.add("arith.subf $A, $B : $T", std::minus());
  builder.add("arith.mulf $A, $B : $T", std::multiplies());
  builder.add("arith.divf $A, $B : $T", std::divides());
  builder.add("arith.remf $A, $B : $T", fmod);
  addExtremum(builder, "arith.minnumf", minNumber);
  addExtremum(builder, "arith.maxnumf", maxNumber);
  addExtremum(builder, "arith.minimumf", [](double a, double b) {
    return std::isunordered(a, b) ? NAN : minNumber(a, b);
  });
  addExtremum(builder, "arith.maximumf", [](double a, double b) {
    return std::isunordered(a, b) ? NAN : maxNumber(a, b);
  });
  builder.add("arith.negf $A : $T", [](double a, double) { return -a; });
  builder.add("math.absf $A : $T",
              [](double a, double) { return std::fabs(a); });
  builder.add("math.sqrt $A : $T",
              [](double a, double) { return std::sqrt(a); });
  builder.add("math.copysign $A, $B : $T",
              [](double a, double b) { return std::copysign(a, b); });
  addUnfused(builder);
  addExactFunctions(builder);
  for (auto [predicate, outcomes] : {std::pair("false", ""),
                                     {"oeq", "="},
                                     {"ogt", ">"},
                                     {"oge", ">="},
                                     {"olt", "<"},
                                     {"ole", "<="},
                                     {"one", "<>"},
                                     {"ord", "<=>"},
                                     {"ueq", "=?"},
                                     {"ugt", ">?"},
                                     {"uge", ">=?"},
                                     {"ult", "<?"},
                                     {"ule", "<=?"},
                                     {"une", "<>?"},
                                     {"uno", "?"},
                                     {"true", "<=>?"}})
    builder.addComparison("arith.cmpf " + std::string(predicate) + ",",
                          outcomes);
  return builder.table;
}

/// The ops for type variables, which also take concrete types.
Operations getDeclared(const Scalar &type) {
  Builder builder{type};
  builder.add("sarek.binary add $A, $B : $T", std::plus());
  builder.add("sarek.binary sub $A, $B : $T", std::minus());
  builder.add("sarek.binary mul $A, $B : $T", std::multiplies());
  builder.add("sarek.binary div $A, $B : $T", std::divides());
  builder.add("sarek.binary rem $A, $B : $T", fmod);
  builder.add("sarek.binary min $A, $B : $T", minNumber);
  builder.add("sarek.binary max $A, $B : $T", maxNumber);
  builder.add("sarek.unary neg $A : $T", [](double a, double) { return -a; });
  builder.add("sarek.unary abs $A : $T",
              [](double a, double) { return std::fabs(a); });
  for (auto [relation, outcomes] : {std::pair("eq", "="),
                                    {"ne", "<>?"},
                                    {"lt", "<"},
                                    {"le", "<="},
                                    {"gt", ">"},
                                    {"ge", ">="}})
    builder.addComparison("sarek.compare " + std::string(relation), outcomes);
  return builder.table;
}

SAREK_TEST_F(OperationTest, Float, F32) {
  expectOperations(kF32, getArith(kF32));
}

SAREK_TEST_F(OperationTest, Float, F64) {
  expectOperations(kF64, getArith(kF64));
}

SAREK_TEST_F(OperationTest, Float, F16) {
  expectOperations(kF16, getArith(kF16));
}

SAREK_TEST_F(OperationTest, Float, BF16) {
  expectOperations(kBF16, getArith(kBF16));
}

SAREK_TEST_F(OperationTest, Float, Declared) {
  expectOnLoaded(kF32, getDeclared(kF32));
}

SAREK_TEST(Float, SumsKeepTheirOrder) {
  constexpr const char *kSource = R"(
sarek.kernel @dot(%out: !floats, %in: !floats, %n: index) {
  %g = sarek.global_id x
  %scale = memref.load %in[%g] : !floats
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%s = %f0) -> f32 {
    %v = memref.load %in[%i] : !floats
    %product = arith.mulf %v, %scale : f32
    %t = arith.addf %s, %product : f32
    scf.yield %t : f32
  }
  memref.store %sum, %out[%g] : !floats
})";
  Floats in = randomFloats(203);
  for (int block : {1, 33}) {
    Array<float> out = output<float>(66);
    launch(kSource, cover(66, block), {out, upload(in), int64_t(203)});
    expectEqual(out, tabulate(66, [&](int g) {
                  float sum = 0;
                  for (float value : in)
                    sum += value * in[g];
                  return sum;
                }));
  }
}

// A driver folds the fma, which Sarek does not, and then rounds a constant.
SAREK_TEST_F(OperationTest, Float, RoundingOfANaNThatADriverKnows) {
  for (const Scalar &type : {kF32, kF64}) {
    Operations table;
    for (const char *name : {"floor", "ceil", "trunc", "roundeven"})
      table.push_back(
          {substitute(R"($R.nan = arith.constant $NAN : $T
                         $R.sum = math.fma $A, $B, $R.nan : $T
                         $R = math.$OP $R.sum : $T)",
                      {{"OP", name},
                       {"NAN", type.width == 32 ? "0x7fc00000"
                                                : "0x7ff8000000000000"}}),
           type, [=](Bits, Bits) { return type.round(NAN); }});
    expectOnLoaded(type, table);
  }
}

SAREK_TEST(Float, SmallFormatsInEveryMemory) {
  constexpr const char *kSource = R"(
sarek.kernel @small(%data: memref<?x$T>, %scale: $T) block [33, 1, 1] {
  %tile = sarek.shared : memref<33x$T, #shared>
  %own = sarek.local : memref<2x$T>
  %t = sarek.thread_id x
  %slot = arith.andi %t, %c1 : index
  %v = memref.load %data[%t] : memref<?x$T>
  %scaled = arith.mulf %v, %scale : $T
  memref.store %scaled, %tile[%t] : memref<33x$T, #shared>
  memref.store %v, %own[%slot] : memref<2x$T>
  sarek.barrier
  %u = arith.subi %c32, %t : index
  %a = memref.load %tile[%u] : memref<33x$T, #shared>
  %b = memref.load %own[%slot] : memref<2x$T>
  %tenth = arith.constant 0.1 : $T
  %sum = arith.addf %a, %b : $T
  %r = arith.addf %sum, %tenth : $T
  memref.store %r, %data[%t] : memref<?x$T>
})";
  auto check = [&]<typename T>(T scale) {
    auto in = convert<T>(randomFloats(33));
    Array<T> data = upload(in);
    launch(substitute(kSource, {{"T", valueType<T>()}}), {1}, {data, scale});
    expectEqual(data, tabulate(33, [&](int t) {
                  return T(T(T(in[32 - t] * scale) + in[t]) + T(0.1));
                }));
  };
  check(Half(1.7));
  check(BFloat(1.7));
}

} // namespace
} // namespace sarek::test
