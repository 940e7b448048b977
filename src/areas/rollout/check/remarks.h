// The findings on one Rollout, and the parts of judge.cpp that make them. No I/O.
#pragma once

#include "areas/rollout/check/judge.h"
#include "areas/rollout/check/step_comparison.h"

namespace inforce::rollout {

// Kubernetes takes 2^31 - 1 seconds for no deadline at all, and nothing may stay pending for ever.
inline constexpr std::chrono::seconds kLongestDeadline = std::chrono::days(1);

struct Remarks {
  const ClusterState& cluster;
  ObjectRef object;
  Judgement& out;

  Finding& add(std::string_view check, Conclusion conclusion, std::string reason) const {
    return out.findings.emplace_back(
        Finding{.check = check, .conclusion = std::move(conclusion), .object = object, .reason = std::move(reason)});
  }
  void skip(std::string_view check, std::string reason, std::string right = "") const {
    out.not_checked.push_back({check, std::move(reason), std::move(right), object});
  }
};

// What a controller has to say against its own release.
struct Complaint {
  Conclusion conclusion;
  std::string reason;
  std::string fix;
};

struct Release {
  Result<StepComparison> comparison;  // an error if it is of a kind that we can't judge
  std::span<const PodSet> sets;
  std::chrono::seconds deadline;
  std::optional<Time> unavailable_since;  // as the workload's own condition tells it
  std::optional<Complaint> complaint;
};

// The counts, their availability and the progress.
void judge_release(const Remarks& remarks, const Release& release);

// On a finding that a stored configuration shows by itself, which no second look could mend.
inline constexpr std::string_view kWebhookDetail = "webhookFault";

void judge_protection_under_inforce(const Remarks& remarks, const Rollout& rollout, const Workload& workload,
                                    bool lacked_a_canary);
void judge_protection_under_kruise(const Remarks& remarks, const Rollout& rollout, const Workload& workload,
                                   bool lacked_a_canary);
// `declared` is none for a Rollout that routes no traffic.
void judge_traffic(const Remarks& remarks, const std::optional<DeclaredTraffic>& declared,
                   std::chrono::seconds deadline);
void judge_helm_hook(const Remarks& remarks, const Workload& workload);
void judge_leader_of_kruise(const Remarks& remarks);
void judge_protection_under_argo(const Remarks& remarks, const Value& rollout);

}  // namespace inforce::rollout
