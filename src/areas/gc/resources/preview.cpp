#include "areas/gc/resources/preview.h"

#include <algorithm>

#include "areas/gc/policy/canonical.h"
#include "areas/gc/resources/outcomes.h"

namespace inforce::gc {
namespace {

// Before the CRDs are installed, a file's policies can still be tried.
Result<std::vector<PolicyResource>> as_if_applied(ApiResult<std::vector<PolicyResource>> stored,
                                                  const std::vector<PolicyResource>& declared,
                                                  const std::string& namespace_name) {
  if (!stored && stored.error().is_not_found() && !declared.empty()) stored = std::vector<PolicyResource>();
  std::vector<PolicyResource> all = TRY(std::move(stored));
  for (const PolicyResource& policy : declared) {
    if (policy.meta.namespace_name != namespace_name) continue;
    std::erase_if(all, [&](const PolicyResource& other) { return other.meta.name == policy.meta.name; });
    all.push_back(policy);
  }
  std::ranges::sort(all, {}, [](const PolicyResource& policy) { return policy.meta.name; });
  return all;
}

Result<std::set<std::string>> namespaces_to_preview(Client& client, const Rulebook& rulebook,
                                                    const PreviewOptions& options) {
  const std::string& asked = options.view.asked_about;
  if (!options.namespace_name.empty()) return std::set{options.namespace_name};
  if (const auto slash = asked.find('/'); slash != std::string::npos) return std::set{asked.substr(0, slash)};
  std::set<std::string> names = TRY(namespaces_with_rules(client, rulebook));
  for (const PolicyResource& policy : options.declared) {
    if (policy.is_of_a_team) names.insert(policy.meta.namespace_name);
  }
  return names;
}

void add_reports(const PolicyResource& policy, const PolicyOutcome& outcome, Plan& plan) {
  for (const auto* rules : {&outcome.run, &outcome.planned}) {
    for (const auto& [place, report] : *rules) {
      RuleReport& rule = plan.rules.emplace_back(report);
      rule.name = policy.id() + "/" + report.name;
      if (const PolicyResource* paused = rules == &outcome.planned ? outcome.paused_by : nullptr)
        rule.warnings.push_back(fmt::format("nothing goes while {} has {}", paused->title(),
                                            paused->spec.is_suspended ? "suspend" : "dryRun"));
    }
  }
}

}  // namespace

Result<Plan> preview_resources(Client& client, const PreviewOptions& options) {
  const Rulebook rulebook(TRY(as_if_applied(list_cluster_policies(client), options.declared, "")),
                          TRY(discover(client)));
  if (!rulebook.blocker().empty()) return fail("nothing is deleted, as {}", rulebook.blocker());
  const std::size_t longest_list = options.view.is_full ? SIZE_MAX : Policy().preview_limit;
  Outcomes outcomes;
  Plan of_teams;
  for (const std::string& name : TRY(namespaces_to_preview(client, rulebook, options))) {
    NamespacePlan own{TRY(as_if_applied(list_team_policies(client, name), options.declared, name))};
    Status read = own.fill(client, rulebook, name, options.limit, options.view);
    if (own.is_gone) read = fail("there is no such namespace");
    if (!read || !own.rules.blocker.empty())
      of_teams.rules.push_back(
          {.name = name + "/*",
           .resource = "any resource",
           .unseen = {fmt::format("nothing goes in {}: {}", name, read ? own.rules.blocker : read.error().message)}});
    add_namespace(outcomes, own.rules, own.reports, {}, name, longest_list);
    for (const PolicyResource& policy : own.of_the_team) {
      add_reports(policy, outcomes[&policy], of_teams);
      outcomes.erase(&policy);
    }
  }
  const PolicyResource& first = rulebook.defaults().front();
  Plan plan{first.id(), first.fingerprint()};
  for (const PolicyResource& policy : rulebook.defaults()) add_reports(policy, outcomes[&policy], plan);
  std::ranges::move(of_teams.rules, std::back_inserter(plan.rules));
  return plan;
}

}  // namespace inforce::gc
