// Admission rules as they are stored: webhook configurations, policies and their bindings.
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

enum class RuleKind { kValidating, kMutating, kPolicy, kBinding };
inline constexpr std::array kRuleKinds{RuleKind::kValidating, RuleKind::kMutating, RuleKind::kPolicy,
                                       RuleKind::kBinding};

constexpr bool has_webhooks(RuleKind kind) { return kind == RuleKind::kValidating || kind == RuleKind::kMutating; }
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

  // As kubectl prints it, such as validatingwebhookconfiguration/deny.
  [[nodiscard]] std::string text() const;
  bool operator==(const RuleName&) const = default;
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

inline bool binds(const Rule& binding, const Rule& policy) {
  return binding.spec()["policyName"].text == policy.id.name;
}
inline bool fails_open(const Rule& policy) { return policy.spec()["failurePolicy"].text == "Ignore"; }

// Whether the server never asks a rule of this kind about that resource.
bool is_exempt(const ApiResource& resource, RuleKind kind);

// Names one version of a rule or of its parameters. A change of labels alone makes no new one where there is a
// generation to go by.
std::string version_of(const Value& object);

// When what the object says was last written, as far as its managedFields tell. A rotated caBundle doesn't count.
std::optional<Time> last_change_of(const Value& object);

// Whether a binding's paramRef means this object, leaving its namespace aside.
bool refers_to(const Value& param_ref, const Value& object);

}  // namespace inforce::admission
