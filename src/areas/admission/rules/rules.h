// Admission rules as they are stored: webhook configurations, policies, their bindings, and the objects that the
// server's own plugins enforce.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "kube/api/object.h"
#include "kube/api/resource.h"
#include "kube/api/selector.h"
#include "kube/client/matching.h"

namespace inforce::admission {

inline constexpr std::string_view kGroup = "admissionregistration.k8s.io";

enum class RuleKind {
  kValidating,
  kMutating,
  kPolicy,
  kBinding,
  kMutatingPolicy,
  kMutatingBinding,
  kNamespace,  // for its Pod Security labels
  kQuota,
  kLimitRange,
};
// Those of kGroup.
inline constexpr std::array kRuleKinds{RuleKind::kValidating, RuleKind::kMutating,       RuleKind::kPolicy,
                                       RuleKind::kBinding,    RuleKind::kMutatingPolicy, RuleKind::kMutatingBinding};
inline constexpr std::array kBuiltInKinds{RuleKind::kNamespace, RuleKind::kQuota, RuleKind::kLimitRange};

constexpr bool has_webhooks(RuleKind kind) { return kind == RuleKind::kValidating || kind == RuleKind::kMutating; }
constexpr bool is_policy(RuleKind kind) { return kind == RuleKind::kPolicy || kind == RuleKind::kMutatingPolicy; }
constexpr bool is_binding(RuleKind kind) { return kind == RuleKind::kBinding || kind == RuleKind::kMutatingBinding; }
constexpr bool is_built_in(RuleKind kind) { return kind >= RuleKind::kNamespace; }
constexpr bool is_namespaced(RuleKind kind) { return kind == RuleKind::kQuota || kind == RuleKind::kLimitRange; }
constexpr bool is_of_mutating_policy(RuleKind kind) {
  return kind == RuleKind::kMutatingPolicy || kind == RuleKind::kMutatingBinding;
}
constexpr bool mutates(RuleKind kind) { return kind == RuleKind::kMutating || is_of_mutating_policy(kind); }
// Each takes the kind of a policy or of a binding.
constexpr RuleKind policy_kind(RuleKind kind) { return mutates(kind) ? RuleKind::kMutatingPolicy : RuleKind::kPolicy; }
constexpr RuleKind binding_kind(RuleKind kind) {
  return mutates(kind) ? RuleKind::kMutatingBinding : RuleKind::kBinding;
}
// The top-level field that holds what a rule of this kind does.
constexpr std::string_view body_field(RuleKind kind) { return has_webhooks(kind) ? "webhooks" : "spec"; }

Resource resource_of(RuleKind kind);
inline std::string_view kind_name(RuleKind kind) { return resource_of(kind).kind; }
inline std::string_view resource_name(RuleKind kind) { return resource_of(kind).name; }
// As kubectl takes it: singular or plural, in any case, perhaps with its group.
std::optional<RuleKind> parse_rule_kind(std::string_view text);

struct RuleName {
  RuleKind kind;
  std::string name;
  std::string namespace_name;

  // As kubectl takes it, such as validatingwebhookconfiguration/deny.
  [[nodiscard]] std::string reference() const;
  // The same, with its namespace.
  [[nodiscard]] std::string text() const;
  auto operator<=>(const RuleName&) const = default;
};

struct Rule {
  RuleName id;
  Value object;
  std::vector<Webhook> webhooks;
  Match match;  // of a policy or a binding

  static Rule read(RuleKind kind, Value object);

  [[nodiscard]] const Webhook* webhook(std::string_view name) const;
  [[nodiscard]] const Value& spec() const { return object["spec"]; }
};

inline RuleName policy_name_of(const Rule& binding) {
  return {policy_kind(binding.id.kind), binding.spec()["policyName"].text};
}
inline bool binds(const Rule& binding, const Rule& policy) { return policy_name_of(binding) == policy.id; }
// With no rules of its own, a binding takes all that its policy matches.
Match match_of_binding(const Rule& binding, const Rule& policy);
// Whether it stores what breaks its policy.
bool only_warns(const Rule& binding);
// Whether it is stored only to be switched on later.
bool is_deactivated(const Webhook& webhook);
inline bool is_ever_called(const Webhook& webhook) {
  return !is_deactivated(webhook) && !webhook.match.rules.empty() && !webhook.match.is_switched_off;
}
inline bool fails_open(const Rule& policy) { return policy.spec()["failurePolicy"].text == "Ignore"; }

// Whether the server never asks a rule of this kind about that resource.
bool is_exempt(const ApiResource& resource, RuleKind kind);

// Names one version of a rule or of its parameters. A change of labels alone makes no new one where there is a
// generation to go by.
std::string version_of(const Value& object);

// When what the object says was last written, as far as its managedFields tell. A rotated caBundle doesn't count.
std::optional<Time> last_change_of(const Value& object);

// Of a webhook configuration; unset if it has none of that name.
const Value& webhook_named(const Value& configuration, const std::string& name);

// Whether a binding's paramRef means this object, leaving its namespace aside.
bool refers_to(const Value& param_ref, const Value& object);

}  // namespace inforce::admission
