// One pod named web, with one container named app, on a cgroup v2 node. It starts healthy, and each test changes it.
#pragma once

#include "areas/limits/judge/judge.h"
#include "support.h"

namespace inforce::limits {

inline constexpr Bytes kMi = 1 << 20;
inline const Time kNow = *parse_time("2030-01-01T12:00:00Z");

inline Pod pod_with(const std::string& spec) {
  return ok(pods_in("{kind: Pod, metadata: {name: web, namespace: shop, uid: u-1}, spec: " + spec +
                    ", status: {phase: Running, containerStatuses: [{name: app, containerID: 'x://c1'}]}}"))
      .at(0);
}

inline Resources resources(const std::string& text) {
  return pod_with("{containers: [{name: app, resources: " + text + "}]}").containers[0].resources;
}

struct FakeNode {
  Pod pod = pod_with(
      "{nodeName: n1, containers: [{name: app, resources: {requests: {cpu: 250m, memory: 64Mi}, limits: {cpu: 500m, "
      "memory: 128Mi}}}]}");
  NodeCgroups kernel{.version = 2, .cgroups = {cgroup("u-1", ""), cgroup("u-1", "c1")}};
  std::optional<KubeletConfig> kubelet;

  static Cgroup cgroup(const std::string& pod_uid, const std::string& container_id) {
    const bool is_pod = container_id.empty();
    return {"/kubepods/pod" + pod_uid + (is_pod ? "" : "/" + container_id),
            pod_uid,
            container_id,
            {Reading::of(128 * kMi), is_pod ? Reading::unlimited() : Reading::of(0), Reading::of(50'000),
             Reading::of(100'000), Reading::of(10)}};
  }

  Container& app() { return pod.containers.back(); }
  Cgroup& app_cgroup() { return kernel.cgroups.at(1); }
  void set_both(Knob knob, const Reading& reading) { kernel.cgroups.at(0)[knob] = app_cgroup()[knob] = reading; }

  Observation observation() const {
    return {.node = "n1",
            .time = kNow,
            .pods = {pod},
            .cgroups = std::make_shared<NodeCgroups>(kernel),
            .kubelet = kubelet};
  }
  Judgement judgement() const { return judge(observation(), {Fixes::for_cluster(" --context=prod")}); }

  // Such as "drift memory-limit app".
  std::vector<std::string> verdicts() const {
    std::vector<std::string> lines;
    for (const Finding& finding : judgement().findings) {
      lines.push_back(fmt::format("{} {} {}", name_of(finding.verdict()), finding.check.substr(7),
                                  finding.object.container.empty() ? "pod" : finding.object.container));
    }
    return lines;
  }
};

}  // namespace inforce::limits
