// The rules of interval arithmetic, and the fixed point for loops.

#include "sarek-abi/Intervals.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace sarek::abi {

using Wide = __int128;

static constexpr Interval kAll, kNone{kAll.high, kAll.low};

static Interval meet(Interval a, Interval b) {
  Interval both{std::max(a.low, b.low), std::min(a.high, b.high)};
  return both.isEmpty() ? kNone : both;
}

/// The empty interval is always `kNone`, which this leaves out by itself.
static Interval hull(Interval a, Interval b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

static bool isWithin(Interval a, Interval b) {
  return a.low >= b.low && a.high <= b.high;
}

static Interval between(Wide low, Wide high) {
  if (low > high)
    return kNone;
  if (low < kAll.low || high > kAll.high)
    return kAll;
  return {static_cast<int64_t>(low), static_cast<int64_t>(high)};
}

/// For a function that only rises or only falls with each operand.
template <typename Function>
static Interval spanCorners(Interval a, Interval b, Function function) {
  auto [low, high] =
      std::minmax<Wide>({function(a.low, b.low), function(a.low, b.high),
                         function(a.high, b.low), function(a.high, b.high)});
  return between(low, high);
}

static Interval divide(Interval a, Interval b) {
  auto quotient = [](int64_t x, int64_t y) {
    return y == -1 ? -Wide{x} : x / y;
  };
  Interval result = kNone;
  if (b.high >= 0)
    result = spanCorners(
        a, {std::max<int64_t>(b.low, 1), std::max<int64_t>(b.high, 1)},
        quotient);
  if (b.low < 0)
    result = hull(result, spanCorners(a, {b.low, std::min<int64_t>(b.high, -1)},
                                      quotient));
  return result;
}

static Interval takeRemainder(Interval a, Interval b) {
  if (b.low == b.high && b.low > 0 && a.low / b.low == a.high / b.low)
    return {a.low % b.low, a.high % b.low};
  Wide most = std::max({-Wide{b.low}, Wide{b.high}, Wide{1}}) - 1;
  return between(std::clamp<Wide>(a.low, -most, 0),
                 std::clamp<Wide>(a.high, 0, most));
}

static Interval combineBits(Rule rule, Interval a, Interval b) {
  if (a.low == a.high && b.low == b.high) {
    int64_t bits = rule == Rule::And  ? a.low & b.low
                   : rule == Rule::Or ? a.low | b.low
                                      : a.low ^ b.low;
    return {bits, bits};
  }
  // From here on, `b` is the mask if either is a single number.
  if (a.low == a.high)
    std::swap(a, b);
  bool isMask = b.low == b.high;
  if (isMask && b.low == (rule == Rule::And ? -1 : 0))
    return a;
  if (isMask && rule == Rule::Xor && b.low == -1)
    return {~a.high, ~a.low};
  if (isMask && rule == Rule::And && b.low < 0 &&
      std::has_single_bit(-static_cast<uint64_t>(b.low)))
    return {a.low & b.low, a.high & b.low};
  if (rule == Rule::And && (a.low >= 0 || b.low >= 0))
    return {0, std::min(a.low >= 0 ? a.high : kAll.high,
                        b.low >= 0 ? b.high : kAll.high)};
  // The result needs no more bits than the operands do.
  Interval both = hull(a, b);
  auto largest = static_cast<uint64_t>(std::max(both.high, ~both.low));
  auto ones =
      static_cast<int64_t>((uint64_t{1} << std::bit_width(largest)) - 1);
  if (both.low < 0)
    return {~ones, ones};
  return between(rule == Rule::Or ? std::max(a.low, b.low) : 0,
                 std::min<Wide>(ones, Wide{a.high} + b.high));
}

static Interval except(Interval a, Interval b) {
  if (b.low != b.high)
    return a;
  return between(Wide{a.low} + (a.low == b.low),
                 Wide{a.high} - (a.high == b.low));
}

static Interval align(Interval a, Interval first, Interval step) {
  if (first.low != first.high || step.low != step.high || step.low < 2 ||
      a.low < first.low)
    return a;
  auto getExcess = [&](int64_t value) {
    return Wide{(static_cast<uint64_t>(value) - first.low) % step.low};
  };
  return between(a.low + (step.low - getExcess(a.low)) % step.low,
                 a.high - getExcess(a.high));
}

size_t IntervalStep::countSources() const {
  return rule <= Rule::Input   ? 0
         : rule == Rule::Power ? 1
         : rule < Rule::Align  ? 2
                               : 3;
}

[[gnu::always_inline]] static inline Interval apply(const IntervalStep &step,
                                                    const Interval *results) {
  auto [first, second, third] = step.operands;
  if (step.rule == Rule::Constant)
    return between(first, second);
  Interval a = results[first];
  if (step.rule == Rule::Choose)
    return hull(a.high > 0 ? results[second] : kNone,
                a.low <= 0 ? results[third] : kNone);
  Interval b = step.rule == Rule::Power ? a : results[second];
  if (step.rule == Rule::Hull)
    return hull(a, b);
  if (step.rule == Rule::Within)
    return isWithin(a, b) ? Interval{1, 1} : Interval{0, 0};
  if (a.isEmpty() || b.isEmpty())
    return kNone;

  switch (step.rule) {
  case Rule::Power:
    return isWithin(a, {0, 62})
               ? Interval{int64_t{1} << a.low, int64_t{1} << a.high}
               : kAll;
  case Rule::Add:
    return between(Wide{a.low} + b.low, Wide{a.high} + b.high);
  case Rule::Sub:
    return between(Wide{a.low} - b.high, Wide{a.high} - b.low);
  case Rule::Mul:
    return spanCorners(a, b, [](int64_t x, int64_t y) { return Wide{x} * y; });
  case Rule::Div:
    return divide(a, b);
  case Rule::Rem:
    return takeRemainder(a, b);
  case Rule::ShiftRight:
    return spanCorners(a, isWithin(b, {0, 63}) ? b : Interval{0, 63},
                       [](int64_t x, int64_t count) { return x >> count; });
  case Rule::Min:
    return {std::min(a.low, b.low), std::min(a.high, b.high)};
  case Rule::Max:
    return {std::max(a.low, b.low), std::max(a.high, b.high)};
  case Rule::Meet:
    return meet(a, b);
  case Rule::Except:
    return except(a, b);
  case Rule::Wrap:
    return isWithin(a, b) ? a : b;
  case Rule::Less:
    return {a.high < b.low, a.low < b.high};
  case Rule::Below:
    return between(a.low, std::min<Wide>(a.high, Wide{b.high} - third));
  case Rule::Above:
    return between(std::max<Wide>(a.low, Wide{b.low} + third), a.high);
  case Rule::Distance:
    return between(std::max<Wide>(Wide{b.low} - a.high, third),
                   Wide{b.high} - a.low);
  case Rule::Align:
    return align(a, b, results[third]);
  default:
    return combineBits(step.rule, a, b);
  }
}

Interval compute(const IntervalStep &step, const Interval *results) {
  return apply(step, results);
}

/// The first round of a loop takes its initial values, and the second adds the
/// values of one trip. After that, an end that still moves goes to the limit of
/// its type. Once nothing moves, a last round takes back what the loop's own
/// conditions rule out.
void run(std::span<const IntervalStep> steps, std::span<const uint32_t> chosen,
         const Interval *inputs, Interval *results) {
  auto runFrom = [&](size_t begin, auto carry) {
    for (uint32_t i :
         std::span(std::ranges::lower_bound(chosen, begin), chosen.end())) {
      auto [first, second, third] = steps[i].operands;
      if (steps[i].rule == Rule::Input)
        results[i] = inputs ? inputs[first] : kAll;
      else if (steps[i].rule == Rule::Carry)
        results[i] = carry(i, results[first], results[second], results[third]);
      else
        results[i] = apply(steps[i], results);
    }
  };
  size_t firstCarried = steps.size();
  runFrom(0, [&](size_t i, Interval initial, Interval, const Interval &) {
    firstCarried = std::min(firstCarried, i);
    return initial;
  });
  if (firstCarried == steps.size())
    return;
  bool hasMoved = true;
  for (bool widens = false; std::exchange(hasMoved, false); widens = true)
    runFrom(firstCarried,
            [&](size_t i, Interval initial, Interval type, Interval next) {
              Interval known = hull(results[i], initial);
              if (widens && next.low < known.low)
                known.low = type.low;
              if (widens && next.high > known.high)
                known.high = type.high;
              known = hull(known, meet(next, type));
              hasMoved |= known != results[i];
              return known;
            });
  runFrom(firstCarried, [](size_t, Interval initial, Interval, Interval next) {
    return hull(initial, next);
  });
}

bool isWellFormed(std::span<const IntervalStep> steps, size_t inputs) {
  for (size_t i = 0; i < steps.size(); ++i) {
    const auto &[rule, operands] = steps[i];
    if (rule == Rule::Input && static_cast<size_t>(operands[0]) >= inputs)
      return false;
    for (size_t k = 0; k < steps[i].countSources(); ++k)
      if (static_cast<size_t>(operands[k]) >=
          (rule == Rule::Carry && k == 2 ? steps.size() : i))
        return false;
    if (rule == Rule::Carry && steps[operands[1]].rule != Rule::Constant)
      return false;
  }
  return true;
}

} // namespace sarek::abi
