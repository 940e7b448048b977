// What each policy's rules have come to, over the namespaces that they hold in. No I/O.
#pragma once

#include <set>

#include "areas/gc/resources/rulebook.h"

namespace inforce::gc {

struct PolicyOutcome {
  std::map<std::size_t, RuleReport> run;      // by the rule's place in its policy
  std::map<std::size_t, RuleReport> planned;  // of those that are paused
  std::set<std::size_t> matched;  // those that cover a namespace, though a team may have replaced them there
  const PolicyResource* paused_by = nullptr;
  std::size_t failed_namespaces = 0;
  std::string failure;  // the first

  void add(const Origin& origin, const RuleReport& report, const std::string& namespace_name, std::size_t longest_list);
  void add_failure(const std::string& text);
  // For the cluster's policy, once every namespace has had its turn.
  void add_idle_rules(const PolicyResource& policy);
};

using Outcomes = std::map<const PolicyResource*, PolicyOutcome>;

// `reports` has one for each rule, unless the namespace could not be read, and then `read` says why.
void add_namespace(Outcomes& outcomes, const NamespaceRules& rules, const std::vector<RuleReport>& reports,
                   const Status& read, const std::string& namespace_name, std::size_t longest_list);

std::size_t count_deleted(const std::vector<RuleReport>& rules);
std::size_t count_selected(const std::vector<RuleReport>& rules);

// `run` has the times and the id. `blocker` is what kept all of the policy's rules from holding, or "".
ResourceStatus status_after(const PolicyResource& policy, const PolicyOutcome& outcome, const std::string& blocker,
                            JobRecord run, Time next_run);

}  // namespace inforce::gc
