#include "areas/admission/barrier/release/rule_version.h"

#include <algorithm>

namespace inforce::admission {

std::string RuleVersion::version() const {
  // These have no generation, and a quota's resourceVersion moves with every pod.
  if (is_built_in(kind())) {
    const Value& metadata = rule.object["metadata"];
    return metadata["uid"].text + to_json(kind() == RuleKind::kNamespace ? metadata["labels"] : rule.spec());
  }
  std::string text = version_of(rule.object);
  if (policy) text += " " + version_of(policy->object);
  for (const Value& object : parameters.objects) text += " " + version_of(object);
  return text;
}

bool RuleVersion::is_first_version() const {
  const auto is_first = [](const Value& object) { return object["metadata"]["generation"].text == "1"; };
  return is_first(rule.object) && (!policy || (is_first(policy->object) && !takes_parameters(*policy, rule)));
}

std::string Release::version() const {
  std::string text;
  for (const auto* part : {&rules, &namespaces}) {
    for (const RuleVersion& one : *part) text += one.version() + "\n";
  }
  return text;
}

bool Release::is_stored() const {
  const auto is_as_declared = [](const RuleVersion& one) { return one.why_not_stored.empty(); };
  return !rules.empty() && std::ranges::all_of(rules, is_as_declared) &&
         std::ranges::all_of(namespaces, is_as_declared);
}

bool Release::holds(const RuleName& name) const {
  return std::ranges::any_of(
      rules, [&](const RuleVersion& one) { return one.rule.id == name || (one.policy && one.policy->id == name); });
}

std::string Release::lead_for(std::size_t rule) const {
  return rules.size() > 1 ? rules[rule].rule.id.text() + ": " : "";
}

}  // namespace inforce::admission
