// What a Rollout declares, checked field by field.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "areas/rollout/api/int_or_percent.h"
#include "areas/rollout/api/kind.h"
#include "areas/rollout/api/routing.h"
#include "base/document/field.h"
#include "kube/api/selector.h"

namespace inforce::rollout {

inline constexpr std::string_view kGroup = "rollouts.kruise.io";
inline constexpr std::string_view kApiVersion = "rollouts.kruise.io/v1beta1";

inline constexpr std::string_view kAlphaVersion = "rollouts.kruise.io/v1alpha1";
// Only v1alpha1 goes by it.
inline constexpr std::string_view kStyleAnnotation = "rollouts.kruise.io/rolling-style";
inline constexpr std::string_view kOnFailureAnnotation = "inforce.dev/on-failure";
inline constexpr std::string_view kWindowAnnotation = "inforce.dev/rollback-window";
inline constexpr std::string_view kAnalysisAnnotation = "inforce.dev/analysis";
// How many earlier stable templates are remembered.
inline constexpr Count kLongestHistory = 20;

// What a Rollout's annotations may say, and else the controller's flags do.
struct Settings {
  std::optional<bool> aborts_on_failure;
  std::optional<Count> rollback_window;
  std::optional<std::string> analysis;  // its name, or "" for none
};

Result<bool> parse_on_failure(std::string_view text);
Result<Count> parse_rollback_window(std::string_view text);
Result<std::string> parse_analysis_name(std::string_view text);

// For the pods of an extra canary workload.
struct MetadataPatch {
  Labels labels;
  Labels annotations;

  // Names the canary of the template with that fingerprint. Empty if there is nothing to patch.
  [[nodiscard]] std::string hash_for(const std::string& fingerprint) const;
};

struct Step {
  IntOrPercent replicas;
  std::optional<std::chrono::seconds> pause;  // none: until it is approved
  std::optional<IntOrPercent> traffic;
  std::optional<Share> share;  // none: the traffic follows the pods
};

struct Spec {
  std::vector<Step> steps;
  IntOrPercent failure_threshold;  // of the canaries, that need not be available
  bool is_paused = false;
  bool is_extra = false;  // the canaries come on top of the replicas
  MetadataPatch patch;
  Settings settings;
  std::vector<std::string> notes;  // on what is taken, but has no effect
  std::optional<Routing> routing;
  bool is_blue_green = false;  // then it is extra too

  // Whether a step, from 1, is a last one of 100% that waits for nothing.
  [[nodiscard]] bool ends_with(Count step) const;
  // Whether all traffic goes to the new pods before the first old one is removed.
  [[nodiscard]] bool switches_at_the_end() const;
};

// Of either version. Fails for whatever is wrong, and for whatever we would not carry out.
Result<Spec> read_spec(const Field& rollout);

// Whether a v1alpha1 Rollout asks for an extra canary workload, as it does by default.
bool has_extra_style(const Value& rollout);

std::optional<Kind> kind_named_by(const Value& rollout);
// Empty if the Rollout is for another kind of workload.
std::string workload_named_by(const Value& rollout);

// Fails for a text such as ${NAME} anywhere below.
Status refuse_placeholders(const Field& field);
Result<IntOrPercent> read_int_or_percent(const Field& field);

}  // namespace inforce::rollout
