#include "gc/scan.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "client/objects.h"
#include "gc/dependants.h"

namespace inforce::gc {
namespace {

// Beyond this many namespaces, one list of them all is cheaper.
constexpr std::size_t kMostSeparateLists = 20;

Result<ApiResource> resolve(const Discovery& discovery, const Rule& rule) {
  const ApiResource* resource = discovery.find(rule.resource);
  if (resource == nullptr) {
    return fail("{}: the cluster serves no resource named {}{}", rule.where, quote(rule.resource),
                discovery.failed.empty()
                    ? ""
                    : fmt::format(", unless in {}, which can't be discovered", discovery.failed.begin()->first));
  }
  const std::string name = full_name_of(*resource);
  for (const ApiResource& other : discovery.resources) {
    if (!contains(rule.resource, ".") && !resource->group.empty() && other.name == resource->name &&
        other.group != resource->group)
      return fail("{}: {} could be {} or {}; give its group", rule.where, quote(rule.resource), name,
                  full_name_of(other));
  }
  if (!resource->is_namespaced || !is_among("delete", resource->verbs))
    return fail("{}: {} are not objects of a namespace that can be deleted", rule.where, name);
  if (!rule.finish && known_kind(name) == nullptr)
    return fail("{}: when {} have finished is not known; say so under finished", rule.where, name);
  return *resource;
}

Result<std::set<std::string>> namespaces_of(Client& client, const Rule& rule, std::vector<std::string>& warnings) {
  for (const std::string& name : rule.namespaces) {
    const auto found = labels_of_namespace(client, name);
    if (!found && found.error().is_not_found()) warnings.push_back("no namespace is named " + name);
  }
  if (!rule.namespaces.empty()) return std::set(rule.namespaces.begin(), rule.namespaces.end());
  const auto names =
      TRY(list_as<std::string>(client, {"/api/v1/namespaces", rule.namespace_selector.text()}, &name_of));
  if (names.empty()) warnings.emplace_back("namespaceSelector matches no namespace");
  return std::set(names.begin(), names.end());
}

struct Reader {
  RulePlan* plan;
  std::set<std::string> namespaces;
};

Status read_resource(Client& client, const ApiResource& resource, const std::vector<Reader>& readers) {
  const KnownKind* kind = known_kind(full_name_of(resource));
  std::vector<const Rule*> rules;
  std::set<std::string> places;
  for (const Reader& reader : readers) {
    rules.push_back(reader.plan->rule);
    places.insert(reader.namespaces.begin(), reader.namespaces.end());
  }
  Mask mask = mask_for_items(rules);
  for (const Rule* rule : rules) {
    if (rule->finish) keep_what_it_reads(*rule->finish, mask);
  }
  for (const auto& path : kind != nullptr ? kind->paths : decltype(kind->paths)()) mask.keep(path);
  const bool is_by_label = std::ranges::any_of(rules, [](const Rule* rule) { return rule->namespaces.empty(); });
  if (is_by_label && places.size() > kMostSeparateLists) places = {""};

  const auto take = [&](JsonView text) -> Status {
    const Node object = TRY(parse_parts(text, mask));
    const Node& metadata = object["metadata"];
    if (metadata["uid"].text.empty() || metadata["resourceVersion"].text.empty())
      return fail("an object has no uid or resourceVersion, so it can't be deleted safely");
    for (const auto& [plan, namespaces] : readers) {
      const Rule& rule = *plan->rule;
      if (!namespaces.contains(metadata["namespace"].text) ||
          (!rule.selector.is_empty() && !rule.selector.matches(to_labels(metadata["labels"]))))
        continue;
      plan->items.push_back(
          Item::of(object, rule, rule.finish ? ending_of(object, *rule.finish) : kind->ending_of(object)));
    }
    return {};
  };
  for (const std::string& place : places) {
    const auto start_over = [&] {
      for (const Reader& reader : readers)
        std::erase_if(reader.plan->items,
                      [&](const Item& item) { return place.empty() || item.namespace_name == place; });
    };
    const ListQuery query{TRY(resource.path(place)), rules.size() == 1 ? rules[0]->selector.text() : ""};
    TRY(in_context("listing " + full_name_of(resource),
                   list(client, query, {.on_start = start_over, .on_item = take})));
  }
  return {};
}

Status hold_owners_of_kept(Client& client, const Discovery& discovery, const ApiResource& resource, RulePlan& plan) {
  std::vector<const Item*> eligible;
  for (const Item& item : plan.items) {
    if (item.fate >= Fate::kEligible) eligible.push_back(&item);
  }
  const Dependants found = TRY(find_dependants(client, discovery, resource, eligible));
  for (Item& item : plan.items) {
    if (const auto kept = found.kept_roots.find(item.uid); kept != found.kept_roots.end())
      item.held_by = fmt::format("its {} is marked {}", kept->second, kKeepAnnotation);
  }
  return {};
}

}  // namespace

std::string full_name_of(const ApiResource& resource) {
  return resource.group.empty() ? resource.name : resource.name + "." + resource.group;
}

Result<Cluster> identify_cluster(Client& client, const std::vector<std::string>& pins) {
  Cluster cluster{client.config().endpoint.server.text()};
  const auto system = get_object(client, "/api/v1/namespaces/kube-system");
  const bool is_pinned = std::ranges::any_of(pins, [](const std::string& pin) { return !pin.empty(); });
  if (!system && (is_pinned || !system.error().is_forbidden()))
    return fail("which cluster this is can't be told: {}", system.error().message);
  if (system) cluster.uid = (*system)["metadata"]["uid"].text;
  for (const std::string& pin : pins) {
    if (!pin.empty() && pin != cluster.uid)
      return fail("the policy is pinned to the cluster {}, but {} is {}", pin, cluster.server, cluster.uid);
  }
  return cluster;
}

Result<Scan> scan(Client& client, const Policy& policy, std::optional<std::size_t> limit) {
  Scan result{.discovery = TRY(discover(client))};
  // The earlier clock, and the time before the lists, both err toward keeping.
  result.time = std::min(client.now(), wall_clock());
  for (const Rule& rule : policy.rules) {
    result.resources.push_back(TRY(resolve(result.discovery, rule)));
    result.plans.push_back({&rule});
  }
  result.warnings.resize(policy.rules.size());
  std::map<std::string, std::pair<const ApiResource*, std::vector<Reader>>> by_resource;
  for (std::size_t index = 0; index < policy.rules.size(); ++index) {
    auto& [resource, readers] = by_resource[full_name_of(result.resources[index])];
    if (resource != nullptr && resource->version != result.resources[index].version)
      return fail("{}: another rule names another version of this resource", policy.rules[index].where);
    resource = &result.resources[index];
    readers.push_back({&result.plans[index], TRY(namespaces_of(client, policy.rules[index], result.warnings[index]))});
  }
  for (const auto& [name, entry] : by_resource) TRY(read_resource(client, *entry.first, entry.second));
  decide(result.plans, result.time, limit);
  for (std::size_t index = 0; index < result.plans.size(); ++index)
    TRY(hold_owners_of_kept(client, result.discovery, result.resources[index], result.plans[index]));
  decide(result.plans, result.time, limit);
  for (std::size_t index = 0; index < result.plans.size(); ++index)
    std::ranges::move(warnings_on(result.plans[index], result.time), std::back_inserter(result.warnings[index]));
  return result;
}

ApiResult<void> for_each_metadata(Client& client, const ApiResource& resource, const std::string& namespace_name,
                                  const std::function<void(const Node&)>& visit) {
  Mask mask;
  for (const char* key : {"namespace", "name", "uid", "finalizers", "deletionTimestamp"}) mask.keep({"metadata", key});
  mask.keep({"metadata", "ownerReferences", "uid"});
  for (const char* map : {"annotations", "labels"}) mask.keep({"metadata", map, std::string(kKeepAnnotation)});
  const auto take = [&](JsonView text) -> Status {
    visit(TRY(parse_parts(text, mask))["metadata"]);
    return {};
  };
  return list(client, {.path = TRY(as_api_result(resource.path(namespace_name))), .wants_only_metadata = true},
              {.on_start = [] {}, .on_item = take});
}

}  // namespace inforce::gc
