#include "areas/rollout/install/install.h"

#include <nlohmann/json.hpp>

#include "areas/rollout/analysis/spec.h"
#include "areas/rollout/api/hold.h"
#include "areas/rollout/api/objects.h"
#include "areas/rollout/traffic/claim.h"
#include "base/document/json_text.h"
#include "base/document/json_tree.h"
#include "base/text.h"
#include "kube/client/api.h"
#include "kube/client/discovery.h"
#include "kube/client/objects.h"
#include "kube/runtime/elector.h"

namespace inforce::rollout {
namespace {

using Json = nlohmann::json;
using Texts = std::vector<std::string>;

constexpr const char* kNamespaceAnnotation = "inforce.dev/namespace";
constexpr std::size_t kPlaceOfTheCrdsHook = 2;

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

// A rule for a kind that is not served would be a fault to `admission/resources`.
struct ServedKinds {
  bool http_routes = false;
  bool analyses = false;
};

Json webhooks(const Registration& registration, const std::string& ca_bundle, ServedKinds served = {}) {
  const Json config = to_tree(registration.client_config("/admit", ca_bundle));
  const auto rule = [](std::string_view group, const Texts& versions, const Texts& resources, const Texts& operations) {
    return Json{{"apiGroups", Json::array({group})},
                {"apiVersions", versions},
                {"resources", resources},
                {"operations", operations},
                {"scope", "*"}};
  };
  const auto labelled = [](std::string_view key) { return Json{{"matchLabels", {{std::string(key), "true"}}}}; };
  Json fence = hook("replicasets", config, rule("apps", {"v1"}, {"replicasets"}, {"UPDATE"}), labelled(kFenceLabel));
  Json pin =
      hook("revisions", config, rule("apps", {"v1"}, {"statefulsets/status"}, {"UPDATE"}), labelled(kFenceLabel));
  // So that no other write, such as the garbage collector's, needs us to be running.
  fence["matchConditions"] =
      Json::array({{{"name", "grows"}, {"expression", "object.spec.replicas > oldObject.spec.replicas"}}});
  pin["matchConditions"] =
      Json::array({{{"name", "moves-on"},
                    {"expression",
                     "has(oldObject.status.currentRevision) && (!has(object.status.currentRevision) || "
                     "object.status.currentRevision != oldObject.status.currentRevision)"}}});
  const Json is_routed{{"matchExpressions", Json::array({{{"key", kRoutedLabel}, {"operator", "Exists"}}})}};
  Json routing = hook("routing", config, rule("", {"v1"}, {"services"}, {"UPDATE"}), is_routed);
  if (served.http_routes)
    routing["rules"].push_back(rule(resources::kHttpRoutes.group, {"v1"}, {"httproutes"}, {"UPDATE"}));
  Json all = Json::array(
      {hook("deployments", config, rule("apps", {"v1"}, {"deployments", "statefulsets", "daemonsets"}, {"UPDATE"}),
            labelled(kManagedLabel)),
       hook("rollouts", config, rule(kGroup, {"v1beta1", "v1alpha1"}, {"rollouts"}, {"CREATE", "UPDATE"}),
            Json::object()),
       hook("definition", config, rule("apiextensions.k8s.io", {"v1"}, {"customresourcedefinitions"}, {"DELETE"}),
            labelled(kTakenOverLabel)),
       fence, pin, routing});
  if (served.analyses)
    all.push_back(hook("analyses", config, rule(kAnalyses.group, {"v1alpha1"}, {"analyses"}, {"CREATE", "UPDATE"}),
                       Json::object()));
  return all;
}

}  // namespace

ApiResult<Value> get_webhook_configuration(Client& client) {
  return Api<>(client, resources::kMutatingWebhooks).get(kWebhookName);
}

std::string Registration::host() const {
  if (!url) return fmt::format("{}.{}.svc", service, namespace_name);
  return url->host.starts_with('[') ? std::string(between(url->host, "[", "]")) : url->host;
}

Value Registration::client_config(const std::string& path, const std::string& ca_bundle) const {
  Json config{{"caBundle", base64_encode(ca_bundle)}};
  if (url) {
    config["url"] = url->text() + path;
  } else {
    config["service"] = {{"namespace", namespace_name}, {"name", service}, {"path", path}, {"port", 443}};
  }
  return to_value(config);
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
  const ServedKinds served{TRY(serves(client, resources::kHttpRoutes)), TRY(serves(client, kAnalyses))};
  Json wanted = webhooks(registration, ca_bundle, served);
  const std::string inputs = fmt::format("{} {} {}", ca_bundle, served.http_routes, served.analyses);
  // Some clouds add an exemption for their own namespaces, and would add it again after each of our writes.
  for (std::size_t index = 0; index < std::min(wanted.size(), object["webhooks"].size()); ++index)
    wanted[index]["namespaceSelector"] = object["webhooks"][index]["namespaceSelector"];
  Json& noted_namespace = object["metadata"]["annotations"][kNamespaceAnnotation];
  const bool is_as_we_left_it = stored && last_write == *stored + inputs;
  if (is_as_we_left_it || (object["webhooks"] == wanted && noted_namespace == registration.namespace_name))
    return false;
  noted_namespace = registration.namespace_name;
  object["webhooks"] = std::move(wanted);
  last_write =
      TRY(client.fetch(configurations.create_or_replace(stored.has_value(), kWebhookName, compact(object)))) + inputs;
  return true;
}

}  // namespace inforce::rollout
