// What the printer and the parser of types agree on.

#ifndef SAREK_RUNTIME_ABI_SPELLING_H
#define SAREK_RUNTIME_ABI_SPELLING_H

namespace sarek::abi {

/// A name with any other character is written in quotes.
inline bool isNameCharacter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
         (c >= '0' && c <= '9') || c == '_';
}

} // namespace sarek::abi

#endif // SAREK_RUNTIME_ABI_SPELLING_H
