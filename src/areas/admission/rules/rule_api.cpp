#include "areas/admission/rules/rule_api.h"

#include <algorithm>

#include "areas/admission/sentinels/marks.h"
#include "base/text.h"
#include "kube/client/api.h"
#include "kube/client/discovery.h"
#include "kube/client/objects.h"

namespace inforce::admission {

namespace {

ApiResult<std::string> served_version(Client& client, RuleKind kind) {
  for (const char* version : {"v1", "v1beta1", "v1alpha1"}) {
    const auto found = discover_kind(client, fmt::format("{}/{}", kGroup, version), kind_name(kind));
    if (found) return version;
    if (!found.error().is_not_found()) return tl::unexpected(found.error());
  }
  return "";
}

}  // namespace

ApiResult<RuleApi> RuleApi::discover(Client& client) {
  RuleApi api;
  api.policy_version_ = TRY(served_version(client, RuleKind::kPolicy));
  if (!api.policy_version_.empty())
    api.mutating_policy_version_ = TRY(served_version(client, RuleKind::kMutatingPolicy));
  return api;
}

Resource RuleApi::served(RuleKind kind) const {
  if (has_webhooks(kind) || is_built_in(kind)) return resource_of(kind);
  return resource_of(kind).in_version(mutates(kind) ? mutating_policy_version_ : policy_version_);
}

std::string RuleApi::api_version(RuleKind kind) const { return served(kind).api_version(); }

Collection RuleApi::collection(RuleKind kind, const std::string& namespace_name) const {
  return Collection(served(kind), namespace_name);
}

ApiResult<Rule> RuleApi::get(Client& client, const RuleName& rule) const {
  return Rule::read(rule.kind, TRY(fetch_object(client, request_for(rule))));
}

ApiResult<std::vector<Rule>> RuleApi::list(Client& client, RuleKind kind, const std::string& namespace_name) const {
  if (!serves(kind)) return std::vector<Rule>();
  auto rules = TRY(list_as<Rule>(client, {collection(kind, namespace_name)},
                                 [kind](Value object) { return Rule::read(kind, std::move(object)); }));
  std::erase_if(rules, [](const Rule& rule) { return !is_built_in(rule.id.kind) && is_sentinel(rule.object); });
  return rules;
}

ApiResult<std::vector<Rule>> RuleApi::list_webhook_configurations(Client& client) const {
  std::vector<Rule> rules = TRY(list(client, RuleKind::kValidating));
  std::ranges::move(TRY(list(client, RuleKind::kMutating)), std::back_inserter(rules));
  return rules;
}

ApiResult<std::vector<Value>> read_parameters(Client& client, const Rule& policy, const Rule& binding,
                                              const std::string& namespace_name) {
  if (!takes_parameters(policy, binding)) return std::vector<Value>();
  const Value& kind = policy.spec()["paramKind"];
  const Value& reference = binding.spec()["paramRef"];
  const ApiResource resource = TRY(discover_kind(client, kind["apiVersion"].text, kind["kind"].text));
  if (!resource.is_namespaced && !reference["namespace"].text.empty())
    return tl::unexpected(ApiError{{fmt::format("its paramRef has a namespace, which no {} has", resource.kind)}, 404});
  const std::string& params_namespace =
      reference["namespace"].text.empty() ? namespace_name : reference["namespace"].text;
  const Api<> parameters(client, resource.resource(), params_namespace);
  const std::string& name = reference["name"].text;
  if (name.empty()) return parameters.list({.label_selector = Selector::of(reference["selector"]).text()});
  if (resource.is_namespaced && params_namespace.empty())
    return parameters.list({.field_selector = field_equals("metadata.name", name)});
  // Whoever may bind parameters by name may get them, but perhaps not list them.
  auto only = parameters.get(name);
  if (!only && only.error().is_not_found()) return std::vector<Value>();
  return std::vector{TRY(std::move(only))};
}

ApiResult<std::optional<Value>> read_parameter_schema(Client& client, const Rule& policy) {
  const Value& kind = policy.spec()["paramKind"];
  const ApiResource resource = TRY(discover_kind(client, kind["apiVersion"].text, kind["kind"].text));
  if (!contains(resource.group, ".")) return std::nullopt;
  auto found = Api<>(client, resources::kCustomResourceDefinitions).get(resource.resource().full_name());
  if (!found && found.error().is_not_found()) return std::nullopt;
  if (!found && found.error().is_forbidden()) return Value{};
  const Value definition = TRY(std::move(found));
  for (const Value& version : definition["spec"]["versions"].children) {
    if (version["name"].text == resource.version) return version["schema"]["openAPIV3Schema"];
  }
  return Value{};
}

}  // namespace inforce::admission
