// Takes a .npy file apart, and writes the header of one.

#include "sarek-run/npy/File.h"
#include "sarek-client/Staging.h"
#include "support/Tool.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace sarek::tools::npy {

/// Two bytes of version follow, and then the length of the header.
static constexpr std::string_view kMagic = "\x93NUMPY";
static constexpr size_t kLengthOffset = kMagic.size() + 2;

static size_t getHeaderOffset(int version) {
  return kLengthOffset + (version == 1 ? 2 : 4);
}

int64_t countBytes(const std::vector<int64_t> &shape, int64_t elementBytes) {
  if (auto range =
          abi::StridedView(shape.size(), shape.data(), nullptr, elementBytes)
              .findRange())
    return range->size();
  fail("the shape ", spellPythonShape(shape), " is too large");
}

static void checkMagic(std::string_view contents) {
  if (contents.starts_with(kMagic))
    return;
  if (contents.empty())
    fail("the file is empty; expected a .npy file");
  if (contents.starts_with("PK"))
    fail("this is a .npz archive; save each array with numpy.save");
  if (contents.starts_with('\x80'))
    fail("this is a pickle, not a .npy file; save the array with numpy.save");
  fail("this is not a .npy file; save the array with numpy.save");
}

/// Removes the header from the front of `contents`.
static PythonLiteral takeHeader(std::string &contents) {
  auto need = [&](size_t bytes) {
    if (contents.size() < bytes)
      fail("the file is truncated: it ends inside its header");
  };
  checkMagic(contents);
  need(kLengthOffset);
  int version = static_cast<unsigned char>(contents[kMagic.size()]);
  if (version < 1 || version > 3)
    fail("the file has .npy version ", version, "; expected 1, 2 or 3");
  size_t offset = getHeaderOffset(version);
  need(offset);
  size_t length = 0;
  std::memcpy(&length, &contents[kLengthOffset], offset - kLengthOffset);
  need(offset + length);
  PythonLiteral header = parsePythonLiteral(
      std::string_view(contents).substr(offset, length), version == 3);
  contents.erase(0, offset + length);
  return header;
}

static std::string toRowMajor(const Array &columnMajor) {
  // A header may list any number of axes of size 1, and the copy recurses once
  // for each axis.
  std::vector<int64_t> shape = columnMajor.shape, strides;
  std::erase(shape, 1);
  for (int64_t stride = 1; int64_t size : shape)
    strides.push_back(std::exchange(stride, stride * size));
  abi::StridedView view(shape.size(), shape.data(), strides.data(),
                        columnMajor.dtype.size);
  std::string result(columnMajor.data.size(), '\0');
  client::copyElements(
      reinterpret_cast<std::byte *>(result.data()), view.asDense(),
      reinterpret_cast<const std::byte *>(columnMajor.data.data()), view);
  return result;
}

Array parseFile(std::string contents) {
  PythonLiteral header = takeHeader(contents);
  Array array{parseDescr(header.at("descr")), header.at("shape").toShape(),
              std::move(contents)};
  bool isColumnMajor = header.at("fortran_order")
                           .as(PythonLiteral::Kind::Bool, "True or False")
                           .number != 0;
  int64_t wanted = countBytes(array.shape, array.dtype.size);
  int64_t found = std::ssize(array.data);
  if (found != wanted)
    fail(found < wanted ? "the file is truncated"
                        : "the file holds more than one array",
         ": shape ", spellPythonShape(array.shape), " takes ",
         counted(wanted, "byte"), ", and there are ", found);
  if (isColumnMajor && found != 0)
    array.data = toRowMajor(array);
  return array;
}

std::string makeHeader(const Dtype &dtype, std::vector<int64_t> shape) {
  constexpr size_t kAlignment = 64;
  std::string descr = spellDescr(unfoldArrays(dtype, shape));
  std::string text = concat(
      "{'descr': ", descr,
      ", 'fortran_order': False, 'shape': ", spellPythonShape(shape), ", }");
  int version = text.size() + kAlignment <= 0xFFFF ? 1 : 2;
  if (std::ranges::any_of(text, [](unsigned char c) { return c >= 0x80; }))
    version = 3;
  size_t offset = getHeaderOffset(version);
  text.append(kAlignment - 1 - (offset + text.size()) % kAlignment, ' ');
  text += '\n';

  std::string header = concat(kMagic, static_cast<char>(version));
  header.resize(offset);
  size_t length = text.size();
  std::memcpy(&header[kLengthOffset], &length, offset - kLengthOffset);
  return header + text;
}

} // namespace sarek::tools::npy
