// Keeps documents that are past the limits away from MLIR's parser.

#ifndef SAREK_TOOLS_LSP_SERVER_SCREEN_H
#define SAREK_TOOLS_LSP_SERVER_SCREEN_H

namespace sarek::tools {

/// Replaces `stdin` with a stream of the same messages, less those that bring
/// such a document. Each of those is answered with a diagnostic.
void screenStandardInput();

} // namespace sarek::tools

#endif // SAREK_TOOLS_LSP_SERVER_SCREEN_H
