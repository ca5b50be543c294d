// Random operations on slices of vectors, over all devices and several streams,
// against plain arrays.

#include "Fixture.h"

#include <random>

namespace sarek::test {
namespace {

/// A vector, and what it should hold.
struct Pair {
  Vector<int32_t> vector;
  std::span<int32_t> model;
};

class RandomOperations {
public:
  RandomOperations(unsigned seed, size_t length) : random(seed) {
    for (Device device : devices)
      for (int i = 0; i < 2; ++i)
        streams.emplace_back(device);
    for (Ints &model : models)
      model = makeInts(length, static_cast<int32_t>(pick(1000)));
    // Off the usual alignment.
    memory = makeInts(length + 1, models[0][0] - 1);
    roots.push_back(
        {Vector<int32_t>::wrap(std::span(memory).subspan(1)), models[0]});
    roots.push_back({Vector<int32_t>(models[1]), models[1]});
  }

  void step() {
    for (size_t i = 0; i < devices.size(); ++i)
      sarekStreamSetCurrent(pick(3) == 0 ? sarekStreamDefault(devices[i].get())
                                         : streams[2 * i + pick(2)].get());
    auto [vector, model] = pickSlice(pick(roots[0].model.size() + 1));
    auto value = static_cast<int32_t>(random());
    switch (pick(12)) {
    case 0:
      vector.fill(value);
      std::ranges::fill(model, value);
      return;
    case 1:
      for (size_t i = 0, at = 0; i < 5 && !model.empty(); ++i) {
        at = pick(model.size());
        vector.set(at, model[at] = value);
      }
      return;
    case 2:
      std::ranges::copy(makeInts(model.size(), value / 2), model.begin());
      return vector.write(model);
    case 3:
      if (size_t at = pick(model.size() + 1); at < model.size())
        ASSERT_EQ(vector.at(at), model[at]);
      return;
    case 4:
      return expectEqual(vector, model);
    case 5: {
      Pair from = pickSlice(model.size());
      vector.copyFrom(from.vector);
      std::ranges::copy(Ints(from.model.begin(), from.model.end()),
                        model.begin());
      return;
    }
    case 6:
      return vector.moveTo(pickDevice(), pick(2) == 0 ? SAREK_ACCESS_READ
                                                      : SAREK_ACCESS_WRITE);
    case 7:
      return vector.evict(pickDevice());
    case 8:
      return partition({std::move(vector), model}, value);
    default:
      return launch(value);
    }
  }

  void finish() {
    expectEqual(roots[1].vector, models[1]);
    roots.clear();
    EXPECT_TRUE(std::ranges::equal(std::span(memory).subspan(1), models[0]));
  }

private:
  size_t pick(size_t count) { return random() % count; }
  Device pickDevice() { return devices[pick(devices.size())]; }

  Pair pickSlice(size_t count) {
    Pair &root = roots[pick(2)];
    size_t first = pick(root.model.size() - count + 1), cut = pick(first + 1);
    return {root.vector.slice(cut, root.model.size() - cut)
                .slice(first - cut, count),
            root.model.subspan(first, count)};
  }

  static void expectEqual(const Vector<int32_t> &vector,
                          std::span<const int32_t> model) {
    ASSERT_TRUE(std::ranges::equal(vector.read(), model));
  }

  /// Strides make a long reach of few elements, which suits the interpreter.
  void launch(int32_t k) {
    size_t out = pick(2), in = pick(2);
    auto length = static_cast<int64_t>(models[0].size());
    int64_t count = 1 + pick(std::min<int64_t>(length / 2, 100));
    int64_t stride = 2 * (1 + pick(length / 2 / count));
    int64_t span = (count - 1) * stride;
    // Within one vector the two interleave, so that they do not race.
    int64_t first = pick(length - span - 1), from = first + 1, step = stride;
    if (pick(2) == 0) {
      from += span;
      step = -stride;
    }
    launchStep(pickDevice(), View(roots[out].vector, {count}, {stride}, first),
               View(roots[in].vector, {count}, {step}, from), k);
    for (int64_t i = 0; i < count; ++i)
      models[out][first + i * stride] =
          test::step(models[in][from + i * step], k);
  }

  void partition(const Pair &whole, int32_t k) {
    std::vector<Device> chosen{pickDevice(), pickDevice(), pickDevice()};
    // Without a copy there, a part has memory for itself alone.
    if (pick(2) == 0)
      check(sarekVectorEvict(whole.vector.get(), chosen[0].get()));
    std::vector<double> weights(chosen.size());
    for (size_t i = 0; i < chosen.size(); ++i)
      weights[i] = chosen[i] == Device("interpreter") ? 0.001 : 1 + pick(4);
    auto parts = whole.vector.partition(chosen, weights);
    for (size_t i = 0; i < parts.size(); ++i)
      launchStep(chosen[i], parts[i], parts[i], k);
    for (int32_t &value : whole.model)
      value = test::step(value, k);
  }

  std::mt19937 random;
  std::vector<Device> devices = getDevices();
  std::vector<Stream> streams;
  std::array<Ints, 2> models;
  Ints memory;
  std::vector<Pair> roots;
};

} // namespace

TEST(Vectors, AgreeWithPlainArrays) {
  // With --gtest_shuffle, --gtest_random_seed gives other cases.
  unsigned base = GTEST_FLAG_GET(shuffle)
                      ? 100 * testing::UnitTest::GetInstance()->random_seed()
                      : 0;
  for (unsigned seed = base; seed < base + 12; ++seed) {
    // The longer ones span several of the stretches that a transfer takes.
    RandomOperations operations(seed, seed % 4 == 0 ? 50'000 : 300);
    for (int step = 0; step < 300; ++step) {
      operations.step();
      ASSERT_FALSE(HasFailure()) << "seed " << seed << ", step " << step;
    }
    operations.finish();
  }
}

} // namespace sarek::test
