// Puts together the launch of a kernel, with random data.

#include "Builder.h"

#include <bit>

namespace sarek::bench {

Word getRandom(uint64_t counter) {
  uint64_t bits = (counter + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits >> 32;
}

static Word makeFloat(Word random) {
  return std::bit_cast<Word>(0.5F + static_cast<float>(random >> 8) * 0x1p-24F);
}

static Word makeKey(Word random) { return random >> 12; }

/// A double that is made of two such words is from 0.5 to 1.
static Word makeHalfOfDouble(Word random) { return 0x3FE00000 | random >> 12; }

static Argument own(std::string type, bool isBuffer, std::vector<Word> words) {
  auto owner = std::make_shared<const std::vector<Word>>(std::move(words));
  return {std::move(type), isBuffer, std::ssize(*owner), *owner, owner};
}

namespace {
/// Random words that all kernels take windows of, since making them costs more
/// than the timing does.
class Pool {
public:
  explicit Pool(Word (*make)(Word)) : make(make) {}

  /// Each of a kernel's arguments starts at another word.
  Argument take(std::string type, int64_t length, size_t width,
                size_t argument) {
    constexpr size_t kShift = 1009, kMostArguments = 8;
    size_t count = length * width, needed = count + kShift * kMostArguments;
    if (!words || words->size() < needed) {
      words = std::make_shared<std::vector<Word>>(needed);
      for (size_t i = 0; i < needed; ++i)
        (*words)[i] = make(getRandom(i));
    }
    return {std::move(type), true, length,
            std::span(*words).subspan(argument * kShift, count), words};
  }

private:
  Word (*make)(Word);
  std::shared_ptr<std::vector<Word>> words;
};

} // namespace

int Builder::choose(int quick, int cpu, int gpu) const {
  if (workload.scale == Scale::Quick)
    return quick;
  return workload.scale == Scale::Cpu ? cpu : gpu;
}

Builder &Builder::blocks(int count) {
  workload.size = {{count, 1, 1}, {kBlock, 1, 1}};
  return *this;
}

Builder &Builder::line(int threads) {
  return blocks((threads + kBlock - 1) / kBlock);
}

Builder &Builder::tiles(int width, int height, int depth) {
  workload.size = {
      {(width + kTile - 1) / kTile, (height + kTile - 1) / kTile, depth},
      {kTile, kTile, 1}};
  return *this;
}

Builder &Builder::records(const char *type, size_t floatsInEach, int length) {
  static Pool pool(makeFloat);
  return add(pool.take(type, length, floatsInEach, workload.arguments.size()));
}

Builder &Builder::doubles(int length) {
  static Pool pool(makeHalfOfDouble);
  return add(pool.take("f64", length, 2, workload.arguments.size()));
}

Builder &Builder::keys(int length) {
  static Pool pool(makeKey);
  return add(pool.take("i32", length, 1, workload.arguments.size()));
}

Builder &Builder::integers(std::vector<Word> words) {
  return add(own("i32", true, std::move(words)));
}

Builder &Builder::number(int value) {
  return add(own("i32", false, {Word(value)}));
}

Builder &Builder::number(float value) {
  return add(own("f32", false, {std::bit_cast<Word>(value)}));
}

Builder &Builder::operations(double count) {
  workload.operations = count;
  return *this;
}

Builder &Builder::inPlace() {
  workload.bytes +=
      static_cast<double>(workload.arguments.front().words.size_bytes());
  return *this;
}

Builder &Builder::add(Argument argument) {
  workload.bytes += static_cast<double>(argument.words.size_bytes());
  workload.arguments.push_back(std::move(argument));
  return *this;
}

} // namespace sarek::bench
