// Writes the C header of a native object: for each kernel, a typed function
// that fills the slots and runs the grid. It needs only the C library.

#include "CHeader.h"
#include "CTypes.h"
#include "sarek-abi/Log.h"
#include "sarek-abi/Text.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/xxhash.h"

namespace sarek {

using abi::concat;

static constexpr const char *kPrelude = R"(#ifndef SAREK_OBJECT_SUPPORT_1
#define SAREK_OBJECT_SUPPORT_1

#include <assert.h>
#include <math.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The blocks of a grid, or the threads of a block. */
typedef struct { int32_t x, y, z; } SarekDim3;

typedef struct {
  SarekDim3 grid, block;
  int32_t beginX, endX, y, z;
} SarekBlockRange;

typedef void SarekBlockFunction(const uint64_t *, const SarekBlockRange *, void *);

static inline const char *sarekObjectCheck(SarekDim3 grid, SarekDim3 block) {
  if (block.x < 1 || block.y < 1 || block.z < 1 ||
      (double)block.x * block.y * block.z > 1024)
    return "a block must have from 1 to 1024 threads";
  if (grid.x < 0 || grid.y < 0 || grid.z < 0)
    return "a grid cannot have a negative size";
  if (grid.x > INT32_MAX / block.x || grid.y > INT32_MAX / block.y ||
      grid.z > INT32_MAX / block.z)
    return "an axis may have 2147483647 threads";
  return NULL;
}

/* With OpenMP, on all of its threads. */
static inline const char *sarekObjectRun(SarekBlockFunction *function,
    const uint64_t *slots, SarekDim3 grid, SarekDim3 block, size_t scratchBytes) {
  const char *error = sarekObjectCheck(grid, block);
  int64_t rows = (int64_t)grid.y * grid.z, parts = 1;
  int starved = 0;
  if (error || grid.x == 0)
    return error;
#ifdef _OPENMP
  parts = rows >= 256 ? 1 : grid.x < 256 ? grid.x : 256;
#pragma omp parallel reduction(| : starved)
#endif
  {
    void *scratch = aligned_alloc(64, scratchBytes / 64 * 64 + 64);
    starved |= !scratch;
#ifdef _OPENMP
#pragma omp for schedule(dynamic)
#endif
    for (int64_t i = 0; i < rows * parts; ++i) {
      int64_t row = i / parts, part = i % parts;
      SarekBlockRange range = {grid, block, (int32_t)(grid.x * part / parts),
          (int32_t)(grid.x * (part + 1) / parts), (int32_t)(row % grid.y),
          (int32_t)(row / grid.y)};
      if (scratch)
        function(slots, &range, scratch);
    }
    free(scratch);
  }
  return starved ? "out of memory" : NULL;
}

/* The fewest digits that tell a float with a significand of `bits` bits from the
 * others, laid out as Python does. `text` has room for 40 bytes. */
static inline void sarekObjectShortest(char *text, double value, int bits) {
  double read = value;
  int digits = 0, exponent;
  for (; digits < 17; ++digits) {
    snprintf(text, 40, "%.*e", digits, value);
    if (!isfinite(value))
      return;
    read = strtod(text, NULL);
    double significand = rint(ldexp(frexp(read, &exponent), bits));
    if (ldexp(significand, exponent - bits) == value)
      break;
  }
  exponent = atoi(strchr(text, 'e') + 1);
  if (exponent >= -4 && exponent < 16)
    snprintf(text, 40, "%.*f", digits > exponent ? (digits - exponent) % 22 : 1, read);
}

/* For the flag '!', which writes a float or a bool as Python does. */
static inline void sarekObjectPrintAsPython(const char *conversion, bool isFloat,
    double number, bool flag) {
  char text[41] = "+";
  const char *point = strchr(conversion, '.');
  int bits = point ? atoi(point + 1) : 53;
  int width = atoi(conversion + strspn(conversion, "%-+ #0!"));
  if (isFloat)
    sarekObjectShortest(text + 1, number, bits < 53 ? bits : 53);
  else
    strcpy(text + 1, flag ? "True" : "False");
  printf("%*s", strchr(conversion, '-') ? -width : width,
         text + (!strchr(conversion, '+') || text[1] == '-'));
}

/* Prints one record of a kernel's log, and returns the words that it has read. */
static inline size_t sarekObjectPrint(const char *format, const uint32_t *words) {
  size_t used = 0;
  for (; *format; ++format) {
    if (*format != '%' || *++format == '%') {
      putchar(*format);
      continue;
    }
    char conversion[40] = "%";
    size_t size = strspn(format, "-+ #!0123456789.");
    unsigned long long bits;
    double number;
    strncat(conversion, format, size < 32 ? size : 32);
    format += size;
    memcpy(&bits, words + used, sizeof bits);
    memcpy(&number, words + used, sizeof number);
    number = isnan(number) ? fabs(number) : number;
    used += 2;
    strcat(conversion, strchr("diouxX", *format) ? "ll" : "");
    strncat(conversion, format, 1);
    if (strchr(conversion, '!'))
      sarekObjectPrintAsPython(conversion, !strchr("diouxXc", *format), number, bits != 0);
    else if (*format == 'c')
      printf(conversion, (int)(bits & 0xFF));
    else if (strchr("diouxX", *format))
      printf(conversion, bits);
    else
      printf(conversion, number);
  }
  return used;
}

#endif
)";

static std::string getHeaderSymbol(abi::Signature signature) {
  for (abi::Site &site : signature.sites)
    site.location.clear();
  return signature.entry + "_" +
         llvm::utohexstr(llvm::xxh3_64bits(abi::toJson(signature)), true, 16);
}

static std::string describeFault(const abi::Site &site) {
  static constexpr const char *kCauses[] = {
      "assertion failed: ", "an index is outside ", "integer division by zero",
      "recursion passed the max_depth of "};
  return concat(site.location,
                ": error: ", kCauses[static_cast<size_t>(site.kind)],
                site.kind == abi::SiteKind::Division ? "" : site.text);
}

namespace {
class FunctionWriter {
public:
  explicit FunctionWriter(const abi::Signature &signature)
      : signature(signature),
        stem(StringRef(signature.entry).split('_').second),
        types("launch_" + stem) {}

  std::string write() {
    std::string head = writeHead();
    bool usesLog = llvm::any_of(signature.slots, [](const abi::Slot &slot) {
      return slot.kind == abi::SlotKind::Log;
    });
    std::string symbol = getHeaderSymbol(signature);
    std::string run =
        concat("sarekObjectRun(", symbol, ", slots, grid, block, ",
               signature.scratchBytes, ")");
    return concat("\n", types.getDefinitions(), "SarekBlockFunction ", symbol,
                  ";\n", head, " {\n", body, writeSlots(),
                  usesLog ? writeLoggedRun(run) : "  return " + run + ";\n",
                  "}\n");
  }

private:
  static std::string getExtent(ArrayRef<int64_t> known, size_t parameter,
                               const char *kind, size_t axis) {
    return known[axis] == abi::kDynamic
               ? concat("arg", parameter, '_', kind, axis)
               : concat(known[axis]);
  }

  std::string writeHead() {
    std::vector<std::string> parameters{"SarekDim3 grid"};
    if (signature.block)
      body += concat("  const SarekDim3 block = {", abi::join(*signature.block),
                     "};\n");
    else
      parameters.emplace_back("SarekDim3 block");
    for (auto [i, each] : llvm::enumerate(signature.parameters)) {
      parameters.push_back(
          concat(each.isBuffer && !each.written ? "const " : "",
                 types.spell(*each.type), each.isBuffer ? " *arg" : " arg", i));
      body += concat("  (void)arg", i, ";\n");
      for (size_t axis = 0; axis < each.shape.size(); ++axis) {
        if (each.shape[axis] != abi::kDynamic)
          continue;
        std::string size = getExtent(each.shape, i, "size", axis);
        parameters.push_back("int64_t " + size);
        body += concat("  if (", size, " < 0)\n    return \"", size,
                       " is negative\";\n");
      }
      for (size_t axis = 0; each.strides && axis < each.shape.size(); ++axis) {
        if ((*each.strides)[axis] != abi::kDynamic)
          continue;
        std::string stride = getExtent(*each.strides, i, "stride", axis);
        parameters.push_back("int64_t " + stride);
        body += concat("  (void)", stride, ";\n");
      }
    }
    return concat("static inline const char *launch_", stem, "(\n    ",
                  abi::join(parameters), ")");
  }

  std::string getWord(const abi::Slot &slot) const {
    if (slot.kind == abi::SlotKind::GridSize)
      return concat("grid.", "xyz"[slot.detail]);
    if (slot.kind > abi::SlotKind::Stride)
      return slot.kind == abi::SlotKind::KernelId ? "1" : "0";
    if (slot.kind == abi::SlotKind::Data)
      return concat("(uintptr_t)arg", slot.parameter);
    const abi::Parameter &array = signature.parameters[slot.parameter];
    if (slot.kind == abi::SlotKind::Size)
      return getExtent(array.shape, slot.parameter, "size", slot.detail);
    if (array.strides)
      return getExtent(*array.strides, slot.parameter, "stride", slot.detail);
    std::string stride = "1";
    for (size_t axis = slot.detail + 1; axis < array.shape.size(); ++axis)
      stride += " * " + getExtent(array.shape, slot.parameter, "size", axis);
    return stride;
  }

  std::string writeSlots() const {
    std::string text =
        concat("  uint64_t slots[", signature.slots.size() + 1, "] = {0};\n");
    for (auto [i, slot] : llvm::enumerate(signature.slots)) {
      text +=
          slot.kind == abi::SlotKind::Scalar
              ? concat("  memcpy(&slots[", i, "], (const char *)&arg",
                       slot.parameter, " + ", slot.detail, ", ", slot.bytes,
                       ");\n")
              : concat("  slots[", i, "] = (uint64_t)", getWord(slot), ";\n");
      if (signature.facts.empty() || !signature.facts[i].value)
        continue;
      uint64_t bits = *signature.facts[i].value &
                      llvm::maskTrailingOnes<uint64_t>(8 * slot.bytes);
      text += concat("  if (slots[", i, "] != ", bits, "u)\n    return \"arg",
                     slot.parameter, " is not what the code was made for\";\n");
    }
    return text;
  }

  std::string writeLoggedRun(const std::string &run) const {
    auto word = [](abi::LogWord position) {
      return static_cast<uint32_t>(position);
    };
    std::string text = "  static const char *const sites[] = {";
    for (const abi::Site &site : signature.sites)
      text += "\n      " +
              quoteC(site.kind == abi::SiteKind::Print ? site.text
                                                       : describeFault(site)) +
              ",";
    text += concat("\n      NULL};\n  uint32_t *words = (uint32_t *)calloc(",
                   word(abi::kLogWords) + 1,
                   ", 4);\n  if (!words)\n    return \"out of memory\";\n");
    for (auto [i, slot] : llvm::enumerate(signature.slots))
      if (slot.kind == abi::SlotKind::Log)
        text += concat("  slots[", i, "] = (uintptr_t)words;\n");
    return concat(text, "  const char *error = ", run,
                  ";\n  for (size_t at = ", word(abi::kLogPrints),
                  "; words[at] != 0;)\n"
                  "    at += 2 + sarekObjectPrint(sites[words[at + 1]], words "
                  "+ at + 2);\n"
                  "  if (words[",
                  word(abi::kLogFaultKernel),
                  "] != 0)\n    error = sites[words[", word(abi::kLogFaultSite),
                  "]];\n  free(words);\n  return error;\n");
  }

  const abi::Signature &signature;
  /// The kernel's name, as an identifier.
  std::string stem;
  CTypes types;
  std::string body;
};
} // namespace

std::string writeCHeader(ArrayRef<abi::Signature> signatures) {
  std::string functions;
  for (const abi::Signature &signature : signatures)
    functions += FunctionWriter(signature).write();
  std::string guard =
      "SAREK_OBJECT_" + llvm::utohexstr(llvm::xxh3_64bits(functions));
  return concat(
      "/* Made by sarek-translate, for the object that --sarek-to-object makes "
      "with the\n * same options. A function returns NULL once its kernel has "
      "run, or else a\n * constant message. Sizes and strides count elements. "
      "*/\n\n",
      kPrelude, "\n#ifndef ", guard, "\n#define ", guard,
      "\n\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n", functions,
      "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n");
}

void addHeaderSymbols(std::string &file, ArrayRef<abi::Signature> signatures) {
  using namespace llvm::ELF;
  auto read = [](const std::string &bytes, size_t offset, auto &item) {
    std::memcpy(&item, bytes.data() + offset, sizeof item);
  };
  Elf64_Ehdr header;
  read(file, 0, header);
  std::vector<Elf64_Shdr> sections(header.e_shnum);
  for (auto [i, section] : llvm::enumerate(sections))
    read(file, header.e_shoff + i * sizeof section, section);
  Elf64_Shdr &table = *llvm::find_if(sections, [](const Elf64_Shdr &each) {
    return each.sh_type == SHT_SYMTAB;
  });
  Elf64_Shdr &strings = sections[table.sh_link];

  // Both tables move to the end, where they can grow. Globals come last in one.
  std::string symbols = file.substr(table.sh_offset, table.sh_size);
  std::string names = file.substr(strings.sh_offset, strings.sh_size);
  for (size_t at = 0; at < table.sh_size; at += sizeof(Elf64_Sym)) {
    Elf64_Sym symbol;
    read(symbols, at, symbol);
    const auto *kernel = llvm::find_if(signatures, [&](const auto &each) {
      return each.entry == names.c_str() + symbol.st_name;
    });
    if (kernel == signatures.end())
      continue;
    symbol.st_name = names.size();
    names += getHeaderSymbol(*kernel) + '\0';
    symbols.append(reinterpret_cast<const char *>(&symbol), sizeof symbol);
  }
  for (auto [section, bytes] :
       {std::pair(&table, &symbols), std::pair(&strings, &names)}) {
    file.resize(llvm::alignTo(file.size(), alignof(Elf64_Sym)));
    section->sh_offset = file.size();
    section->sh_size = bytes->size();
    file += *bytes;
  }
  std::memcpy(file.data() + header.e_shoff, sections.data(),
              sections.size() * sizeof(Elf64_Shdr));
}

} // namespace sarek
