#include "areas/admission/audit/deniers.h"

#include <algorithm>

#include "areas/admission/rules/built_in.h"
#include "base/text.h"
#include "kube/client/matching.h"
#include "kube/client/objects.h"

namespace inforce::admission {
namespace {

// Rules come and change during a long audit.
constexpr Duration kDeniersFreshFor = std::chrono::seconds(10);

}  // namespace

Deniers::Deniers(Client& client, const RuleApi& api, ApiResource resource)
    : client_(client), api_(api), resource_(std::move(resource)) {
  read_configurations();
}

void Deniers::read_configurations() {
  configurations_.clear();
  others_.clear();
  mutating_policies_.clear();
  for (const RuleKind kind : {RuleKind::kValidating, RuleKind::kMutating}) {
    if (auto rules = api_.list(client_, kind)) std::ranges::move(*rules, std::back_inserter(configurations_));
  }
  const auto policies = api_.list(client_, RuleKind::kMutatingPolicy).value_or(std::vector<Rule>());
  for (const Rule& binding : api_.list(client_, RuleKind::kMutatingBinding).value_or(std::vector<Rule>())) {
    const auto policy = std::ranges::find(policies, policy_name_of(binding), &Rule::id);
    if (policy != policies.end()) mutating_policies_.emplace_back(binding, *policy);
  }
  read_at_ = EventLoop::Clock::now();
}

Denier Deniers::behind(const Replayed& denied) {
  const Refusal& refusal = *denied.refusal;
  const auto age = EventLoop::Clock::now() - read_at_;
  const bool by_webhook = refusal.cause == Refusal::Cause::kWebhookDenied;
  const bool is_unheard_of = by_webhook && !looked_for_.contains(refusal.rule) && !behind_webhook(denied).rule;
  if (is_unheard_of) looked_for_.insert(refusal.rule);
  if (age > kDeniersFreshFor || is_unheard_of) read_configurations();
  if (by_webhook) return behind_webhook(denied);

  const std::string& namespace_name = denied.object.namespace_name;
  const auto [entry, is_new] = others_.try_emplace(fmt::format(
      "{} {} {}", refusal.describe_rule(), refusal.bounds.empty() ? "" : refusal.bounds[0].amount, namespace_name));
  if (is_new)
    entry->second = refusal.cause == Refusal::Cause::kPolicyDenied ? behind_policy(refusal, namespace_name)
                                                                   : behind_built_in(refusal, namespace_name);
  return entry->second;
}

std::vector<Denier> Deniers::mutators_of(const ObjectRef& object) {
  if (EventLoop::Clock::now() - read_at_ > kDeniersFreshFor) read_configurations();
  const auto is_asked = [&](const Match& match) {
    return rules_cover(match, resource_, "CREATE") &&
           may_match(match, {resource_, "CREATE", labels_of_namespace(object.namespace_name), *object.labels});
  };
  std::vector<Denier> mutators;
  for (const Rule& rule : configurations_) {
    if (mutates(rule.id.kind) && std::ranges::any_of(rule.webhooks, is_asked, &Webhook::match))
      mutators.push_back({rule.id, last_change_of(rule.object)});
  }
  for (const auto& [binding, policy] : mutating_policies_) {
    if (is_asked(policy.match) && is_asked(match_of_binding(binding, policy)))
      mutators.push_back({binding.id, std::max(last_change_of(binding.object), last_change_of(policy.object))});
  }
  return mutators;
}

Denier Deniers::behind_built_in(const Refusal& refusal, const std::string& namespace_name) {
  if (refusal.cause == Refusal::Cause::kPodSecurityDenied) {
    const auto rule = api_.get(client_, {RuleKind::kNamespace, namespace_name});
    // Otherwise it is the server's default level.
    return rule && declares_pod_security(rule->object) ? Denier{rule->id, last_change_of_pod_security(rule->object)}
                                                       : Denier{};
  }
  const RuleKind kind = refusal.is_by_a_quota() ? RuleKind::kQuota : RuleKind::kLimitRange;
  for (const Rule& rule : api_.list(client_, kind, namespace_name).value_or(std::vector<Rule>())) {
    if (is_made_by(refusal, namespace_name, rule)) return {rule.id, last_change_of(rule.object)};
  }
  return {};
}

std::optional<Labels> Deniers::labels_of_namespace(const std::string& name) {
  const auto [entry, is_new] = namespaces_.try_emplace(name);
  if (is_new && !name.empty()) {
    if (const auto labels = inforce::labels_of_namespace(client_, name)) entry->second = *labels;
  }
  return entry->second;
}

// A denial names the webhook, which several configurations may have. Of those that match, the newest raises the least
// alarm.
Denier Deniers::behind_webhook(const Replayed& denied) {
  std::vector<const Rule*> holders;
  for (const Rule& rule : configurations_) {
    if (rule.webhook(denied.refusal->rule) != nullptr) holders.push_back(&rule);
  }
  Denier denier;
  for (const Rule* rule : holders) {
    const Match& match = rule->webhook(denied.refusal->rule)->match;
    if (holders.size() > 1 && !may_match(match, {resource_, "CREATE", labels_of_namespace(denied.object.namespace_name),
                                                 *denied.object.labels}))
      continue;
    if (const auto changed = last_change_of(rule->object); changed > denier.changed) denier = {rule->id, changed};
  }
  return denier;
}

Denier Deniers::behind_policy(const Refusal& refusal, const std::string& namespace_name) {
  Denier denier{RuleName{RuleKind::kBinding, refusal.binding}};
  const auto binding = api_.get(client_, *denier.rule);
  const auto policy = api_.get(client_, {RuleKind::kPolicy, refusal.rule});
  if (!binding || !policy) return denier;
  denier.changed = std::max(last_change_of(binding->object), last_change_of(policy->object));
  for (const Value& object : read_parameters(client_, *policy, *binding, namespace_name).value_or(std::vector<Value>()))
    denier.changed = std::max(denier.changed, last_change_of(object));
  return denier;
}

}  // namespace inforce::admission
