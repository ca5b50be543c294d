// Turns one of MLIR's diagnostics into an error of the C API.

#include "Diagnostics.h"
#include "sarek/Dialect/Locations.h"
#include "sarek/Dialect/Refusal.h"

namespace sarek::engine {

using namespace mlir;

/// Generated sources can have lines that are no help to a reader.
static constexpr size_t kMaxQuotedLine = 400;

static void quote(raw_ostream &out, FileLineColLoc loc,
                  const llvm::SourceMgr &texts) {
  for (unsigned id = 1; id <= texts.getNumBuffers(); ++id) {
    const llvm::MemoryBuffer *buffer = texts.getMemoryBuffer(id);
    if (buffer->getBufferIdentifier() != loc.getFilename())
      continue;
    StringRef rest = buffer->getBuffer();
    for (unsigned line = 1; line < loc.getLine() && !rest.empty(); ++line)
      rest = rest.split('\n').second;
    StringRef line = rest.split('\n').first.rtrim();
    if (line.empty() || line.size() > kMaxQuotedLine || loc.getLine() == 0 ||
        loc.getColumn() == 0 || line.contains('\0'))
      return;
    out << '\n' << line << '\n';
    // Tabs stay tabs, and the later bytes of a character take no column.
    for (char c : line.take_front(loc.getColumn() - 1))
      if ((c & 0xC0) != 0x80)
        out << (c == '\t' ? '\t' : ' ');
    out << '^';
    return;
  }
}

namespace {
struct Part {
  Location loc;
  std::string message;
};
} // namespace

static void addCallers(Location loc, SmallVectorImpl<Part> &parts) {
  auto call = loc->findInstanceOf<CallSiteLoc>();
  if (!call)
    return;
  addCallers(call.getCallee(), parts);
  parts.push_back({call.getCaller(), "called from here"});
  addCallers(call.getCaller(), parts);
}

static SarekErrorCode getErrorCode(Diagnostic &diagnostic) {
  std::optional<Refusal> refusal = getRefusal(diagnostic);
  if (!refusal)
    return SAREK_ERROR_COMPILE;
  if (refusal == Refusal::Argument)
    return SAREK_ERROR_ARGUMENT;
  return refusal == Refusal::Limit ? SAREK_ERROR_LIMIT
                                   : SAREK_ERROR_UNSUPPORTED;
}

SarekError *toError(Diagnostic &error, const llvm::SourceMgr &texts) {
  SmallVector<Part> parts{{error.getLocation(), error.str()}};
  addCallers(error.getLocation(), parts);
  for (const Diagnostic &note : error.getNotes())
    parts.push_back({note.getLocation(), note.str()});

  std::string text;
  llvm::raw_string_ostream out(text);
  for (auto [i, part] : llvm::enumerate(parts)) {
    auto file = part.loc->findInstanceOf<FileLineColLoc>();
    out << (i == 0 ? "" : "\n")
        << (file ? describeLocation(part.loc) + ": " : "")
        << (i == 0 ? "error: " : "note: ") << part.message;
    if (file)
      quote(out, file, texts);
  }
  SarekError *result = sarekErrorCreate(getErrorCode(error), text.c_str());
  for (auto &[loc, message] : parts) {
    SarekDiagnostic diagnostic{.file = "", .message = message.c_str()};
    if (auto file = loc->findInstanceOf<FileLineColLoc>()) {
      diagnostic.file = file.getFilename().data();
      diagnostic.line = static_cast<int32_t>(file.getLine());
      diagnostic.column = static_cast<int32_t>(file.getColumn());
    }
    sarekErrorAddDiagnostic(result, &diagnostic);
  }
  return result;
}

} // namespace sarek::engine
