// Reads the retention resources, and what they are about, from a cluster.
#pragma once

#include <set>

#include "areas/gc/plan/plan_report.h"
#include "areas/gc/resources/rulebook.h"

namespace inforce::gc {

ApiResult<std::vector<PolicyResource>> list_cluster_policies(Client& client);
// Of a namespace that has too many, just enough of them to show that.
ApiResult<std::vector<PolicyResource>> list_team_policies(Client& client, const std::string& namespace_name);

// Those that a default covers, or that have a policy of their own.
ApiResult<std::set<std::string>> namespaces_with_rules(Client& client, const Rulebook& rulebook);

// What a namespace's rules come to.
struct NamespacePlan {
  std::vector<PolicyResource> of_the_team;
  NamespaceRules rules;
  Scan scan;
  std::vector<RuleReport> reports;  // one for each rule
  bool is_gone = false;             // the namespace is, and so there are no rules

  // From `of_the_team`. The parts point into each other, so it must stay where it is.
  Status fill(Client& client, const Rulebook& rulebook, const std::string& namespace_name,
              std::optional<std::size_t> limit = std::nullopt, const PlanView& view = {});
};

}  // namespace inforce::gc
