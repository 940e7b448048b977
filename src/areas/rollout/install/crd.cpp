#include "areas/rollout/install/crd.h"

#include <nlohmann/json.hpp>

#include "areas/rollout/analysis/spec.h"
#include "areas/rollout/api/objects.h"
#include "base/document/json_text.h"
#include "base/document/json_tree.h"
#include "kube/client/api.h"
#include "kube/client/crds.h"

namespace inforce::rollout {
namespace {

using Json = nlohmann::json;

Value our_crd() { return read_document("the CRD", crd_yaml()).value(); }

// None if that changes nothing.
std::optional<Request> set_conversion(const Value& stored, const Json& conversion, bool is_served) {
  const auto& versions = stored["spec"]["versions"].children;
  const auto alpha = std::ranges::find_if(versions, [](const Value& one) { return one["name"].text == "v1alpha1"; });
  if (!is_our_crd(stored) || alpha == versions.end()) return std::nullopt;
  Json crd = to_tree(stored);
  Json& served = crd["spec"]["versions"][alpha - versions.begin()]["served"];
  if (served == is_served && crd["spec"]["conversion"] == conversion) return std::nullopt;
  served = is_served;
  crd["spec"]["conversion"] = conversion;
  return Collection(resources::kCustomResourceDefinitions).replace(name_of(stored), compact(crd));
}

}  // namespace

ApiResult<Value> get_crd(Client& client) {
  return Api<>(client, resources::kCustomResourceDefinitions).get(kRollouts.full_name());
}

bool is_our_crd(const Value& crd) { return crd["metadata"]["annotations"][kCrdVersion].is_set(); }

Value with_our_definition(Value stored_crd) { return with_definition(std::move(stored_crd), our_crd()); }

Status install_analysis_crd(Client& client) {
  return install_crd(client, kAnalyses, TRY(read_document("the CRD", analysis_crd_yaml())));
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
  if (may_install) TRY(bring_crd_up_to(client, stored.value_or(Value{}), our_crd()));
  return wait_until_served(client, kRollouts);
}

Status serve_v1alpha1(Client& client, const Registration& registration, const std::string& ca_bundle) {
  const Json webhook{{"clientConfig", to_tree(registration.client_config("/convert", ca_bundle))},
                     {"conversionReviewVersions", Json::array({"v1"})}};
  if (auto request = set_conversion(TRY(get_crd(client)), {{"strategy", "Webhook"}, {"webhook", webhook}}, true))
    TRY(in_context("serving v1alpha1", client.fetch(std::move(*request))));
  return {};
}

std::optional<Request> stop_serving_v1alpha1(const Value& crd) {
  return set_conversion(crd, {{"strategy", "None"}}, false);
}

}  // namespace inforce::rollout
