// The compilers that Sarek is measured against. All of them run peers.h.

#ifndef SAREK_BENCH_PEERS_H
#define SAREK_BENCH_PEERS_H

#include "Contender.h"

namespace sarek::bench {

using Peers = std::vector<std::unique_ptr<Contender>>;

/// nvcc's code for the card that is behind a CUDA or Vulkan device. Empty,
/// after saying why, if there is none.
Peers findCudaPeers(SarekDevice *device);

/// The driver that is behind an OpenCL device of Sarek's.
Peers findOpenClPeers(SarekDevice *device);

/// PoCL and Intel's OpenCL runtime, as far as they are installed. `intelPrefix`
/// is a conda environment that holds Intel's, or null to look for one.
Peers findCpuPeers(const char *intelPrefix);

/// The CPU of the OpenCL platform that is named by `peer`, in this process, or
/// null if there is none.
std::unique_ptr<Contender> openOpenCl(std::string_view peer);

/// What a process that `findCpuPeers` started does.
void servePeer(std::string_view peer);

} // namespace sarek::bench

#endif // SAREK_BENCH_PEERS_H
