// Admission rules as they are stored: webhook configurations, policies and their bindings.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "api/object.h"
#include "api/selector.h"

namespace inforce::admission {

inline constexpr std::string_view kGroup = "admissionregistration.k8s.io";

enum class RuleKind { kValidating, kMutating, kPolicy, kBinding };
inline constexpr std::array kRuleKinds{RuleKind::kValidating, RuleKind::kMutating, RuleKind::kPolicy,
                                       RuleKind::kBinding};

constexpr bool has_webhooks(RuleKind kind) { return kind == RuleKind::kValidating || kind == RuleKind::kMutating; }
// The top-level field that holds what a rule of this kind does.
constexpr std::string_view body_field(RuleKind kind) { return has_webhooks(kind) ? "webhooks" : "spec"; }

std::string_view kind_name(RuleKind kind);
std::string_view resource_name(RuleKind kind);
// As kubectl takes it: singular or plural, in any case, perhaps with its group.
std::optional<RuleKind> parse_rule_kind(std::string_view text);

struct RuleName {
  RuleKind kind;
  std::string name;

  // As kubectl prints it, such as validatingwebhookconfiguration/deny.
  [[nodiscard]] std::string text() const;
  bool operator==(const RuleName&) const = default;
};

struct ResourceRule {
  std::vector<std::string> groups;
  std::vector<std::string> versions;
  std::vector<std::string> resources;
  std::vector<std::string> operations;
  std::string scope;
  bool names_objects = false;
};

struct Match {
  std::vector<ResourceRule> rules;
  std::vector<ResourceRule> excluded;
  Selector namespaces;
  Selector objects;
  bool is_exact = false;        // else a rule on one version of a resource covers the others
  bool has_conditions = false;  // in CEL, which only the server can evaluate
};

struct ServiceName {
  std::string namespace_name;
  std::string name;

  [[nodiscard]] std::string text() const { return namespace_name + "/" + name; }
  auto operator<=>(const ServiceName&) const = default;
};

struct Webhook {
  std::string name;
  Match match;
  std::optional<ServiceName> service;
  std::string port;       // of the Service
  std::string address;    // its URL, or its Service, port and path
  std::string ca_bundle;  // in base64
  bool fails_open = false;
};

struct Rule {
  RuleName id;
  Node object;
  std::vector<Webhook> webhooks;
  Match match;  // of a policy or a binding

  static Rule read(RuleKind kind, Node object);

  [[nodiscard]] const Webhook* webhook(std::string_view name) const;
  [[nodiscard]] const Node& spec() const { return object["spec"]; }
};

// Names one version of a rule or of its parameters. A change of labels alone makes no new one where there is a
// generation to go by.
std::string version_of(const Node& object);

// When what the object says was last written, as far as its managedFields tell. A rotated caBundle doesn't count.
std::optional<Time> last_change_of(const Node& object);

// Whether a binding's paramRef means this object, leaving its namespace aside.
bool refers_to(const Node& param_ref, const Node& object);

}  // namespace inforce::admission
