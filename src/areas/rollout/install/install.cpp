#include "areas/rollout/install/install.h"

#include <nlohmann/json.hpp>

#include "areas/rollout/api/hold.h"
#include "areas/rollout/api/objects.h"
#include "base/document/json_text.h"
#include "base/text.h"
#include "kube/client/api.h"
#include "kube/client/discovery.h"
#include "kube/client/objects.h"
#include "kube/runtime/elector.h"

namespace inforce::rollout {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kCrdVersion = "inforce.dev/crd-version";
constexpr const char* kNamespaceAnnotation = "inforce.dev/namespace";
constexpr std::size_t kPlaceOfTheCrdsHook = 2;
constexpr int kMostWaitsForTheCrd = 300;

// The schema keeps unknown fields, since the server would otherwise drop them before the webhook could name them.
constexpr std::string_view kCrd = R"(apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rollouts.rollouts.kruise.io
  annotations:
    inforce.dev/crd-version: "1"
spec:
  group: rollouts.kruise.io
  scope: Namespaced
  names: {kind: Rollout, listKind: RolloutList, plural: rollouts, singular: rollout}
  conversion: {strategy: None}
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Status, type: string, jsonPath: .status.phase}
        - {name: Canary_Step, type: integer, jsonPath: .status.currentStepIndex}
        - {name: Canary_State, type: string, jsonPath: .status.currentStepState}
        - {name: Message, type: string, jsonPath: .status.message}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
          description: >-
            A canary release of a Deployment, carried out by inforce. spec.workloadRef names the Deployment, and each of
            spec.strategy.canary.steps has replicas, a number or a percentage, and perhaps pause.duration in seconds.
)";

Value our_crd() { return read_document("the CRD", std::string(kCrd)).value(); }

// With every default spelt out, so that it equals what the server stores.
Json hook(const std::string& name, const Json& client_config, const Json& rule, const Json& selector) {
  return {{"name", name + ".inforce.dev"},
          {"clientConfig", client_config},
          {"rules", Json::array({rule})},
          {"objectSelector", selector},
          {"namespaceSelector", Json::object()},
          {"failurePolicy", "Fail"},
          {"matchPolicy", "Equivalent"},
          {"reinvocationPolicy", "IfNeeded"},
          {"sideEffects", "None"},
          {"timeoutSeconds", 10},
          {"admissionReviewVersions", Json::array({"v1"})}};
}

Json webhooks(const Registration& registration, const std::string& ca_bundle) {
  Json config{{"caBundle", base64_encode(ca_bundle)}};
  if (registration.url) {
    config["url"] = registration.url->text() + "/admit";
  } else {
    config["service"] = {
        {"namespace", registration.namespace_name}, {"name", registration.service}, {"path", "/admit"}, {"port", 443}};
  }
  const auto rule = [](std::string_view group, const char* version, const char* resource,
                       const std::vector<std::string>& operations) {
    return Json{{"apiGroups", Json::array({group})},
                {"apiVersions", Json::array({version})},
                {"resources", Json::array({resource})},
                {"operations", operations},
                {"scope", "*"}};
  };
  const auto labelled = [](std::string_view key) { return Json{{"matchLabels", {{std::string(key), "true"}}}}; };
  Json fence = hook("replicasets", config, rule("apps", "v1", "replicasets", {"UPDATE"}), labelled(kFenceLabel));
  // So that no other write, such as the garbage collector's, needs us to be running.
  fence["matchConditions"] =
      Json::array({{{"name", "grows"}, {"expression", "object.spec.replicas > oldObject.spec.replicas"}}});
  return Json::array(
      {hook("deployments", config, rule("apps", "v1", "deployments", {"UPDATE"}), labelled(kManagedLabel)),
       hook("rollouts", config, rule(kGroup, "v1beta1", "rollouts", {"CREATE", "UPDATE"}), Json::object()),
       hook("definition", config, rule("apiextensions.k8s.io", "v1", "customresourcedefinitions", {"DELETE"}),
            labelled(kTakenOverLabel)),
       fence});
}

}  // namespace

std::string_view crd_yaml() { return kCrd; }

ApiResult<Value> get_crd(Client& client) {
  return Api<>(client, resources::kCustomResourceDefinitions).get(kRollouts.full_name());
}

ApiResult<Value> get_webhook_configuration(Client& client) {
  return Api<>(client, resources::kMutatingWebhooks).get(kWebhookName);
}

bool is_our_crd(const Value& crd) { return crd["metadata"]["annotations"][kCrdVersion].is_set(); }

Value with_our_definition(Value stored_crd) {
  const Value ours = our_crd();
  stored_crd.set("spec", ours["spec"]);
  stored_crd.ensure("metadata").ensure("annotations").set(kCrdVersion, ours["metadata"]["annotations"][kCrdVersion]);
  return stored_crd;
}

Status ensure_crd(Client& client, bool may_install) {
  const auto stored = get_crd(client);
  if (!stored && !stored.error().is_not_found()) return tl::unexpected<Error>(stored.error());
  if (stored && !is_our_crd(*stored))
    return fail(
        "the CRD rollouts.{} is someone else's, and is left as it is; `inforce rollout takeover` moves over from "
        "Kruise",
        kGroup);
  if (!stored && !may_install) return fail("the CRD rollouts.{} is not installed; give --install-crds", kGroup);
  const auto version_of = [](const Value& crd) { return count_in(crd["metadata"]["annotations"][kCrdVersion]); };
  if (may_install && (!stored || version_of(*stored) < version_of(our_crd()))) {
    const auto written =
        client.fetch(Collection(resources::kCustomResourceDefinitions)
                         .create_or_replace(stored.has_value(), kRollouts.full_name(),
                                            to_json(stored ? with_our_definition(*stored) : our_crd())));
    if (!written && !written.error().is_conflict()) return tl::unexpected<Error>(written.error());
  }
  auto served = discover_kind(client, kApiVersion, "Rollout");
  for (int waits = 0; !served && waits < kMostWaitsForTheCrd && client.loop().run_for(Duration(100)); ++waits)
    served = discover_kind(client, kApiVersion, "Rollout");
  TRY(std::move(served));
  return {};
}

std::string Registration::host() const {
  if (!url) return fmt::format("{}.{}.svc", service, namespace_name);
  return url->host.starts_with('[') ? std::string(between(url->host, "[", "]")) : url->host;
}

std::string controller_namespace_in(const Value& webhook_configuration) {
  return webhook_configuration["metadata"]["annotations"][kNamespaceAnnotation].text;
}

Status check_no_twin_runs(Client& client, const Registration& registration) {
  const std::string namespace_name = controller_namespace_in(get_webhook_configuration(client).value_or(Value{}));
  if (namespace_name.empty() || namespace_name == registration.namespace_name) return {};
  const auto lease = Api<>(client, resources::kLeases, namespace_name).get(kLeaseName);
  if (lease ? !looks_held(*lease, client.now()) : lease.error().is_not_found()) return {};
  return fail(
      "another inforce controller seems to run in namespace {}; give that with -n to join it, or stop it and delete "
      "mutatingwebhookconfiguration/inforce",
      quote(namespace_name));
}

Status guard_crd(Client& client) {
  const Json all = webhooks({.namespace_name = "default", .service = "crd-is-guarded-by-inforce"}, "");
  const Json object{{"metadata", {{"name", "inforce"}}}, {"webhooks", Json::array({all.at(kPlaceOfTheCrdsHook)})}};
  const auto reply = client.fetch(Collection(resources::kMutatingWebhooks).create(compact(object)));
  if (!reply && !reply.error().is_conflict()) return tl::unexpected<Error>(reply.error());
  return {};
}

ApiResult<bool> register_webhook(Client& client, const Registration& registration, const std::string& ca_bundle,
                                 std::string& last_write) {
  const Collection configurations(resources::kMutatingWebhooks);
  const auto stored = client.fetch(configurations.get(kWebhookName));
  if (!stored && !stored.error().is_not_found()) return tl::unexpected(stored.error());
  Json object = stored ? parse_tree(*stored) : Json{{"metadata", {{"name", "inforce"}}}};
  if (!object.is_object()) return tl::unexpected(ApiError{{"the webhook configuration is broken JSON"}});
  Json wanted = webhooks(registration, ca_bundle);
  // Some clouds add an exemption for their own namespaces, and would add it again after each of our writes.
  for (std::size_t index = 0; index < std::min(wanted.size(), object["webhooks"].size()); ++index)
    wanted[index]["namespaceSelector"] = object["webhooks"][index]["namespaceSelector"];
  Json& noted_namespace = object["metadata"]["annotations"][kNamespaceAnnotation];
  const bool is_as_we_left_it = stored && last_write == *stored + ca_bundle;
  if (is_as_we_left_it || (object["webhooks"] == wanted && noted_namespace == registration.namespace_name))
    return false;
  noted_namespace = registration.namespace_name;
  object["webhooks"] = std::move(wanted);
  last_write = TRY(client.fetch(configurations.create_or_replace(stored.has_value(), kWebhookName, compact(object)))) +
               ca_bundle;
  return true;
}

}  // namespace inforce::rollout
