// Creates sentinels, and sees to it that none stays behind.
#pragma once

#include <string>
#include <vector>

#include "areas/admission/rules/rule_api.h"

namespace inforce::admission {

struct LeftOver {
  RuleName rule;
  std::string uid;
};

// Passes over the kinds that it may not list.
std::vector<LeftOver> find_left_over_sentinels(Client& client, const RuleApi& api);
// Returns those that it deleted.
std::vector<RuleName> sweep_sentinels(Client& client, const RuleApi& api);

// Whether the server turned a write down for good, as for want of a right.
inline bool is_refused(const ApiError& error) {
  return error.is_forbidden() || error.status == 400 || error.status == 422;
}

class Sentinels {
 public:
  Sentinels(RuleApi api, Time expiry) : api_(std::move(api)), expiry_(expiry) {}

  // Refuses one that it would have no right to delete. Returns it as stored.
  ApiResult<Value> create(Client& client, RuleKind kind, Value object);
  // What can't be deleted now is tried again by remove_all.
  void remove(Client& client, const RuleName& sentinel);
  // Tries these ways into the cluster for a few seconds, even after Ctrl-C. Returns those that may remain.
  std::vector<RuleName> remove_all(const std::vector<Client*>& clients);

  [[nodiscard]] const RuleApi& api() const { return api_; }

 private:
  RuleApi api_;
  Time expiry_;
  std::vector<RuleName> made_;  // with those whose creation went unanswered
};

}  // namespace inforce::admission
