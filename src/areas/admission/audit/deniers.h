// Finds the rules behind a denial or a change, and when each last changed.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "areas/admission/audit/bypass.h"
#include "areas/admission/rules/rule_api.h"

namespace inforce::admission {

class Deniers {
 public:
  Deniers(Client& client, const RuleApi& api, ApiResource resource);

  Denier behind(const Replayed& denied);
  // The mutating rules that may be asked about it.
  std::vector<Denier> mutators_of(const ObjectRef& object);

 private:
  void read_configurations();
  Denier behind_webhook(const Replayed& denied);
  Denier behind_policy(const Refusal& refusal, const std::string& namespace_name);
  Denier behind_built_in(const Refusal& refusal, const std::string& namespace_name);
  std::optional<Labels> labels_of_namespace(const std::string& name);

  Client& client_;
  const RuleApi& api_;
  ApiResource resource_;
  EventLoop::Clock::time_point read_at_;
  std::vector<Rule> configurations_;
  std::vector<std::pair<Rule, Rule>> mutating_policies_;  // each after a binding of it
  std::set<std::string> looked_for_;                      // webhooks that the rules were read again for
  std::map<std::string, Denier> others_;                  // than webhooks
  std::map<std::string, std::optional<Labels>> namespaces_;
};

}  // namespace inforce::admission
