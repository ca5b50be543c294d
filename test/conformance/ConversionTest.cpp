// Conversions and bit casts between every pair of scalar types.

#include "Operations.h"

namespace sarek::test {
namespace {

const std::vector<Scalar> kTypes = {kI1,  kI8,   kI16, kI32, kI64,
                                    kF16, kBF16, kF32, kF64};

/// What `sarek.cast` and the arith ops give, except to `i1`.
Reference getConversion(const Scalar &from, bool fromSigned, const Scalar &to,
                        bool toSigned) {
  return [=](Bits a, Bits) -> Bits {
    if (from.isFloat())
      return to.isFloat() ? to.round(from.toDouble(a))
                          : to.saturate(from.toDouble(a), toSigned);
    if (!to.isFloat())
      return fromSigned ? from.toSigned(a) : a;
    return fromSigned ? to.round(from.toSigned(a)) : to.round(a);
  };
}

/// The op that converts with the given signedness, if there is one.
std::string getArithOp(const Scalar &from, const Scalar &to, bool isSigned) {
  std::string sign = isSigned ? "s" : "u";
  if (from.isFloat() != to.isFloat()) {
    if (to.width == 1)
      return "";
    return from.isFloat() ? "fpto" + sign + "i" : sign + "itofp";
  }
  if (!from.isFloat() && to.width > from.width)
    return "ext" + sign + "i";
  if (!isSigned || to.width == from.width)
    return "";
  if (to.width > from.width)
    return "extf";
  return from.isFloat() ? "truncf" : "trunci";
}

Operations getArith(const Scalar &from) {
  Operations table;
  for (const Scalar &to : kTypes) {
    for (bool isSigned : {true, false})
      if (std::string op = getArithOp(from, to, isSigned); !op.empty())
        table.push_back({"arith." + op + " $A : $T to " + to.name, to,
                         getConversion(from, isSigned, to, isSigned)});
    if (to.width == from.width && to.name != from.name)
      table.push_back({"arith.bitcast $A : $T to " + to.name, to,
                       [](Bits a, Bits) { return a; }});
  }
  if (!from.isFloat())
    for (bool isSigned : {true, false})
      table.push_back({isSigned ? "arith.index_cast $A : $T to index"
                                : "arith.index_castui $A : $T to index",
                       kIndex,
                       getConversion(from, isSigned, kIndex, isSigned)});
  return table;
}

Operations getCasts(const Scalar &from, bool fromSigned) {
  Operations table;
  std::string cast = fromSigned || from.width == 1 ? "sarek.cast $A : $T to "
                                                   : "sarek.cast $A : u$T to ";
  for (const Scalar &to : kTypes) {
    if (to.width == 1) {
      table.push_back({cast + "i1", kI1, [=](Bits a, Bits) {
                         return from.isFloat() ? from.toDouble(a) != 0 : a != 0;
                       }});
      continue;
    }
    table.push_back(
        {cast + to.name, to, getConversion(from, fromSigned, to, true)});
    if (!to.isFloat())
      table.push_back({cast + "u" + to.name, to,
                       getConversion(from, fromSigned, to, false)});
  }
  return table;
}

SAREK_TEST_F(OperationTest, Conversion, FromNarrowIntegers) {
  for (const Scalar &type : {kI1, kI8, kI16})
    expectOperations(type, getArith(type));
}

SAREK_TEST_F(OperationTest, Conversion, FromI32) {
  expectOperations(kI32, getArith(kI32));
}

SAREK_TEST_F(OperationTest, Conversion, FromI64) {
  expectOperations(kI64, getArith(kI64));
}

SAREK_TEST_F(OperationTest, Conversion, FromSmallFloats) {
  for (const Scalar &type : {kF16, kBF16})
    expectOperations(type, getArith(type));
}

SAREK_TEST_F(OperationTest, Conversion, FromF32) {
  expectOperations(kF32, getArith(kF32));
}

SAREK_TEST_F(OperationTest, Conversion, FromF64) {
  expectOperations(kF64, getArith(kF64));
}

SAREK_TEST_F(OperationTest, Conversion, RoundTripsLoseWhatTheyShould) {
  auto through = [](const std::string &there, const std::string &back,
                    const std::string &middle) {
    return "$R.middle = arith." + there + " $A : $T to " + middle +
           "\n$R = arith." + back + " $R.middle : " + middle + " to $T";
  };
  expectOperations(kIndex, {{through("index_cast", "index_cast", "i32"), kIndex,
                             [](Bits a, Bits) { return kI32.toSigned(a); }},
                            {through("index_castui", "index_castui", "i32"),
                             kIndex, [](Bits a, Bits) { return kI32.wrap(a); }},
                            {through("index_cast", "index_cast", "i8"), kIndex,
                             [](Bits a, Bits) { return kI8.toSigned(a); }}});
  expectOnLoaded(
      kF64, {{through("truncf", "extf", "f32"), kF64,
              [](Bits a, Bits) { return kF64.round(float(kF64.toDouble(a))); }},
             {through("fptosi", "sitofp", "i32"), kF64, [](Bits a, Bits) {
                return kF64.round(
                    kI32.toSigned(kI32.saturate(kF64.toDouble(a), true)));
              }}});
}

SAREK_TEST_F(OperationTest, Conversion, RoundIntegersOverflowAnF16) {
  Operations table;
  for (bool isSigned : {true, false}) {
    std::string convert = isSigned ? "arith.sitofp" : "arith.uitofp";
    for (const std::string &narrow :
         {"$R.half = " + convert + " $R.round : i32 to f16",
          "$R.float = " + convert + " $R.round : i32 to f32\n" +
              "$R.half = arith.truncf $R.float : f32 to f16"})
      table.push_back({"$R.count = arith.constant 29 : i32\n"
                       "$R.round = arith.shli $A, $R.count : i32\n" +
                           narrow + "\n$R = arith.extf $R.half : f16 to f32",
                       kF32, [=](Bits a, Bits) {
                         Bits round = kI32.wrap(a << 29);
                         Bits half = *getConversion(kI32, isSigned, kF16,
                                                    true)(round, 0);
                         return kF32.round(kF16.toDouble(half));
                       }});
  }
  expectOnLoaded(kI32, table);
}

SAREK_TEST_F(OperationTest, Conversion, TwoStepsRoundTwice) {
  struct Steps {
    Scalar from, middle, to;
    /// A little more than a tie of `to`, until `middle` drops the last bit.
    Bits nearTie;
  };
  for (const Steps &steps :
       {Steps{kI64, kF64, kF32, (Bits(1) << 60) + (Bits(1) << 36) + 1},
        Steps{kI32, kF32, kBF16, (1 << 30) + (1 << 22) + 1}}) {
    Operations table;
    for (bool isSigned : {true, false})
      table.push_back(
          {"$R.tie = arith.constant " + std::to_string(steps.nearTie) +
               " : $T\n$R.sum = arith.addi $A, $R.tie : $T\n" +
               "$R.middle = arith." + (isSigned ? "sitofp" : "uitofp") +
               " $R.sum : $T to " + steps.middle.name +
               "\n$R = arith.truncf $R.middle : " + steps.middle.name + " to " +
               steps.to.name,
           steps.to, [=](Bits a, Bits) {
             Bits middle =
                 *getConversion(steps.from, isSigned, steps.middle,
                                true)(steps.from.wrap(a + steps.nearTie), 0);
             return steps.to.round(steps.middle.toDouble(middle));
           }});
    expectOnLoaded(steps.from, table);
  }
}

SAREK_TEST_F(OperationTest, Conversion, CastFromIntegers) {
  expectOnLoaded(kI1, getCasts(kI1, false));
  expectOnLoaded(kI8, getCasts(kI8, true));
  expectOnLoaded(kI32, getCasts(kI32, false));
}

SAREK_TEST_F(OperationTest, Conversion, CastFromFloats) {
  expectOnLoaded(kF32, getCasts(kF32, true));
  expectOnLoaded(kBF16, getCasts(kBF16, true));
}

} // namespace
} // namespace sarek::test
