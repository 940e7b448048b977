#include "admission/rule_api.h"

#include <algorithm>

#include "admission/sentinel_marks.h"
#include "base/text.h"
#include "client/discovery.h"
#include "client/objects.h"

namespace inforce::admission {

ApiResult<RuleApi> RuleApi::discover(Client& client) {
  RuleApi api;
  for (const char* version : {"v1", "v1beta1", "v1alpha1"}) {
    const auto found = discover_kind(client, fmt::format("{}/{}", kGroup, version), kind_name(RuleKind::kPolicy));
    if (found) {
      api.policy_version_ = version;
      break;
    }
    if (!found.error().is_not_found()) return tl::unexpected(found.error());
  }
  return api;
}

std::string RuleApi::api_version(RuleKind kind) const {
  return fmt::format("{}/{}", kGroup, has_webhooks(kind) ? "v1" : policy_version_);
}

std::string RuleApi::path(RuleKind kind) const {
  return fmt::format("/apis/{}/{}", api_version(kind), resource_name(kind));
}

std::string RuleApi::path(const RuleName& rule) const { return path(rule.kind) + "/" + url_encode(rule.name); }

ApiResult<Rule> RuleApi::get(Client& client, const RuleName& rule) const {
  TRY(as_api_result(path_segment(rule.name)));
  return Rule::read(rule.kind, TRY(get_object(client, path(rule))));
}

ApiResult<std::vector<Rule>> RuleApi::list(Client& client, RuleKind kind) const {
  if (!serves(kind)) return std::vector<Rule>();
  auto rules =
      TRY(list_as<Rule>(client, {path(kind)}, [kind](Node object) { return Rule::read(kind, std::move(object)); }));
  std::erase_if(rules, [](const Rule& rule) { return is_sentinel(rule.object); });
  return rules;
}

ApiResult<std::vector<Rule>> RuleApi::list_webhook_configurations(Client& client) const {
  std::vector<Rule> rules = TRY(list(client, RuleKind::kValidating));
  std::ranges::move(TRY(list(client, RuleKind::kMutating)), std::back_inserter(rules));
  return rules;
}

ApiResult<std::vector<Node>> read_parameters(Client& client, const Rule& policy, const Rule& binding,
                                             const std::string& namespace_name) {
  if (!takes_parameters(policy, binding)) return std::vector<Node>();
  const Node& kind = policy.spec()["paramKind"];
  const Node& reference = binding.spec()["paramRef"];
  const ApiResource resource = TRY(discover_kind(client, kind["apiVersion"].text, kind["kind"].text));
  if (!resource.is_namespaced && !reference["namespace"].text.empty())
    return tl::unexpected(ApiError{{fmt::format("its paramRef has a namespace, which no {} has", resource.kind)}, 404});
  const std::string& home = reference["namespace"].text.empty() ? namespace_name : reference["namespace"].text;
  const std::string path = TRY(as_api_result(resource.path(home)));
  const std::string& name = reference["name"].text;
  if (name.empty()) return list_objects(client, {path, Selector::of(reference["selector"]).text()});
  if (resource.is_namespaced && home.empty())
    return list_objects(client, {path, "", field_equals("metadata.name", name)});
  // Whoever may bind parameters by name may get them, but perhaps not list them.
  auto only = get_object(client, path + "/" + TRY(as_api_result(path_segment(name))));
  if (!only && only.error().is_not_found()) return std::vector<Node>();
  return std::vector{TRY(std::move(only))};
}

ApiResult<std::optional<Node>> read_parameter_schema(Client& client, const Rule& policy) {
  const Node& kind = policy.spec()["paramKind"];
  const ApiResource resource = TRY(discover_kind(client, kind["apiVersion"].text, kind["kind"].text));
  if (!contains(resource.group, ".")) return std::nullopt;
  auto found = get_object(client, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/" +
                                      url_encode(resource.name + "." + resource.group));
  if (!found && found.error().is_not_found()) return std::nullopt;
  if (!found && found.error().is_forbidden()) return Node{};
  const Node definition = TRY(std::move(found));
  for (const Node& version : definition["spec"]["versions"].children) {
    if (version["name"].text == resource.version) return version["schema"]["openAPIV3Schema"];
  }
  return Node{};
}

}  // namespace inforce::admission
