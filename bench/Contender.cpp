// Buffers and timing through Sarek's runtime.

#include "Contender.h"

namespace sarek::bench {

Owned<SarekBuffer> upload(SarekDevice *device, const Argument &argument) {
  SarekBuffer *buffer = nullptr;
  size_t bytes = argument.words.size_bytes();
  check(sarekBufferCreate(device, bytes, &buffer));
  Owned<SarekBuffer> owner(buffer, sarekBufferFree);
  check(sarekBufferWrite(buffer, 0, argument.words.data(), bytes));
  return owner;
}

static Owned<SarekEvent> createEvent(SarekDevice *device) {
  SarekEvent *event = nullptr;
  check(sarekEventCreate(device, &event));
  return {event, sarekEventFree};
}

RuntimeContender::RuntimeContender(SarekDevice *device)
    : device(device), start(createEvent(device)), end(createEvent(device)) {}

void RuntimeContender::bind(const Workload &workload) {
  size = workload.size;
  arguments.clear();
  buffers.clear();
  for (const Argument &argument : workload.arguments) {
    SarekArgument &bound = arguments.emplace_back();
    check(sarekTypeParse(argument.type.c_str(), &bound.type));
    if (argument.isBuffer) {
      bound.buffer = buffers.emplace_back(upload(device, argument)).get();
      bound.rank = 1;
      bound.shape = &argument.length;
    } else {
      bound.value = argument.words.data();
    }
  }
}

void RuntimeContender::restoreResult(const Workload &workload) {
  std::span<const Word> words = workload.arguments.front().words;
  check(sarekBufferWrite(buffers.front().get(), 0, words.data(),
                         words.size_bytes()));
}

double RuntimeContender::time(int ahead) {
  for (int i = 0; i < ahead; ++i)
    launch();
  check(sarekEventRecord(start.get()));
  launch();
  check(sarekEventRecord(end.get()));
  double milliseconds = 0;
  check(sarekEventElapsed(start.get(), end.get(), &milliseconds));
  check(sarekDeviceSynchronize(device));
  return milliseconds;
}

void RuntimeContender::read(std::span<Word> result) {
  check(sarekBufferRead(buffers.front().get(), 0, result.data(),
                        result.size_bytes()));
}

} // namespace sarek::bench
