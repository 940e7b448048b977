#include <nlohmann/json.hpp>

#include "base/document/json_text.h"
#include "kube/api/object.h"
#include "kube/api/pod/pod_json.h"

namespace inforce {
namespace {

using OrderedJson = nlohmann::ordered_json;

OrderedJson resource_list(Quantity cpu, bool has_cpu, Quantity memory) {
  OrderedJson list = OrderedJson::object();
  if (has_cpu) list["cpu"] = cpu.exact_text();
  if (!memory.is_zero()) list["memory"] = memory.exact_text();
  return list;
}

OrderedJson requests(const Resources& resources) {
  return resource_list(resources.cpu_request, resources.has_cpu_request, resources.memory_request);
}

OrderedJson to_json(const Resources& resources) {
  return {{"requests", requests(resources)},
          {"limits", resource_list(resources.cpu_limit, !resources.cpu_limit.is_zero(), resources.memory_limit)}};
}

OrderedJson metadata(const Pod& pod) {
  OrderedJson out{{"namespace", pod.namespace_name}, {"name", pod.name}, {"uid", pod.uid}};
  if (pod.labels) {
    out["labels"] = OrderedJson::object();
    for (const auto& [key, value] : *pod.labels) out["labels"][key] = value;
  }
  if (pod.static_hash) out["annotations"]["kubernetes.io/config.hash"] = *pod.static_hash;
  if (pod.has_partitioned_cpu) out["annotations"]["resources.workload.openshift.io/POD"] = "";
  if (pod.is_terminating) out["deletionTimestamp"] = format_time(Time());
  if (const auto slash = pod.workload.find('/'); slash != std::string::npos)
    out["ownerReferences"][0] = {
        {"kind", pod.workload.substr(0, slash)}, {"name", pod.workload.substr(slash + 1)}, {"controller", true}};
  if (pod.last_spec_write) out["managedFields"][0]["time"] = format_time(*pod.last_spec_write);
  return out;
}

OrderedJson spec(const Pod& pod) {
  OrderedJson out{{"nodeName", pod.node}};
  for (const Container& container : pod.containers) {
    OrderedJson entry{{"name", container.name}, {"resources", to_json(container.resources)}};
    if (container.role == Container::Role::kSidecar) entry["restartPolicy"] = "Always";
    out[container.role == Container::Role::kApp ? "containers" : "initContainers"].push_back(std::move(entry));
  }
  if (pod.pod_level) out["resources"] = to_json(*pod.pod_level);
  if (pod.overhead) out["overhead"] = requests(*pod.overhead);
  if (pod.runtime_class) out["runtimeClassName"] = *pod.runtime_class;
  if (pod.is_windows) out["os"]["name"] = "windows";
  return out;
}

OrderedJson condition(const Resize& resize) {
  const bool in_progress = resize.stage == Resize::Stage::kInProgress;
  OrderedJson out{{"type", in_progress ? "PodResizeInProgress" : "PodResizePending"}, {"message", resize.message}};
  if (!in_progress) out["reason"] = resize.stage == Resize::Stage::kInfeasible ? "Infeasible" : "Deferred";
  if (resize.since) out["lastTransitionTime"] = format_time(*resize.since);
  return out;
}

OrderedJson status(const Pod& pod) {
  OrderedJson out = OrderedJson::object();
  if (pod.phase == Pod::Phase::kPending) out["phase"] = "Pending";
  if (pod.phase == Pod::Phase::kRunning) out["phase"] = "Running";
  if (pod.phase == Pod::Phase::kEnded) out["phase"] = "Succeeded";
  if (pod.qos_class) out["qosClass"] = kQosClassNames.at(static_cast<std::size_t>(*pod.qos_class));
  if (pod.reported_pod_level) out["resources"] = to_json(*pod.reported_pod_level);
  if (pod.resize && pod.resize->stage == Resize::Stage::kProposed) {
    out["resize"] = "Proposed";
  } else if (pod.resize) {
    out["conditions"].push_back(condition(*pod.resize));
  }
  for (const Container& container : pod.containers) {
    if (container.state == Container::State::kNoStatus) continue;
    OrderedJson entry{{"name", container.name}, {"containerID", container.id}};
    entry["state"][container.state == Container::State::kRunning ? "running" : "waiting"] = OrderedJson::object();
    if (container.reported) entry["resources"] = to_json(*container.reported);
    out[container.role == Container::Role::kApp ? "containerStatuses" : "initContainerStatuses"].push_back(
        std::move(entry));
  }
  return out;
}

}  // namespace

std::string pod_to_json(const Pod& pod) {
  OrderedJson out{{"metadata", metadata(pod)}, {"spec", spec(pod)}, {"status", status(pod)}};
  if (pod.trouble) out[std::string(kUnreadable)] = *pod.trouble;
  return compact(out);
}

}  // namespace inforce
