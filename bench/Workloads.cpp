// The sizes and data of each kernel's launch.

#include "Workloads.h"

#include <bit>

namespace sarek::bench {

static constexpr int kBlock = 256;
static constexpr int kTile = 16;

/// SplitMix64's output for a counter.
static Word getRandom(uint64_t counter) {
  uint64_t bits = (counter + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits >> 32;
}

/// From 0.5 to 1.5.
static Word makeFloat(Word random) {
  return std::bit_cast<Word>(0.5F + static_cast<float>(random >> 8) * 0x1p-24F);
}

/// Small enough that a block's sum does not overflow.
static Word makeKey(Word random) { return random >> 12; }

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

/// Results start as random data too, so that a missing store shows.
class Builder {
public:
  explicit Builder(Workload &workload) : workload(workload) {}

  int choose(int quick, int cpu, int gpu) const {
    if (workload.scale == Scale::Quick)
      return quick;
    return workload.scale == Scale::Cpu ? cpu : gpu;
  }

  Builder &blocks(int count) {
    workload.size = {{count, 1, 1}, {kBlock, 1, 1}};
    return *this;
  }

  Builder &line(int threads) { return blocks((threads + kBlock - 1) / kBlock); }

  Builder &square(int side) {
    int tiles = (side + kTile - 1) / kTile;
    workload.size = {{tiles, tiles, 1}, {kTile, kTile, 1}};
    return *this;
  }

  Builder &records(const char *type, size_t floatsInEach, int length) {
    static Pool pool(makeFloat);
    return add(
        pool.take(type, length, floatsInEach, workload.arguments.size()));
  }

  Builder &floats(int length) { return records("f32", 1, length); }

  Builder &keys(int length) {
    static Pool pool(makeKey);
    return add(pool.take("i32", length, 1, workload.arguments.size()));
  }

  Builder &integers(std::vector<Word> words) {
    return add(own("i32", true, std::move(words)));
  }

  Builder &number(int value) { return add(own("i32", false, {Word(value)})); }

  Builder &number(float value) {
    return add(own("f32", false, {std::bit_cast<Word>(value)}));
  }

  Workload &workload;

private:
  Builder &add(Argument argument) {
    workload.arguments.push_back(std::move(argument));
    return *this;
  }
};

struct Kernel {
  const char *name;
  void (*describe)(Builder &);
};
} // namespace

static void triad(Builder &launch) {
  int n = launch.choose(1000, 1 << 24, 1 << 26);
  launch.line(n).floats(n).floats(n).floats(n).number(3.0F).number(n);
}

static void particles(Builder &launch) {
  int n = launch.choose(1000, 1 << 22, 3 << 22);
  launch.line(n).records("Particle{x:f32,y:f32,vx:f32,vy:f32,mass:f32}", 5, n);
  launch.number(0.01F).number(n);
}

static void stencil(Builder &launch) {
  int n = launch.choose(50, 4096, 8192);
  launch.square(n).floats(n * n).floats(n * n).number(n).number(n);
}

static void convolve(Builder &launch) {
  int n = launch.choose(50, 2048, 8192), radius = 3, side = 2 * radius + 1;
  launch.square(n).floats(n * n).floats(n * n).floats(side * side);
  launch.number(n).number(n).number(radius);
}

static void transpose(Builder &launch) {
  int n = launch.choose(50, 4096, 8192);
  launch.square(n).floats(n * n).floats(n * n).number(n);
}

static void reduce(Builder &launch) {
  int n = launch.choose(1000, 1 << 24, 1 << 26);
  launch.line(n).floats((n + kBlock - 1) / kBlock).floats(n).number(n);
}

static void scan(Builder &launch) {
  int n = launch.choose(1000, 1 << 24, 1 << 26);
  launch.line(n).keys(n).keys(n).number(n);
}

static void bitonic(Builder &launch) {
  int n = launch.choose(1024, 1 << 22, 1 << 26);
  launch.line(n).keys(n).keys(n);
}

static void histogram(Builder &launch) {
  int n = launch.choose(5000, 1 << 24, 1 << 26);
  launch.blocks(launch.choose(3, 64, 1024)).keys(kBlock).keys(n).number(n);
}

static void softmax(Builder &launch) {
  int rows = launch.choose(3, 4096, 32768);
  int cols = launch.choose(700, 2048, 2048);
  launch.blocks(rows).floats(rows * cols).floats(rows * cols).number(cols);
}

static void matmul(Builder &launch) {
  int n = launch.choose(48, 512, 4096);
  launch.square(n).floats(n * n).floats(n * n).floats(n * n).number(n);
}

static void mandelbrot(Builder &launch) {
  int n = launch.choose(70, 1024, 8192), limit = 256;
  launch.square(n).keys(n * n).number(n).number(n).number(limit);
  launch.workload.mayDiffer = 0.001;
}

static void nbody(Builder &launch) {
  const char *body = "Body{x:f32,y:f32,z:f32,mass:f32}";
  int n = launch.choose(300, 8192, 1 << 17);
  launch.line(n).records(body, 4, n).records(body, 4, n).number(n);
}

static void blackScholes(Builder &launch) {
  int n = launch.choose(1000, 1 << 22, 1 << 26);
  launch.line(n).floats(n).floats(n).floats(n).floats(n);
  launch.number(0.02F).number(0.3F).number(n);
}

static void spmv(Builder &launch) {
  constexpr Word kFewest = 4, kMost = 28;
  int rows = launch.choose(1000, 1 << 19, 1 << 21);
  std::vector<Word> starts{0};
  for (int row = 0; row < rows; ++row)
    starts.push_back(starts.back() + kFewest +
                     getRandom(row) % (kMost - kFewest + 1));
  int entries = static_cast<int>(starts.back());
  std::vector<Word> cols(entries);
  for (int entry = 0; entry < entries; ++entry)
    cols[entry] = getRandom(rows + entry) % rows;
  launch.line(rows).floats(rows).integers(std::move(starts));
  launch.integers(std::move(cols)).floats(entries).floats(rows).number(rows);
}

static constexpr Kernel kKernels[] = {{"triad", triad},
                                      {"particles", particles},
                                      {"stencil", stencil},
                                      {"convolve", convolve},
                                      {"transpose", transpose},
                                      {"reduce", reduce},
                                      {"scan", scan},
                                      {"bitonic", bitonic},
                                      {"histogram", histogram},
                                      {"softmax", softmax},
                                      {"matmul_naive", matmul},
                                      {"matmul_tiled", matmul},
                                      {"mandelbrot", mandelbrot},
                                      {"nbody", nbody},
                                      {"black_scholes", blackScholes},
                                      {"spmv", spmv}};

std::vector<std::string> getKernelNames() {
  std::vector<std::string> names;
  for (const Kernel &kernel : kKernels)
    names.emplace_back(kernel.name);
  return names;
}

Workload makeWorkload(size_t kernel, Scale scale) {
  Workload workload{kernel, scale, kKernels[kernel].name};
  Builder builder(workload);
  kKernels[kernel].describe(builder);
  return workload;
}

} // namespace sarek::bench
