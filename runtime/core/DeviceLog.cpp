// Allocates a device's log, and decodes its fault and prints.

#include "core/DeviceLog.h"
#include "core/Device.h"
#include "sarek-abi/Log.h"

#include <algorithm>

namespace sarek::runtime {

using Words = std::span<const uint32_t>;
using Writers = std::vector<LogWriter>;

static constexpr size_t kWordBytes = sizeof(uint32_t);
static constexpr size_t kPrintCapacity = abi::kLogWords - abi::kLogPrints;
/// The kernel id and the site.
static constexpr size_t kPrintHeaderWords = 2;

static void clear(SarekStream &stream, uint64_t log, size_t words) {
  stream.fill(log, 0, words);
  stream.finish();
}

void DeviceLog::enrol(std::span<const LogWriter> launched,
                      SarekStream &stream) {
  if (address == 0) {
    uint64_t log = device.pool.allocateFromDriver(abi::kLogWords * kWordBytes);
    try {
      clear(device.streams.getDefault(), log, abi::kLogWords);
    } catch (...) {
      device.call(&SarekBackend::release, log);
      throw;
    }
    address = log;
  }
  for (const LogWriter &writer : launched) {
    auto place =
        std::ranges::lower_bound(writers, writer.id, {}, &LogWriter::id);
    if (place == writers.end() || place->id != writer.id)
      writers.insert(place, writer);
  }
  if (std::ranges::count(streams, stream.number) == 0)
    streams.push_back(stream.number);
}

/// The part of the log that is in use, which is then cleared; nothing if the
/// log is blank.
std::vector<uint32_t> DeviceLog::takeWords(SarekStream &stream) {
  auto read = [&](std::span<uint32_t> words) {
    stream.read(words.data(), address, words.size_bytes());
    stream.finish();
  };
  std::array<uint32_t, abi::kLogPrints> header{};
  read(header);
  if (header[abi::kLogFaultKernel] == 0 && header[abi::kLogCursor] == 0)
    return {};
  std::vector<uint32_t> words(
      header.size() +
      std::min<size_t>(header[abi::kLogCursor], kPrintCapacity));
  read(words);
  stream.fill(address + abi::kLogLaunches * kWordBytes, 0,
              abi::kLogLaunchCount);
  clear(stream, address, words.size());
  return words;
}

namespace {
struct Origin {
  const abi::Signature *kernel = nullptr;
  /// Null if the words name no site.
  const abi::Site *site = nullptr;
};
} // namespace

static Origin findOrigin(const Writers &writers, uint32_t id, uint32_t site) {
  auto writer = std::ranges::lower_bound(writers, id, {}, &LogWriter::id);
  if (writer == writers.end() || writer->id != id ||
      site >= writer->signature->sites.size())
    return {};
  return {writer->signature.get(), &writer->signature->sites[site]};
}

static uint64_t readWide(Words words, size_t position) {
  return words[position] | uint64_t{words[position + 1]} << 32;
}

static std::array<int32_t, 3> readIds(Words words, size_t position) {
  std::array<int32_t, 3> ids{};
  std::ranges::copy(words.subspan(position, ids.size()), ids.begin());
  return ids;
}

static std::string decodePrints(const Writers &writers, Words log) {
  std::string text;
  std::vector<uint64_t> values;
  Words rest = log.subspan(abi::kLogPrints);
  while (rest.size() >= kPrintHeaderWords) {
    const abi::Site *site = findOrigin(writers, rest[0], rest[1]).site;
    if (!site || site->kind != abi::SiteKind::Print)
      break;
    values.resize(abi::countPrintValues(site->text));
    size_t length = kPrintHeaderWords + 2 * values.size();
    if (length > rest.size())
      break;
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = readWide(rest, kPrintHeaderWords + 2 * i);
    text += abi::formatPrint(site->text, values);
    rest = rest.subspan(length);
  }
  if (!rest.empty() || log[abi::kLogCursor] > kPrintCapacity)
    text += abi::concat(text.empty() || text.ends_with('\n') ? "" : "\n",
                        "warning: further prints were dropped; a device keeps ",
                        abi::kLogWords * kWordBytes >> 20,
                        " MiB of them between synchronizations\n");
  return text;
}

[[noreturn]] static void throwFault(const Writers &writers, Words log) {
  auto [kernel, site] =
      findOrigin(writers, log[abi::kLogFaultKernel], log[abi::kLogFaultSite]);
  if (!site)
    fail(SAREK_ERROR_FAULT, "a kernel overwrote the device's log; "
                            "SAREK_CHECK=1 finds accesses outside an array");
  auto readDetail = [&](size_t i) {
    return static_cast<int64_t>(readWide(log, abi::kLogFaultDetails + 2 * i));
  };
  fail(SAREK_ERROR_FAULT, abi::describeFault(kernel->name, *site,
                                             readIds(log, abi::kLogFaultBlock),
                                             readIds(log, abi::kLogFaultThread),
                                             {readDetail(0), readDetail(1)}));
}

void DeviceLog::report(SarekStream &stream) {
  std::unique_lock lock(mutex);
  if (writers.empty())
    return;
  for (StreamNumber number : streams)
    if (number != stream.number)
      device.streams.finish(number);
  streams.clear();
  std::vector<uint32_t> words = takeWords(stream);
  // Copied, not moved, so that the next launch finds the capacity again.
  Writers authors = words.empty() ? Writers() : writers;
  writers.clear();
  lock.unlock();

  if (words.empty())
    return;
  if (std::string text = decodePrints(authors, words); !text.empty())
    sarekBackendPrint(text.data(), text.size());
  if (words[abi::kLogFaultKernel] != 0)
    throwFault(authors, words);
}

} // namespace sarek::runtime
