#include "areas/admission/barrier/probes/samples.h"

#include "areas/admission/dry_run/dry_run.h"
#include "areas/admission/dry_run/refusal.h"
#include "base/document/json_tree.h"

namespace inforce::admission {
namespace {

using Json = nlohmann::json;

constexpr const char* kSampleName = "inforce-probe";

Json sample_pod_spec() {
  return {{"containers", Json::array({{{"name", "probe"}, {"image", "inforce.invalid/probe:1"}}})}};
}

// Null for a kind that we don't know.
Json sample_body(const ApiResource& resource) {
  const Json labels{{"app", kSampleName}};
  Json pod{{"metadata", {{"labels", labels}}}, {"spec", sample_pod_spec()}};
  if (resource.group == "apps" && resource.kind != "ControllerRevision")
    return {{"spec", {{"selector", {{"matchLabels", labels}}}, {"template", pod}}}};
  if (resource.group == "batch") {
    pod["spec"]["restartPolicy"] = "Never";
    const Json job{{"spec", {{"template", pod}}}};
    return resource.kind == "Job" ? job : Json{{"spec", {{"schedule", "0 0 1 1 *"}, {"jobTemplate", job}}}};
  }
  if (!resource.group.empty()) return {};
  if (resource.kind == "Pod") return {{"spec", sample_pod_spec()}};
  if (resource.kind == "PodTemplate") return {{"template", pod}};
  if (resource.kind == "Service") return {{"spec", {{"ports", Json::array({{{"port", 80}}})}}}};
  const bool needs_only_a_name = resource.kind == "ConfigMap" || resource.kind == "Secret" ||
                                 resource.kind == "Namespace" || resource.kind == "ServiceAccount";
  return needs_only_a_name ? Json::object() : Json();
}

}  // namespace

Witness sample_of(const ApiResource& resource, const std::string& namespace_name) {
  Json object = sample_body(resource);
  if (object.is_null()) object["spec"] = Json::object();
  object["apiVersion"] = resource.api_version();
  object["kind"] = resource.kind;
  object["metadata"]["name"] = kSampleName;
  const std::string place = resource.is_namespaced ? namespace_name : "";
  return {"", to_value(object), place, Collection(resource.resource(), place), {resource}};
}

bool is_whole_sample(const ApiResource& resource) { return !sample_body(resource).is_null(); }

Witness unsafe_pod(const std::string& namespace_name) {
  Witness pod = sample_of(to_api_resource(resources::kPods), namespace_name);
  Json spec = sample_pod_spec();
  spec["hostPID"] = true;
  spec["volumes"] = Json::array({{{"name", "host"}, {"hostPath", {{"path", "/nonexistent"}}}}});
  spec["containers"][0]["securityContext"]["capabilities"]["add"] = Json::array({"SYS_ADMIN"});
  pod.object.set("spec", to_value(spec));
  return pod;
}

Status check_right_to_create(Client& client, const Witness& object) {
  // Slow webhooks would hold up a whole dry run. An empty body is refused sooner, but only after the right is checked.
  Request request = dry_run(object.collection, object.object);
  request.body = "[]";
  const auto reply = client.fetch(std::move(request));
  if (reply || read_refusal(reply.error()).cause != Refusal::Cause::kNoRight) return {};
  return tl::unexpected<Error>(reply.error());
}

}  // namespace inforce::admission
