#include "gc/kinds.h"

#include <algorithm>

#include "base/text.h"

namespace inforce::gc {
namespace {

// Go writes a time that was never set as year 1, and a kubelet as 1970.
std::optional<Time> usable_time(const Node& text) {
  const auto time = parse_time(text.text);
  return time > Time(std::chrono::days(366)) ? time : std::nullopt;
}

const Node& condition_of(const Node& object, std::string_view type) {
  static const Node none;
  const auto& all = object["status"]["conditions"].children;
  const auto found = std::ranges::find_if(all, [&](const Node& condition) { return condition["type"].text == type; });
  return found == all.end() ? none : *found;
}

std::optional<Ending> of_tekton_run(const Node& run) {
  const std::string& status = condition_of(run, "Succeeded")["status"].text;
  if (status != "True" && status != "False") return std::nullopt;
  return Ending{status == "False", usable_time(run["status"]["completionTime"])};
}

std::optional<Ending> of_job(const Node& job) {
  for (const std::string_view type : {"Failed", "Complete"}) {
    const Node& condition = condition_of(job, type);
    if (condition["status"].text == "True")
      return Ending{type == "Failed", usable_time(condition["lastTransitionTime"])};
  }
  return std::nullopt;
}

std::optional<Ending> of_workflow(const Node& workflow) {
  const Node& labels = workflow["metadata"]["labels"];
  if (labels["workflows.argoproj.io/completed"].text != "true" ||
      labels["workflows.argoproj.io/workflow-archiving-status"].text == "Pending")
    return std::nullopt;
  return Ending{workflow["status"]["phase"].text != "Succeeded", usable_time(workflow["status"]["finishedAt"])};
}

std::optional<Ending> of_pod(const Node& pod) {
  const Node& status = pod["status"];
  if (status["phase"].text != "Succeeded" && status["phase"].text != "Failed") return std::nullopt;
  Ending ending{status["phase"].text == "Failed"};
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const Node& container : status[list].children) {
      const Node& end = container["state"]["terminated"];
      // An earlier container's time would make it look older than it is.
      if (container["state"]["running"].is_set() || (end.is_set() && !usable_time(end["finishedAt"])))
        return Ending{ending.has_failed};
      ending.time = std::max(ending.time, usable_time(end["finishedAt"]));
    }
  }
  return ending;
}

std::vector<std::string> keys_of(std::string_view path) {
  const auto keys = split(path.substr(path.starts_with('.') ? 1 : 0), '.');
  return {keys.begin(), keys.end()};
}

const Node& below(const Node& object, std::string_view path) {
  const Node* place = &object;
  for (const std::string& key : keys_of(path)) place = &(*place)[key];
  return *place;
}

}  // namespace

const KnownKind* known_kind(std::string_view resource) {
  static const std::vector<std::vector<std::string>> tekton{
      {"status", "conditions", "type"}, {"status", "conditions", "status"}, {"status", "completionTime"}};
  static const std::vector<KnownKind> all{
      {"pipelineruns.tekton.dev",
       tekton,
       &of_tekton_run,
       {"taskruns.tekton.dev", "pods", "secrets", "configmaps", "persistentvolumeclaims"}},
      {"taskruns.tekton.dev", tekton, &of_tekton_run, {"pods", "secrets", "configmaps", "persistentvolumeclaims"}},
      {"jobs.batch", {{"status", "conditions"}}, &of_job, {"pods"}},
      {"workflows.argoproj.io",
       {{"status", "phase"}, {"status", "finishedAt"}},
       &of_workflow,
       {"pods", "secrets", "configmaps", "persistentvolumeclaims"}},
      {"pods",
       {{"status", "phase"}, {"status", "initContainerStatuses", "state"}, {"status", "containerStatuses", "state"}},
       &of_pod,
       {}}};
  const auto found = std::ranges::find(all, resource, &KnownKind::resource);
  return found == all.end() ? nullptr : &*found;
}

std::optional<Ending> ending_of(const Node& object, const Finish& finish) {
  const Node& condition = condition_of(object, finish.condition);
  const std::string& value = (finish.condition.empty() ? below(object, finish.field) : condition["status"]).text;
  const auto is_in = [&](const std::vector<std::string>& values) {
    return is_among(value, values) || (is_among(value, {"True", "False"}) && is_among(lowercase(value), values));
  };
  if (!is_in(finish.succeeded) && !is_in(finish.failed)) return std::nullopt;
  return Ending{is_in(finish.failed),
                usable_time(finish.at.empty() ? condition["lastTransitionTime"] : below(object, finish.at))};
}

bool shows_its_state(const Node& object, const Finish& finish) {
  return (finish.condition.empty() ? below(object, finish.field) : condition_of(object, finish.condition)).is_set();
}

void keep_what_it_reads(const Finish& finish, Mask& mask) {
  mask.keep(finish.condition.empty() ? keys_of(finish.field) : keys_of("status.conditions"));
  if (!finish.at.empty()) mask.keep(keys_of(finish.at));
}

}  // namespace inforce::gc
