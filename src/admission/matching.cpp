#include "admission/matching.h"

#include <algorithm>

#include "base/text.h"

namespace inforce::admission {
namespace {

std::pair<std::string_view, std::string_view> split_subresource(std::string_view name) {
  const auto slash = name.find('/');
  return {name.substr(0, slash), slash == std::string_view::npos ? "" : name.substr(slash + 1)};
}

}  // namespace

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

bool is_exempt(const ApiResource& resource, RuleKind kind) {
  if (has_webhooks(kind)) return resource.group == kGroup;
  return (resource.group == kGroup && contains(resource.name, "admissionpolic")) ||
         is_among(resource.group, {"authentication.k8s.io", "authorization.k8s.io"});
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

std::string what_excludes(const Match& match, const Write& write) {
  if (!rules_cover(match, write.resource, write.operation))
    return fmt::format("its rules, which don't cover {} of {}", write.operation, write.resource.name);
  if (write.namespace_labels && !match.namespaces.matches(*write.namespace_labels))
    return "its namespaceSelector " + match.namespaces.text();
  if (write.object_labels && !match.objects.matches(*write.object_labels))
    return "its objectSelector " + match.objects.text();
  return "";
}

}  // namespace inforce::admission
