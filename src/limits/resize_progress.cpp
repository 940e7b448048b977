#include "limits/resize_progress.h"

#include <algorithm>

#include "limits/checks.h"

namespace inforce::limits {
namespace {

// The status gives CPU as the runtime holds it, which is never below these, and memory perhaps in whole pages.
bool status_agrees(const Resources& spec, const Resources& reported) {
  const auto is_same_cpu = [](Quantity one, Quantity other, Millicores least) {
    return std::max(one.millis(), least) == std::max(other.millis(), least);
  };
  return is_same_cpu(spec.cpu_request, reported.cpu_request, 2) &&
         is_same_cpu(spec.cpu_limit, reported.cpu_limit, 10) && spec.memory_request == reported.memory_request &&
         std::abs(spec.memory_limit.units() - reported.memory_limit.units()) < 65'536;
}

}  // namespace

// From 1.33 nothing marks a resize that the kubelet has not yet seen, but the status then shows the old values.
bool is_allocated(const Pod& pod, const Container& container) {
  if (pod.resize && pod.resize->stage != Resize::Stage::kInProgress) return false;
  if (!container.reported) return true;
  return pod.resize ? container.reported->memory_request == container.resources.memory_request
                    : status_agrees(container.resources, *container.reported);
}

KernelView view_of(const Judgement& judgement, const std::string& container, const std::vector<Change>& changes) {
  const auto is_changed = [&](std::string_view resource) {
    return std::ranges::count(changes, resource, &Change::resource) > 0;
  };
  KernelView view;
  for (const Finding& finding : judgement.findings) {
    const bool is_memory = finding.check == kMemoryLimit || finding.check == kMemorySwap;
    const bool is_cpu = finding.check == kCpuLimit || finding.check == kCpuRequest;
    const bool bears_on_it =
        (is_memory && is_changed("memory")) || (is_cpu && is_changed("cpu")) || finding.check == kEvidence;
    if (!bears_on_it || (!finding.object.container.empty() && finding.object.container != container)) continue;
    // No spec declares swap, and the metrics can't always show it.
    if (finding.check == kMemorySwap && finding.verdict == Verdict::kUnknown) continue;
    const bool is_wrong = finding.verdict == Verdict::kDrift || finding.verdict == Verdict::kPending;
    (finding.verdict == Verdict::kUnknown ? view.unknown : is_wrong ? view.wrong : view.held).push_back(finding);
  }
  const bool sets_a_cpu_limit = std::ranges::any_of(
      changes, [](const Change& change) { return change.field() == &Resources::cpu_limit && !change.text.empty(); });
  if (judgement.cpu_limits_are_off && sets_a_cpu_limit)
    view.wrong.push_back(cpu_limits_off_finding(view.held.empty() ? "" : view.held[0].object.node));
  return view;
}

}  // namespace inforce::limits
