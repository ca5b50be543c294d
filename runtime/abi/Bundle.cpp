// Writes and reads bundles: a header, and then records of sized fields.

#include "sarek-abi/Bundle.h"
#include "Reading.h"

#include <algorithm>
#include <charconv>
#include <functional>

namespace sarek::abi {

/// The first byte and the line end show a transfer that took it for text.
static constexpr std::string_view kMagic = "\x89SAREK\r\n";

/// The CRC-32 of zlib and PNG.
static uint32_t getChecksum(std::string_view bytes) {
  static constexpr auto kTable = [] {
    std::array<uint32_t, 256> table{};
    for (uint32_t i = 0; i < table.size(); ++i) {
      table[i] = i;
      for (int bit = 0; bit < 8; ++bit)
        table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xEDB88320 : 0);
    }
    return table;
  }();
  uint32_t state = ~0U;
  for (unsigned char byte : bytes)
    state = state >> 8 ^ kTable[(state ^ byte) & 0xFF];
  return ~state;
}

template <typename Integer>
static void append(std::string &out, Integer value) {
  out.append(reinterpret_cast<const char *>(&value), sizeof value);
}

static void appendRecord(std::string &out,
                         std::initializer_list<std::string_view> fields) {
  append<uint32_t>(out, fields.size());
  for (std::string_view field : fields) {
    append<uint64_t>(out, field.size());
    out += field;
  }
}

static uint32_t getVersion(const Bundle &bundle) {
  uint32_t version = 1;
  for (const BundleKernel &kernel : bundle.kernels) {
    version = std::max(version, getVersion(kernel.signature));
    for (const BundleCode &code : kernel.codes)
      version = std::max(version, getVersion(code.signature));
  }
  return version;
}

std::string writeBundle(const Bundle &bundle) {
  std::string body;
  appendRecord(body, {"producer", bundle.producer});
  for (const BundleKernel &kernel : bundle.kernels) {
    appendRecord(body, {"kernel", toJson(kernel.signature),
                        join(kernel.variables, std::identity(), " ")});
    for (const BundleCode &code : kernel.codes)
      appendRecord(body, {"code", code.target, code.arch, concat(code.warpSize),
                          code.plan, toJson(code.signature), code.bytes});
    for (const auto &[target, reason] : kernel.refusals)
      appendRecord(body, {"refusal", target, reason});
  }
  for (const BundleSection &section : bundle.sections)
    appendRecord(body, {"section", section.kind, section.name, section.bytes});

  std::string out(kMagic);
  append(out, getVersion(bundle));
  append(out, getChecksum(body));
  append<uint64_t>(out, body.size());
  return out + body;
}

bool isBundle(std::string_view bytes) {
  return bytes.starts_with(kMagic.substr(0, kMagic.find('\r')));
}

static std::string_view take(std::string_view &rest, uint64_t size) {
  if (size > rest.size())
    reject("it is cut short");
  std::string_view front = rest.substr(0, size);
  rest.remove_prefix(size);
  return front;
}

template <typename Integer>
static Integer takeInteger(std::string_view &rest) {
  Integer value = 0;
  take(rest, sizeof value).copy(reinterpret_cast<char *>(&value), sizeof value);
  return value;
}

static std::string_view checkHeader(std::string_view rest) {
  if (!isBundle(rest))
    reject("it does not start as one does");
  if (take(rest, kMagic.size()) != kMagic)
    reject("its line ends have been changed, as if it were text");
  checkVersion(takeInteger<uint32_t>(rest));
  auto checksum = takeInteger<uint32_t>(rest);
  if (auto size = takeInteger<uint64_t>(rest); size != rest.size())
    reject(size > rest.size() ? "it is cut short" : "it is too long",
           ": its header announces ", size, " bytes, and ", rest.size(),
           " follow");
  if (checksum != getChecksum(rest))
    reject("it is damaged: its checksum is wrong");
  return rest;
}

static std::vector<int32_t> parseNumbers(std::string_view text) {
  std::vector<int32_t> numbers;
  for (const char *at = text.begin(); at < text.end(); ++at) {
    auto [end, error] = std::from_chars(at, text.end(), numbers.emplace_back());
    if (error != std::errc() || (end != text.end() && *end != ' '))
      reject("a record has text where it needs a number");
    at = end;
  }
  return numbers;
}

static Signature toSignature(std::string_view json) {
  std::string problem;
  std::optional<Signature> signature = parseSignature(json, problem);
  if (!signature)
    reject(problem);
  return std::move(*signature);
}

/// A launch is checked against its kernel, and then fills the code's slots.
static void checkCode(const BundleKernel &kernel, const BundleCode &code) {
  auto agree = [](const Parameter &a, const Parameter &b) {
    return a.type == b.type && a.isBuffer == b.isBuffer && a.shape == b.shape &&
           a.strides == b.strides;
  };
  if (!std::ranges::equal(kernel.signature.parameters,
                          code.signature.parameters, agree))
    reject("code for kernel '", kernel.signature.name,
           "' has other parameters than the kernel");
}

/// Skips the kinds and the trailing fields that later writers may add.
static void addRecord(Bundle &bundle,
                      const std::vector<std::string_view> &fields) {
  auto field = [&](size_t i) {
    if (i >= fields.size())
      reject("a record lacks a field");
    return std::string(fields[i]);
  };
  std::string kind = field(0);
  if (kind == "producer") {
    bundle.producer = field(1);
  } else if (kind == "section") {
    bundle.sections.push_back({field(1), field(2), field(3)});
  } else if (kind == "kernel") {
    BundleKernel kernel{toSignature(field(1)), parseNumbers(field(2))};
    if (!kernel.variables.empty() &&
        kernel.variables.size() != kernel.signature.parameters.size())
      reject("kernel '", kernel.signature.name,
             "' does not mark each of its parameters");
    bundle.kernels.push_back(std::move(kernel));
  } else if (kind == "code" || kind == "refusal") {
    if (bundle.kernels.empty())
      reject("a '", kind, "' record comes before any kernel");
    BundleKernel &kernel = bundle.kernels.back();
    if (kind == "refusal") {
      kernel.refusals.emplace_back(field(1), field(2));
      return;
    }
    std::vector<int32_t> warpSize = parseNumbers(field(3));
    kernel.codes.push_back({field(1), field(2),
                            warpSize.empty() ? 0 : warpSize.front(), field(4),
                            toSignature(field(5)), field(6)});
    checkCode(kernel, kernel.codes.back());
  }
}

std::optional<Bundle> readBundle(std::string_view bytes, std::string &problem) {
  try {
    Bundle bundle;
    for (std::string_view rest = checkHeader(bytes); !rest.empty();) {
      std::vector<std::string_view> fields;
      for (auto count = takeInteger<uint32_t>(rest); count != 0; --count)
        fields.push_back(take(rest, takeInteger<uint64_t>(rest)));
      addRecord(bundle, fields);
    }
    return bundle;
  } catch (const std::invalid_argument &error) {
    problem = error.what();
    return std::nullopt;
  }
}

} // namespace sarek::abi
