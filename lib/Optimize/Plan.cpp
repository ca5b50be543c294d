// Plans as text.

#include "sarek/Optimize/Plan.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

namespace sarek {

/// The limits of the factors that multiply code, and of the other sizes.
static constexpr int32_t kMaxFactor = 16, kMaxSize = 1024;

namespace {
/// A part of a plan that has a number for one axis or two.
struct Part {
  const char *name;
  llvm::MutableArrayRef<int32_t> numbers;
  int32_t most;
  bool isPowerOfTwo = true;
};
} // namespace

static std::array<Part, 11> listParts(Plan &plan) {
  return {{{"regroup", plan.regroup, kMaxSize},
           {"gather", plan.gather, kMaxSize},
           {"jam", plan.jam, kMaxFactor},
           {"tile", plan.tile, kMaxSize},
           {"unroll", plan.unroll, kMaxSize},
           {"blocks", plan.blocks, kMaxFactor},
           {"threads", plan.threads, kMaxFactor},
           {"neighbours", plan.neighbours, kMaxFactor},
           {"vectors", plan.vectors, kMaxFactor},
           {"stages", plan.stages, kMaxFactor, /*isPowerOfTwo=*/false},
           {"band", plan.band, kMaxSize}}};
}

std::string Plan::str() const {
  llvm::SmallVector<std::string> fields;
  Plan own = *this, plain;
  for (auto [part, unset] : llvm::zip(listParts(own), listParts(plain))) {
    if (part.numbers == unset.numbers)
      continue;
    fields.push_back(llvm::formatv("{0}={1}", part.name, part.numbers[0]));
    if (part.numbers.size() > 1 && part.numbers[1] != 1)
      fields.back() += "x" + std::to_string(part.numbers[1]);
  }
  if (scalar)
    fields.push_back("scalar");
  if (serial)
    fields.push_back("serial");
  if (stream)
    fields.push_back("stream");
  return fields.empty() ? "plain" : llvm::join(fields, "+");
}

static bool parseField(llvm::StringRef field, Plan &plan) {
  auto [name, value] = field.split('=');
  for (const Part &part : listParts(plan)) {
    if (name != part.name)
      continue;
    llvm::SmallVector<llvm::StringRef> texts;
    value.split(texts, 'x');
    if (texts.size() > part.numbers.size())
      return false;
    texts.resize(part.numbers.size(), "1");
    for (auto [text, number] : llvm::zip(texts, part.numbers))
      if (text.getAsInteger(10, number) || number < 1 || number > part.most ||
          (part.isPowerOfTwo && !llvm::isPowerOf2_32(number)))
        return false;
    return true;
  }
  plan.scalar |= field == "scalar";
  plan.stream |= field == "stream";
  plan.serial |= field == "serial";
  return field == "scalar" || field == "serial" || field == "stream" ||
         field == "plain";
}

llvm::Expected<Plan> Plan::parse(llvm::StringRef text) {
  Plan plan;
  for (llvm::StringRef field : llvm::split(text, '+'))
    if (!parseField(field, plan))
      return llvm::createStringError(
          "'" + field +
          "' is not part of a plan; join with '+' any of scalar, serial, "
          "stream, "
          "blocks=XxY, threads=XxY, neighbours=XxY, vectors=N and jam=N, with "
          "powers of two up to " +
          llvm::Twine(kMaxFactor) +
          ", regroup=XxY, gather=N, tile=N, unroll=N and band=N, up to " +
          llvm::Twine(kMaxSize) + ", and stages=N, up to " +
          llvm::Twine(kMaxFactor));
  return plan;
}

} // namespace sarek
