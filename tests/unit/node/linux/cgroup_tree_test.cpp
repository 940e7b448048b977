#include "node/linux/cgroup_tree.h"

#include "support.h"

namespace inforce {
namespace {

using State = Reading::State;

TEST(CgroupTree, JoinsTheHierarchiesOfV1) {
  const TemporaryFolder root;
  root.write("memory/kubepods/poda/c1/memory.limit_in_bytes", "4096\n");
  root.write("cpu/kubepods/poda/c1/cpu.cfs_quota_us", "50000\n");
  const NodeCgroups node = ok(read_cgroup_tree(root.path()));
  const Cgroup& container = node.cgroups.at(1);
  EXPECT_EQ(container[Knob::kMemory].limit(), 4096);
  EXPECT_EQ(container[Knob::kQuota].limit(), 50'000);
  EXPECT_EQ(container[Knob::kSwap].state, State::kMissing);
  EXPECT_EQ(evidence_of(node, container, Knob::kQuota), "cpu/kubepods/poda/c1/cpu.cfs_quota_us");
  EXPECT_FALSE(node.swap_capacity.has_value()) << "a copy says nothing of this machine";
}

TEST(CgroupTree, TakesTheTighterOfAContainerAndItsCrunChild) {
  const TemporaryFolder root;
  root.write("kubepods/poda/c1/memory.max", "8192\n");
  root.write("kubepods/poda/c1/container/memory.max", "16384\n");
  root.write("kubepods/poda/c1/cpu.max", "50000 100000\n");
  root.write("kubepods/poda/c1/container/cpu.max", "60000 200000\n");
  const NodeCgroups node = ok(read_cgroup_tree(root.path()));
  EXPECT_EQ(node.cgroups.at(1)[Knob::kMemory].limit(), 8192);
  EXPECT_EQ(node.cgroups.at(1)[Knob::kPeriod].limit(), 200'000);
  EXPECT_EQ(evidence_of(node, node.cgroups.at(1), Knob::kQuota), "kubepods/poda/c1/container/cpu.max");
}

TEST(CgroupTree, ACutOffFileIsNotAValue) {
  const TemporaryFolder root;
  root.write("kubepods/poda/memory.max", "13421");
  root.write("kubepods/poda/cpu.weight", "10\n");
  EXPECT_THAT(ok(read_cgroup_tree(root.path())).cgroups.at(0)[Knob::kMemory].problem, HasSubstr("cut off"));
}

}  // namespace
}  // namespace inforce
