// Creates sentinels, and sees to it that none stays behind.
#pragma once

#include <functional>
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

// The sentinels of one probe, which come and go together.
class SentinelGroup {
 public:
  // Draws new one-time words, and calls `make`, which returns the objects in the order in which to create them. Does
  // nothing if they are there, or were refused. An error is that the cluster could not be reached.
  using Objects = std::vector<std::pair<RuleKind, Value>>;
  ApiResult<void> place(Client& client, Sentinels& sentinels, const std::function<Objects()>& make);
  void remove(Client& client, Sentinels& sentinels);
  // So that they are made again if someone has deleted one.
  void remove_if_incomplete(Client& client, Sentinels& sentinels);

  [[nodiscard]] bool is_placed() const { return !names_.empty(); }
  // Empty unless we may make none.
  [[nodiscard]] const std::string& refusal() const { return refusal_; }
  // The value of the label that they match.
  [[nodiscard]] const std::string& label() const { return label_; }
  // What they say when they fire. Another rule's message may quote the label, so this is a different word.
  [[nodiscard]] const std::string& marker() const { return marker_; }
  // Mutating webhooks are called in the order of their configurations' names.
  [[nodiscard]] std::string name() const { return "000-" + marker_; }

 private:
  std::string label_;
  std::string marker_;
  std::string refusal_;
  std::vector<RuleName> names_;
};

}  // namespace inforce::admission
