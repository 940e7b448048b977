// What a barrier reached, for people and for programs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "areas/admission/barrier/release/rule_version.h"
#include "areas/admission/barrier/servers/census.h"
#include "areas/admission/barrier/servers/proof.h"
#include "check/finding.h"

namespace inforce::admission {

struct ServerOutcome {
  std::string address;
  std::string started;  // its process, where that is known
  std::optional<Guarantee> guarantee;
  std::string waiting_for;  // if it has no guarantee
};

struct RuleOutcome {
  RuleName name;
  bool is_loaded = false;  // on every server, as are the next two
  bool is_witnessed = false;
  bool has_answered = false;  // all its webhooks' backends, or its Pod Security level
  std::string untried;        // why that could not be seen
  std::vector<std::string> additions;
  std::string waiting_for;  // if it has held the barrier up
};

// What the servers have shown of each rule.
std::vector<RuleOutcome> rule_outcomes(const Release& release, const std::vector<const Proof*>& proofs);

struct Outcome {
  std::vector<RuleOutcome> rules;
  std::optional<Guarantee> guarantee;  // none: the time ran out, or a witness can never count
  Duration time{};
  std::vector<ServerOutcome> servers;
  std::vector<std::string> reasons;  // why there is no better guarantee
  std::vector<std::string> not_covered;

  [[nodiscard]] Verdict verdict() const;
};

// The ways past the rules that no barrier closes.
std::vector<std::string> not_covered(const Release& release, const Census& census);

std::string to_json(const Outcome& outcome);
std::string to_text(const Outcome& outcome);

}  // namespace inforce::admission
