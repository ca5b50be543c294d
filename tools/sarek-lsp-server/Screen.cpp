// MLIR's server has no hook before it parses, so its input is filtered. The
// filter runs when the server reads, so their answers keep their order.

#include "Screen.h"
#include "sarek/Compiler/Source.h"
#include "llvm/Support/LSP/Transport.h"

#include <cstdio>

namespace sarek::tools {

namespace lsp = llvm::lsp;
namespace json = llvm::json;

/// The diagnostics for a message, if it brings a document past the limits.
static std::optional<json::Value> refuse(llvm::StringRef message) {
  std::optional<json::Value> parsed =
      llvm::expectedToOptional(json::parse(message));
  const json::Object *root = parsed ? parsed->getAsObject() : nullptr;
  const json::Object *params = root ? root->getObject("params") : nullptr;
  const json::Object *document =
      params ? params->getObject("textDocument") : nullptr;
  if (!document)
    return std::nullopt;
  // The server asks for whole documents, so a change holds all of the text.
  const json::Array *changes = params->getArray("contentChanges");
  const json::Object *holder =
      changes && !changes->empty() ? changes->front().getAsObject() : document;
  std::optional<Excess> excess =
      findExcess(holder ? holder->getString("text").value_or("") : "");
  if (!excess)
    return std::nullopt;
  lsp::Diagnostic diagnostic;
  diagnostic.range = lsp::Position(excess->line - 1, excess->column - 1);
  diagnostic.severity = lsp::DiagnosticSeverity::Error;
  diagnostic.source = "sarek";
  diagnostic.message = excess->message;
  return json::Object{{"uri", document->getString("uri").value_or("").str()},
                      {"diagnostics", json::Array{diagnostic}}};
}

namespace {
struct Screen {
  /// False at the end of the input.
  bool fetch() {
    // A client starts with a header; tests separate messages by a line.
    if (!style)
      style = std::ungetc(std::getc(input), input) == 'C' ? lsp::Standard
                                                          : lsp::Delimited;
    lsp::JSONTransportInputOverFile reader(input, *style);
    std::string message;
    if (reader.isEndOfInput() || reader.hasError())
      return false;
    if (failed(reader.readMessage(message)))
      return true;
    if (std::optional<json::Value> diagnostics = refuse(message)) {
      lsp::JSONTransport(input, llvm::outs())
          .notify("textDocument/publishDiagnostics", *diagnostics);
      return true;
    }
    passed = style == lsp::Delimited
                 ? message + "\n// -----\n"
                 : "Content-Length: " + std::to_string(message.size()) +
                       "\r\n\r\n" + message;
    unread = passed;
    return true;
  }

  ssize_t read(char *buffer, size_t size) {
    while (unread.empty())
      if (!fetch())
        return 0;
    size_t count = unread.copy(buffer, size);
    unread.remove_prefix(count);
    return static_cast<ssize_t>(count);
  }

  std::FILE *input = stdin;
  std::optional<lsp::JSONStreamStyle> style;
  std::string passed;
  std::string_view unread;
};
} // namespace

void screenStandardInput() {
  static Screen screen;
  auto read = [](void *, char *buffer, size_t size) {
    return screen.read(buffer, size);
  };
  if (std::FILE *screened = fopencookie(nullptr, "r", {.read = read}))
    stdin = screened;
}

} // namespace sarek::tools
