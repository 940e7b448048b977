#include "areas/admission/dry_run/as_new.h"

#include <algorithm>

#include "kube/api/object.h"

namespace inforce::admission {
namespace {

constexpr std::size_t kGeneratedLength = 5;
// A CronJob's limit, which is the lowest.
constexpr std::size_t kLongestName = 52;

bool has_field(const Value& fields, std::string_view key) {
  return std::ranges::any_of(fields.children,
                             [&](const Value& field) { return field.key == key || has_field(field, key); });
}

// What the scheduler binds and the server allocates has no manager.
bool was_sent(const Value& object, std::string_view field) {
  return std::ranges::any_of(object["metadata"]["managedFields"].children, [&](const Value& entry) {
    return has_field(entry["fieldsV1"]["f:spec"], fmt::format("f:{}", field));
  });
}

void make_pod_as_new(Value& pod) {
  const bool chose_its_node =
      was_sent(pod, "nodeName") || pod["metadata"]["annotations"]["kubernetes.io/config.mirror"].is_set();
  Value& spec = pod.ensure("spec");
  if (!chose_its_node) spec.erase("nodeName");
  for (const char* field : {"ephemeralContainers", "priority", "preemptionPolicy", "overhead"}) spec.erase(field);
}

// Addresses and ports that are sent again collide with themselves, before any validating rule is asked.
void make_service_as_new(Value& service) {
  Value& spec = service.ensure("spec");
  if (spec["clusterIP"].text != "None") {
    spec.erase("clusterIP");
    spec.erase("clusterIPs");
  }
  if (!was_sent(service, "healthCheckNodePort")) spec.erase("healthCheckNodePort");
  if (was_sent(service, "nodePort") || !spec["ports"].is_set()) return;
  for (Value& port : spec.ensure("ports").children) port.erase("nodePort");
}

void make_job_as_new(Value& job) {
  Value& spec = job.ensure("spec");
  if (spec["manualSelector"].is_true()) return;
  spec.erase("selector");
  Value& labels = spec.ensure("template").ensure("metadata").ensure("labels");
  for (const char* label : {"controller-uid", "batch.kubernetes.io/controller-uid"}) labels.erase(label);
}

}  // namespace

void drop_server_set_fields(Value& object) {
  object.erase("status");
  Value& metadata = object.ensure("metadata");
  for (const char* field : {"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp",
                            "deletionGracePeriodSeconds", "managedFields", "selfLink"})
    metadata.erase(field);
}

void make_as_new(Value& object) {
  const std::string kind = object["apiVersion"].text + " " + object["kind"].text;
  if (kind == "v1 Pod") make_pod_as_new(object);
  if (kind == "v1 Service") make_service_as_new(object);
  if (kind == "batch/v1 Job") make_job_as_new(object);
  drop_server_set_fields(object);
}

bool has_generated_name(const Value& object) {
  const std::string& prefix = object["metadata"]["generateName"].text;
  return !prefix.empty() && name_of(object).size() == prefix.size() + kGeneratedLength &&
         name_of(object).starts_with(prefix);
}

void give_another_name(Value& object, std::string_view word) {
  const bool is_generated = has_generated_name(object);
  const std::string name =
      name_of(object).substr(0, kLongestName - kGeneratedLength) + std::string(word.substr(0, kGeneratedLength));
  is_generated ? object.ensure("metadata").erase("name") : object.ensure("metadata").set("name", name);
  if (object["kind"].text != "Job" || object["spec"]["manualSelector"].is_true()) return;
  Value& labels = object.ensure("spec").ensure("template").ensure("metadata").ensure("labels");
  for (const char* label : {"job-name", "batch.kubernetes.io/job-name"}) labels.erase(label);
}

}  // namespace inforce::admission
