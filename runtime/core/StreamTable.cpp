// A device's streams, and which of them is each thread's current one.

#include "core/Device.h"

namespace sarek::runtime {

namespace {
struct Choice {
  /// Null for the default stream.
  SarekStream *stream;
  StreamNumber number;
  uint64_t removals;
};
} // namespace

static constexpr size_t kMostDevices = 128;
/// Plain data, so that a static object's destructor can still use it.
static thread_local Choice choices[kMostDevices];

static size_t takeOrdinal() {
  static std::atomic<size_t> devices = 0;
  size_t ordinal = devices++;
  if (ordinal >= kMostDevices)
    fail(SAREK_ERROR_LIMIT, "a process can have at most ", kMostDevices,
         " devices");
  return ordinal;
}

StreamTable::StreamTable(SarekDevice &device)
    : defaultStream(device, 0), ordinal(takeOrdinal()) {}

SarekStream &StreamTable::findCurrent() {
  Choice &choice = choices[ordinal];
  if (choice.stream && choice.removals != removals) {
    choice.removals = removals;
    choice.stream = find(choice.number).get();
  }
  return choice.stream ? *choice.stream : defaultStream;
}

void StreamTable::setCurrent(SarekStream &stream) {
  choices[ordinal] = {stream.number != 0 ? &stream : nullptr, stream.number,
                      removals};
}

SarekStream &StreamTable::add(const std::function<void(SarekStream &)> &start) {
  auto stream =
      std::make_shared<SarekStream>(defaultStream.device, ++lastNumber);
  start(*stream);
  std::scoped_lock lock(mutex);
  created.emplace(stream->number, stream);
  count = created.size();
  return *stream;
}

void StreamTable::remove(SarekStream &stream) {
  ignoreFailure([&] { stream.finish(); });
  std::unique_lock lock(mutex);
  std::shared_ptr<SarekStream> last =
      std::move(created.extract(stream.number).mapped());
  count = created.size();
  ++removals;
  lock.unlock();
  // Whoever found it only waits for it or marks it, and it is idle.
  while (last.use_count() > 1)
    std::this_thread::yield();
  std::atomic_thread_fence(std::memory_order_acquire);
  if (stream.ownsHandle)
    stream.device.call(&SarekBackend::destroy_stream, stream.handle);
}

std::shared_ptr<SarekStream> StreamTable::find(StreamNumber number) {
  if (number == 0)
    return {std::shared_ptr<void>(), &defaultStream};
  std::scoped_lock lock(mutex);
  auto found = created.find(number);
  return found == created.end() ? nullptr : found->second;
}

void StreamTable::finish(StreamNumber number) {
  if (std::shared_ptr<SarekStream> stream = find(number))
    stream->finish();
}

void StreamTable::finishAll() {
  defaultStream.finish();
  if (count == 0)
    return;
  std::vector<StreamNumber> numbers;
  std::unique_lock lock(mutex);
  numbers.reserve(created.size());
  for (const auto &[number, stream] : created)
    numbers.push_back(number);
  lock.unlock();
  for (StreamNumber number : numbers)
    finish(number);
}

void StreamTable::order(SarekStream &stream, StreamNumber number) {
  if (std::shared_ptr<SarekStream> earlier = find(number))
    stream.follow(*earlier);
}

void StreamTable::replaceWorkers() {
  for (auto &[number, stream] : created) {
    // Leaked: destroying it would wait for a thread that is not there.
    if (stream->worker.release())
      stream->worker = std::make_unique<Worker>();
  }
}

} // namespace sarek::runtime
