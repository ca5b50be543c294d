// Edge values, and the kernels that apply a table of operations to them.

#include "Operations.h"

namespace sarek::test {

double Scalar::toDouble(Bits value) const {
  if (width == 64)
    return std::bit_cast<double>(value);
  if (width == 32)
    return std::bit_cast<float>(static_cast<uint32_t>(value));
  return widenSmallFloat(value, fractionBits);
}

Bits Scalar::round(long double value) const {
  if (width == 64)
    return std::bit_cast<Bits>(static_cast<double>(value));
  if (width == 32)
    return std::bit_cast<uint32_t>(static_cast<float>(value));
  return roundToSmallFloat(value, fractionBits);
}

Bits Scalar::saturate(double value, bool isSigned) const {
  if (std::isnan(value))
    return 0;
  long double end = std::ldexp(1.0L, isSigned ? width - 1 : width);
  return static_cast<__int128>(
      std::clamp<long double>(value, isSigned ? -end : 0, end - 1));
}

std::vector<Bits> Scalar::getEdgeValues() const {
  std::vector<Bits> values;
  Bits sign = getSignBit();
  if (isFloat()) {
    Bits infinity = round(INFINITY), normal = Bits(1) << fractionBits;
    values = {1,
              sign | (normal - 1),
              normal,
              infinity - 1,
              round(1) + 1,
              round(1) - 1,
              getSignallingNaN()};
    for (double value : std::initializer_list<double>{
             0, -0.0, 1, -1, 0.5, -2.5, 3, 0.1, -1 / 3.0, 127.5, -129, 255.9,
             32768, 65520, 0x1p31, -0x1p31, 0x1p32, 0x1p63, -0x1p63, 0x1p64,
             // Rounding these in two steps gives another 16-bit float.
             1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-8 + 0x1p-40, INFINITY, -INFINITY,
             NAN})
      values.push_back(round(value));
  } else {
    Bits bits = width;
    values = {0, 1, 2, 3, 7, 100, Bits(-1), Bits(-2), Bits(-7), sign, sign + 1,
              sign - 1, bits - 1, bits, bits + 1, Bits(1) << width / 2,
              0x123456789abcdef5, 0xfedcba9876543210,
              // Rounding these in two steps gives another float.
              sign / 2 + (sign >> 9) + 1, sign / 2 + (sign >> 25) + 1};
  }
  std::vector<Bits> distinct;
  for (Bits value : values)
    if (std::ranges::count(distinct, wrap(value)) == 0)
      distinct.push_back(wrap(value));
  return distinct;
}

double minNumber(double a, double b) {
  return std::isnan(b) || a < b || (a == b && std::signbit(a)) ? a : b;
}

double maxNumber(double a, double b) { return -minNumber(-a, -b); }

static size_t getByteSize(const Scalar &type) { return (type.width + 7) / 8; }

static std::string getRuntimeName(const Scalar &type) {
  return type.width == 1 ? "bool" : type.name == "index" ? "i64" : type.name;
}

static std::string show(const Scalar &type, Bits value) {
  return type.isFloat() ? describe(type.toDouble(value))
                        : describe(type.toSigned(value));
}

static bool isBinary(const Operation &operation) {
  return operation.code.find("$B") != std::string::npos ||
         operation.code.find("$DIVISOR") != std::string::npos;
}

// Thread t of block k has the values t and t + k. The first thread alone has
// the uniform values k and k + 7, and computes what needs only constants.
static constexpr const char *kTableKernel = R"(
sarek.kernel @operations(%in: memref<?x$T>$OUTPUTS) {
  %t = sarek.thread_id x
  %g = sarek.global_id x
  %k = sarek.block_id x
  %tk = arith.addi %t, %k : index
  %k7 = arith.addi %k, %c7 : index
  %own = memref.load %in[%t] : memref<?x$T>
  $CONSTANTS
  $VARYING
  %first = arith.cmpi eq, %t, %c0 : index
  scf.if %first {
    $UNIFORM
  }
})";

/// A kernel under construction, and what its outputs must hold.
class OperationTest::Table {
public:
  using Pair = std::pair<Bits, Bits>;
  struct Case {
    const Operation *operation;
    Pair operands;
    std::string names;
  };
  struct Output {
    Scalar type;
    std::vector<Case> cases;
  };

  explicit Table(const Scalar &type)
      : type(type), values(type.getEdgeValues()), count(std::ssize(values)) {}

  Bits at(int i) const { return values[i % count]; }

  std::string getConstant(Bits value) {
    std::ostringstream name, code;
    name << "%bits" << std::hex << value;
    code << name.str() << " = arith.constant ";
    if (type.isFloat())
      code << "0x" << std::hex << value;
    else
      code << (type.width == 1 ? int64_t(value) : type.toSigned(value));
    if (defined.insert(value).second)
      constants += code.str() + " : $T\n";
    return name.str();
  }

  /// Loads a value that no other operation uses: some faults of compilers
  /// show only where each value has one use.
  std::string load(const std::string &index, bool varying) {
    std::string name = "%loaded" + std::to_string(++loads);
    (varying ? varyingCode : uniformCode) +=
        substitute("$V.at = arith.addi $ID, %c$START : index\n"
                   "$V = memref.load %in[$V.at] : memref<?x$T>\n",
                   {{"V", name},
                    {"ID", index},
                    {"START", std::to_string(2 * loads * count)}});
    return name;
  }

  int getInputSize() const { return 2 * (loads + 1) * count + 7; }

  /// Applies the operation to `a` and `b`, which hold each pair in turn: that
  /// of the thread if `varying`, else that of the block.
  void add(const Operation &operation, const std::string &a,
           const std::string &b, bool varying, const std::vector<Pair> &pairs) {
    Output &output = outputs[operation.result.name];
    output.type = operation.result;
    std::string code = operation.code;
    if (code.find("$R") == std::string::npos)
      code = "$R = " + code;
    if (code.find("$DIVISOR") != std::string::npos)
      code = "$R.zero = arith.cmpi eq, $B, " + getConstant(0) + " : $T\n" +
             "$DIVISOR = arith.select $R.zero, " + getConstant(1) +
             ", $B : $T\n" + code;
    (varying ? varyingCode : uniformCode) +=
        substitute(code + "\n$R.at = arith.addi $ID, %c$START : index\n"
                          "memref.store $R, %out.$U[$R.at] : memref<?x$U>\n",
                   {{"A", a},
                    {"B", b},
                    {"R", "%r" + std::to_string(rows++)},
                    {"DIVISOR", "$R.divisor"},
                    {"U", operation.result.name},
                    {"ID", varying ? "%g" : "%k"},
                    {"START", std::to_string(output.cases.size())}});
    for (Pair pair : pairs)
      output.cases.push_back({&operation, pair, a + ", " + b});
  }

  std::string getSource() const {
    std::string parameters;
    for (const auto &[name, output] : outputs)
      parameters += substitute(", %out.$U: memref<?x$U>", {{"U", name}});
    return substitute(kTableKernel, {{"T", type.name},
                                     {"OUTPUTS", parameters},
                                     {"CONSTANTS", constants},
                                     {"VARYING", varyingCode},
                                     {"UNIFORM", uniformCode}});
  }

  Scalar type;
  std::vector<Bits> values;
  int count;
  std::map<std::string, Output> outputs;

private:
  std::set<Bits> defined;
  std::string constants, varyingCode, uniformCode;
  int rows = 0, loads = 0;
};

/// Whether `value` is a denormal that the device may take for zero, or the
/// least normal number, which a denormal may have been rounded to. An f16 is
/// computed as an f32.
static bool mayFlush(const SarekDevice *device, const Scalar &type,
                     Bits value) {
  if (!type.isFloat() || keepsDenormals(device, std::max(type.width, 32)))
    return false;
  double size = std::fabs(type.toDouble(value));
  return size != 0 && size <= (type.width == 64 ? 0x1p-1022 : 0x1p-126);
}

void OperationTest::check(const Table &table, int blocks) {
  auto uploadBits = [&](const Scalar &type, const std::vector<Bits> &values) {
    std::vector<uint8_t> bytes;
    for (Bits value : values)
      for (size_t i = 0; i < getByteSize(type); ++i)
        bytes.push_back(value >> 8 * i);
    View view = upload(bytes).as({std::ssize(values)});
    view.type = parseType(getRuntimeName(type));
    return view;
  };
  Arguments arguments = {
      uploadBits(table.type, tabulate(table.getInputSize(),
                                      [&](int i) { return table.at(i); }))};
  for (const auto &[name, output] : table.outputs)
    arguments.emplace_back(
        uploadBits(output.type,
                   std::vector<Bits>(output.cases.size(), unwritten<Bits>())));
  launch(table.getSource(), {blocks, table.count}, arguments);
  if (!hasResults())
    return;

  auto argument = arguments.begin();
  std::set<const Operation *> reported;
  for (const auto &[name, output] : table.outputs) {
    const Scalar &type = output.type;
    const GuardedBuffer &buffer = *(++argument)->view.buffer;
    std::vector<char> bytes(output.cases.size() * getByteSize(type));
    buffer.read(0, bytes.data(), bytes.size());
    size_t offset = 0;
    for (const auto &[operation, operands, names] : output.cases) {
      Bits actual = 0;
      std::memcpy(&actual, &bytes[offset], getByteSize(type));
      offset += getByteSize(type);
      auto [a, b] = operands;
      std::optional<Bits> expected = operation->reference(a, b);
      if (expected &&
          (mayFlush(getDevice(), table.type, a) ||
           (isBinary(*operation) && mayFlush(getDevice(), table.type, b)) ||
           mayFlush(getDevice(), type, *expected)))
        continue;
      if (!expected || actual == type.wrap(*expected) ||
          (type.isFloat() &&
           isSame(type.toDouble(actual), type.toDouble(*expected))) ||
          !reported.insert(operation).second)
        continue;
      ADD_FAILURE() << substitute(operation->code, {{"T", table.type.name}})
                    << "\n  on " << show(table.type, a) << " and "
                    << show(table.type, b) << " (" << names << ") gives "
                    << show(type, actual) << ", expected "
                    << show(type, *expected);
    }
  }
}

void OperationTest::expectOnLoaded(const Scalar &type,
                                   const Operations &operations) {
  Table table(type);
  int count = table.count;
  auto ofThreads = tabulate(count * count, [&](int g) {
    return std::pair(table.at(g), table.at(g + g / count));
  });
  auto ofBlocks = tabulate(
      count, [&](int k) { return std::pair(table.at(k), table.at(k + 7)); });
  for (const Operation &operation : operations) {
    std::string own = table.load("%t", true), left = table.load("%k", false);
    table.add(operation, own, table.load("%tk", true), true, ofThreads);
    table.add(operation, left, table.load("%k7", false), false, ofBlocks);
  }
  check(table, count);
}

/// Constants that invite an identity, or a cheaper operation.
static std::vector<Bits> getTemptingConstants(const Scalar &type) {
  if (type.isFloat())
    return {type.round(0), type.round(3), type.round(NAN),
            type.getSignallingNaN()};
  return {type.wrap(-1), type.wrap(type.width), type.wrap(-7)};
}

void OperationTest::expectOnConstants(const Scalar &type,
                                      const Operations &operations) {
  Table table(type);
  for (const Operation &operation : operations) {
    // The partner changes with the operation, to cover more pairs in all.
    int shift = &operation - operations.data();
    for (int i = 0; i < table.count; ++i) {
      Bits a = table.at(i), b = table.at(i * 3 + shift);
      table.add(operation, table.getConstant(a), table.getConstant(b), false,
                {{a, b}});
    }
    if (!isBinary(operation))
      continue;
    std::vector<Bits> constants = getTemptingConstants(type);
    for (Bits b : constants)
      table.add(operation, "%own", table.getConstant(b), true,
                tabulate(table.count,
                         [&](int t) { return std::pair(table.at(t), b); }));
    table.add(operation, table.getConstant(constants[0]), "%own", true,
              tabulate(table.count, [&](int t) {
                return std::pair(constants[0], table.at(t));
              }));
  }
  check(table, 1);
}

} // namespace sarek::test
