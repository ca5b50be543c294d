// Renders diagnostics as text.

#include "Diagnostics.h"
#include "sarek/Dialect/Locations.h"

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

static void print(raw_ostream &out, Location loc, StringRef kind,
                  StringRef message, const llvm::SourceMgr &texts) {
  auto file = loc->findInstanceOf<FileLineColLoc>();
  if (file)
    out << describeLocation(loc) << ": ";
  out << kind << ": " << message;
  if (file)
    quote(out, file, texts);
}

static void printCallers(raw_ostream &out, Location loc,
                         const llvm::SourceMgr &texts) {
  auto call = loc->findInstanceOf<CallSiteLoc>();
  if (!call)
    return;
  printCallers(out, call.getCallee(), texts);
  print(out << '\n', call.getCaller(), "note", "called from here", texts);
  printCallers(out, call.getCaller(), texts);
}

std::string render(const Diagnostic &error, const llvm::SourceMgr &texts) {
  std::string text;
  llvm::raw_string_ostream out(text);
  print(out, error.getLocation(), "error", error.str(), texts);
  printCallers(out, error.getLocation(), texts);
  for (const Diagnostic &note : error.getNotes())
    print(out << '\n', note.getLocation(), "note", note.str(), texts);
  return text;
}

} // namespace sarek::engine
