// The format strings of `sarek.printf`.

#include "sarek/Dialect/PrintFormat.h"
#include "sarek/Dialect/Generics.h"

namespace sarek {

FailureOr<SmallVector<char>>
getConversions(StringRef format, function_ref<InFlightDiagnostic()> error) {
  SmallVector<char> letters;
  while (true) {
    size_t percent = format.find('%');
    if (percent == StringRef::npos)
      return letters;
    StringRef start = format.substr(percent);
    format = start.drop_front();
    if (format.consume_front("%"))
      continue;
    auto skipNumber = [&] {
      for (int digits = 0;
           digits < 3 && !format.empty() && llvm::isDigit(format.front());
           ++digits)
        format = format.drop_front();
    };
    format = format.ltrim("-+ #0!");
    skipNumber();
    if (format.consume_front("."))
      skipNumber();
    if (format.empty() || (!StringRef("diuxXoc").contains(format.front()) &&
                           !isFloatConversion(format.front())))
      return error() << "has the unknown conversion '"
                     << start.take_front(start.size() - format.size() + 1)
                     << "'; use one of d, i, u, x, o, c, f, e, g and a, with "
                        "no length modifier";
    letters.push_back(format.front());
    format = format.drop_front();
  }
}

LogicalResult PrintfOp::verify() {
  FailureOr<SmallVector<char>> letters =
      getConversions(getFormat(), [&] { return emitOpError(); });
  if (failed(letters))
    return failure();
  if (letters->size() != getValues().size())
    return emitOpError("has ") << letters->size() << " conversions, but "
                               << getValues().size() << " values";
  for (auto [letter, type] : llvm::zip(*letters, getValues().getTypes())) {
    bool fits =
        isFloatConversion(letter)
            ? satisfies(type, Constraint::Float, *this)
            : satisfies(type, Constraint::Integer, *this) || type.isInteger(1);
    if (!fits)
      return emitOpError("cannot print ")
             << type << " with '%" << std::string(1, letter) << "'";
  }
  return success();
}

} // namespace sarek
