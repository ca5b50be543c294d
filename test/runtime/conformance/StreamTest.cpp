// Streams, events, graphs, profiles, threads and fork, on every back end.

#include "Fixture.h"

#include <future>
#include <map>
#include <sys/wait.h>
#include <thread>

namespace sarek::test {

TEST_P(Runtime, OrdersStreamsByEvents) {
  Ints values = makeInts(200);
  Buffer<int32_t> buffer(device, values.size());
  buffer.write(values);
  launchStep(device, buffer, buffer, 0);
  Stream first(device), second(device), third(device);
  Event start(device), end(device);
  EXPECT_TRUE(end.isDone());
  start.record();
  first.wait(start);
  {
    auto current = first.use();
    delay();
    launchStep(device, buffer, buffer, 1);
    end.record();
  }
  second.wait(end);
  {
    auto current = second.use();
    delay();
    launchStep(device, buffer, buffer, 2);
  }
  third.wait(second);
  auto current = third.use();
  EXPECT_EQ(buffer.read(), stepAll(stepAll(stepAll(values, 0), 1), 2));
  EXPECT_TRUE(end.isDone());
  double time = end.millisecondsSince(start);
  EXPECT_GT(time, 0);
  EXPECT_NEAR(start.millisecondsSince(end), -time, 1e-3);
}

TEST_P(Runtime, WaitsForAStreamOfAnotherDevice) {
  Pinned<int32_t> pinned(device, 10);
  std::ranges::fill(pinned, 0);
  Device cpu("cpu");
  Buffer<int32_t> source(device, 10), target(cpu, 10);
  Stream producer(device), consumer(cpu);
  {
    auto current = producer.use();
    source.fill(6);
    delay();
    source.read(pinned, 0, false);
  }
  consumer.wait(producer);
  auto current = consumer.use();
  target.write(pinned, 0, false);
  EXPECT_EQ(target.read(), Ints(10, 6));
}

TEST_P(Runtime, OrdersAVectorsUsesAcrossStreams) {
  Ints values = makeInts(100);
  Vector<int32_t> x(values), y(values);
  launchStep(device, y, x, 0);
  launchStep(device, x, x, 0);
  std::array streams{Stream(device), Stream(device)};
  for (int32_t k = 0; k < 4; ++k) {
    auto current = streams[k % 2].use();
    if (k % 2 == 0)
      delay();
    // A read before a write, and then a write before a read.
    launchStep(device, k == 0 || k == 3 ? y : x, x, k);
    if (k == 1)
      EXPECT_EQ(y.read(), stepAll(stepAll(values, 0), 0));
  }
  EXPECT_EQ(y.read(), stepAll(stepAll(stepAll(stepAll(values, 0), 1), 2), 3));
}

TEST_P(Runtime, ReportsAStreamsPrintsAndFault) {
  std::string text;
  sarekSetPrintHandler(
      [](void *user, const char *data, size_t size) {
        static_cast<std::string *>(user)->append(data, size);
      },
      &text);
  Vector<int32_t> x(Ints{-5});
  Stream stream(device);
  auto current = stream.use();
  delay();
  getModule().kernel("guard").launch(device, 1, 1, x);
  EXPECT_TRUE(refuses([&] { stream.synchronize(); }, SAREK_ERROR_FAULT,
                      "assertion failed: negative"));
  x.set(0, 8);
  getModule().kernel("guard").launch(device, 1, 1, x);
  device.synchronize();
  sarekSetPrintHandler(nullptr, nullptr);
  EXPECT_EQ(text, "saw -5\nsaw 8\n");
}

TEST_P(Runtime, ReturnsToTheDefaultStreamOnceOneIsFreed) {
  Buffer<int32_t> buffer(device, 3);
  std::optional<Stream> stream(device);
  sarekStreamSetCurrent(stream->get());
  EXPECT_EQ(
      std::async(std::launch::async, sarekStreamCurrent, device.get()).get(),
      sarekStreamDefault(device.get()));
  delay();
  buffer.fill(4);
  stream.emplace(device);
  EXPECT_EQ(sarekStreamCurrent(device.get()), sarekStreamDefault(device.get()));
  EXPECT_EQ(buffer.read(), Ints(3, 4));
  if (!isNamed("cuda")) {
    EXPECT_TRUE(refuses([&] { Stream(device, nullptr); },
                        SAREK_ERROR_UNSUPPORTED, "only CUDA"));
    return;
  }
  Stream wrapped(device, sarekStreamNative(stream->get()));
  auto current = wrapped.use();
  delay();
  launchStep(device, buffer, buffer, 1);
  stream->synchronize();
  auto back = stream->use();
  EXPECT_EQ(buffer.read(), Ints(3, 13));
}

TEST_P(Runtime, SaysWhatALaunchExpectedAndFound) {
  Vector<int32_t> x(makeInts(4));
  auto describe = [&](Dim3 block, const auto &...arguments) -> std::string {
    try {
      getModule().kernel("step").launch(device, 1, block, arguments...);
    } catch (const Error &error) {
      return std::to_string(sarekErrorArgument(error.get())) + ": " +
             error.expected() + " / " + error.found();
    }
    return "no error";
  };
  EXPECT_EQ(describe(1, x, x), "-1: 3 arguments / 2");
  EXPECT_EQ(describe(1, x, Vector<float>(4), 1),
            "1: an array of i32 / an array of f32");
  EXPECT_EQ(describe(1, View(x, {2, 2}), x, 1),
            "0: an array of rank 1 / rank 2");
  EXPECT_EQ(describe({64, 64}, x, x, 1),
            "-1: at most " +
                std::to_string(device.info().max_threads_per_block) +
                " threads in a block / (64, 64, 1)");
  EXPECT_EQ(x.read(), makeInts(4));
}

TEST_P(Runtime, ReplaysAGraph) {
  if (isNamed("interpreter"))
    GTEST_SKIP() << "only the engine can load the interpreter's programs";
  Program program = loadStep(device);
  Ints values = makeInts(128);
  Vector<int32_t> vector(values);
  std::optional<Buffer<int32_t>> between(std::in_place, device, values.size());
  int32_t k = 1;
  std::array there{toArgument(*between), toArgument(vector), toArgument(k)};
  std::array back{there[1], there[0], there[2]};
  std::array<SarekGraphLaunch, 3> launches{
      {{program.get(), toSize(2, 64), there.data(), 3},
       {program.get(), toSize(0, 64), there.data(), 3},
       {program.get(), toSize(2, 64), back.data(), 3}}};
  Handle<SarekGraph, sarekGraphFree> graph(produce<SarekGraph *>(
      sarekGraphCreate, device.get(), launches.data(), 3));
  k = 99;
  EXPECT_EQ(vector.read(), values);
  Stream stream(device);
  for (int round = 0; round < 5; ++round) {
    auto current = stream.use();
    vector.set(round, values[round] = -round);
    // Its next copy then lies elsewhere.
    if (round == 2)
      vector.evict(device);
    Buffer<int32_t> other(device, values.size());
    if (round == 3) {
      there[0] = back[1] = toArgument(between.emplace(std::move(other)));
      check(sarekGraphReplayWith(graph.get(), launches.data(), 3));
    } else {
      check(sarekGraphReplay(graph.get()));
    }
    values = stepAll(stepAll(values, 1), 1);
    ASSERT_EQ(vector.read(), values) << "round " << round;
  }
  EXPECT_TRUE(refuses(
      [&] { check(sarekGraphReplayWith(graph.get(), launches.data(), 2)); },
      SAREK_ERROR_ARGUMENT, "the programs that it was made of"));
}

TEST_P(Runtime, ProfilesItsOwnThread) {
  Buffer<int32_t> buffer(device, 10);
  buffer.fill(0);
  launchStep(device, buffer, buffer, 1);
  Profile outer, inner(&outer);
  double before = sarekProfileNow();
  {
    auto all = outer.use();
    buffer.write(makeInts(10));
    std::thread([&] { launchStep(device, buffer, buffer, 1); }).join();
    auto part = inner.use();
    // More than a profile keeps unread.
    for (int i = 0; i < 200; ++i)
      launchStep(device, buffer, buffer, 1);
    delay();
  }
  launchStep(device, buffer, buffer, 1);
  std::map<std::string, SarekProfileTotal> totals;
  for (const SarekProfileTotal &total : outer.totals())
    totals[total.name] = total;
  EXPECT_EQ(totals["step"].count, 200);
  EXPECT_EQ(totals["step"].device, device.get());
  EXPECT_GT(totals["spin"].total_ms, totals["step"].min_ms);
  EXPECT_EQ(totals["host to device"].bytes, 40);
  double after = sarekProfileNow(), previous = before - 50;
  for (const SarekProfileRecord &record : inner.records()) {
    if (record.activity == SAREK_ACTIVITY_HOST)
      continue;
    EXPECT_EQ(record.activity, SAREK_ACTIVITY_KERNEL);
    EXPECT_GE(record.start_ms, previous - 0.5);
    previous = record.start_ms + record.ms;
  }
  // The host learns late of the device's clock, by as long as it is preempted.
  EXPECT_LE(previous, after + 250);
  EXPECT_TRUE(refuses([&] { inner.writeTrace("/dev/null/trace.json"); },
                      SAREK_ERROR_NOT_FOUND, "cannot write the trace"));
}

TEST_P(Runtime, ServesEightThreads) {
  constexpr int kThreads = 8, kRounds = 20;
  constexpr size_t kPart = 64;
  Ints values = makeInts(kThreads * kPart);
  Vector<int32_t> shared(values);
  auto work = [&](int thread) {
    Vector<int32_t> own = shared.slice(thread * kPart, kPart);
    for (int round = 0; round < kRounds; ++round) {
      std::optional<Stream> stream;
      if ((thread + round) % 2 != 0)
        sarekStreamSetCurrent(stream.emplace(device).get());
      Buffer<int32_t> temporary(device, kPart);
      launchStep(device, temporary, own, 1);
      launchStep(device, own, temporary, 2);
      if (round % 5 == thread % 5)
        shared.gather();
      if (round % 7 == thread)
        device.synchronize();
    }
  };
  std::vector<std::future<void>> threads(kThreads);
  for (int thread = 0; thread < kThreads; ++thread)
    threads[thread] = std::async(std::launch::async, work, thread);
  for (std::future<void> &thread : threads)
    thread.get();
  for (int round = 0; round < kRounds; ++round)
    values = stepAll(stepAll(values, 1), 2);
  EXPECT_EQ(shared.read(), values);
}

TEST_P(Runtime, LeavesAForkedChildTheCpu) {
  Device cpu("cpu");
  bool survives = isNamed("cpu") || isNamed("interpreter") || isNamed("acme");
  Ints values = makeInts(5000);
  Vector<int32_t> read(values), written(values);
  launchStep(cpu, written, read, 0);
  Stream stream(device);
  auto current = stream.use();
  delay();
  launchStep(device, written, read, 1);

  auto runChild = [&] {
    Vector<int32_t> result(values.size());
    launchStep(cpu, result, read, 2);
    EXPECT_EQ(result.read(), stepAll(values, 2));
    if (survives) {
      launchStep(device, result, written, 3);
      EXPECT_EQ(result.read(), stepAll(stepAll(values, 1), 3));
      return;
    }
    for (const auto &use : std::initializer_list<std::function<void()>>{
             [&] { launchStep(device, result, read, 0); },
             [&] { written.read(); }, [&] { device.synchronize(); },
             [&] { Buffer<char>(device, 1); },
             [&] { Device other(GetParam()); }})
      EXPECT_TRUE(refuses(use, SAREK_ERROR_UNAVAILABLE, "before fork()"));
    EXPECT_EQ(result.read(), stepAll(values, 2));
  };
  std::fflush(nullptr);
  pid_t child = fork();
  if (child == 0) {
    alarm(60);
    EXPECT_NO_THROW(runChild());
    std::fflush(nullptr);
    _exit(HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(written.read(), stepAll(values, 1));
}

} // namespace sarek::test
