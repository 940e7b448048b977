#include "areas/admission/dry_run/next_pod.h"

#include <algorithm>

#include "base/document/json_tree.h"
#include "base/text.h"
#include "kube/api/object.h"

namespace inforce::admission {
namespace {

bool wants_pods(const Value& workload) {
  const auto has_ended = [](const Value& condition) {
    return is_among(condition["type"].text, {"Complete", "Failed"}) && condition["status"].text == "True";
  };
  const std::string owner = workload_of(workload);
  return workload["spec"]["replicas"].text != "0" && !workload["spec"]["suspend"].is_true() &&
         std::ranges::none_of(workload["status"]["conditions"].children, has_ended) &&
         !owner.starts_with("Deployment/") && !owner.starts_with("CronJob/");
}

// Rules that forbid bare pods look for one.
Value owner_of_pod(const Value& workload) {
  const std::string& kind = workload["kind"].text;
  return to_value({{"apiVersion", workload["apiVersion"].text},
                   {"kind", kind == "Deployment" ? "ReplicaSet"
                            : kind == "CronJob"  ? "Job"
                                                 : kind},
                   {"name", name_of(workload)},
                   {"uid", workload["metadata"]["uid"].text},
                   {"controller", true}});
}

// The containers mount these, and the template lacks them.
void add_claims(const Value& stateful_set, Value& spec) {
  for (const Value& claim : stateful_set["spec"]["volumeClaimTemplates"].children) {
    Value& volumes = spec.ensure("volumes");
    volumes.kind = Value::Kind::kList;
    std::erase_if(volumes.children, [&](const Value& volume) { return volume["name"].text == name_of(claim); });
    const std::string name = fmt::format("{}-{}-0", name_of(claim), name_of(stateful_set));
    volumes.children.push_back(to_value({{"name", name_of(claim)}, {"persistentVolumeClaim", {{"claimName", name}}}}));
  }
}

}  // namespace

std::optional<Value> next_pod_of(const Value& workload) {
  if (!wants_pods(workload)) return std::nullopt;
  const std::string& kind = workload["kind"].text;
  const Value& pod_template = (kind == "CronJob" ? workload["spec"]["jobTemplate"] : workload)["spec"]["template"];
  Value pod = to_value({{"apiVersion", "v1"}, {"kind", "Pod"}});
  pod.set("spec", pod_template["spec"]);
  if (kind == "StatefulSet") add_claims(workload, pod.ensure("spec"));
  Value& metadata = pod.ensure("metadata");
  for (const char* field : {"labels", "annotations", "finalizers"})
    metadata.set(field, pod_template["metadata"][field]);
  metadata.set("generateName", name_of(workload) + "-");
  if (kind == "StatefulSet") metadata.set("name", name_of(workload) + "-0");
  if (kind == "Deployment") metadata.ensure("labels").set("pod-template-hash", std::string("next"));
  metadata.set("ownerReferences", Value{.kind = Value::Kind::kList, .children = {owner_of_pod(workload)}});
  return pod;
}

}  // namespace inforce::admission
