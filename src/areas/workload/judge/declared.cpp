#include "areas/workload/judge/declared.h"

#include <algorithm>
#include <map>

#include "kube/api/object.h"
#include "kube/api/release_marks.h"

namespace inforce::workload {
namespace {

void keep_template(Mask& mask, std::vector<std::string> path) {
  const auto keep = [&](std::string_view part, std::string_view field) {
    std::vector<std::string> whole = path;
    whole.insert(whole.end(), {std::string(part), std::string(field)});
    mask.keep(whole).room = Room::kLarge;
  };
  keep("metadata", "labels");
  for (const std::string_view field : PodSpec::kFields) keep("spec", field);
}

// Those that are not being deleted, by that label's value.
std::map<std::string_view, std::int64_t> pods_by(std::string_view label, const Workload& workload) {
  std::map<std::string_view, std::int64_t> counts;
  for (const PodGroup& group : workload.groups) {
    const auto live = std::ranges::count_if(group.pods, std::not_fn(&Pod::is_terminating));
    if (const auto value = group.labels.find(label); value && live > 0) counts[*value] += live;
  }
  return counts;
}

}  // namespace

Mask workload_mask() {
  Mask mask = Mask::of_identity();
  mask.keep({"metadata"}, {"labels", "generation", "creationTimestamp", "deletionTimestamp"});
  mask.keep({"metadata", "annotations"}, {std::string(kHoldAnnotation), std::string(kKruiseInProgress)});
  mask.keep({"metadata", "managedFields"}, {"time", "subresource"});
  mask.keep({"spec"}, {"replicas", "paused", "progressDeadlineSeconds", "minReadySeconds", "updateStrategy", "schedule",
                       "timeZone", "suspend", "concurrencyPolicy", "startingDeadlineSeconds"});
  mask.keep({"status"}).room = Room::kLarge;
  keep_template(mask, {"spec", "template"});
  keep_template(mask, {"spec", "jobTemplate", "spec", "template"});
  return mask;
}

const Value& Declared::pod_template() const {
  return is(resources::kCronJobs) ? object["spec"]["jobTemplate"]["spec"]["template"] : object["spec"]["template"];
}

std::int64_t Declared::replicas() const {
  return count_in(is(resources::kDaemonSets) ? object["status"]["desiredNumberScheduled"] : object["spec"]["replicas"]);
}

bool Declared::is_held() const {
  const Value& annotations = object["metadata"]["annotations"];
  return annotations[kHoldAnnotation].is_set() || annotations[kKruiseInProgress].is_set();
}

bool Declared::is_observed() const {
  return count_in(object["status"]["observedGeneration"]) >= count_in(object["metadata"]["generation"]);
}

Cause Declared::brake() const {
  const Value& strategy = object["spec"]["updateStrategy"];
  if (object["spec"]["paused"].is_true()) return Cause::kPause;
  if (strategy["type"].text == "OnDelete") return Cause::kOnDelete;
  return count_in(strategy["rollingUpdate"]["partition"]) > 0 ? Cause::kPartition : Cause::kNone;
}

std::int64_t Declared::old_pods(const Workload& workload, const Judging& judging) const {
  const Value& status = object["status"];
  const auto counts = pods_by(is(resources::kDeployments) ? "pod-template-hash" : "controller-revision-hash", workload);
  std::int64_t all = 0;
  std::int64_t most = 0;
  for (const auto& [revision, count] : counts) {
    all += count;
    most = std::max(most, count);
  }
  if (is(resources::kStatefulSets)) {
    const auto updated = counts.find(status["updateRevision"].text);
    return all - (updated == counts.end() ? 0 : updated->second);
  }
  const std::int64_t reported =
      is(resources::kDeployments)
          ? count_in(status["replicas"]) - count_in(status["updatedReplicas"])
          : count_in(status["currentNumberScheduled"]) - count_in(status["updatedNumberScheduled"]);
  // The pods may show an update that has ended since they were listed. Otherwise two hashes can be of one template, as
  // after an upgrade of Kubernetes.
  const bool is_newer_than_the_pods = last_status_write_of(object) >= judging.pods_listed - std::chrono::seconds(1);
  return reported > 0 || !is_newer_than_the_pods ? std::max<std::int64_t>(reported, 0) : all - most;
}

Workload& add_declared(const Declared& declared, const Judging& judging, Inventory& inventory) {
  const Value& object = declared.object;
  const std::string& namespace_name = object["metadata"]["namespace"].text;
  Workload& workload =
      inventory.workload(namespace_name, fmt::format("{}/{}", declared.resource.kind, name_of(object)));
  const bool is_cron_job = declared.is(resources::kCronJobs);
  workload.is_listed = true;
  std::string names = "\n";
  for (const char* list : {"containers", "initContainers"}) {
    for (const Value& container : declared.pod_template()["spec"][list].children)
      names += container["name"].text + "\n";
  }
  workload.containers = inventory.symbols.intern(names);
  workload.is_idle = object["metadata"]["deletionTimestamp"].is_set() ||
                     (is_cron_job ? object["spec"]["suspend"].is_true() : declared.replicas() == 0);
  workload.rolls_by_itself = !is_cron_job && !declared.is_held() && declared.brake() == Cause::kNone;
  if (!trouble_with(object).empty()) {
    inventory.in(namespace_name).lacks_templates = fmt::format("{} can't be read", workload.id.text());
  } else if (workload.groups.empty() || !declared.is_observed() || declared.old_pods(workload, judging) > 0) {
    if (const Status added = inventory.add_template(workload, declared.pod_template()); !added)
      inventory.in(namespace_name).lacks_pods = fmt::format("{}: {}", workload.id.text(), added.error().message);
  }
  workload.is_asked_about = judging.asks_about(object) || judging.asks_about_pods_of(workload);
  return workload;
}

}  // namespace inforce::workload
