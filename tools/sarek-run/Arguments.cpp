// Decides the type of each argument, and puts its data on the device.

#include "sarek-run/Arguments.h"
#include "sarek-run/Literal.h"
#include "sarek-run/npy/Conversion.h"
#include "sarek-run/npy/File.h"
#include "sarek-runtime/Memory.h"
#include "support/Parsing.h"

#include <map>

namespace sarek::tools {
namespace {

enum class Source : uint8_t { File, Zeros, Literal };

/// One `--arg`, with the parameter that it is for.
struct Request {
  /// What messages call it.
  std::string label;
  SarekParameter parameter;
  Source source = Source::Literal;
  /// The type that the text names, if any.
  const abi::Type *named = nullptr;
  /// The path, the shape or the literal.
  std::string_view text;
  /// All that is known of the value is that it has 64 bits.
  bool isWide = false;
};

} // namespace

static const abi::Type *unwrap(const SarekType *type) {
  return reinterpret_cast<const abi::Type *>(type);
}

static bool namesFile(std::string_view text) {
  return text.ends_with(".npy") || text.ends_with(".npz");
}

/// Takes "TYPE:" from the front of the text. A path may hold a colon too.
static void takeNamedType(Request &request) {
  std::vector<std::string_view> parts = splitOutsideBrackets(request.text, ':');
  if (parts.size() == 1)
    return;
  std::string problem;
  request.named = abi::parseType(parts[0], problem);
  if (request.named)
    request.text.remove_prefix(parts[1].data() - request.text.data());
  else if (request.source != Source::File)
    fail(problem);
}

static void classify(Request &request) {
  constexpr std::string_view kZeros = "zeros:";
  int32_t &rank = request.parameter.rank;
  if (rank == SAREK_RANK_UNKNOWN) {
    bool looksLikeArray =
        request.text.starts_with(kZeros) || namesFile(request.text);
    rank = looksLikeArray ? SAREK_RANK_ANY : SAREK_RANK_VALUE;
    request.isWide = !looksLikeArray;
  }
  bool isArray = rank != SAREK_RANK_VALUE;
  if (request.text.starts_with(kZeros)) {
    if (!isArray)
      fail("expected a value, found an array");
    request.source = Source::Zeros;
    request.text.remove_prefix(kZeros.size());
  } else if (isArray || namesFile(request.text)) {
    request.source = Source::File;
  }
  takeNamedType(request);
  std::error_code ignored;
  if (request.source == Source::File && !namesFile(request.text) &&
      !std::filesystem::exists(request.text, ignored))
    fail("expected an array: a .npy file, or zeros:SHAPE as in zeros:4x8");
}

static std::vector<int64_t> parseShape(std::string_view text) {
  std::vector<int64_t> shape;
  if (text.empty())
    return shape;
  for (std::string_view part : splitOutsideBrackets(text, 'x')) {
    std::optional<int64_t> size = parseInteger(part);
    if (!size || *size < 0)
      fail("expected a shape such as 4x8, found '", text, "'");
    shape.push_back(*size);
  }
  return shape;
}

/// NumPy shows elements that are arrays as further axes; this undoes that.
static void foldTrailingAxes(npy::Array &array, const abi::Type *wanted,
                             int32_t rank) {
  for (; wanted->kind == abi::TypeKind::Array &&
         std::ssize(array.shape) > std::max(rank, 0);
       wanted = wanted->members[0].type) {
    array.dtype = npy::makeArray(std::move(array.dtype), array.shape.back());
    array.shape.pop_back();
  }
}

namespace {
class Builder {
public:
  explicit Builder(SarekDevice *device) : device(device) {}

  /// Gives the request's type variable a type, unless it has one.
  void bind(const Request &request, const abi::Type *type) {
    if (request.parameter.variable && type)
      variables.try_emplace(request.parameter.variable, type);
  }

  Argument build(const Request &request) {
    const abi::Type *type = findType(request);
    if (request.source == Source::File) {
      Argument argument = load(request, type);
      bind(request, argument.type);
      return argument;
    }
    if (request.source == Source::Literal) {
      type = type ? type : &inferLiteralType(request.text);
      if (request.isWide && !request.named)
        type = abi::getScalarType(type->kind == abi::TypeKind::Float ? "f64"
                                                                     : "i64");
      return {type, parseLiteral(request.text, *type)};
    }
    if (!type)
      fail(request.parameter.rank == SAREK_RANK_ANY
               ? "the source does not tell"
               : "the kernel is generic, and no other argument gives",
           " this array's type; name one, as in zeros:f32:", request.text);
    return makeZeros(*type, parseShape(request.text));
  }

private:
  const abi::Type *findType(const Request &request) const {
    if (request.named)
      return request.named;
    const char *variable = request.parameter.variable;
    if (variable && variables.contains(variable))
      return variables.at(variable);
    return unwrap(request.parameter.type);
  }

  void allocate(Argument &argument, size_t bytes) const {
    SarekBuffer *buffer = nullptr;
    check(sarekBufferCreate(device, bytes, &buffer));
    argument.buffer.reset(buffer);
  }

  Argument load(const Request &request, const abi::Type *wanted) const {
    npy::Array array = npy::parseFile(readFile(std::string(request.text)));
    // Another language's launch knows which types may stand for its own.
    bool isForeign = request.parameter.rank == SAREK_RANK_ANY;
    if (!wanted ||
        (isForeign && !request.named && !npy::isStoredAsBits(*wanted)))
      wanted = &npy::inferType(array.dtype);
    foldTrailingAxes(array, wanted, request.parameter.rank);
    npy::Conversion conversion(array.dtype, *wanted);
    std::string data = conversion.toKernel(std::move(array.data));
    if (request.parameter.rank == SAREK_RANK_VALUE) {
      if (!array.shape.empty())
        fail("expected a value, found an array of shape ",
             npy::spellPythonShape(array.shape));
      return {&conversion.getType(), std::move(data)};
    }
    Argument argument{.type = &conversion.getType(),
                      .shape = std::move(array.shape),
                      .dtype = std::move(array.dtype)};
    allocate(argument, data.size());
    check(sarekBufferWrite(argument.buffer.get(), 0, data.data(), data.size()));
    return argument;
  }

  Argument makeZeros(const abi::Type &type, std::vector<int64_t> shape) const {
    size_t bytes = npy::countBytes(shape, type.size);
    Argument argument{
        .type = &type, .shape = std::move(shape), .dtype = npy::toDtype(type)};
    allocate(argument, bytes);
    char zero = 0;
    check(sarekBufferFill(argument.buffer.get(), 0, &zero, 1, bytes));
    return argument;
  }

  SarekDevice *device;
  std::map<std::string_view, const abi::Type *> variables;
};
} // namespace

static std::string describe(const SarekParameter &parameter) {
  const char *open = parameter.variable ? parameter.variable : "aggregate";
  std::string type = parameter.type ? sarekTypeText(parameter.type) : open;
  if (parameter.rank == SAREK_RANK_UNKNOWN)
    return "array or 64-bit value";
  if (parameter.rank == SAREK_RANK_ANY)
    return parameter.type ? "array of " + type : "array";
  return parameter.rank < 0 ? type
                            : concat(parameter.rank, "-d array of ", type);
}

static std::vector<Request>
makeRequests(const Entry &entry, const std::vector<std::string> &texts) {
  std::vector<SarekParameter> parameters = entry.getParameters();
  std::string name = entry.describe();
  if (texts.size() != parameters.size())
    fail(name, ": expected ", counted(parameters.size(), "argument"), " (",
         join(parameters, describe), "), found ", texts.size(),
         "; give one --arg for each");

  std::vector<Request> requests;
  for (size_t i = 0; i < texts.size(); ++i) {
    Request request{.label =
                        concat(name, ", argument ", i, " (", texts[i], ")"),
                    .parameter = parameters[i],
                    .text = texts[i]};
    within(request.label, [&] { classify(request); });
    requests.push_back(std::move(request));
  }
  return requests;
}

std::vector<Argument> makeArguments(const Entry &entry, SarekDevice *device,
                                    const std::vector<std::string> &texts) {
  std::vector<Request> requests = makeRequests(entry, texts);
  std::vector<Argument> arguments(requests.size());
  Builder builder(device);
  auto forEach = [&](Source source, auto body) {
    for (size_t i = 0; i < requests.size(); ++i)
      if (requests[i].source == source)
        within(requests[i].label, [&] { body(requests[i], arguments[i]); });
  };
  auto build = [&](const Request &request, Argument &argument) {
    argument = builder.build(request);
  };

  // A type variable takes the first of: a named type, a file's, that of a
  // float literal, that of another literal.
  for (const Request &request : requests)
    builder.bind(request, request.named);
  forEach(Source::File, build);
  for (bool floatsOnly : {true, false})
    forEach(Source::Literal, [&](const Request &request, Argument &) {
      if (!request.parameter.variable)
        return;
      const abi::Type &type = inferLiteralType(request.text);
      if (!floatsOnly || type.kind == abi::TypeKind::Float)
        builder.bind(request, &type);
    });
  forEach(Source::Literal, build);
  forEach(Source::Zeros, build);
  return arguments;
}

SarekArgument Argument::view() const {
  return {.type = reinterpret_cast<const SarekType *>(type),
          .value = buffer ? nullptr : value.data(),
          .buffer = buffer.get(),
          .rank = static_cast<int32_t>(shape.size()),
          .shape = shape.data()};
}

std::string Argument::read() const {
  std::string data(sarekBufferSize(buffer.get()), '\0');
  check(sarekBufferRead(buffer.get(), 0, data.data(), data.size()));
  return data;
}

void Argument::save(OutputFiles &files, const std::string &path) const {
  files.add(path, {npy::makeHeader(dtype, shape),
                   npy::Conversion(dtype, *type).toFile(read())});
}

void checkNotArgument(const std::vector<std::string> &texts, const char *path) {
  std::error_code ignored;
  if (!path || !std::filesystem::is_regular_file(path, ignored))
    return;
  for (std::string_view text : texts) {
    // With its "TYPE:", if that is one, and without.
    std::vector<std::string_view> parts = splitOutsideBrackets(text, ':');
    size_t start = parts.size() > 1 ? parts[1].data() - text.data() : 0;
    for (std::string_view file : {text, text.substr(start)})
      if (std::filesystem::equivalent(file, path, ignored))
        fail("the output '", path, "' would replace the argument '", file, "'");
  }
}

} // namespace sarek::tools
