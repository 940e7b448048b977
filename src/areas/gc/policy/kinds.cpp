#include "areas/gc/policy/kinds.h"

#include <algorithm>

#include "base/text.h"
#include "kube/api/object.h"

namespace inforce::gc {
namespace {

// Go writes a time that was never set as year 1, and a kubelet as 1970.
std::optional<Time> usable_time(const Value& text) {
  const auto time = parse_time(text.text);
  return time > Time(std::chrono::days(366)) ? time : std::nullopt;
}

std::optional<Ending> of_tekton_run(const Value& run) {
  const std::string& status = condition_of(run, "Succeeded")["status"].text;
  if (status != "True" && status != "False") return std::nullopt;
  return Ending{status == "False", usable_time(run["status"]["completionTime"])};
}

std::optional<Ending> of_job(const Value& job) {
  for (const std::string_view type : {"Failed", "Complete"}) {
    const Value& condition = condition_of(job, type);
    if (condition["status"].text == "True")
      return Ending{type == "Failed", usable_time(condition["lastTransitionTime"])};
  }
  return std::nullopt;
}

std::optional<Ending> of_workflow(const Value& workflow) {
  const Value& labels = workflow["metadata"]["labels"];
  if (labels["workflows.argoproj.io/completed"].text != "true" || labels[kArchivingLabel].text == "Pending")
    return std::nullopt;
  return Ending{workflow["status"]["phase"].text != "Succeeded", usable_time(workflow["status"]["finishedAt"])};
}

// For a pod that was evicted, refused or lost, and so has a container with no end.
std::optional<Time> latest_time_shown(const Value& pod, std::optional<Time> latest) {
  const Value& status = pod["status"];
  const auto note = [&](const Value& text) { latest = std::max(latest, usable_time(text)); };
  note(status["startTime"]);
  for (const Value& condition : status["conditions"].children) note(condition["lastTransitionTime"]);
  for (const Value& entry : pod["metadata"]["managedFields"].children) {
    if (is_among(entry["manager"].text, {"kubelet", "kube-controller-manager", "k3s"})) note(entry["time"]);
  }
  if (!latest && status["reason"].is_set()) note(pod["metadata"]["creationTimestamp"]);
  return latest;
}

std::optional<Ending> of_pod(const Value& pod) {
  const Value& status = pod["status"];
  if (status["phase"].text != "Succeeded" && status["phase"].text != "Failed") return std::nullopt;
  std::optional<Time> latest;
  bool have_all_ended = !status["containerStatuses"].children.empty();
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const Value& container : status[list].children) {
      const Value& state = container["state"];
      have_all_ended = have_all_ended && usable_time(state["terminated"]["finishedAt"]);
      latest = std::max({latest, usable_time(state["terminated"]["finishedAt"]),
                         usable_time(state["terminated"]["startedAt"]), usable_time(state["running"]["startedAt"]),
                         usable_time(container["lastState"]["terminated"]["finishedAt"])});
    }
  }
  return Ending{status["phase"].text == "Failed", have_all_ended ? latest : latest_time_shown(pod, latest)};
}

void keep_conditions(Mask& mask) { mask.keep({"status", "conditions"}, {"type", "status", "lastTransitionTime"}); }

void keep_of_tekton_run(Mask& mask) {
  keep_conditions(mask);
  mask.keep({"status", "completionTime"});
}

void keep_of_workflow(Mask& mask) {
  mask.keep({"metadata", "labels"}, {"workflows.argoproj.io/completed", kArchivingLabel});
  mask.keep({"status"}, {"phase", "finishedAt"});
}

void keep_of_pod(Mask& mask) {
  keep_conditions(mask);
  mask.keep({"metadata", "creationTimestamp"});
  mask.keep({"metadata", "managedFields"}, {"manager", "time"});
  mask.keep({"status"}, {"phase", "reason", "startTime"});
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    mask.keep({"status", list, "state", "terminated"}, {"startedAt", "finishedAt"});
    mask.keep({"status", list, "state", "running", "startedAt"});
    mask.keep({"status", list, "lastState", "terminated", "finishedAt"});
  }
}

std::vector<std::string> keys_of(std::string_view path) {
  const auto keys = split(path.substr(path.starts_with('.') ? 1 : 0), '.');
  return {keys.begin(), keys.end()};
}

const Value& below(const Value& object, std::string_view path) {
  const Value* place = &object;
  for (const std::string& key : keys_of(path)) place = &(*place)[key];
  return *place;
}

}  // namespace

const KnownKind* known_kind(std::string_view resource) {
  static const std::vector<KnownKind> all{{"pipelineruns.tekton.dev", &keep_of_tekton_run, &of_tekton_run, true},
                                          {"taskruns.tekton.dev", &keep_of_tekton_run, &of_tekton_run, true},
                                          {"customruns.tekton.dev", &keep_of_tekton_run, &of_tekton_run, true},
                                          {"workflows.argoproj.io", &keep_of_workflow, &of_workflow, true},
                                          {"jobs.batch", &keep_conditions, &of_job},
                                          {"pods", &keep_of_pod, &of_pod}};
  const auto found = std::ranges::find(all, resource, &KnownKind::resource);
  return found == all.end() ? nullptr : &*found;
}

std::optional<Ending> ending_of(std::string_view resource, const RetentionRule* rule, const Value& object) {
  if (rule == nullptr || !rule->finish) return known_kind(resource)->ending_of(object);
  const Finish& finish = *rule->finish;
  const Value& condition = condition_of(object, finish.condition);
  const std::string& value = (finish.condition.empty() ? below(object, finish.field) : condition["status"]).text;
  const auto is_in = [&](const std::vector<std::string>& values) {
    return is_among(value, values) || (is_among(value, {"True", "False"}) && is_among(lowercase(value), values));
  };
  if (!is_in(finish.succeeded) && !is_in(finish.failed)) return std::nullopt;
  return Ending{is_in(finish.failed),
                usable_time(finish.at.empty() ? condition["lastTransitionTime"] : below(object, finish.at))};
}

bool shows_its_state(const Value& object, const Finish& finish) {
  return (finish.condition.empty() ? below(object, finish.field) : condition_of(object, finish.condition)).is_set();
}

void keep_what_tells_the_end(std::string_view resource, const RetentionRule* rule, Mask& mask) {
  if (rule == nullptr || !rule->finish) {
    known_kind(resource)->keep_what_it_reads(mask);
    return;
  }
  const Finish& finish = *rule->finish;
  if (finish.condition.empty()) {
    mask.keep(keys_of(finish.field));
  } else {
    keep_conditions(mask);
  }
  if (!finish.at.empty()) mask.keep(keys_of(finish.at));
}

}  // namespace inforce::gc
