#include "admission/subject.h"

namespace inforce::admission {

std::string Subject::version() const {
  std::string text = version_of(rule.object);
  if (policy) text += " " + version_of(policy->object);
  for (const Node& object : parameters) text += " " + version_of(object);
  return text;
}

bool Subject::is_first_version() const {
  const auto is_first = [](const Node& object) { return object["metadata"]["generation"].text == "1"; };
  return is_first(rule.object) && (!policy || (is_first(policy->object) && !takes_parameters(*policy, rule)));
}

ApiResult<Subject> read_subject(Client& client, const RuleApi& api, const RuleName& rule,
                                const std::string& witness_namespace) {
  Subject subject{TRY(api.get(client, rule))};
  if (has_webhooks(rule.kind)) {
    auto others = api.list_webhook_configurations(client);
    if (!others && others.error().is_forbidden()) others = api.list(client, rule.kind);
    if (!others && others.error().is_forbidden()) return subject;
    subject.configurations = TRY(std::move(others));
    std::erase_if(*subject.configurations, [&](const Rule& other) { return other.id == rule; });
    return subject;
  }
  subject.policy = TRY(api.get(client, {RuleKind::kPolicy, subject.rule.spec()["policyName"].text}));
  auto parameters = read_parameters(client, *subject.policy, subject.rule, witness_namespace);
  subject.parameters_are_unread = !parameters && parameters.error().is_forbidden();
  if (!subject.parameters_are_unread) subject.parameters = TRY(std::move(parameters));
  if (!subject.parameters.empty()) subject.parameter_schema = TRY(read_parameter_schema(client, *subject.policy));
  return subject;
}

}  // namespace inforce::admission
