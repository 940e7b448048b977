#include "areas/rollout/check/traffic/objects.h"

#include <fmt/ranges.h>

#include <set>

#include "areas/rollout/api/fields.h"
#include "kube/client/api.h"

namespace inforce::rollout {
namespace {

Mask judged_routes_mask() {
  Mask mask = Mask::of_identity();
  mask.keep({"metadata"}, {"generation", "creationTimestamp"});
  mask.keep({"metadata", "annotations"}).room = Room::kLarge;
  mask.keep({"spec"}).room = Room::kLarge;
  mask.keep({"status", "parents"});
  return mask;
}

// Without the copy that kubectl keeps there, which doubles its size.
ApiResult<std::vector<Value>> list_lean(Client& client, const Resource& resource, const std::string& namespace_name) {
  return list_as<Value>(
      client, {.collection = Collection(resource, namespace_name), .mask = judged_routes_mask()}, [](Value object) {
        object.ensure("metadata").ensure("annotations").erase("kubectl.kubernetes.io/last-applied-configuration");
        return object;
      });
}

ApiResult<NamespacesTraffic> list_in(Client& client, const std::string& namespace_name,
                                     std::span<const DeclaredTraffic* const> all) {
  NamespacesTraffic objects{TRY(list_lean(client, resources::kServices, namespace_name))};
  std::set<std::string> services;
  std::map<std::string, std::set<std::string>> hashes;  // by their label
  for (const DeclaredTraffic* declared : all) {
    // Any other text could change a selector's meaning.
    for (const std::string& name : {declared->stable_service, declared->canary_service}) {
      if (declared->is_split && is_a_dns_name(name, 63)) services.insert(name);
    }
    for (const std::string& hash : {declared->stable_hash, declared->canary_hash}) {
      if (declared->is_split && is_a_dns_name(hash, 63)) hashes[declared->hash_label].insert(hash);
    }
  }
  if (services.empty()) return objects;
  objects.slices =
      TRY(Api<Slice>(client, namespace_name)
              .list({.label_selector = fmt::format("{} in ({})", kServiceNameLabel, fmt::join(services, ","))}));
  for (const auto& [label, values] : hashes) {
    const ListQuery query{.label_selector = fmt::format("{} in ({})", label, fmt::join(values, ",")),
                          .mask = with_labels()};
    for (const Value& pod : TRY(Api<>(client, resources::kPods, namespace_name).list(query)))
      objects.pods.emplace(pod["metadata"]["uid"].text, to_labels(pod["metadata"]["labels"]));
  }
  return objects;
}

}  // namespace

TrafficObjects list_traffic(Client& client, const std::multimap<std::string, DeclaredTraffic>& declared,
                            const std::string& routes_in, const std::string& fallback) {
  TrafficObjects objects;
  std::map<std::string, std::vector<const DeclaredTraffic*>> by_namespace;
  for (const auto& [namespace_name, one] : declared) by_namespace[namespace_name].push_back(&one);
  for (const auto& [namespace_name, all] : by_namespace)
    objects.namespaces.emplace(namespace_name, list_in(client, namespace_name, all));
  const auto list_routes = [&](const Resource& resource, auto names) -> ApiResult<std::vector<Value>> {
    if (std::ranges::all_of(declared, [&](const auto& entry) { return (entry.second.*names).empty(); })) return {};
    auto listed = list_lean(client, resource, routes_in);
    if (listed || !listed.error().is_forbidden() || fallback == routes_in) return listed;
    objects.has_every_route = false;
    return list_lean(client, resource, fallback);
  };
  objects.http_routes = list_routes(resources::kHttpRoutes, &DeclaredTraffic::http_routes);
  objects.ingresses = list_routes(resources::kIngresses, &DeclaredTraffic::ingresses);
  return objects;
}

const Value* find_named(const std::vector<Value>& objects, std::string_view namespace_name, std::string_view name) {
  const auto found = std::ranges::find_if(objects, [&](const Value& object) {
    return name_of(object) == name && object["metadata"]["namespace"].text == namespace_name;
  });
  return found == objects.end() ? nullptr : &*found;
}

}  // namespace inforce::rollout
