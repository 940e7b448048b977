#include "host/cgroup_path.h"
#include "host/cgroup_tree.h"
#include "host/kubelet_metrics.h"
#include "support.h"

namespace inforce {
namespace {

using Kind = CgroupOwner::Kind;
using State = Reading::State;

TEST(CgroupPath, KnowsEveryDriverAndRuntime) {
  const std::string slice = "/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-poda_1.slice";
  for (const std::string& path : std::vector<std::string>{
           "/kubepods/poda-1/c1", "/kubepods/besteffort/poda-1/c1", "/kubepods/burstable/poda-1/crio-c1",
           slice + "/cri-containerd-c1.scope", slice + "/crio-c1.scope", slice + "/docker-c1.scope",
           "/kubepods.slice/kubepods-poda_1.slice/docker-c1.scope",
           "/kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-poda_1.slice/cri-containerd-c1.scope",
           "/docker/f00/kubelet/kubepods/poda-1/c1",
           "/system.slice/containerd.service/kubepods-burstable-poda_1.slice:cri-containerd:c1"}) {
    const CgroupOwner owner = owner_of(path);
    EXPECT_EQ(owner.kind, Kind::kContainer) << path;
    EXPECT_EQ(owner.pod_uid, "a-1") << path;
    EXPECT_EQ(owner.container_id, "c1") << path;
  }
  EXPECT_EQ(owner_of(slice).kind, Kind::kPod);
  EXPECT_EQ(owner_of(slice + "/crio-c1.scope/container").kind, Kind::kContainerChild);
  EXPECT_EQ(owner_of(slice + "/crio-conmon-c1.scope").kind, Kind::kOther);
  EXPECT_EQ(owner_of(slice + "/crio-c1.scope/kubepods/podb").kind, Kind::kOther);
  EXPECT_EQ(owner_of("/kubepods.slice/kubepods-burstable.slice").kind, Kind::kAbovePods);
  EXPECT_EQ(owner_of("/system.slice/podman.service").kind, Kind::kAbovePods);
}

TEST(CgroupFile, KnowsEachSpellingOfUnlimited) {
  for (const char* text : {"max\n", "-1\n", "9223372036854771712\n", "18446744073709551615\n"}) {
    EXPECT_EQ(parse_cgroup_file(Knob::kMemory, 1, text).state, State::kUnlimited) << text;
  }
  EXPECT_EQ(parse_cgroup_file(Knob::kMemory, 1, std::string("4096\n\0\0", 7)).limit(), 4096);
  for (const char* text : {"", "ma", "50000", "50000 0", "50000 max"}) {
    EXPECT_EQ(parse_cgroup_file(Knob::kPeriod, 2, text).state, State::kBroken) << text;
  }
}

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

const std::string kMetrics =
    "# HELP container_spec_cpu_period CPU period\n"
    "container_last_seen{id=\"/kubepods/poda\"} 1\n"
    "container_spec_cpu_period{id=\"/kubepods/poda\"} 100000\n"
    "container_spec_cpu_period{id=\"/kubepods/podb\"} 100000\n"
    "container_spec_cpu_quota{boot_id=\"x\",image=\"\\\\\\\",id=\\\"/kubepods/podb\\\\\",id=\"/kubepods/poda\"} 50000 "
    "1700000000\n"
    "container_spec_cpu_shares{id=\"/\"} 1024\n"
    "container_spec_cpu_shares{id=\"/kubepods/poda\"} 256\n"
    "container_spec_cpu_shares{id=\"/kubepods/podb\"} 2\n"
    "container_spec_memory_limit_bytes{id=\"/kubepods/poda\"} 1.34217728e+08\n"
    "container_spec_memory_limit_bytes{id=\"/kubepods/podb\"} 0\n"
    "machine_swap_bytes{boot_id=\"x\"} 0\n";

Result<NodeCgroups> parse_metrics(std::string_view text, std::size_t piece = 4096) {
  KubeletMetricsParser parser;
  for (std::size_t at = 0; at < text.size(); at += piece) TRY(parser.feed(text.substr(at, piece)));
  return parser.finish();
}

TEST(KubeletMetrics, GivesTheSameForPiecesOfAnySize) {
  for (std::size_t piece = 1; piece < 100; ++piece) {
    const NodeCgroups node = ok(parse_metrics(kMetrics, piece));
    EXPECT_EQ(node.version, 1);
    EXPECT_EQ(node.gap, "");
    EXPECT_EQ(node.cgroups.at(0)[Knob::kMemory].limit(), 134'217'728);
    EXPECT_EQ(node.cgroups.at(0)[Knob::kQuota].limit(), 50'000);
    EXPECT_EQ(node.cgroups.at(1)[Knob::kMemory].state, State::kUnlimited);
    EXPECT_EQ(node.cgroups.at(1)[Knob::kQuota].state, State::kUnlimited);
  }
}

TEST(KubeletMetrics, NoCutYieldsAWrongValue) {
  const NodeCgroups whole = ok(parse_metrics(kMetrics));
  for (std::size_t length = 0; length < kMetrics.size(); ++length) {
    const auto part = parse_metrics(kMetrics.substr(0, length));
    if (!part) continue;
    EXPECT_THAT(part->gap, HasSubstr("cut off")) << length;
    for (std::size_t index = 0; index < part->cgroups.size(); ++index) {
      for (const Knob knob : kKnobs) {
        const Reading& reading = part->cgroups[index][knob];
        EXPECT_TRUE(!reading.is_known() || reading.limit() == whole.cgroups[index][knob].limit()) << length;
      }
    }
  }
}

TEST(KubeletMetrics, ALineThatTheRuntimeLeavesOutIsNotUnlimited) {
  const NodeCgroups node =
      ok(parse_metrics("container_spec_cpu_period{id=\"c1\"} 100000\ncontainer_spec_cpu_shares{id=\"c1\"} 2\n"));
  EXPECT_EQ(node.cgroups.at(0).container_id, "c1");
  EXPECT_EQ(node.cgroups.at(0)[Knob::kQuota].state, State::kMissing);
  EXPECT_THAT(error_of(parse_metrics("machine_cpu_cores 2\n")), HasSubstr("no container_spec_ lines"));
}

TEST(KubeletMetrics, TheRootTellsTheNodesSwapWhereNoMachineLineDoes) {
  EXPECT_EQ(ok(parse_metrics("container_spec_memory_swap_limit_bytes{id=\"/\"} 2e+09\n")).swap_capacity, 2'000'000'000);
  EXPECT_EQ(ok(parse_metrics("container_spec_memory_swap_limit_bytes{id=\"/\"} 0\n")).swap_capacity, 0);
}

TEST(KubeletMetrics, RefusesAnEndlessLine) {
  EXPECT_THAT(error_of(parse_metrics(std::string(2 << 20, 'x'))), HasSubstr("longer than 1 MiB"));
}

}  // namespace
}  // namespace inforce
