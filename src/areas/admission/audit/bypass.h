// What the outcome of a stored object's dry run means. No I/O.
#pragma once

#include <optional>
#include <string>

#include "areas/admission/audit/replay.h"
#include "areas/admission/rules/rules.h"

namespace inforce::admission {

// The rule behind a denial.
struct Denier {
  std::optional<RuleName> rule;  // none if we may not read it
  std::optional<Time> changed;
};

// `denier` matters only for a denial.
Finding judge_replayed(Replayed replayed, const Denier& denier, const std::string& user);

inline bool is_denial(const Refusal& refusal) {
  return refusal.cause == Refusal::Cause::kWebhookDenied || refusal.cause == Refusal::Cause::kPolicyDenied;
}

}  // namespace inforce::admission
