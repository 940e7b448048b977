#include "areas/gc/resources/outcomes.h"

#include "areas/gc/results/sums.h"
#include "areas/gc/run/effect.h"
#include "base/text.h"

namespace inforce::gc {
namespace {

constexpr std::size_t kLongestStatusMessage = 1000;

std::vector<RuleReport> in_order(const std::map<std::size_t, RuleReport>& by_place) {
  std::vector<RuleReport> rules;
  rules.reserve(by_place.size());
  for (const auto& [place, rule] : by_place) rules.push_back(rule);
  return rules;
}

std::string failure_in(const RuleReport& report) {
  if (!report.unseen.empty()) return report.unseen.front();
  return report.deletions && !report.deletions->failures.empty() ? report.deletions->failures.front() : "";
}

std::pair<Readiness, std::string> readiness_of(const PolicyResource& policy, const PolicyOutcome& outcome,
                                               const std::string& blocker) {
  if (!policy.fault.empty()) return {Readiness::kInvalid, policy.fault};
  if (!blocker.empty()) return {Readiness::kBlocked, "nothing is deleted, as " + blocker};
  if (outcome.failed_namespaces > 1)
    return {Readiness::kFailed,
            fmt::format("{}; and {}", outcome.failure, count_of(outcome.failed_namespaces - 1, "more failure"))};
  if (outcome.failed_namespaces > 0) return {Readiness::kFailed, outcome.failure};
  for (const auto& [place, rule] : outcome.run) {
    for (const Shortfall& shortfall : shortfalls_of(rule)) {
      if (shortfall.is_drift) return {Readiness::kFailed, shortfall.detail};
    }
  }
  if (const PolicyResource* paused = policy.spec.is_paused() ? &policy : outcome.paused_by) {
    return {paused->spec.is_suspended ? Readiness::kSuspended : Readiness::kDryRun,
            fmt::format("would delete {}, but {} has {}", count_of(count_selected(in_order(outcome.planned)), "object"),
                        paused->title(), paused->spec.is_suspended ? "suspend" : "dryRun")};
  }
  return {Readiness::kSucceeded, "deleted " + count_of(count_deleted(in_order(outcome.run)), "object")};
}

}  // namespace

void PolicyOutcome::add(const Origin& origin, const RuleReport& report, const std::string& namespace_name,
                        std::size_t longest_list) {
  auto& rules = origin.paused_by != nullptr ? planned : run;
  if (origin.paused_by != nullptr) paused_by = origin.paused_by;
  if (const std::string text = failure_in(report); !text.empty()) add_failure(text);
  if (origin.policy->is_of_a_team) {
    rules[origin.rule] = report;
    return;
  }
  add_to(rules.try_emplace(origin.rule, RuleReport{report.name, report.owner}).first->second, report, namespace_name,
         longest_list);
}

void PolicyOutcome::add_failure(const std::string& text) {
  if (failed_namespaces++ == 0) failure = text;
}

void PolicyOutcome::add_idle_rules(const PolicyResource& policy) {
  for (std::size_t index = 0; index < policy.spec.rules.size(); ++index) {
    const RetentionRule& rule = policy.spec.rules[index];
    const auto [entry, is_idle] =
        (policy.spec.is_paused() ? planned : run).try_emplace(index, RuleReport{rule.name, rule.owner, rule.resource});
    if (!matched.contains(index)) entry->second.warnings.emplace_back("it matches no namespace");
    if (!is_idle && entry->second.scanned == 0 && !rule.selector.is_empty())
      entry->second.warnings.emplace_back("selector matches no object");
  }
}

void add_namespace(Outcomes& outcomes, const NamespaceRules& rules, const std::vector<RuleReport>& reports,
                   const Status& read, const std::string& namespace_name, std::size_t longest_list) {
  for (const Origin& origin : rules.covering) outcomes[origin.policy].matched.insert(origin.rule);
  for (std::size_t index = 0; index < reports.size(); ++index)
    outcomes[rules.origins[index].policy].add(rules.origins[index], reports[index], namespace_name, longest_list);
  if (read) return;
  std::set<const PolicyResource*> policies;
  for (const Origin& origin : rules.origins) policies.insert(origin.policy);
  for (const PolicyResource* policy : policies)
    outcomes[policy].add_failure(fmt::format("nothing goes in {}: {}", namespace_name, read.error().message));
}

std::size_t count_deleted(const std::vector<RuleReport>& rules) {
  std::size_t count = 0;
  for (const RuleReport& rule : rules) count += rule.deletions ? rule.deletions->deleted.value_or(0) : 0;
  return count;
}

std::size_t count_selected(const std::vector<RuleReport>& rules) {
  std::size_t count = 0;
  for (const RuleReport& rule : rules) count += rule.selected;
  return count;
}

ResourceStatus status_after(const PolicyResource& policy, const PolicyOutcome& outcome, const std::string& blocker,
                            JobRecord run, Time next_run) {
  const ResourceStatus& before = policy.status;
  auto [readiness, message] = readiness_of(policy, outcome, blocker);
  if (!policy.remark.empty()) message += "; " + policy.remark;
  ResourceStatus status{policy.meta.generation, readiness, printable(message.substr(0, kLongestStatusMessage))};
  const bool has_turned = (readiness == Readiness::kSucceeded) != (before.readiness == Readiness::kSucceeded);
  status.changed_at = has_turned || !before.changed_at ? run.finished_at : before.changed_at;
  status.last_run = before.last_run;
  if (readiness == Readiness::kInvalid || readiness == Readiness::kBlocked) return status;
  status.next_run = next_run;
  run.config_id = policy.id();
  run.config = policy.fingerprint();
  const bool is_paused = policy.spec.is_paused() || outcome.paused_by != nullptr;
  if (is_paused) status.plan = Plan{run.config_id, run.config, in_order(outcome.planned)};
  if (is_paused && outcome.run.empty()) return status;
  run.rules = in_order(outcome.run);
  run.status = outcome.failed_namespaces > 0 ? JobStatus::kFailed : JobStatus::kSucceeded;
  if (outcome.failed_namespaces > 0) run.error = status.message;
  status.last_run = std::move(run);
  return status;
}

}  // namespace inforce::gc
