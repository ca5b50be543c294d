// How data lies in memory and in registers.

#ifndef SAREK_LIB_INTERPRETER_ENCODING_H
#define SAREK_LIB_INTERPRETER_ENCODING_H

#include "Numbers.h"

namespace sarek::interpreter {

static_assert(std::endian::native == std::endian::little,
              "a number's bytes are the first ones of its register");

inline std::byte *asBytes(Bits *registers) {
  return reinterpret_cast<std::byte *>(registers);
}

/// Whether `type` is a scalar, or an aggregate of nothing but such data.
bool isPlainData(Type type);

/// Registers hold data as memory does, but with one pattern for each value:
/// padding and unused bytes of unions are zero, and true is 1.
class Encoding {
public:
  struct Span {
    int64_t offset;
    int64_t size;
  };

  /// `none`, the payload of a case that has none, has no bytes.
  explicit Encoding(Type type);

  int64_t getSize() const { return size; }
  /// The bytes that every value uses.
  ArrayRef<Span> getFields() const { return fields; }

  void read(const std::byte *memory, Bits *registers) const;

private:
  struct Union {
    int64_t tag;
    Span bytes;
    std::vector<Encoding> cases;
  };

  void add(Type type, int64_t offset);
  void addField(Span field);
  void copyUsedBytes(const std::byte *from, std::byte *to) const;

  int64_t size;
  std::vector<Span> fields;
  std::vector<int64_t> booleans;
  std::vector<Union> unions;
};

/// The position of the case of the variant at `bytes`, if its tag is valid.
uint32_t readTag(const std::byte *bytes);

void printData(raw_ostream &out, Type type, const std::byte *bytes);

} // namespace sarek::interpreter

#endif // SAREK_LIB_INTERPRETER_ENCODING_H
