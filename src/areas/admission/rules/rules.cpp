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
                                  resources::kValidatingPolicies, resources::kValidatingPolicyBindings};
  return kResources.at(static_cast<std::size_t>(kind));
}

std::optional<RuleKind> parse_rule_kind(std::string_view text) {
  const std::string name = lowercase(text.substr(0, text.find('.')));
  if (contains(text, ".") && !text.ends_with(kGroup)) return std::nullopt;
  for (const RuleKind kind : kRuleKinds) {
    if (name == lowercase(kind_name(kind)) || name == resource_name(kind)) return kind;
  }
  return std::nullopt;
}

std::string RuleName::text() const { return fmt::format("{}/{}", lowercase(kind_name(kind)), name); }

Rule Rule::read(RuleKind kind, Value object) {
  Rule rule{.id = {kind, name_of(object)}, .object = std::move(object)};
  for (const Value& entry : rule.object["webhooks"].children) rule.webhooks.push_back(read_webhook(entry));
  rule.match = read_match(rule.spec()[kind == RuleKind::kPolicy ? "matchConstraints" : "matchResources"],
                          "resourceRules", rule.spec()["matchConditions"]);
  return rule;
}

const Webhook* Rule::webhook(std::string_view name) const {
  const auto found = std::ranges::find(webhooks, name, &Webhook::name);
  return found == webhooks.end() ? nullptr : &*found;
}

bool is_exempt(const ApiResource& resource, RuleKind kind) {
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

bool refers_to(const Value& param_ref, const Value& object) {
  if (!param_ref["name"].text.empty()) return param_ref["name"].text == name_of(object);
  return Selector::of(param_ref["selector"]).matches(to_labels(object["metadata"]["labels"]));
}

}  // namespace inforce::admission
