#include "areas/admission/rules/rules.h"

#include <algorithm>

#include "base/text.h"

namespace inforce::admission {
namespace {

bool owns_part_of_the_rule(const Value& fields) {
  return std::ranges::any_of(fields.children, [](const Value& field) {
    if (is_among(field.key, {".", "f:metadata", "f:status", "f:name", "f:caBundle"})) return false;
    return field.children.empty() ? field.key.starts_with("f:") : owns_part_of_the_rule(field);
  });
}

}  // namespace

Resource resource_of(RuleKind kind) {
  constexpr std::array kResources{resources::kValidatingWebhooks, resources::kMutatingWebhooks,
                                  resources::kValidatingPolicies, resources::kValidatingPolicyBindings,
                                  resources::kMutatingPolicies,   resources::kMutatingPolicyBindings,
                                  resources::kNamespaces,         resources::kResourceQuotas,
                                  resources::kLimitRanges};
  return kResources.at(static_cast<std::size_t>(kind));
}

std::optional<RuleKind> parse_rule_kind(std::string_view text) {
  const std::string name = lowercase(text.substr(0, text.find('.')));
  if (contains(text, ".") && !text.ends_with(kGroup)) return std::nullopt;
  for (const RuleKind kind : kRuleKinds) {
    if (name == lowercase(kind_name(kind)) || name == resource_name(kind)) return kind;
  }
  constexpr std::array kShortNames{"ns", "quota", "limits"};
  for (std::size_t index = 0; index < kBuiltInKinds.size() && !contains(text, "."); ++index) {
    const RuleKind kind = kBuiltInKinds.at(index);
    if (name == lowercase(kind_name(kind)) || name == resource_name(kind) || name == kShortNames.at(index)) return kind;
  }
  return std::nullopt;
}

std::string RuleName::reference() const { return fmt::format("{}/{}", lowercase(kind_name(kind)), name); }

std::string RuleName::text() const {
  return namespace_name.empty() ? reference() : fmt::format("{} in namespace {}", reference(), namespace_name);
}

Rule Rule::read(RuleKind kind, Value object) {
  Rule rule{.id = {kind, name_of(object), object["metadata"]["namespace"].text}, .object = std::move(object)};
  for (const Value& entry : rule.object["webhooks"].children) rule.webhooks.push_back(read_webhook(entry));
  rule.match = read_match(rule.spec()[is_policy(kind) ? "matchConstraints" : "matchResources"], "resourceRules",
                          rule.spec()["matchConditions"]);
  return rule;
}

const Webhook* Rule::webhook(std::string_view name) const {
  const auto found = std::ranges::find(webhooks, name, &Webhook::name);
  return found == webhooks.end() ? nullptr : &*found;
}

Match match_of_binding(const Rule& binding, const Rule& policy) {
  Match match = binding.match;
  if (match.rules.empty()) match.rules = policy.match.rules;
  return match;
}

bool only_warns(const Rule& binding) {
  return binding.id.kind == RuleKind::kBinding && !is_among("Deny", binding.spec()["validationActions"].texts());
}

bool is_deactivated(const Webhook& webhook) {
  return webhook.match.objects.text() == "istio.io/deactivated=never-match";
}

bool is_exempt(const ApiResource& resource, RuleKind kind) {
  if (is_built_in(kind)) return false;
  if (has_webhooks(kind)) return resource.group == kGroup;
  return (resource.group == kGroup && contains(resource.name, "admissionpolic")) ||
         is_among(resource.group, {"authentication.k8s.io", "authorization.k8s.io"});
}

std::string version_of(const Value& object) {
  const Value& metadata = object["metadata"];
  return metadata["uid"].text + "@" + metadata[metadata["generation"].is_set() ? "generation" : "resourceVersion"].text;
}

std::optional<Time> last_change_of(const Value& object) {
  std::optional<Time> last = creation_of(object);
  if (object["metadata"]["generation"].text == "1") return last;
  for (const Value& entry : object["metadata"]["managedFields"].children) {
    if (owns_part_of_the_rule(entry["fieldsV1"])) last = std::max(last, parse_time(entry["time"].text));
  }
  return last;
}

const Value& webhook_named(const Value& configuration, const std::string& name) {
  static const Value none;
  const auto& webhooks = configuration["webhooks"].children;
  const auto found = std::ranges::find_if(webhooks, [&](const Value& one) { return one["name"].text == name; });
  return found == webhooks.end() ? none : *found;
}

bool refers_to(const Value& param_ref, const Value& object) {
  if (!param_ref["name"].text.empty()) return param_ref["name"].text == name_of(object);
  return Selector::of(param_ref["selector"]).matches(to_labels(object["metadata"]["labels"]));
}

}  // namespace inforce::admission
