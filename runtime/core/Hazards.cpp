// Orders the uses of a vector's copy across streams. Readers, and users of
// different ranges, are left to overlap.

#include "core/Hazards.h"
#include "core/Device.h"

namespace sarek::runtime {

void Hazards::resolve(SarekStream *stream, ByteRange range, bool writes) {
  auto is = [&](SarekDevice *device, StreamNumber number) {
    return stream && device == &stream->device && number == stream->number;
  };
  for (size_t i = uses.size(); i-- > 0;) {
    Use &use = uses[i];
    if (is(use.device, use.stream) || is(use.followerDevice, use.follower) ||
        !range.overlaps(writes ? use.touched : use.written))
      continue;
    if (!stream || stream->isImmediate()) {
      use.device->streams.finish(use.stream);
      uses.erase(uses.begin() + i);
      continue;
    }
    use.device->streams.order(*stream, use.stream);
    use.followerDevice = &stream->device;
    use.follower = stream->number;
  }
}

void Hazards::add(SarekStream &stream, ByteRange range, bool writes) {
  if (stream.isImmediate())
    return;
  auto own = std::ranges::find_if(uses, [&](const Use &use) {
    return use.device == &stream.device && use.stream == stream.number;
  });
  if (own == uses.end()) {
    std::erase_if(uses, [](const Use &use) {
      return !use.device->streams.find(use.stream);
    });
    own = uses.insert(uses.end(), {&stream.device, stream.number});
  }
  own->touched = own->touched.join(range);
  if (writes)
    own->written = own->written.join(range);
  own->followerDevice = nullptr;
}

} // namespace sarek::runtime
