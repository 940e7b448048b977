// Proves that a server has loaded a rule. Its informer delivers one kind's changes in order, so a sentinel of that
// kind that was created later can't fire there any sooner.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "areas/admission/barrier/probes/witness.h"
#include "areas/admission/barrier/rule_version.h"
#include "areas/admission/sentinels/sentinels.h"

namespace inforce::admission {

class LoadProbe {
 public:
  // The subject must have been read before this is called.
  static ApiResult<LoadProbe> create(Client& client, Sentinels& sentinels, const RuleVersion& rule_version,
                                     const Witness& witness);

  [[nodiscard]] const Value& object() const { return object_; }  // to be sent as a dry run
  [[nodiscard]] const std::vector<RuleName>& names() const { return names_; }

  // For webhooks.
  [[nodiscard]] bool fired_in(const ApiResult<std::string>& reply) const;

  // For policies: the round of the sentinel that the server has, if it also has the subject's parameters. A server
  // compiles its policies one by one, in no order, so the first pass to hold the sentinel may hold an old policy too.
  // A later round is from a later pass, which can't.
  [[nodiscard]] std::optional<int> round_in(const std::vector<std::string>& warnings,
                                            const RuleVersion& rule_version) const;
  ApiResult<void> go_past_round(Client& client, const RuleApi& api, int round);

 private:
  std::string marker_;
  Value object_;
  std::vector<RuleName> names_;
  int round_ = 1;
  bool has_parameters_ = false;
};

}  // namespace inforce::admission
