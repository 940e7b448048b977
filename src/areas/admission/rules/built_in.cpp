#include "areas/admission/rules/built_in.h"

#include <algorithm>

#include "base/quantity.h"

namespace inforce::admission {
namespace {

bool enforces_level(const Value& namespace_object, const std::string& level_and_version) {
  const std::string& version = pod_security_label(namespace_object, "enforce-version").text;
  const std::string level = pod_security_label(namespace_object, "enforce").text + ":";
  // With no label, the version is the server's own default.
  return version.empty() ? level_and_version.starts_with(level) : level_and_version == level + version;
}

bool sets_bound(const Rule& rule, const Refusal::Bound& bound) {
  if (rule.id.kind == RuleKind::kQuota)
    return are_same_amount(rule.object["status"]["hard"][bound.resource].text, bound.amount);
  return std::ranges::any_of(rule.spec()["limits"].children, [&](const Value& limit) {
    return limit["type"].text == bound.type && are_same_amount(limit[bound.field][bound.resource].text, bound.amount);
  });
}

}  // namespace

const Value& pod_security_label(const Value& namespace_object, std::string_view name) {
  return namespace_object["metadata"]["labels"][fmt::format("{}{}", kPodSecurityPrefix, name)];
}

std::optional<Time> last_change_of_pod_security(const Value& namespace_object) {
  std::optional<Time> last = creation_of(namespace_object);
  const auto is_enforce = [key = fmt::format("f:{}enforce", kPodSecurityPrefix)](const Value& label) {
    return label.key.starts_with(key);
  };
  for (const Value& entry : namespace_object["metadata"]["managedFields"].children) {
    if (std::ranges::any_of(entry["fieldsV1"]["f:metadata"]["f:labels"].children, is_enforce))
      last = std::max(last, parse_time(entry["time"].text));
  }
  return last;
}

bool has_status_of_its_spec(const Rule& quota) {
  const Value& declared = quota.spec()["hard"];
  const Value& enforced = quota.object["status"]["hard"];
  return declared.children.size() == enforced.children.size() &&
         std::ranges::all_of(declared.children,
                             [&](const Value& limit) { return are_same_amount(limit.text, enforced[limit.key].text); });
}

bool is_made_by(const Refusal& refusal, const std::string& namespace_name, const Rule& rule) {
  using Cause = Refusal::Cause;
  if (rule.id.kind == RuleKind::kNamespace)
    return refusal.cause == Cause::kPodSecurityDenied && rule.id.name == namespace_name &&
           enforces_level(rule.object, refusal.rule);
  const bool is_of_its_kind = rule.id.kind == RuleKind::kQuota ? refusal.is_by_a_quota() && refusal.rule == rule.id.name
                                                               : refusal.cause == Cause::kLimitRangeDenied;
  return is_of_its_kind && rule.id.namespace_name == namespace_name &&
         std::ranges::all_of(refusal.bounds, [&](const Refusal::Bound& bound) { return sets_bound(rule, bound); });
}

}  // namespace inforce::admission
