#include "areas/gc/plan/scan.h"

#include <algorithm>
#include <map>
#include <set>

#include "areas/gc/plan/served.h"
#include "base/text.h"
#include "kube/client/api.h"
#include "kube/client/objects.h"

namespace inforce::gc {
namespace {

// Beyond this many namespaces, one list of them all is cheaper.
constexpr std::size_t kMostSeparateLists = 20;
// One process serves every namespace, so none may fill its memory. An object counts once for each rule.
constexpr std::size_t kMostItemsOfANamespace = 100'000;

Result<std::set<std::string>> namespaces_of(Client& client, const RetentionRule& rule,
                                            std::vector<std::string>& warnings) {
  for (const std::string& name : rule.namespaces) {
    const auto found = labels_of_namespace(client, name);
    if (!found && found.error().is_not_found()) warnings.push_back("no namespace is named " + name);
  }
  if (!rule.namespaces.empty()) return std::set(rule.namespaces.begin(), rule.namespaces.end());
  const auto names =
      TRY(list_as<std::string>(client, {Collection(resources::kNamespaces), rule.namespace_selector.text()},
                               [](const Value& object) { return name_of(object); }));
  if (names.empty()) warnings.emplace_back("namespaceSelector matches no namespace");
  return std::set(names.begin(), names.end());
}

struct Reader {
  RulePlan* plan;
  std::set<std::string> namespaces;
};

Status read_resource(Client& client, const ApiResource& resource, const std::vector<Reader>& readers, Time now,
                     std::size_t& room) {
  const std::string name = full_name_of(resource);
  std::vector<const RetentionRule*> rules;
  std::set<std::string> places;
  for (const Reader& reader : readers) {
    rules.push_back(reader.plan->rule);
    places.insert(reader.namespaces.begin(), reader.namespaces.end());
  }
  Mask mask = mask_for_items(rules);
  for (const RetentionRule* rule : rules) keep_what_tells_the_end(name, rule, mask);
  const bool is_by_label =
      std::ranges::any_of(rules, [](const RetentionRule* rule) { return rule->namespaces.empty(); });
  if (is_by_label && places.size() > kMostSeparateLists) places = {""};

  const auto take = [&](JsonView text) -> Status {
    const Value object = TRY(parse_listed(text));
    const Value& metadata = object["metadata"];
    if (metadata["uid"].text.empty() || metadata["resourceVersion"].text.empty())
      return fail("an object has no uid or resourceVersion, so it can't be deleted safely");
    for (const auto& [plan, namespaces] : readers) {
      const RetentionRule& rule = *plan->rule;
      const bool may_match = rule.selector.is_empty() || rule.selector.matches(to_labels(metadata["labels"])) ||
                             (!trouble_with(object).empty() && !metadata["labels"].is_set());
      if (!namespaces.contains(metadata["namespace"].text) || !may_match) continue;
      if (room-- == 0)
        return fail("the rules cover more than {} objects; `inforce gc run` can work them off", kMostItemsOfANamespace);
      plan->items.push_back(Item::of(object, rule, ending_of(name, &rule, object), now));
    }
    return {};
  };
  for (const std::string& place : places) {
    const auto start_over = [&] {
      for (const Reader& reader : readers)
        room += std::erase_if(reader.plan->items,
                              [&](const Item& item) { return place.empty() || item.namespace_name == place; });
    };
    const ListQuery query{.collection = Collection(resource.resource(), place),
                          .label_selector = rules.size() == 1 ? rules[0]->selector.text() : "",
                          .mask = mask};
    TRY(in_context("listing " + name, list(client, query, {.on_start = start_over, .on_item = take})));
  }
  return {};
}

struct Entry {
  std::size_t rule;
  Item* item;
};

bool may_go(const Entry& entry) { return entry.item->fate >= Fate::kEligible; }

// The age and the group of one that is left to its controller say nothing of that controller.
bool is_meant_to_stay(const Item& item, const RetentionRule& rule) {
  if (!item.held_by.empty()) return true;
  if (item.is_terminating) return false;
  const bool is_kept_for_now = item.fate == Fate::kYoung || item.fate == Fate::kLatestPerGroup;
  return item.fate == Fate::kActive || (is_kept_for_now && (!item.is_controlled || rule.takes_controlled));
}

// What a rule keeps must not go with an owner, however far up that is.
void hold_owners_of_kept(const Scan& scan, const Family& family, const std::vector<Entry>& entries) {
  std::vector<std::string> held;
  std::map<std::string, const RetentionRule*> holders;
  for (const auto& [rule, item] : entries) {
    if (is_meant_to_stay(*item, *scan.plans[rule].rule) && holders.emplace(item->uid, scan.plans[rule].rule).second)
      held.push_back(item->uid);
  }
  const Family::Reached owners = family.owners_of(held);
  for (const auto& [rule, item] : entries) {
    if (owners.contains(item->uid)) item->holds_a_dependant = holders.at(owners.at(item->uid));
  }
}

void hold_in_namespace(Client& client, Scan& scan, const std::string& place, std::vector<Entry> entries) {
  std::vector<std::string> roots;
  std::set<std::size_t> rules;
  std::set<std::string> resources;
  for (const Entry& entry : entries) {
    resources.insert(full_name_of(scan.resources[entry.rule]));
    if (!may_go(entry)) continue;
    roots.push_back(entry.item->uid);
    rules.insert(entry.rule);
  }
  if (roots.empty()) return;
  Relatives relatives(client, *scan.catalog, place, std::move(roots), std::move(resources));
  const Status seen = relatives.read();
  for (const std::size_t rule : rules) {
    BlindSpots& spots = scan.blind_spots[rule];
    if (!seen) spots.unseen.push_back(fmt::format("nothing goes in {}: {}", place, seen.error().message));
    for (const ApiResource* resource : relatives.forbidden())
      spots.missing_rights.insert(fmt::format("list {} in {}", full_name_of(*resource), place));
  }
  hold_owners_of_kept(scan, relatives.family(), entries);
  std::erase_if(entries, std::not_fn(&may_go));
  const Holds& holds = relatives.holds();
  for (const auto& [rule, item] : entries) {
    if (!seen) {
      item->held_by = "its owners and dependants could not all be seen: " + seen.error().message;
    } else if (holds.contains(item->uid)) {
      item->held_by = holds.at(item->uid).why;
      item->waits_for_another = !holds.at(item->uid).is_meant;
    }
  }
  if (seen) scan.relatives.emplace(place, std::move(relatives));
}

void hold_for_relatives(Client& client, Scan& scan) {
  scan.blind_spots.resize(scan.plans.size());
  std::map<std::string, std::vector<Entry>> by_namespace;
  for (std::size_t rule = 0; rule < scan.plans.size(); ++rule) {
    for (Item& item : scan.plans[rule].items) by_namespace[item.namespace_name].push_back({rule, &item});
  }
  for (auto& [place, entries] : by_namespace) hold_in_namespace(client, scan, place, std::move(entries));
}

// `only` is the one namespace of all the rules, or "".
Result<Scan> read_and_decide(Client& client, Discovery discovery, const Policy& policy, const std::string& only,
                             std::optional<std::size_t> limit) {
  Scan result;
  result.catalog = std::make_unique<Catalog>();
  result.catalog->discovery = std::move(discovery);
  // The earlier clock, and the time before the lists, both err toward keeping.
  result.time = std::min(client.now(), wall_clock());
  for (const RetentionRule& rule : policy.rules) {
    result.resources.push_back(TRY(resource_of(result.catalog->discovery, rule)));
    result.catalog->rules.emplace(full_name_of(result.resources.back()), &rule);
    result.plans.push_back({&rule});
  }
  result.warnings.resize(policy.rules.size());
  std::map<std::string, std::pair<const ApiResource*, std::vector<Reader>>> by_resource;
  for (std::size_t index = 0; index < policy.rules.size(); ++index) {
    auto& [resource, readers] = by_resource[full_name_of(result.resources[index])];
    if (resource != nullptr && resource->version != result.resources[index].version)
      return fail("{}: another rule names another version of this resource", policy.rules[index].where);
    resource = &result.resources[index];
    Reader& reader = readers.emplace_back(Reader{&result.plans[index], {only}});
    if (only.empty()) reader.namespaces = TRY(namespaces_of(client, policy.rules[index], result.warnings[index]));
  }
  std::size_t room = only.empty() ? SIZE_MAX : kMostItemsOfANamespace;
  for (const auto& [name, entry] : by_resource)
    TRY(read_resource(client, *entry.first, entry.second, result.time, room));
  decide(result.plans, result.time, limit);
  hold_for_relatives(client, result);
  if (client.loop().is_interrupted()) return fail("interrupted");
  decide(result.plans, result.time, limit);
  for (std::size_t index = 0; index < result.plans.size(); ++index)
    std::ranges::move(warnings_on(result.plans[index], result.time), std::back_inserter(result.warnings[index]));
  return result;
}

}  // namespace

Result<Cluster> identify_cluster(Client& client, const std::vector<std::string>& pins) {
  Cluster cluster{client.config().endpoint.server.text()};
  const auto system = Api<>(client, resources::kNamespaces).get("kube-system");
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
  return read_and_decide(client, TRY(discover(client)), policy, "", limit);
}

Result<Scan> scan_namespace(Client& client, const Discovery& discovery, const Policy& policy,
                            const std::string& namespace_name, std::optional<std::size_t> limit) {
  return read_and_decide(client, discovery, policy, namespace_name, limit);
}

ApiResult<void> for_each_metadata(Client& client, const ApiResource& resource, const std::string& namespace_name,
                                  const std::function<void(const Value&)>& visit) {
  const auto take = [&](JsonView text) -> Status {
    visit(TRY(parse_listed(text))["metadata"]);
    return {};
  };
  return list(client,
              {.collection = Collection(resource.resource(), namespace_name),
               .wants_only_metadata = true,
               .mask = mask_for_marks()},
              {.on_start = [] {}, .on_item = take});
}

}  // namespace inforce::gc
