// sin, cos and tan, with an argument reduction that is accurate for every
// float.

#include "Coefficients.h"
#include "Functions.h"

namespace sarek::formula {

namespace {
/// An angle of quadrant * pi/2 + r, with r within about pi/4 of zero. Only the
/// two low bits of the quadrant count.
struct Angle {
  Int quadrant;
  Real r;
};
} // namespace

/// Cody and Waite's reduction: subtracts a multiple of pi/2 in three parts.
static Angle reduceModerate(Real a) {
  Nearest n = nearestInteger(a, a.pick(kTwoOverPi)[0]);
  Real r = a;
  for (double part : a.pick(kHalfPi))
    r = fma(n.number, -part, r);
  return {n.lowBits, r};
}

/// The upper word of the pair (high, low) after a shift to the left.
static Int shiftPair(Int high, Int low, Int count) {
  return (high << count) | (low >> 1 >> (high.getWidth() - 1 - count));
}

/// The three words that start `position` bits into `table`.
static std::array<Int, 3> readWindow(ArrayRef<uint64_t> table, Int position) {
  int width = position.getWidth();
  Int index = position >> llvm::Log2_32(width);
  SmallVector<Int, 4> words;
  for (uint64_t word : table.take_front(4))
    words.push_back(position.constant(word));
  for (size_t start = 1; start + words.size() <= table.size(); ++start) {
    Bool here = index == start;
    for (auto [offset, word] : llvm::enumerate(words))
      word = select(here, table[start + offset], word);
  }
  Int shift = position & (width - 1);
  return {shiftPair(words[0], words[1], shift),
          shiftPair(words[1], words[2], shift),
          shiftPair(words[2], words[3], shift)};
}

/// The angle of a signed fraction of a quadrant, in two words. No float is so
/// close to a multiple of pi/2 that the high word has no significant bit.
static Real toRadians(Int high, Int low, Real like) {
  Format format = like.getFormat();
  Int sign = shiftRightSigned(high, format.width - 1);
  Int magnitude = high ^ sign;
  Int zeros = leadingZeros(magnitude | 1);
  Int leading = shiftPair(magnitude, low ^ sign, zeros);
  Real fraction = convert<arith::UIToFPOp, Real>(leading, like.getType()) *
                  powerOfTwo(format.bias - format.width - zeros);
  std::span<const double> halfPi = like.pick(kHalfPi);
  return flipSign(fma(fraction, halfPi[0], fraction * halfPi[1]), sign);
}

/// Payne and Hanek's reduction: multiplies the significand, as an integer, by
/// the bits of 2/pi that neither give whole turns nor are too small to matter.
static Angle reduceHuge(Real a) {
  Format format = a.getFormat();
  Int bits = toBits(a);
  Int significand =
      (bits & format.fractionMask()) | (format.fractionMask() + 1);
  // The window starts at the bit that is worth two quadrants.
  Int position = (bits >> format.fractionBits) +
                 (format.width - 2 - format.bias - format.fractionBits);
  auto [first, second, third] = readWindow(
      a.isF32() ? ArrayRef(kTwoOverPiWordsF32) : ArrayRef(kTwoOverPiWordsF64),
      position);

  Int partial = significand * second;
  Int low = partial + multiplyHigh(significand, third);
  Int carry = toInt(unsignedLess(low, partial), format.width);
  Int high = significand * first + multiplyHigh(significand, second) + carry;

  Int nearestQuadrant = ((high >> (format.width - 3)) + 1) >> 1;
  Real r = toRadians(shiftPair(high, low, high.constant(2)), low << 2, a);
  return {nearestQuadrant, select(a < kInfinity, r, kNaN)};
}

/// Reduces |x|.
static Angle reduce(Real x) {
  Real a = abs(x);
  Angle moderate = reduceModerate(a);
  Bool huge = a > (x.isF32() ? 0x1p17 : 0x1p40);

  Emitter &b = x.getBuilder();
  auto getParts = [](Angle angle) {
    return Values{angle.quadrant.getValue(), angle.r.getValue()};
  };
  Values parts = b.ifElse(
      huge.getValue(), [&] { return getParts(reduceHuge(a)); },
      [&] { return getParts(moderate); });
  return {{b, parts[0]}, {b, parts[1]}};
}

static Real sineOf(Angle angle) {
  auto [quadrant, r] = angle;
  Real square = r * r;
  Real cosine = fma(polynomial(square, kCos), square, 1);
  Real sine = oddPolynomial(r, kSin);
  return flipSign(select((quadrant & 1) != 0, cosine, sine),
                  quadrant << (r.getWidth() - 2));
}

Real sin(Real x) { return flipSign(sineOf(reduce(x)), toBits(x)); }

Real cos(Real x) {
  auto [quadrant, r] = reduce(x);
  return sineOf({quadrant + 1, r});
}

Real tan(Real x) {
  auto [quadrant, r] = reduce(x);
  Real tangent = oddPolynomial(r, kTan);
  return flipSign(select((quadrant & 1) != 0, -1 / tangent, tangent),
                  toBits(x));
}

} // namespace sarek::formula
