#include "areas/gc/resources/stored.h"

#include "kube/client/objects.h"

namespace inforce::gc {
namespace {

ApiResult<std::vector<PolicyResource>> list_policies(Client& client, const Resource& resource,
                                                     const std::string& namespace_name, std::size_t most) {
  std::vector<PolicyResource> policies;
  const auto take = [&](JsonView item) -> Status {
    if (policies.size() < most) policies.push_back(PolicyResource::read_stored(resource, TRY(parse_listed(item))));
    return {};
  };
  auto listed =
      list(client, {.collection = Collection(resource, namespace_name), .mask = PolicyResource::mask_of(resource)},
           {.on_start = [&] { policies.clear(); }, .on_item = take});
  if (!listed && listed.error().is_not_found()) listed.error().message = "its CRD is not installed";
  TRY(in_context("listing " + resource.full_name(), std::move(listed)));
  return policies;
}

}  // namespace

ApiResult<std::vector<PolicyResource>> list_cluster_policies(Client& client) {
  return list_policies(client, kClusterRetentionPolicies, "", SIZE_MAX);
}

// Each has a rule, or is broken.
ApiResult<std::vector<PolicyResource>> list_team_policies(Client& client, const std::string& namespace_name) {
  return list_policies(client, kRetentionPolicies, namespace_name, kMostRulesOfATeam + 1);
}

ApiResult<std::set<std::string>> namespaces_with_rules(Client& client, const Rulebook& rulebook) {
  std::set<std::string> names;
  const auto take_namespace = [&](JsonView item) -> Status {
    const Value object = TRY(parse_listed(item));
    if (rulebook.has_defaults_for(name_of(object), to_labels(object["metadata"]["labels"])))
      names.insert(name_of(object));
    return {};
  };
  TRY(in_context(
      "listing namespaces",
      list(client,
           {.collection = Collection(resources::kNamespaces), .wants_only_metadata = true, .mask = with_labels()},
           {.on_start = [] {}, .on_item = take_namespace})));
  if (rulebook.discovery().find(kRetentionPolicies.full_name()) == nullptr && rulebook.discovery().failed.empty())
    return names;
  TRY(in_context("listing " + kRetentionPolicies.full_name(),
                 for_each_metadata(client, to_api_resource(kRetentionPolicies), "",
                                   [&](const Value& metadata) { names.insert(metadata["namespace"].text); })));
  return names;
}

Status NamespacePlan::fill(Client& client, const Rulebook& rulebook, const std::string& namespace_name,
                           std::optional<std::size_t> limit, const PlanView& view) {
  auto labels = labels_of_namespace(client, namespace_name);
  is_gone = !labels && labels.error().is_not_found();
  if (is_gone) return {};
  rules = rulebook.rules_for(namespace_name, TRY(std::move(labels)), of_the_team);
  if (rules.policy.rules.empty()) return {};
  scan = TRY(scan_namespace(client, rulebook.discovery(), rules.policy, namespace_name, limit));
  reports = report_rules(scan, rules.policy.preview_limit, view);
  return {};
}

}  // namespace inforce::gc
