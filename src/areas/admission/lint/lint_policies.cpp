// The checks on policies and their bindings.
#include <fmt/format.h>

#include <algorithm>

#include "areas/admission/checks.h"
#include "areas/admission/lint/lint.h"
#include "base/text.h"

namespace inforce::admission {
namespace {

std::vector<std::string> namespaces_without(const Remarks& remarks, const Rule& policy,
                                            const std::set<std::string>& having) {
  std::vector<std::string> lacking;
  if (!remarks.cluster.namespaces) return lacking;
  const Selector selector = policy.match.namespaces & remarks.rule.match.namespaces;
  for (const auto& [name, labels] : *remarks.cluster.namespaces) {
    if (selector.matches(labels) && !having.contains(name)) lacking.push_back(name);
  }
  return lacking;
}

void lint_action(const Remarks& remarks, const Rule* policy) {
  const auto actions = remarks.rule.spec()["validationActions"].texts();
  if (only_warns(remarks.rule)) {
    remarks.add_with_edit(
        kAction, Conclusion::warning(),
        fmt::format("its validationActions are only {}, so what breaks the policy is stored all the same",
                    fmt::join(actions, " and ")));
  } else if (policy != nullptr && policy->spec()["validations"].children.empty()) {
    remarks.add(kAction, Conclusion::warning(), "its policy has no validations, so there is nothing to deny");
  } else {
    remarks.confirm(kAction, "spec.validationActions", "it denies");
  }
}

// Whether each of the two names the objects that it is for, and no name is in both.
bool name_other_objects(const Rule& binding, const Rule& policy) {
  const auto& theirs = policy.spec()["matchConstraints"]["resourceRules"].children;
  const auto& ours = binding.spec()["matchResources"]["resourceRules"].children;
  std::set<std::string> names;
  for (const Value& rule : theirs) {
    if (is_blank(rule["resourceNames"])) return false;
    for (const Value& name : rule["resourceNames"].children) names.insert(name.text);
  }
  const auto is_shared = [&](const Value& name) { return names.contains(name.text); };
  return !ours.empty() && std::ranges::none_of(ours, [&](const Value& rule) {
    return is_blank(rule["resourceNames"]) || std::ranges::any_of(rule["resourceNames"].children, is_shared);
  });
}

// A request must match both the binding and its policy. What is wrong with the policy alone is said of the policy.
void lint_binding_match(const Remarks& remarks, const Rule* policy) {
  const ClusterState& cluster = remarks.cluster;
  Match match = policy != nullptr ? match_of_binding(remarks.rule, *policy) : remarks.rule.match;
  const bool has_rules = !remarks.rule.match.rules.empty();
  const bool policy_matches =
      policy != nullptr && cluster.discovery && overlap(*cluster.discovery, policy->match, policy->match);
  if (policy_matches &&
      (!overlap(*cluster.discovery, match, policy->match) || name_other_objects(remarks.rule, *policy))) {
    remarks.add_with_edit(kResources, Conclusion::warning(), "no request can match both its rules and its policy's");
  } else if (has_rules) {
    lint_resources(remarks, match);
    if (policy_matches &&
        rules_cover(policy->match, {.version = "v1", .name = "pods/ephemeralcontainers", .is_namespaced = true},
                    "UPDATE"))
      lint_subresources(remarks, {&match});
  }
  if (policy != nullptr && why_selectors_match_nothing(cluster, policy->match) == std::string()) {
    match.namespaces = match.namespaces & policy->match.namespaces;
    match.objects = match.objects & policy->match.objects;
  }
  report_selectors(remarks, why_selectors_match_nothing(cluster, match));
}

void lint_parameters(const Remarks& remarks, const Rule& policy) {
  const std::string& kind = policy.spec()["paramKind"]["kind"].text;
  const Value& reference = remarks.rule.spec()["paramRef"];
  if (kind.empty()) return;
  if (!reference.is_set()) {
    remarks.add_with_edit(kParameters, Conclusion::warning(),
                          fmt::format("its policy takes a {}, but it has no paramRef", kind));
    return;
  }
  const auto& found = remarks.cluster.parameters.at(remarks.rule.id);
  if (found && !found->empty()) {
    const bool are_per_namespace = reference["namespace"].text.empty() && !found->contains("");
    const auto lacking = are_per_namespace ? namespaces_without(remarks, policy, *found) : std::vector<std::string>();
    if (are_per_namespace && !remarks.cluster.namespaces) {
      remarks.skip(kParameters, "whether each namespace has its parameters can't be told", "list namespaces");
    } else if (lacking.empty()) {
      remarks.confirm(kParameters, "the objects that its paramRef finds", "its parameters exist");
    } else {
      remarks.add_with_edit(
          kParameters, Conclusion::warning(),
          fmt::format(
              "it takes its parameters from each request's namespace, and has none in {} that it matches, such as {}",
              count_of(lacking.size(), "namespace"), lacking[0]));
    }
    return;
  }
  if (!found && !found.error().is_not_found()) {
    remarks.add(kParameters, Conclusion::unknown(), found.error().message);
    return;
  }
  const std::string which = reference["name"].is_set() ? "named " + reference["name"].text
                                                       : "with labels " + Selector::of(reference["selector"]).text();
  const std::string where = reference["namespace"].is_set() ? " in namespace " + reference["namespace"].text : "";
  const bool refuses = !fails_open(policy) && (!found || reference["parameterNotFoundAction"].text == "Deny");
  remarks.add_with_edit(
      kParameters, Conclusion::drift(),
      fmt::format("{}, so every request that it matches {}",
                  found ? fmt::format("there is no {} {}{}", kind, which, where) : found.error().message,
                  refuses ? "is refused" : "passes unchecked"));
}

}  // namespace

void lint_policy(const Remarks& remarks) {
  const ClusterState& cluster = remarks.cluster;
  const Rule& policy = remarks.rule;
  lint_resources(remarks, policy.match);
  report_selectors(remarks, why_selectors_match_nothing(cluster, policy.match));
  const bool knows_bindings = cluster.rules.at(binding_kind(policy.id.kind)).has_value();
  if (knows_bindings && !cluster.is_bound(policy)) {
    remarks.add(kBinding, Conclusion::warning(), "it has no binding, so it does nothing");
    return;
  }
  if (knows_bindings) remarks.confirm(kBinding, "the list of bindings", "it has a binding");
  lint_subresources(remarks, {&policy.match});
  lint_policy_errors(remarks);
}

void lint_binding(const Remarks& remarks) {
  const Rule& binding = remarks.rule;
  const Rule* policy = remarks.cluster.policy_of(binding);
  if (policy != nullptr) {
    remarks.confirm(kBinding, "the list of policies", "its policy exists");
    lint_parameters(remarks, *policy);
  } else if (remarks.cluster.rules.at(policy_kind(binding.id.kind))) {
    remarks.add_with_edit(
        kBinding, Conclusion::drift(),
        fmt::format("its policy {} does not exist, so it does nothing", binding.spec()["policyName"].text));
  }

  if (!mutates(binding.id.kind)) lint_action(remarks, policy);
  lint_binding_match(remarks, policy);
}

}  // namespace inforce::admission
