#include "areas/gc/resources/rulebook.h"

#include <algorithm>
#include <set>

#include "areas/gc/plan/served.h"
#include "areas/gc/policy/canonical.h"
#include "areas/gc/policy/kinds.h"
#include "base/text.h"

namespace inforce::gc {
namespace {

// Namespaces take turns, so this bounds how long one can keep the others waiting.
constexpr std::size_t kMostDeletionsOfATeam = 1000;

bool covers(const RetentionRule& rule, const std::string& namespace_name, const Labels& labels) {
  return rule.namespaces.empty() ? rule.namespace_selector.matches(labels) : is_among(namespace_name, rule.namespaces);
}

std::string path_of(const Origin& origin, std::string_view field) {
  return fmt::format("spec.retention[{}].{}", origin.rule, field);
}

Status check_age(const Origin& origin, std::string_view field, std::chrono::seconds age, const PolicyResource& bounds) {
  const Tenants& tenants = bounds.spec.tenants;
  const bool is_too_short = age < tenants.min_age;
  if (!is_too_short && age <= tenants.max_age.value_or(age)) return {};
  return fail("{}: is {}, and {} allows {} {} in tenants.{}", path_of(origin, field), compact(in_hours(age)),
              bounds.title(), is_too_short ? "no less than" : "no more than",
              compact(in_hours(is_too_short ? tenants.min_age : *tenants.max_age)),
              is_too_short ? "minAgeHours" : "maxAgeHours");
}

std::string broken_among(const std::vector<PolicyResource>& policies) {
  const auto broken = std::ranges::find_if(policies, [](const PolicyResource& one) { return !one.fault.empty(); });
  return broken == policies.end() ? "" : fmt::format("{} is invalid: {}", broken->title(), broken->fault);
}

// Zero, which lifts the bound, is the highest.
std::size_t slowest_rate(const std::vector<PolicyResource>& policies) {
  std::size_t slowest = 0;
  for (const PolicyResource& one : policies) {
    const std::size_t rate = one.spec.deletes_per_second;
    if (slowest == 0 || (rate > 0 && rate < slowest)) slowest = rate;
  }
  return slowest;
}

}  // namespace

Rulebook::Rulebook(std::vector<PolicyResource> of_the_cluster, Discovery discovery)
    : defaults_(std::move(of_the_cluster)) {
  set_discovery(std::move(discovery));
  for (PolicyResource& policy : defaults_) {
    for (std::size_t index = 0; index < policy.spec.rules.size() && policy.fault.empty(); ++index) {
      const RetentionRule& rule = policy.spec.rules[index];
      if (const auto resource = resource_of(discovery_, rule)) {
        entries_.push_back(
            {rule, {&policy, index, policy.spec.is_paused() ? &policy : nullptr}, full_name_of(*resource)});
      } else {
        policy.fault = resource.error().message;
      }
    }
  }
  blocker_ = defaults_.empty() ? "there is no ClusterRetentionPolicy" : broken_among(defaults_);
}

void Rulebook::set_discovery(Discovery fresh) {
  discovery_ = std::move(fresh);
  allowed_by_.clear();
  for (PolicyResource& policy : defaults_) {
    policy.remark.clear();
    for (const std::string& name : policy.spec.tenants.resources) {
      if (const auto resource = deletable_resource(discovery_, name)) {
        allowed_by_.emplace(full_name_of(*resource), &policy);
      } else {
        policy.remark = "tenants.resources has an entry with no effect: " + resource.error().message;
      }
    }
  }
}

std::chrono::seconds Rulebook::interval() const {
  const auto interval_of = [](const PolicyResource& one) { return one.spec.interval; };
  return defaults_.empty() ? kUsualInterval : interval_of(*std::ranges::min_element(defaults_, {}, interval_of));
}

bool Rulebook::has_defaults_for(const std::string& namespace_name, const Labels& labels) const {
  return std::ranges::any_of(entries_, [&](const Entry& entry) { return covers(entry.rule, namespace_name, labels); });
}

// Every policy that allows the resource has its say.
Status Rulebook::keep_in_bounds(Entry& entry) const {
  RetentionRule& rule = entry.rule;
  const auto [first, last] = allowed_by_.equal_range(entry.resource);
  if (first == last)
    return fail("{}: no ClusterRetentionPolicy has {} in tenants.resources", path_of(entry.origin, "resource"),
                entry.resource);
  for (const auto& [resource, bounds] : std::ranges::subrange(first, last)) {
    TRY(check_age(entry.origin, "minAgeHours", rule.min_age, *bounds));
    if (rule.failed_min_age) TRY(check_age(entry.origin, "failedMinAgeHours", *rule.failed_min_age, *bounds));
    rule.least_age = std::max(rule.least_age, bounds->spec.tenants.min_age);
    if (entry.origin.paused_by == nullptr && bounds->spec.is_paused()) entry.origin.paused_by = bounds;
  }
  return {};
}

Status Rulebook::inherit(Entry& entry, const Labels& labels) const {
  RetentionRule& rule = entry.rule;
  for (const Entry& usual : entries_) {
    if (usual.resource != entry.resource) continue;
    const bool is_replaced = covers(usual.rule, entry.origin.policy->meta.namespace_name, labels);
    if (usual.rule.finish && (is_replaced || (!rule.finish && known_kind(entry.resource) == nullptr)))
      rule.finish = usual.rule.finish;
    if (!is_replaced) continue;
    for (const auto& [key, value] : usual.rule.required_annotations) {
      std::string& own = rule.required_annotations.try_emplace(key, value).first->second;
      if (own == "*") own = value;
      if (own != value && value != "*")
        return fail("{}: {} requires {}={}, which {} can't replace", path_of(entry.origin, "requireAnnotations"),
                    usual.origin.policy->title(), key, value, quote(own));
    }
  }
  if (!rule.finish && known_kind(entry.resource) == nullptr)
    return fail("{}: no ClusterRetentionPolicy says when {} have finished", path_of(entry.origin, "resource"),
                entry.resource);
  return {};
}

Result<Rulebook::Entry> Rulebook::admit(const PolicyResource& team, std::size_t index, const Labels& labels) const {
  Entry entry{team.spec.rules[index], {&team, index, team.spec.is_paused() ? &team : nullptr}};
  entry.resource = full_name_of(
      TRY(in_context(path_of(entry.origin, "resource"), deletable_resource(discovery_, entry.rule.resource))));
  TRY(keep_in_bounds(entry));
  TRY(inherit(entry, labels));
  return entry;
}

NamespaceRules Rulebook::rules_for(const std::string& namespace_name, const Labels& labels,
                                   std::vector<PolicyResource>& of_the_team) const {
  if (!blocker_.empty()) return {.blocker = blocker_};
  NamespaceRules rules{{.deletes_per_second = slowest_rate(defaults_)}};
  for (const Entry& usual : entries_) {
    if (covers(usual.rule, namespace_name, labels)) rules.covering.push_back(usual.origin);
  }
  std::vector<Entry> entries;
  std::size_t asked_for = 0;
  for (PolicyResource& team : of_the_team) {
    asked_for += team.spec.rules.size();
    if (asked_for > kMostRulesOfATeam && team.fault.empty())
      team.fault = fmt::format("spec.retention: this namespace has more than {} rules", kMostRulesOfATeam);
    for (std::size_t index = 0; index < team.spec.rules.size() && team.fault.empty(); ++index) {
      if (auto entry = admit(team, index, labels)) {
        entries.push_back(std::move(*entry));
      } else {
        team.fault = entry.error().message;
      }
    }
  }
  rules.blocker = broken_among(of_the_team);
  if (!rules.blocker.empty()) return rules;
  std::set<std::string> replaced;
  for (Entry& entry : entries) {
    replaced.insert(entry.resource);
    entry.rule.batch_limit = std::min(entry.rule.batch_limit, kMostDeletionsOfATeam / entries.size());
  }
  std::ranges::copy_if(entries_, std::back_inserter(entries), [&](const Entry& usual) {
    return covers(usual.rule, namespace_name, labels) && !replaced.contains(usual.resource);
  });
  // An object that two rules select goes to the first, and a paused rule must show all that it would delete.
  std::ranges::stable_partition(entries, [](const Entry& entry) { return entry.origin.paused_by != nullptr; });
  for (Entry& entry : entries) {
    entry.rule.namespaces = {namespace_name};
    rules.policy.rules.push_back(std::move(entry.rule));
    rules.origins.push_back(entry.origin);
  }
  return rules;
}

}  // namespace inforce::gc
