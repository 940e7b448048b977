#include "areas/admission/barrier/rule_version.h"

namespace inforce::admission {

std::string RuleVersion::version() const {
  std::string text = version_of(rule.object);
  if (policy) text += " " + version_of(policy->object);
  for (const Value& object : parameters) text += " " + version_of(object);
  return text;
}

bool RuleVersion::is_first_version() const {
  const auto is_first = [](const Value& object) { return object["metadata"]["generation"].text == "1"; };
  return is_first(rule.object) && (!policy || (is_first(policy->object) && !takes_parameters(*policy, rule)));
}

ApiResult<RuleVersion> read_rule_version(Client& client, const RuleApi& api, const RuleName& rule,
                                         const std::string& witness_namespace) {
  RuleVersion rule_version{TRY(api.get(client, rule))};
  if (has_webhooks(rule.kind)) {
    auto others = api.list_webhook_configurations(client);
    if (!others && others.error().is_forbidden()) others = api.list(client, rule.kind);
    if (!others && others.error().is_forbidden()) return rule_version;
    rule_version.configurations = TRY(std::move(others));
    std::erase_if(*rule_version.configurations, [&](const Rule& other) { return other.id == rule; });
    return rule_version;
  }
  rule_version.policy = TRY(api.get(client, {RuleKind::kPolicy, rule_version.rule.spec()["policyName"].text}));
  auto parameters = read_parameters(client, *rule_version.policy, rule_version.rule, witness_namespace);
  rule_version.parameters_are_unread = !parameters && parameters.error().is_forbidden();
  if (!rule_version.parameters_are_unread) rule_version.parameters = TRY(std::move(parameters));
  if (!rule_version.parameters.empty())
    rule_version.parameter_schema = TRY(read_parameter_schema(client, *rule_version.policy));
  return rule_version;
}

}  // namespace inforce::admission
