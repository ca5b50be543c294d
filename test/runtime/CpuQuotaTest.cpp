// The CPU quota, read from folders that are laid out as the kernel's are.

#include "backends/cpu/CpuQuota.h"

#include <fstream>
#include <gtest/gtest.h>
#include <unistd.h>

namespace sarek::test {
namespace {

class CpuQuota : public testing::Test {
protected:
  void TearDown() override { std::filesystem::remove_all(folder); }

  void write(const std::string &name, const std::string &text) {
    std::filesystem::create_directories((folder / name).parent_path());
    std::ofstream(folder / name, std::ios::app) << text << '\n';
  }

  void mount(const std::string &root, const std::string &point,
             const std::string &rest) {
    write("mountinfo", "30 25 0:26 " + root + " " + folder.string() + "/" +
                           point + " rw,nosuid shared:4 - " + rest);
  }

  std::optional<int> read() { return runtime::cpu::readCpuQuota(folder); }

  std::filesystem::path folder =
      testing::TempDir() + "sarek-quota-" + std::to_string(getpid());
};

} // namespace

TEST_F(CpuQuota, IsTheLowestOnTheWayToTheGroup) {
  mount("/", "all\\040groups", "cgroup2 cgroup2 rw");
  write("cgroup", "0::/jobs/a:b/own");
  write("all groups/jobs/a:b/own/cpu.max", "max 100000");
  write("all groups/other/cpu.max", "100000 100000");
  EXPECT_EQ(read(), std::nullopt);
  write("all groups/jobs/a:b/cpu.max", "800000 100000");
  EXPECT_EQ(read(), 8);
  write("all groups/jobs/cpu.max", "250000 100000");
  EXPECT_EQ(read(), 3);
  write("all groups/cpu.max", "1000 100000");
  EXPECT_EQ(read(), 1);
}

TEST_F(CpuQuota, IsFoundInAContainerWithVersion1) {
  mount("/", "unified", "cgroup2 cgroup2 rw");
  mount("/docker/id", "cpuset", "cgroup cgroup rw,cpuset");
  mount("/docker/id", "cpu", "cgroup cgroup rw,cpu,cpuacct");
  write("cgroup", "5:cpuset:/elsewhere\n4:cpu,cpuacct:/docker/id/job\n0::/");
  write("cpu/job/cpu.cfs_quota_us", "-1");
  write("cpu/job/cpu.cfs_period_us", "100000");
  EXPECT_EQ(read(), std::nullopt);
  write("cpu/cpu.cfs_quota_us", "200000");
  write("cpu/cpu.cfs_period_us", "50000");
  EXPECT_EQ(read(), 4);
}

TEST_F(CpuQuota, IgnoresWhatIsMissingOrNotTheProcesses) {
  EXPECT_EQ(read(), std::nullopt);
  mount("/another", "theirs", "cgroup2 cgroup2 rw");
  write("theirs/cpu.max", "100000 100000");
  EXPECT_EQ(read(), std::nullopt);
  write("cgroup", "0::/own");
  write("mountinfo", "cut short");
  mount("/", "groups", "cgroup2 cgroup2 rw");
  write("groups/own/cpu.max", "100000 0");
  EXPECT_EQ(read(), std::nullopt);
}

} // namespace sarek::test
