#include "node/cgroup/kubelet_metrics.h"

#include "support.h"

namespace inforce {
namespace {

using State = Reading::State;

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
