// One declared value against one cgroup. No I/O, and no regard yet for resizes.
#pragma once

#include <array>
#include <string>

#include "limits/checks.h"
#include "limits/expected.h"
#include "limits/node_facts.h"
#include "report/finding.h"

namespace inforce::limits {

struct Subject {
  const Pod& pod;
  const Container* container;  // null for the pod's own cgroup
  const Cgroup& cgroup;
  const NodeFacts& node;
};

struct Comparison {
  enum class Outcome {
    kMatch,
    kMismatch,
    kHazard,
    kUnreadable,   // another read may tell
    kAmbiguous,    // this source can't tell, but the node's cgroup tree can
    kNeedsConfig,  // the kubelet's settings would tell
    kSwitchedOff,  // the kubelet is set not to enforce it
    kNothingToJudge,
  };

  Outcome outcome = Outcome::kNothingToJudge;
  Amounts amounts;
  std::string reason;        // may be empty for a match
  std::optional<Knob> knob;  // if the outcome rests on another than the check's own
};

Comparison compare_memory(const Subject& subject, const Limits& declared);
Comparison compare_swap(const Subject& subject, const Limits& declared);
Comparison compare_cpu_limit(const Subject& subject, const Limits& declared);
Comparison compare_cpu_request(const Subject& subject, const Limits& declared);

struct ValueCheck {
  std::string_view id;
  Knob knob;
  Comparison (*compare)(const Subject&, const Limits&);
};
inline constexpr std::array<ValueCheck, 4> kValueChecks{{
    {kMemoryLimit, Knob::kMemory, &compare_memory},
    {kMemorySwap, Knob::kSwap, &compare_swap},
    {kCpuLimit, Knob::kQuota, &compare_cpu_limit},
    {kCpuRequest, Knob::kShares, &compare_cpu_request},
}};

// For these four alone.
Comparison unreadable(const Subject& subject, Knob knob);
// A match, or a mismatch in words such as "no memory limit is declared, but the kernel enforces 128Mi".
Comparison match_or_not(bool matches, const Amounts& amounts, std::string_view what);

}  // namespace inforce::limits
