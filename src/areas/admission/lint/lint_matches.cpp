// The checks on what a rule matches.
#include <fmt/format.h>

#include <algorithm>

#include "areas/admission/checks.h"
#include "areas/admission/lint/lint.h"
#include "base/text.h"
#include "kube/client/matching.h"

namespace inforce::admission {
namespace {

bool is_served(const Discovery& discovery, RuleKind kind, const ResourceRule& rule, const std::string& pattern) {
  return std::ranges::any_of(discovery.resources, [&](const ApiResource& resource) {
    return covers(rule.groups, resource.group) && covers(rule.versions, resource.version) &&
           covers_scope(rule, resource) && covers_resource(pattern, resource.name) && !is_exempt(resource, kind);
  });
}

std::string failed_group_of(const Discovery& discovery, const ResourceRule& rule) {
  for (const auto& [group_version, cause] : discovery.failed) {
    const auto parts = split(group_version, '/');
    if (covers(rule.groups, parts.size() > 1 ? parts.front() : ""))
      return fmt::format("{} can't be discovered: {}", group_version, cause);
  }
  return "";
}

std::string describe(const ResourceRule& rule, const std::vector<std::string>& resources) {
  std::vector<std::string> groups = rule.groups;
  std::ranges::replace(groups, std::string(), std::string("the core group"));
  return fmt::format("{} in {}, version {}{}", fmt::join(resources, ", "), fmt::join(groups, " or "),
                     fmt::join(rule.versions, " or "),
                     rule.scope == "Cluster" || rule.scope == "Namespaced" ? ", scope " + rule.scope : "");
}

// A namespaceSelector doesn't apply to other cluster-scoped objects.
bool depends_on_namespaces(const ClusterState& cluster, const Match& match) {
  if (!cluster.discovery) return true;
  return std::ranges::none_of(cluster.discovery->resources, [&](const ApiResource& resource) {
    return !resource.is_namespaced && !resource.name.starts_with("namespaces") && resource.group != kGroup &&
           (rules_cover(match, resource, "CREATE") || rules_cover(match, resource, "UPDATE") ||
            rules_cover(match, resource, "DELETE"));
  });
}

}  // namespace

bool overlap(const Discovery& discovery, const Match& one, const Match& other) {
  return std::ranges::any_of(discovery.resources, [&](const ApiResource& resource) {
    return std::ranges::any_of(std::array{"CREATE", "UPDATE", "DELETE", "CONNECT"}, [&](const char* operation) {
      return rules_cover(one, resource, operation) && rules_cover(other, resource, operation);
    });
  });
}

void lint_resources(const Remarks& remarks, const Match& match) {
  const auto& discovery = remarks.cluster.discovery;
  if (!discovery) {
    remarks.add(kResources, Conclusion::unknown(),
                "the cluster's resources can't be discovered: " + discovery.error().message);
    return;
  }
  std::vector<std::string> absent;
  std::string untold;
  for (const ResourceRule& rule : match.rules) {
    std::vector<std::string> names = rule.resources;
    std::erase_if(names,
                  [&](const std::string& name) { return is_served(*discovery, remarks.rule.id.kind, rule, name); });
    // Rules list subresources ahead of the release that brings them.
    if (names.size() < rule.resources.size())
      std::erase_if(names, [](const std::string& name) { return contains(name, "/") && !name.ends_with("/*"); });
    if (names.empty()) continue;
    const std::string failed = failed_group_of(*discovery, rule);
    if (failed.empty()) absent.push_back(describe(rule, names));
    if (!failed.empty()) untold = failed;
  }
  if (match.rules.empty()) {
    remarks.add_with_edit(kResources, Conclusion::warning(), "it has no rules, so it matches nothing");
  } else if (!absent.empty()) {
    remarks.add_with_edit(kResources, Conclusion::warning(),
                          fmt::format("no request can match {}", fmt::join(absent, "; nor ")));
  } else if (!untold.empty()) {
    remarks.add(kResources, Conclusion::unknown(), untold);
  } else if (!match.excluded.empty() && !overlap(*discovery, match, match)) {
    remarks.add_with_edit(kResources, Conclusion::warning(), "its excludeResourceRules leave nothing of its rules");
  } else {
    remarks.confirm(kResources, "the API server's discovery", "the resources that it names exist");
  }
}

void lint_subresources(const Remarks& remarks, const std::vector<const Match*>& matches) {
  const auto& discovery = remarks.cluster.discovery;
  const ApiResource* pods = discovery ? discovery->find("pods") : nullptr;
  if (pods == nullptr) return;
  const bool guards_pods = rules_cover(*matches[0], *pods, "UPDATE") ||
                           (!mutates(remarks.rule.id.kind) && rules_cover(*matches[0], *pods, "CREATE"));
  if (!guards_pods) return;
  std::vector<std::string> missed;
  for (const char* name : {"pods/ephemeralcontainers", "pods/resize"}) {
    const ApiResource* part = discovery->find(name);
    if (part != nullptr &&
        std::ranges::none_of(matches, [&](const Match* match) { return rules_cover(*match, *part, "UPDATE"); }))
      missed.emplace_back(name);
  }
  if (missed.empty()) {
    remarks.confirm(kSubresources, "its rules", "it covers the subresources that change a pod's containers");
  } else {
    remarks.add_with_edit(kSubresources, Conclusion::warning(),
                          fmt::format("it covers pods but not UPDATE of {}, so a pod can be changed behind its back",
                                      fmt::join(missed, " or ")));
  }
}

Result<std::string> why_selectors_match_nothing(const ClusterState& cluster, const Match& match) {
  if (match.is_switched_off) return std::string("one of its matchConditions is `false`, so it matches nothing");
  if (match.objects.contradicts_itself())
    return fmt::format("its objectSelector {} contradicts itself", match.objects.text());
  if (match.namespaces.is_empty() || !depends_on_namespaces(cluster, match)) return std::string();
  if (match.namespaces.contradicts_itself())
    return fmt::format("its namespaceSelector {} contradicts itself", match.namespaces.text());
  if (!cluster.namespaces) return tl::unexpected<Error>(cluster.namespaces.error());
  if (std::ranges::any_of(*cluster.namespaces,
                          [&](const auto& entry) { return match.namespaces.matches(entry.second); }))
    return std::string();
  return fmt::format("its namespaceSelector {} matches no namespace", match.namespaces.text());
}

void report_selectors(const Remarks& remarks, const Result<std::string>& why_nothing) {
  if (!why_nothing) {
    remarks.add(kSelector, Conclusion::unknown(), why_nothing.error().message);
  } else if (why_nothing->empty()) {
    remarks.confirm(kSelector, "its selectors, and the namespaces' labels", "its selectors can match");
  } else {
    remarks.add_with_edit(kSelector, Conclusion::warning(), *why_nothing);
  }
}

}  // namespace inforce::admission
