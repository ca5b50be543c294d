// Each CPU peer runs in a process of its own, which takes its turns on request.
// Intel's runtime needs its own libstdc++, and Sarek must be measured with the
// one that it was built with.

#include "Peers.h"
#include "System.h"

#include <array>
#include <cstdlib>
#include <sys/socket.h>
#include <unistd.h>

namespace sarek::bench {

namespace {
struct Request {
  enum Kind : uint8_t { Load, Time, Read };

  Kind kind = Load;
  Scale scale = Scale::Quick;
  /// The kernel to load, the launches to queue ahead, or the words to read.
  size_t number = 0;
};

/// A peer's first message. It is empty if the peer is not installed.
using Description = std::array<char, 256>;

/// One end of a pair of sockets. Its functions fail once the other end is gone.
struct Channel {
  bool send(std::span<const std::byte> bytes) const {
    while (!bytes.empty()) {
      ssize_t count = ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (count <= 0)
        return false;
      bytes = bytes.subspan(count);
    }
    return true;
  }

  bool receive(std::span<std::byte> bytes) const {
    while (!bytes.empty()) {
      ssize_t count = recv(socket, bytes.data(), bytes.size(), 0);
      if (count <= 0)
        return false;
      bytes = bytes.subspan(count);
    }
    return true;
  }

  int socket;
};

template <typename Message>
std::span<std::byte> asBytes(Message &message) {
  return std::as_writable_bytes(std::span(&message, 1));
}

class RemotePeer final : public Contender {
public:
  RemotePeer(std::string peer, const Environment &environment) {
    name = std::move(peer);
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
      fail("cannot make a channel to ", name);
    channel.socket = ends[0];
    process = spawn({getOwnPath(), "--serve=" + name}, environment, ends[1]);
    close(ends[1]);
    Description text{};
    if (!channel.receive(asBytes(text)))
      fail(name, " did not start");
    description = text.data();
  }

  ~RemotePeer() override {
    close(channel.socket);
    if (process)
      waitFor(*process);
  }

  void load(const Workload &workload) override {
    bool done = false;
    ask({Request::Load, workload.scale, workload.kernel}, asBytes(done));
  }

  double time(int ahead) override {
    double milliseconds = 0;
    ask({.kind = Request::Time, .number = size_t(ahead)},
        asBytes(milliseconds));
    return milliseconds;
  }

  void read(std::span<Word> result) override {
    ask({.kind = Request::Read, .number = result.size()},
        std::as_writable_bytes(result));
  }

private:
  void ask(Request request, std::span<std::byte> answer) const {
    if (!channel.send(asBytes(request)) || !channel.receive(answer))
      fail(name, " has stopped");
  }

  Channel channel{};
  std::optional<pid_t> process;
};
} // namespace

static bool answer(Contender &peer, const Request &request, Channel channel) {
  if (request.kind == Request::Load) {
    peer.load(makeWorkload(request.number, request.scale));
    bool done = true;
    return channel.send(asBytes(done));
  }
  if (request.kind == Request::Time) {
    double milliseconds = peer.time(static_cast<int>(request.number));
    return channel.send(asBytes(milliseconds));
  }
  std::vector<Word> result(request.number);
  peer.read(result);
  return channel.send(std::as_bytes(std::span(result)));
}

void servePeer(std::string_view name) {
  Channel channel{STDIN_FILENO};
  std::unique_ptr<Contender> peer = openOpenCl(name);
  Description text{};
  if (peer)
    peer->description.copy(text.data(), text.size() - 1);
  if (!channel.send(asBytes(text)))
    fail("--serve is only for the processes that sarek-bench starts");
  for (Request request; peer && channel.receive(asBytes(request));)
    if (!answer(*peer, request, channel))
      return;
}

static std::filesystem::path getIntelIcd(const std::filesystem::path &prefix) {
  return prefix / "etc" / "OpenCL" / "vendors" / "intel-ocl-cpu.icd";
}

/// Without a conda environment, the system's loader may still know the runtime.
static Environment getIntelEnvironment(const char *named) {
  if (named && !exists(getIntelIcd(named)))
    fail("Intel's OpenCL runtime is not in ", named, ": there is no ",
         getIntelIcd(named).string());
  std::filesystem::path local = getPrefix() / "intel-opencl";
  const char *active = std::getenv("CONDA_PREFIX");
  for (const char *prefix : {named, active, local.c_str()})
    if (prefix && exists(getIntelIcd(prefix)))
      return {{"LD_LIBRARY_PATH", concat(prefix, "/lib")},
              {"OCL_ICD_VENDORS", getIntelIcd(prefix).parent_path()}};
  return {};
}

Peers findCpuPeers(const char *intelPrefix) {
  Peers peers;
  auto add = [&](const char *name, const Environment &environment,
                 const std::string &remedy) {
    auto peer = std::make_unique<RemotePeer>(name, environment);
    if (peer->description.empty())
      say(concat(name, "'s OpenCL runtime is not installed. ", remedy));
    else
      peers.push_back(std::move(peer));
  };
  Environment intel = getIntelEnvironment(intelPrefix);
  add("PoCL", {}, "On Debian it is the package pocl-opencl-icd.");
  add("Intel", intel,
      concat("It is often the faster peer. To add it:\n  micromamba create -p ",
             (getPrefix() / "intel-opencl").string(),
             " -c conda-forge intel-opencl-rt"));
  return peers;
}

} // namespace sarek::bench
