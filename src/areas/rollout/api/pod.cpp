#include "areas/rollout/api/pod.h"

#include "areas/rollout/api/objects.h"

namespace inforce::rollout {
namespace {

void take_failure(const Value& container, Pod& pod) {
  const std::string& waiting = container["state"]["waiting"]["reason"].text;
  if (is_among(waiting, {"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"})) {
    pod.failure = fmt::format("can't pull its image ({})", waiting);
    pod.lacks_its_image = true;
    pod.ended_at.reset();
    return;
  }
  const bool keeps_failing = !pod.failure.empty() && !pod.ended_at;
  const Value& end = container[container["state"]["terminated"].is_set() ? "state" : "lastState"]["terminated"];
  const std::string& reason = end["reason"].text;
  // That is how the kubelet tells of a container that it lost, as in a reboot.
  const bool has_crashed = count_in(end["exitCode"]) != 0 && !is_among(reason, {"Unknown", "ContainerStatusUnknown"});
  const bool is_looping = waiting == "CrashLoopBackOff";
  const Time time = parse_time(end["finishedAt"].text).value_or(pod.meta.created);
  if (keeps_failing || (!is_looping && ((!has_crashed && reason != "OOMKilled") || pod.ended_at > time))) return;
  pod.failure = has_crashed ? fmt::format("crashed with exit code {}", count_in(end["exitCode"])) : "keeps exiting";
  if (reason == "OOMKilled") pod.failure = "was OOM-killed";
  pod.ended_at = is_looping ? std::nullopt : std::optional(time);
}

}  // namespace

Count Pod::ordinal() const { return parse_integer(meta.name.substr(meta.name.rfind('-') + 1)).value_or(-1); }

Mask Pod::mask() {
  Mask mask = Mask::of_identity();
  mask.keep({"metadata"}, {"creationTimestamp", "deletionTimestamp"});
  for (const std::string_view key :
       {hash_label_of(Kind::kDeployment), hash_label_of(Kind::kDaemonSet), kRolloutIdLabel, kBatchLabel})
    mask.keep({"metadata", "labels", std::string(key)});
  mask.keep({"metadata", "ownerReferences"}, {"controller", "kind", "uid"});
  mask.keep({"status", "phase"});
  mask.keep({"status", "conditions"}, {"type", "status", "lastTransitionTime"});
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    mask.keep({"status", list, "state", "waiting", "reason"});
    for (const char* state : {"state", "lastState"})
      mask.keep({"status", list, state, "terminated"}, {"exitCode", "reason", "finishedAt"});
  }
  return mask;
}

Pod Pod::read(const Value& object) {
  const Value& labels = object["metadata"]["labels"];
  const Value& owner = controller_of(object);
  const Value& status = object["status"];
  Pod pod{.meta = ObjectMeta::of(object),
          .owner_uid = owner["uid"].text,
          .hash = labels[hash_label_of(kind_named(owner["kind"].text).value_or(Kind::kDeployment))].text,
          .rollout_id = labels[kRolloutIdLabel].text,
          .batch = count_in(labels[kBatchLabel]),
          .stopped_by = parse_time(object["metadata"]["deletionTimestamp"].text)};
  pod.is_leaving = pod.meta.is_deleted || is_among(status["phase"].text, {"Failed", "Succeeded"});
  if (const Value& ready = condition_of(object, "Ready"); ready["status"].text == "True")
    pod.ready_since = parse_time(ready["lastTransitionTime"].text).value_or(pod.meta.created);
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const Value& container : status[list].children) take_failure(container, pod);
  }
  return pod;
}

}  // namespace inforce::rollout
