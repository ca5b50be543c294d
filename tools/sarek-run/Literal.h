// Values as they are written on the command line.

#ifndef SAREK_TOOLS_RUN_LITERAL_H
#define SAREK_TOOLS_RUN_LITERAL_H

#include "sarek-abi/Type.h"

namespace sarek::tools {

/// The bytes of the value. Throws if it does not fit the type.
std::string parseLiteral(std::string_view text, const abi::Type &type);

/// The type of a literal that nothing else decides: bool, i32, f32, or a tuple
/// of these.
const abi::Type &inferLiteralType(std::string_view text);

} // namespace sarek::tools

#endif // SAREK_TOOLS_RUN_LITERAL_H
