#include "kube/client/matching.h"

#include <algorithm>

#include "base/text.h"

namespace inforce {
namespace {

std::pair<std::string_view, std::string_view> split_subresource(std::string_view name) {
  const auto slash = name.find('/');
  return {name.substr(0, slash), slash == std::string_view::npos ? "" : name.substr(slash + 1)};
}

std::vector<ResourceRule> read_resource_rules(const Value& list) {
  std::vector<ResourceRule> rules;
  rules.reserve(list.children.size());
  for (const Value& rule : list.children) {
    rules.push_back({rule["apiGroups"].texts(), rule["apiVersions"].texts(), rule["resources"].texts(),
                     rule["operations"].texts(), rule["scope"].text, !is_blank(rule["resourceNames"])});
  }
  return rules;
}

}  // namespace

Match read_match(const Value& holder, std::string_view rules_field, const Value& conditions) {
  return {read_resource_rules(holder[rules_field]),
          read_resource_rules(holder["excludeResourceRules"]),
          Selector::of(holder["namespaceSelector"]),
          Selector::of(holder["objectSelector"]),
          holder["matchPolicy"].text == "Exact",
          conditions.children.size(),
          std::ranges::any_of(conditions.children,
                              [](const Value& one) { return trim(one["expression"].text) == "false"; })};
}

Webhook read_webhook(const Value& entry) {
  const Value& config = entry["clientConfig"];
  Webhook webhook{.name = entry["name"].text,
                  .match = read_match(entry, "rules", entry["matchConditions"]),
                  .address = config["url"].text,
                  .ca_bundle = config["caBundle"].text,
                  .fails_open = entry["failurePolicy"].text == "Ignore"};
  if (const Value& service = config["service"]; service.is_set()) {
    webhook.service = {service["namespace"].text, service["name"].text};
    webhook.port = service["port"].is_set() ? service["port"].text : "443";
    webhook.address = fmt::format("{}:{}{}", webhook.service->text(), webhook.port, service["path"].text);
  }
  return webhook;
}

bool covers(const std::vector<std::string>& patterns, std::string_view name) {
  return is_among("*", patterns) || is_among(name, patterns);
}

bool covers_resource(std::string_view pattern, std::string_view name) {
  const auto [wanted, wanted_part] = split_subresource(pattern);
  const auto [resource, part] = split_subresource(name);
  return (wanted == "*" || wanted == resource) && (wanted_part == "*" || wanted_part == part);
}

bool covers_scope(const ResourceRule& rule, const ApiResource& resource) {
  return rule.scope != (resource.is_namespaced ? "Cluster" : "Namespaced");
}

bool rules_cover(const Match& match, const ApiResource& resource, std::string_view operation) {
  const auto names_it = [&](const ResourceRule& rule) {
    return covers(rule.operations, operation) && covers(rule.groups, resource.group) && covers_scope(rule, resource) &&
           (!match.is_exact || covers(rule.versions, resource.version)) &&
           std::ranges::any_of(rule.resources,
                               [&](const std::string& pattern) { return covers_resource(pattern, resource.name); });
  };
  return std::ranges::any_of(match.rules, names_it) &&
         std::ranges::none_of(match.excluded,
                              [&](const ResourceRule& rule) { return !rule.names_objects && names_it(rule); });
}

std::string what_excludes(const Match& match, const Attributes& write) {
  if (!rules_cover(match, write.resource, write.operation))
    return fmt::format("its rules, which don't cover {} of {}", write.operation, write.resource.name);
  if (match.is_switched_off) return "its matchCondition `false`";
  if (write.namespace_labels && !match.namespaces.matches(*write.namespace_labels))
    return "its namespaceSelector " + match.namespaces.text();
  if (write.object_labels && !match.objects.matches(*write.object_labels))
    return "its objectSelector " + match.objects.text();
  return "";
}

}  // namespace inforce
