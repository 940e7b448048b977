#include "areas/gc/controller/round.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "areas/gc/run/deletion.h"
#include "areas/gc/run/records.h"
#include "base/text.h"

namespace inforce::gc {
namespace {

constexpr std::size_t kLongestListInAStatus = 5;
constexpr std::chrono::minutes kSignOfLifePeriod{1};
constexpr std::chrono::seconds kLifeOfADiscovery{30};
constexpr RequestOptions kOnTheStatus{
    .subresource = "status", .timeout = std::chrono::seconds(15), .is_repeatable = true};

constexpr Metric kDeleted{"inforce_retention_deleted_total", "Objects that retention has deleted, by resource."};

bool are_the_same(const std::vector<PolicyResource>& one, const std::vector<PolicyResource>& other) {
  const auto version_of = [](const PolicyResource& policy) {
    return std::pair(policy.meta.uid, policy.meta.generation);
  };
  return std::ranges::equal(one, other, {}, version_of, version_of);
}

std::string names_in(const RuleReport& report) {
  std::vector<std::string_view> names;
  names.reserve(report.preview.size());
  for (const SelectedObject& object : report.preview) names.emplace_back(object.name);
  return fmt::format("{}{}", fmt::join(names, ", "), names.size() < report.selected ? " and more" : "");
}

std::string still_held_in(const Deletions& deletions) {
  return deletions.lingering ? fmt::format("; finalizers still hold {}", deletions.lingering->count) : "";
}

std::string rule_in_words(const Origin& origin) {
  return fmt::format("rule {} (config {})", origin.policy->spec.rules[origin.rule].name,
                     origin.policy->fingerprint().sha256.substr(0, 12));
}

// The earliest, so that no finalizer is held to have outlasted a run that it has not.
std::optional<Time> end_of_the_last_run(const NamespaceRules& rules) {
  std::optional<Time> earliest = Time::max();
  for (const Origin& origin : rules.origins) {
    const auto& run = origin.policy->status.last_run;
    earliest = std::min(earliest, run ? run->finished_at : std::nullopt);
  }
  return earliest;
}

}  // namespace

Round::Round(const RoundContext& context, std::vector<PolicyResource> defaults, Discovery discovery)
    : context_(context),
      rulebook_(std::move(defaults), std::move(discovery)),
      began_(context.client.now()),
      shown_running_at_(began_),
      discovered_at_(began_) {}

Result<std::unique_ptr<Round>> Round::begin(const RoundContext& context) {
  context.changes.forget("");
  Discovery discovery = TRY(discover(context.client));
  auto round = std::make_unique<Round>(context, TRY(list_cluster_policies(context.client)), std::move(discovery));
  round->waiting_ = TRY(namespaces_with_rules(context.client, round->rulebook_));
  std::erase_if(context.troubled,
                [&](const auto& entry) { return !entry.first.empty() && !round->waiting_.contains(entry.first); });
  return round;
}

bool Round::may_go_on(const std::string& namespace_name) const {
  return context_.leads() && !context_.client.loop().is_interrupted() && !context_.changes.has("") &&
         !context_.changes.has(namespace_name);
}

// A watch may lag, so the server itself is asked.
Status Round::check_unchanged(const std::string& namespace_name, const std::vector<PolicyResource>& of_the_team) {
  if (!are_the_same(TRY(list_team_policies(context_.client, namespace_name)), of_the_team) ||
      !are_the_same(TRY(list_cluster_policies(context_.client)), rulebook_.defaults()))
    return fail("a policy has changed");
  return {};
}

void Round::visit_next() {
  const std::string name = std::move(waiting_.extract(waiting_.begin()).value());
  // One whose policies are changing gets its turn once they are at rest.
  if (!context_.changes.has(name)) visit(name);
}

void Round::visit(const std::string& namespace_name) {
  waiting_.erase(namespace_name);
  context_.changes.forget(namespace_name);
  const Time began = context_.client.now();
  NamespacePlan plan;
  const Status read = [&]() -> Status {
    plan.of_the_team = TRY(list_team_policies(context_.client, namespace_name));
    // A kind that is installed meanwhile may hold owners and dependants.
    if (began > discovered_at_ + kLifeOfADiscovery) {
      rulebook_.set_discovery(TRY(discover(context_.client)));
      discovered_at_ = began;
    }
    return plan.fill(context_.client, rulebook_, namespace_name);
  }();
  if (read && !plan.reports.empty()) carry_out(namespace_name, plan);
  add_namespace(outcomes_, plan.rules, plan.reports, read, namespace_name, kLongestListInAStatus);
  if (!may_go_on(namespace_name)) {
    // It comes again, by the change or in the next term.
    for (const PolicyResource& policy : plan.of_the_team) outcomes_.erase(&policy);
    return;
  }
  if (!read) context_.log("warning", fmt::format("retention in {}: {}", namespace_name, read.error().message));
  if (!read && plan.rules.origins.empty()) {
    // Which rules hold there is not known.
    const std::string failure = fmt::format("nothing goes in {}: {}", namespace_name, read.error().message);
    for (const PolicyResource& policy : plan.of_the_team) outcomes_[&policy].add_failure(failure);
    for (const PolicyResource& policy : rulebook_.defaults()) outcomes_[&policy].add_failure(failure);
  }
  context_.troubled.erase(namespace_name);
  for (const PolicyResource& policy : plan.of_the_team) {
    if (write_status(policy, outcomes_[&policy], plan.rules.blocker, began)) ++context_.troubled[namespace_name];
    outcomes_.erase(&policy);
  }
  show_it_runs();
}

void Round::carry_out(const std::string& namespace_name, NamespacePlan& plan) {
  const std::vector<Origin>& origins = plan.rules.origins;
  for (std::size_t index = 0; index < origins.size(); ++index) {
    for (Item& item : plan.scan.plans[index].items) {
      if (origins[index].paused_by != nullptr && item.fate == Fate::kSelected) item.fate = Fate::kEligible;
    }
  }
  bool has_begun = false;
  const auto before_more_go = [&](const std::vector<RuleReport>& rules) -> Status {
    if (std::ranges::none_of(rules, [](const RuleReport& rule) { return rule.deletions->is_unfinished; })) return {};
    // If this process is killed, that Event is all that tells of the run.
    if (!std::exchange(has_begun, true)) tell_of_plan(plan, namespace_name);
    show_it_runs();
    return check_unchanged(namespace_name, plan.of_the_team);
  };
  delete_selected(context_.client, plan.scan, plan.rules.policy.deletes_per_second, end_of_the_last_run(plan.rules),
                  plan.reports, {before_more_go, [&] { return may_go_on(namespace_name); }});
  for (std::size_t index = 0; index < origins.size(); ++index) {
    RuleReport& report = plan.reports[index];
    context_.metrics.count(kDeleted, {{"resource", report.resource}}, static_cast<double>(report.deletions->accepted));
    if (origins[index].paused_by != nullptr) report.deletions.reset();
  }
  tell_of_outcome(plan, namespace_name);
}

void Round::tell_of_plan(const NamespacePlan& plan, const std::string& namespace_name) {
  for (std::size_t index = 0; index < plan.reports.size(); ++index) {
    const Origin& origin = plan.rules.origins[index];
    const RuleReport& report = plan.reports[index];
    if (origin.paused_by == nullptr && report.selected > 0)
      tell(*origin.policy, "Deleting",
           fmt::format("{} is deleting {} {} in {}: {}", rule_in_words(origin), report.selected, report.resource,
                       namespace_name, names_in(report)));
  }
  std::ignore = context_.events.flush();
}

void Round::tell_of_outcome(const NamespacePlan& plan, const std::string& namespace_name) {
  for (std::size_t index = 0; index < plan.reports.size(); ++index) {
    const Origin& origin = plan.rules.origins[index];
    const RuleReport& report = plan.reports[index];
    if (report.deletions && report.deletions->accepted > 0)
      tell(*origin.policy, "Deleted",
           fmt::format("{} deleted {} {} in {}{}", rule_in_words(origin), report.deletions->accepted, report.resource,
                       namespace_name, still_held_in(*report.deletions)));
    if (origin.paused_by != nullptr && !origin.paused_by->spec.is_suspended && report.selected > 0)
      tell(*origin.policy, "WouldDelete",
           fmt::format("{} would delete {} {} in {}: {}", rule_in_words(origin), report.selected, report.resource,
                       namespace_name, names_in(report)));
  }
  std::ignore = context_.events.flush();
}

void Round::tell(const PolicyResource& policy, const std::string& reason, const std::string& message, bool is_warning) {
  context_.log(is_warning ? "warning" : "info", fmt::format("{}: {}", policy.title(), message));
  context_.events.record({policy.resource().api_version(), std::string(policy.resource().kind),
                          policy.meta.namespace_name, policy.meta.name, policy.meta.uid, reason, message, is_warning});
}

bool Round::write_status(const PolicyResource& policy, const PolicyOutcome& outcome, const std::string& blocker,
                         Time began) {
  const Time now = context_.client.now();
  JobRecord run{
      .id = new_job_id(), .trigger = Trigger::kTimer, .does_retention = true, .started_at = began, .finished_at = now};
  const ResourceStatus status =
      status_after(policy, outcome, blocker, std::move(run), std::max(now, began + rulebook_.interval()));
  const bool is_refused = status.readiness == Readiness::kInvalid || status.readiness == Readiness::kBlocked;
  const bool is_troubled = is_refused || status.readiness == Readiness::kFailed;
  const bool is_news = status.observed_generation != policy.status.observed_generation ||
                       status.readiness != policy.status.readiness || status.message != policy.status.message;
  if ((is_refused && !is_news) || !context_.leads()) return is_troubled;
  if (is_troubled && is_news) tell(policy, spelling_of(status.readiness), status.message, true);
  const Json patch = Json::array({{{"op", "test"}, {"path", "/metadata/uid"}, {"value", policy.meta.uid}},
                                  {{"op", "add"}, {"path", "/status"}, {"value", status.to_json()}}});
  const auto written =
      context_.client.fetch(Collection(policy.resource(), policy.meta.namespace_name)
                                .patch(policy.meta.name, PatchType::kJson, compact(patch), kOnTheStatus));
  if (!written && !written.error().is_not_found())
    context_.log("warning",
                 fmt::format("{}: its status can't be written: {}", policy.title(), written.error().message));
  return is_troubled || !written;
}

// So that a round which works off a backlog isn't taken for one that is overdue.
void Round::show_it_runs() {
  const Time now = context_.client.now();
  if (now < shown_running_at_ + kSignOfLifePeriod || !context_.leads()) return;
  shown_running_at_ = now;
  const std::string patch = compact(Json{{"status", {{"runningAt", format_time(now)}}}});
  for (const PolicyResource& policy : rulebook_.defaults())
    std::ignore = context_.client.fetch(
        Collection(kClusterRetentionPolicies).patch(policy.meta.name, PatchType::kMerge, patch, kOnTheStatus));
}

bool Round::finish() {
  has_finished_ = true;
  std::size_t& troubled = context_.troubled[""] = 0;
  for (const PolicyResource& policy : rulebook_.defaults()) {
    PolicyOutcome& outcome = outcomes_[&policy];
    outcome.add_idle_rules(policy);
    if (write_status(policy, outcome, rulebook_.blocker(), began_)) ++troubled;
  }
  return troubled == 0;
}

}  // namespace inforce::gc
