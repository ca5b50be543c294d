// Turns the records in a device's log into text.

#include "sarek-abi/Log.h"
#include "sarek-abi/Text.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdio>

namespace sarek::abi {

static constexpr std::string_view kFloatLetters = "fFeEgGaA";
static constexpr std::string_view kIntegerLetters = "diuxXoc";

static bool isAmong(char c, std::string_view letters) {
  return letters.find(c) != std::string_view::npos;
}

/// The length of the conversion that `format` starts with, or zero. Only what
/// passes here reaches `snprintf`, since a signature may come from a file.
static size_t measureConversion(std::string_view format) {
  size_t length = 0;
  auto skip = [&](std::string_view letters, size_t most) {
    size_t start = length;
    while (length < format.size() && length - start < most &&
           isAmong(format[length], letters))
      ++length;
    return length > start;
  };
  if (!skip("%", 1))
    return 0;
  skip("-+ #0!", format.size());
  skip("0123456789", 3);
  if (skip(".", 1))
    skip("0123456789", 3);
  return skip(kFloatLetters, 1) || skip(kIntegerLetters, 1) ? length : 0;
}

template <typename OnLetter, typename OnConversion>
static void scanFormat(std::string_view format, OnLetter onLetter,
                       OnConversion onConversion) {
  while (!format.empty()) {
    size_t length = measureConversion(format);
    if (length != 0) {
      onConversion(format.substr(0, length));
    } else {
      onLetter(format.front());
      length = format.starts_with("%%") ? 2 : 1;
    }
    format.remove_prefix(length);
  }
}

template <typename Value>
static std::string print(const std::string &conversion, Value value) {
  // Room for the largest double with the largest precision.
  std::array<char, 1400> text;
  int size = std::snprintf(text.data(), text.size(), conversion.c_str(), value);
  return {text.data(), static_cast<size_t>(std::max(size, 0))};
}

/// The fewest digits that tell `value` from the other floats with a significand
/// of `bits` bits, laid out as Python's `repr` does.
static std::string toShortest(double value, int bits) {
  if (std::isnan(value))
    return "nan";
  std::array<char, 32> text;
  char *first = text.data(), *last = first + text.size(), *end = first;
  double read = value;
  for (int digits = 0; digits < 17; ++digits) {
    end =
        std::to_chars(first, last, value, std::chars_format::scientific, digits)
            .ptr;
    if (std::from_chars(first, end, read).ec != std::errc())
      continue;
    int exponent = 0;
    double significand =
        std::rint(std::ldexp(std::frexp(read, &exponent), bits));
    if (std::ldexp(significand, exponent - bits) == value)
      break;
  }
  if (read != 0 && (std::fabs(read) < 1e-4 || std::fabs(read) >= 1e16))
    return {first, end};
  end = std::to_chars(first, last, read, std::chars_format::fixed).ptr;
  return std::string(first, end) + (read == std::trunc(read) ? ".0" : "");
}

/// The flag '!' writes a float or a bool as Python does.
static std::string convertAsPython(std::string_view conversion, uint64_t bits) {
  std::string text = bits != 0 ? "True" : "False";
  size_t flags = conversion.find_first_not_of("%-+ #0!");
  const char *end = conversion.data() + conversion.size();
  size_t width = 0;
  int precision = 53;
  const char *rest = std::from_chars(conversion.data() + flags, end, width).ptr;
  if (*rest == '.')
    std::from_chars(rest + 1, end, precision);
  if (isAmong(conversion.back(), kFloatLetters))
    text = toShortest(std::bit_cast<double>(bits), std::min(precision, 53));
  if (isAmong('+', conversion) && text.front() != '-')
    text.insert(0, "+");
  std::string padding(std::max(width, text.size()) - text.size(), ' ');
  return isAmong('-', conversion) ? text + padding : padding + text;
}

static std::string convert(std::string conversion, uint64_t bits) {
  if (isAmong('!', conversion))
    return convertAsPython(conversion, bits);
  if (isAmong(conversion.back(), kFloatLetters)) {
    // Devices disagree on the sign of a NaN that they make.
    auto value = std::bit_cast<double>(bits);
    return print(conversion, std::isnan(value) ? std::fabs(value) : value);
  }
  if (conversion.back() == 'c')
    return print(conversion, static_cast<int>(bits & 0xFF));
  conversion.insert(conversion.size() - 1, "ll");
  return print(conversion, static_cast<unsigned long long>(bits));
}

size_t countPrintValues(std::string_view format) {
  size_t count = 0;
  scanFormat(format, [](char) {}, [&](std::string_view) { ++count; });
  return count;
}

std::string formatPrint(std::string_view format,
                        std::span<const uint64_t> values) {
  std::string text;
  size_t next = 0;
  scanFormat(
      format, [&](char c) { text += c; },
      [&](std::string_view conversion) {
        if (next < values.size())
          text += convert(std::string(conversion), values[next++]);
        else
          text += conversion;
      });
  return text;
}

static std::string describeCause(const Site &site,
                                 std::array<int64_t, 2> details) {
  switch (site.kind) {
  case SiteKind::Bounds:
    return concat("index ", details[0], " is outside ", site.text, " of size ",
                  details[1]);
  case SiteKind::Division:
    return "integer division by zero";
  case SiteKind::Depth:
    return concat("recursion of '", site.text, "' passed its max_depth of ",
                  details[0]);
  default:
    return "assertion failed: " + site.text;
  }
}

std::string describeFault(std::string_view kernel, const Site &site,
                          std::array<int32_t, 3> block,
                          std::array<int32_t, 3> thread,
                          std::array<int64_t, 2> details) {
  return concat(site.location, site.location.empty() ? "" : ": ",
                "error: ", describeCause(site, details), ", in kernel '",
                kernel, "', block (", join(block), "), thread (", join(thread),
                ")");
}

} // namespace sarek::abi
