// Guard zones, and arguments in the form of the C API.

#include "Memory.h"

#include <gtest/gtest.h>

namespace sarek::test {

bool succeeded(SarekError *error) {
  if (!error)
    return true;
  ADD_FAILURE() << sarekErrorMessage(error);
  sarekErrorFree(error);
  return false;
}

const SarekType *parseType(const std::string &text) {
  const SarekType *type = nullptr;
  succeeded(sarekTypeParse(text.c_str(), &type));
  return type;
}

/// Neighbouring bytes differ, so that no plausible store restores them.
static const std::vector<uint8_t> &getGuardPattern() {
  static const std::vector<uint8_t> pattern = [] {
    std::vector<uint8_t> bytes(GuardedBuffer::kGuardBytes);
    for (size_t i = 0; i < bytes.size(); ++i)
      bytes[i] = 0x80 | (i * 37 + 11);
    return bytes;
  }();
  return pattern;
}

GuardedBuffer::GuardedBuffer(SarekDevice *device, size_t size)
    : buffer(nullptr, sarekBufferFree), size(size) {
  SarekBuffer *created = nullptr;
  if (!device ||
      !succeeded(sarekBufferCreate(device, size + 2 * kGuardBytes, &created)))
    return;
  buffer.reset(created);
  for (size_t offset : {size_t(0), kGuardBytes + size})
    succeeded(sarekBufferWrite(created, offset, getGuardPattern().data(),
                               kGuardBytes));
}

void GuardedBuffer::write(size_t offset, const void *data, size_t count) {
  if (buffer && count != 0)
    succeeded(sarekBufferWrite(get(), kGuardBytes + offset, data, count));
}

void GuardedBuffer::read(size_t offset, void *data, size_t count) const {
  if (buffer && count != 0)
    succeeded(sarekBufferRead(get(), kGuardBytes + offset, data, count));
}

bool GuardedBuffer::guardsAreIntact() const {
  std::vector<uint8_t> zone(kGuardBytes);
  for (size_t offset : {size_t(0), kGuardBytes + size})
    if (!succeeded(sarekBufferRead(get(), offset, zone.data(), kGuardBytes)) ||
        zone != getGuardPattern())
      return false;
  return true;
}

SarekArgument Argument::get() const {
  if (!view.buffer)
    return {.type = view.type, .value = bytes.data()};
  return {.type = view.type,
          .buffer = view.buffer->get(),
          .offset = GuardedBuffer::kGuardBytes +
                    view.offset * sarekTypeSize(view.type),
          .rank = static_cast<int32_t>(view.shape.size()),
          .shape = view.shape.data(),
          .strides = view.strides.empty() ? nullptr : view.strides.data()};
}

} // namespace sarek::test
