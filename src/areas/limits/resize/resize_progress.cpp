#include "areas/limits/resize/resize_progress.h"

#include <algorithm>

#include "areas/limits/checks.h"
#include "areas/limits/judge/kernel_units.h"

namespace inforce::limits {
namespace {

// The status gives CPU as the runtime holds it, which is never below these, and memory perhaps in whole pages.
bool status_shows(const ResourceChange& change, const Resources& reported) {
  const Quantity shown = reported.*change.field();
  const bool is_a_limit = change.side == "limits";
  if (change.resource == "memory")
    return is_a_limit ? is_same_but_for_pages(change.amount.units(), shown.units()) : shown == change.amount;
  const Millicores least = is_a_limit ? 10 : 2;
  return std::max(shown.millis(), least) == std::max(change.amount.millis(), least);
}

}  // namespace

// From 1.33 nothing marks a resize that the kubelet has not yet seen, but the status then shows the old values.
bool is_allocated(const Pod& pod, const Container& container, const std::vector<ResourceChange>& changes) {
  if (pod.resize && pod.resize->stage != Resize::Stage::kInProgress) return false;
  if (!container.reported) return true;
  return pod.resize ? container.reported->memory_request == container.resources.memory_request
                    : std::ranges::all_of(changes, [&](const ResourceChange& change) {
                        return status_shows(change, *container.reported);
                      });
}

KernelView view_of(const Judgement& judgement, const std::string& container,
                   const std::vector<ResourceChange>& changes) {
  const auto is_changed = [&](std::string_view resource) {
    return std::ranges::count(changes, resource, &ResourceChange::resource) > 0;
  };
  KernelView view;
  for (const Finding& finding : judgement.findings) {
    const bool is_memory = finding.check == kMemoryLimit || finding.check == kMemorySwap;
    const bool is_cpu = finding.check == kCpuLimit || finding.check == kCpuRequest;
    const bool bears_on_it =
        (is_memory && is_changed("memory")) || (is_cpu && is_changed("cpu")) || finding.check == kEvidence;
    if (!bears_on_it || (!finding.object.container.empty() && finding.object.container != container)) continue;
    // No spec declares swap, and the metrics can't always show it.
    if (finding.check == kMemorySwap && finding.verdict() == Verdict::kUnknown) continue;
    const bool is_wrong = finding.verdict() == Verdict::kDrift || finding.verdict() == Verdict::kPending;
    (finding.verdict() == Verdict::kUnknown ? view.unknown : is_wrong ? view.wrong : view.held).push_back(finding);
  }
  const bool sets_a_cpu_limit = std::ranges::any_of(changes, [](const ResourceChange& change) {
    return change.field() == &Resources::cpu_limit && !change.text.empty();
  });
  if (judgement.cpu_limits_are_off && sets_a_cpu_limit)
    view.wrong.push_back(cpu_limits_off_finding(view.held.empty() ? "" : view.held[0].object.node));
  return view;
}

}  // namespace inforce::limits
