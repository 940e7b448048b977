// What a Rollout declares, checked field by field.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "areas/rollout/api/int_or_percent.h"
#include "base/document/field.h"

namespace inforce::rollout {

inline constexpr std::string_view kGroup = "rollouts.kruise.io";
inline constexpr std::string_view kApiVersion = "rollouts.kruise.io/v1beta1";

struct Step {
  IntOrPercent replicas;
  std::optional<std::chrono::seconds> pause;  // none: until it is approved
};

struct Spec {
  std::vector<Step> steps;
  IntOrPercent failure_threshold;  // of the canaries, that need not be available
  bool is_paused = false;
};

// Fails for whatever is wrong, and for whatever we would not carry out.
Result<Spec> read_spec(const Field& rollout);

// Empty if the Rollout is for another kind of workload.
std::string workload_named_by(const Value& rollout);

// Fails for a text such as ${NAME} anywhere below.
Status refuse_placeholders(const Field& field);
Result<IntOrPercent> read_int_or_percent(const Field& field);

}  // namespace inforce::rollout
