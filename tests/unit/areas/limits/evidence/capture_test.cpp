#include "areas/limits/evidence/capture.h"

#include "areas/limits/fake_node.h"

namespace inforce::limits {
namespace {

std::vector<Observation> read_all(TextReader input) {
  std::vector<Observation> all;
  ok(read_capture(input, [&](Observation&& observation) { all.push_back(std::move(observation)); }));
  return all;
}

std::vector<Observation> recorded(const std::string& name) {
  return read_all(ok(TextReader::open(std::string(INFORCE_RECORDINGS) + "/" + name + ".capture.json")));
}

std::string write_all(const std::vector<Observation>& all) {
  CaptureWriter writer;
  for (const Observation& observation : all) writer.add(observation);
  return std::move(writer).finish();
}

std::vector<Finding> findings_of(const Observation& observation) {
  return judge(observation, {Fixes::offline()}).findings;
}

TEST(Capture, OfTheRealV1NodeShowsTheIncidentAndNothingElse) {
  for (const char* name : {"v1-metrics", "v1-tree"}) {
    std::vector<std::string> lines;
    for (const Observation& observation : recorded(name)) {
      for (const Finding& finding : findings_of(observation)) {
        lines.push_back(fmt::format("{} {}/{} {} {}", name_of(finding.verdict()), finding.object.name,
                                    finding.object.container, finding.check, finding.amounts.value().actual.value()));
      }
    }
    EXPECT_THAT(lines,
                ElementsAre("drift web/ limits/memory-limit 134217728", "drift web/ limits/cpu-limit 500",
                            "drift web/nginx limits/memory-limit 134217728",
                            "drift web/nginx limits/memory-swap 134217728", "drift web/nginx limits/cpu-limit 500"))
        << name;
  }
}

TEST(Capture, EveryValueOfTheRealNodesIsFoundWhenChanged) {
  for (const char* name : {"v1-metrics", "v1-tree", "v2-metrics", "v2-tree"}) {
    const Observation healthy = recorded(name).at(0);
    ASSERT_GE(healthy.pods.size(), 15U) << name;
    ASSERT_THAT(findings_of(healthy), IsEmpty()) << name;
    const NodeFacts node(healthy);
    for (const Pod& pod : healthy.pods) {
      for (const Cgroup* cgroup : {node.cgroup_of(pod), node.cgroup_of(pod.containers.back())}) {
        for (const Knob knob : {Knob::kMemory, Knob::kSwap, Knob::kQuota, Knob::kShares}) {
          auto kernel = std::make_shared<NodeCgroups>(node.kernel);
          kernel->cgroups.at(cgroup - node.kernel.cgroups.data())[knob] =
              Reading::of(knob == Knob::kShares ? 777 : 7 * kMi);
          Observation changed = healthy;
          changed.cgroups = kernel;
          const auto findings = findings_of(changed);
          ASSERT_EQ(findings.size(), 1U) << name << " " << pod.name << " " << evidence_of(*kernel, *cgroup, knob);
          EXPECT_EQ(findings[0].object.name, pod.name);
          EXPECT_EQ(findings[0].verdict(), Verdict::kDrift) << name << " " << findings[0].reason;
        }
      }
    }
  }
}

TEST(Capture, KeepsEverythingThatAVerdictRestsOn) {
  FakeNode fake;
  fake.kubelet = KubeletConfig{false, "static", "LimitedSwap"};
  fake.kernel.gap = "cut off";
  fake.app_cgroup()[Knob::kMemory] = Reading::broken("it is empty");
  fake.app_cgroup()[Knob::kSwap] = {};
  fake.app_cgroup()[Knob::kQuota].is_from_child = true;
  Observation observation = fake.observation();
  observation.orphans = {"/kubepods/podu-1"};
  const std::string text =
      write_all({observation, {.time = kNow, .gap = {Gap::Cause::kMayNotListPods, "forbidden", "shop"}}});

  const auto again = read_all(TextReader::from_memory("capture", text));
  EXPECT_EQ(write_all(again), text);
  EXPECT_THAT(findings_of(again.at(0)).at(1).reason, HasSubstr("memory.swap.max is missing: cut off"));
  EXPECT_EQ(findings_of(again.at(0)).at(2).check, "limits/orphan");
  EXPECT_EQ(findings_of(again.at(1)).at(0).object.kind, "Namespace");
}

TEST(Capture, OfAnotherVersionOrCutOffIsRefused) {
  const auto refusal = [](const std::string& text) {
    auto input = TextReader::from_memory("capture", text);
    return error_of(read_capture(input, [](Observation&&) {}));
  };
  EXPECT_THAT(refusal(R"({"schema":"inforce.capture/v9","items":[{}]})"), HasSubstr("reads inforce.capture/v1"));
  EXPECT_THAT(refusal(R"({"kind":"List","items":[]})"), HasSubstr("not a capture"));
  const std::string whole = write_all({FakeNode().observation()});
  for (std::size_t length = 0; length + 1 < whole.size(); ++length)
    EXPECT_NE(refusal(whole.substr(0, length)), "(no error)") << length;
}

}  // namespace
}  // namespace inforce::limits
