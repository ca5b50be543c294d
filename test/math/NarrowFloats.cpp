// f16 and bf16: arithmetic and conversions round once, as if computed exactly.

#include "MathTest.h"

namespace sarek::test {
namespace {

[[maybe_unused]] const bool registeredArithmetic = MathTest::registerAccuracy(
    "NarrowArithmetic", getNames(getArithmetic()), {kF16, kBF16});
[[maybe_unused]] const bool registeredMath = MathTest::registerAccuracy(
    "NarrowMath", {"exp", "pow", "fma", "ldexp", "frexp", "gamma", "remainder"},
    {kF16, kBF16});

constexpr const char *kConvert = R"(
  sarek.kernel @convert(%out: memref<?x$TO>, %in: memref<?x$FROM> $ATTRIBUTES) {
    %i = sarek.global_id x
    %count = memref.dim %in, %c0 : memref<?x$FROM>
    %inside = arith.cmpi slt, %i, %count : index
    scf.if %inside {
      %x = memref.load %in[%i] : memref<?x$FROM>
      %r = arith.$OP %x : $FROM to $TO
      memref.store %r, %out[%i] : memref<?x$TO>
    }
    sarek.return
  })";

template <typename Narrow>
std::vector<Narrow> getAllValues() {
  std::vector<Narrow> values(1 << 16);
  for (size_t bits = 0; bits < values.size(); ++bits)
    values[bits].bits = bits;
  return values;
}

/// Each narrow float, the tie that follows it, and the neighbours of that tie,
/// which a first rounding to f32 would move onto it.
template <typename Wide, typename Narrow>
std::vector<Wide> getValuesAroundTies(const Format &format) {
  std::vector<Wide> values = {std::numeric_limits<Wide>::max(),
                              std::numeric_limits<Wide>::denorm_min()};
  for (double value : getAllValues<Narrow>()) {
    Wide tie = value + std::copysign(format.ulp(value) / 2, value);
    values.insert(values.end(), {Wide(value), tie, std::nextafter(tie, Wide(0)),
                                 std::nextafter(tie, 2 * tie)});
  }
  // NaNs whose payload rounding would drop, or carry out of.
  for (uint32_t bits : {0x7f800001U, 0x7fffffffU, 0xffffffffU})
    values.push_back(std::bit_cast<float>(bits));
  return values;
}

/// Integers of every length that are at or next to a tie.
template <typename Integer>
std::vector<Integer> getIntegersAroundTies(const Format &format) {
  std::vector<Integer> values;
  uint64_t power = uint64_t{2} << format.digits;
  for (size_t shift = 0; shift < 8 * sizeof(Integer); ++shift)
    for (uint64_t leading :
         {uint64_t{1}, power / 2 + 1, power / 2 + 3, power - 1})
      for (int step : {-1, 0, 1})
        for (int sign : {-1, 1})
          values.push_back(sign * ((leading << shift) + step));
  return values;
}

class ConversionTest : public DeviceTest {
protected:
  template <typename To, typename From>
  void check(const char *op, std::vector<From> values, const Format &format) {
    // Between f64 and a narrow float, a number passes through f32.
    if ((std::is_same_v<From, double> || std::is_same_v<To, double>) &&
        !keepsDenormals(getDevice(), 32))
      std::erase_if(values,
                    [](double x) { return x != 0 && std::fabs(x) < 0x1p-126; });
    std::string from = typeName<From>();
    bool isUnsigned = from[0] == 'u';
    if (isUnsigned)
      from[0] = 'i';
    Array<To> out = output<To>(values.size());
    launch(substitute(kConvert,
                      {{"OP", op},
                       {"FROM", from},
                       {"TO", typeName<To>()},
                       {"ATTRIBUTES", isUnsigned ? "{sarek.unsigned}" : ""}}),
           cover(values.size(), 128), {out, upload(values)});
    std::vector<To> expected;
    for (size_t i = 0; hasResults() && i < values.size(); ++i)
      expected.push_back(format.round(values[i]));
    expectEqual(out, expected, [&](size_t i) {
      return describe(values[i]) + " as " + format.name;
    });
  }

  template <typename Narrow>
  void checkFloats(const Format &format) {
    check<float>("extf", getAllValues<Narrow>(), kF32);
    check<double>("extf", getAllValues<Narrow>(), kF64);
    check<Narrow>("truncf", getValuesAroundTies<float, Narrow>(format), format);
    check<Narrow>("truncf", getValuesAroundTies<double, Narrow>(format),
                  format);
  }

  template <typename Narrow>
  void checkIntegers(const Format &format) {
    check<Narrow>("sitofp", getIntegersAroundTies<int32_t>(format), format);
    check<Narrow>("sitofp", getIntegersAroundTies<int64_t>(format), format);
    check<Narrow>("uitofp", getIntegersAroundTies<uint32_t>(format), format);
    check<Narrow>("uitofp", getIntegersAroundTies<uint64_t>(format), format);
  }
};

SAREK_TEST_F(ConversionTest, NarrowConversion, Floats) {
  checkFloats<Half>(kF16);
  checkFloats<BFloat>(kBF16);
}

SAREK_TEST_F(ConversionTest, NarrowConversion, Integers) {
  checkIntegers<Half>(kF16);
  checkIntegers<BFloat>(kBF16);
}

} // namespace
} // namespace sarek::test
