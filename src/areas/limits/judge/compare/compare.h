// One declared value against one cgroup. No I/O, and no regard yet for resizes.
#pragma once

#include <array>
#include <string>

#include "areas/limits/checks.h"
#include "areas/limits/judge/expected.h"
#include "areas/limits/judge/node_facts.h"
#include "check/finding.h"

namespace inforce::limits {

struct CgroupInPod {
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
    kAmbiguous,    // a value is there that this source can't account for, but the node's own tree can
    kNotShown,     // this kind of source never tells
    kNeedsConfig,  // the kubelet's settings would tell
    kSwitchedOff,  // the kubelet is set not to enforce it
    kNothingToJudge,
  };

  Outcome outcome = Outcome::kNothingToJudge;
  Amounts amounts;
  std::string reason;        // may be empty for a match
  std::optional<Knob> knob;  // if the outcome rests on another than the check's own
  Basis basis = Basis::kMeasured;
};

Comparison compare_memory(const CgroupInPod& subject, const Limits& declared);
Comparison compare_memory_high(const CgroupInPod& subject, const Limits& declared);
Comparison compare_swap(const CgroupInPod& subject, const Limits& declared);
Comparison compare_cpu_limit(const CgroupInPod& subject, const Limits& declared);
Comparison compare_cpu_request(const CgroupInPod& subject, const Limits& declared);

struct ValueCheck {
  std::string_view id;
  Knob knob;
  Comparison (*compare)(const CgroupInPod&, const Limits&);
};
inline constexpr std::array<ValueCheck, 5> kValueChecks{{
    {kMemoryLimit, Knob::kHigh, &compare_memory_high},
    {kMemoryLimit, Knob::kMemory, &compare_memory},
    {kMemorySwap, Knob::kSwap, &compare_swap},
    {kCpuLimit, Knob::kQuota, &compare_cpu_limit},
    {kCpuRequest, Knob::kShares, &compare_cpu_request},
}};

// Null unless the finding holds one value against its spec.
const ValueCheck* value_check_of(const Finding& finding);

// Under the static CPU manager, it gets CPUs of its own.
bool qualifies_for_exclusive_cpus(const CgroupInPod& subject);

// Under LimitedSwap, the container gets a share of the node's swap.
bool qualifies_for_limited_swap(const CgroupInPod& subject, const Limits& declared);

bool holds_a_quota(const Pod& pod, const NodeFacts& node);

// What memory.high should hold in place of a wrong value. None is no throttle.
std::optional<Bytes> right_memory_high(const CgroupInPod& subject, const Limits& declared);

// Why a cgroup above the pod keeps a limit that matches from being reached; none if none does.
struct CapAbove {
  std::string reason;
  std::string evidence;
};
std::optional<CapAbove> cap_above(const CgroupInPod& subject, Knob knob, std::int64_t declared);

// For the comparisons alone.
Comparison unreadable(const CgroupInPod& subject, Knob knob);
// A match, or a mismatch in words such as "no memory limit is declared, but the kernel enforces 128Mi".
Comparison match_or_not(bool matches, const Amounts& amounts, std::string_view what);

}  // namespace inforce::limits
