#include "gc/dependants.h"

#include "gc/scan.h"

namespace inforce::gc {

ApiResult<Dependants> find_dependants(Client& client, const Discovery& discovery, const ApiResource& resource,
                                      const std::vector<const Item*>& roots) {
  Dependants found;
  const KnownKind* kind = known_kind(full_name_of(resource));
  if (kind == nullptr || roots.empty()) return found;
  std::set<std::string> namespaces;
  std::unordered_map<std::string, const Item*> root_of;
  for (const Item* root : roots) {
    namespaces.insert(root->namespace_name);
    root_of.emplace(root->uid, root);
  }
  // Each resource's owners are the roots, or among the resources before it.
  for (const std::string& name : kind->dependants) {
    const ApiResource* dependant = discovery.find(name);
    if (dependant == nullptr) continue;
    Uids own;
    const auto take = [&](const Node& metadata) {
      for (const Node& owner : metadata["ownerReferences"].children) {
        if (!root_of.contains(owner["uid"].text)) continue;
        const Item* root = root_of.at(owner["uid"].text);
        own.insert(metadata["uid"].text);
        root_of.emplace(metadata["uid"].text, root);
        if (is_marked_to_keep(metadata))
          found.kept_roots.emplace(root->uid, dependant->kind + " " + metadata["name"].text);
      }
    };
    bool may_list = true;
    for (const std::string& place : namespaces) {
      const auto listed = for_each_metadata(client, *dependant, place, take);
      if (!listed && !listed.error().is_forbidden())
        return tl::unexpected(in_context("listing " + name, listed).error());
      may_list = may_list && listed;
    }
    found.by_resource.emplace_back(dependant, may_list ? std::optional(std::move(own)) : std::nullopt);
  }
  return found;
}

}  // namespace inforce::gc
