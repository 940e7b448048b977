// How an in-place resize bears on a verdict. No I/O.
#pragma once

#include <optional>
#include <string>

#include "check/finding.h"
#include "kube/api/pod/pod.h"

namespace inforce::limits {

inline constexpr std::chrono::minutes kResizeIsStuckAfter{5};
inline constexpr std::chrono::hours kLongestDeferral{1};

struct Explanation {
  Conclusion conclusion;
  std::string reason;
};

// Why the kernel may differ from the spec without being wrong. `holds_old_value`: it agrees with the kubelet's status.
std::optional<Explanation> excuse_for_mismatch(const Pod& pod, const Container* container, bool holds_old_value,
                                               Time now, const Evidence& evidence);

// For the resize itself, if the pod's status shows one.
std::optional<Explanation> judge_resize(const Pod& pod, bool kernel_disagrees, Time now);

}  // namespace inforce::limits
