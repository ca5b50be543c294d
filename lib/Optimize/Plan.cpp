// Plans as text.

#include "sarek/Optimize/Plan.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

namespace sarek {

static constexpr int32_t kMaxFactor = 16;

std::string Plan::str() const {
  llvm::SmallVector<std::string> fields;
  auto addPair = [&](const char *name, std::array<int32_t, 2> factors) {
    if (factors[1] != 1)
      fields.push_back(
          llvm::formatv("{0}={1}x{2}", name, factors[0], factors[1]));
    else if (factors[0] != 1)
      fields.push_back(llvm::formatv("{0}={1}", name, factors[0]));
  };
  addPair("blocks", blocks);
  addPair("threads", threads);
  addPair("neighbours", neighbours);
  if (vectors != 0)
    fields.push_back("vectors=" + std::to_string(vectors));
  if (scalar)
    fields.push_back("scalar");
  if (stream)
    fields.push_back("stream");
  return fields.empty() ? "plain" : llvm::join(fields, "+");
}

static bool parseFactor(llvm::StringRef text, int32_t &factor) {
  return !text.getAsInteger(10, factor) && factor > 0 && factor <= kMaxFactor &&
         llvm::isPowerOf2_32(factor);
}

static bool parseField(llvm::StringRef field, Plan &plan) {
  auto [name, value] = field.split('=');
  if (auto *factors = llvm::StringSwitch<std::array<int32_t, 2> *>(name)
                          .Case("blocks", &plan.blocks)
                          .Case("threads", &plan.threads)
                          .Case("neighbours", &plan.neighbours)
                          .Default(nullptr)) {
    auto [x, y] = value.split('x');
    return parseFactor(x, (*factors)[0]) &&
           (!value.contains('x') || parseFactor(y, (*factors)[1]));
  }
  if (name == "vectors")
    return parseFactor(value, plan.vectors);
  plan.scalar |= field == "scalar";
  plan.stream |= field == "stream";
  return field == "scalar" || field == "stream" || field == "plain";
}

llvm::Expected<Plan> Plan::parse(llvm::StringRef text) {
  Plan plan;
  for (llvm::StringRef field : llvm::split(text, '+'))
    if (!parseField(field, plan))
      return llvm::createStringError(
          "'" + field +
          "' is not part of a plan; join with '+' any of "
          "blocks=XxY, threads=XxY, neighbours=XxY, vectors=N, scalar and "
          "stream, with powers of two up to " +
          llvm::Twine(kMaxFactor));
  return plan;
}

} // namespace sarek
