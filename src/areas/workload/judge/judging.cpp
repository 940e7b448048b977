#include "areas/workload/judge/judging.h"

#include <algorithm>

#include "base/text.h"
#include "kube/api/object.h"

namespace inforce::workload {

bool Judging::asks_about(const Value& object) const {
  return selector.is_empty() || selector.matches(to_labels(object["metadata"]["labels"]));
}

bool Judging::asks_about_pods_of(const Workload& workload) const {
  return std::ranges::any_of(workload.groups, [this](const PodGroup& group) { return group.labels.meets(selector); });
}

ObjectRef Judging::object_of(const Workload& workload, Symbol container) const {
  ObjectRef object{std::string(workload.kind()), std::string(workload.namespace_name.text()),
                   std::string(workload.name()), std::string(container.text())};
  if (workload.kind() != "Pod") object.workload = workload.id.text();
  if (needs_labels && !workload.groups.empty())
    object.labels = std::make_shared<Labels>(workload.groups.back().labels.spelt_out());
  return object;
}

ObjectRef Judging::object_of(std::string_view kind, const Value& object) const {
  ObjectRef named{std::string(kind), object["metadata"]["namespace"].text, name_of(object)};
  if (needs_labels) named.labels = std::make_shared<Labels>(to_labels(object["metadata"]["labels"]));
  return named;
}

Conclusion Judging::drift_in_pods_of(const Workload& workload, Evidence evidence) const {
  if (workload.replaced_by < now) return Conclusion::drift(std::move(evidence));
  return Conclusion::pending({now, workload.replaced_by - now, now}, std::move(evidence));
}

Fix Judging::kubectl(std::string_view verb, const ObjectRef& object, std::string_view rest) const {
  return {fmt::format("kubectl{} {} -n {} {}{}{}", kubectl_flags, verb, shell_word(object.namespace_name),
                      name_word(lowercase(object.kind) + "/" + object.name), rest.empty() ? "" : " ", rest)};
}

Fix Judging::delete_pod(const Workload& workload, const std::string& pod, std::string lead) const {
  // kubectl can wait for ever if a StatefulSet makes a pod of that name again.
  return {kubectl("delete", pod_of(workload, pod), "--wait=false").command, std::move(lead)};
}

Fix Judging::replace(const Workload& workload, const std::string& pod) const {
  if (workload.rolls_by_itself) return kubectl("rollout restart", object_of(workload));
  // Nothing would make it again.
  if (workload.kind() == "Pod")
    return {kubectl("get", pod_of(workload, pod), "-o yaml").command, "to make it anew from"};
  return delete_pod(workload, pod, "one pod at a time");
}

ObjectRef pod_of(const Workload& workload, std::string name) {
  return {"Pod", std::string(workload.namespace_name.text()), std::move(name)};
}

}  // namespace inforce::workload
