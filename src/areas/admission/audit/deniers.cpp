#include "areas/admission/audit/deniers.h"

#include <algorithm>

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
  policies_.clear();
  for (const RuleKind kind : {RuleKind::kValidating, RuleKind::kMutating}) {
    if (auto rules = api_.list(client_, kind)) std::ranges::move(*rules, std::back_inserter(configurations_));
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
  const auto [entry, is_new] =
      policies_.try_emplace(fmt::format("{} {} {}", refusal.rule, refusal.binding, namespace_name));
  if (is_new) entry->second = behind_policy(refusal, namespace_name);
  return entry->second;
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
