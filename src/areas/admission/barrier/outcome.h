// What a barrier reached, for people and for programs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "areas/admission/barrier/rule_version.h"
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

struct Outcome {
  RuleName rule;
  std::optional<Guarantee> guarantee;  // none: the time ran out
  Duration time{};
  std::vector<ServerOutcome> servers;
  std::vector<std::string> reasons;  // why there is no better guarantee
  std::vector<std::string> not_covered;

  [[nodiscard]] Verdict verdict() const;
};

// The ways past the rule that no barrier closes.
std::vector<std::string> not_covered(const RuleVersion& rule_version, const Census& census);

std::string to_json(const Outcome& outcome);
std::string to_text(const Outcome& outcome);

}  // namespace inforce::admission
