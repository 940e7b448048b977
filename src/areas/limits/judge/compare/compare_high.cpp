// Past memory.high the kernel throttles a cgroup almost to a halt, so a low one is the limit that binds. Only the
// kubelet's MemoryQoS sets it on purpose.
#include <algorithm>

#include "areas/limits/judge/compare/compare.h"
#include "base/optional.h"

namespace inforce::limits {
namespace {

using Outcome = Comparison::Outcome;

constexpr Bytes kLargestPage = 65'536;
constexpr double kUsualFactor = 0.9;
constexpr double kUsualFactorBefore127 = 0.8;
constexpr int kLeastLikelyPercent = 50;
constexpr Bytes kSmallestNode = Bytes{512} << 20;

double throttle_for(Bytes request, Bytes limit, double factor) {
  return static_cast<double>(request) + static_cast<double>(limit - request) * factor;
}

bool is_but_for_pages(double wanted, Bytes actual) {
  const double lost = wanted - static_cast<double>(actual);
  return lost > -1 && lost < kLargestPage;
}

// With no limit, the node's allocatable memory stands in. No cgroup holds that, so only its range is known. A node that
// is itself a container counts its host's memory.
bool may_follow_the_node(const CgroupInPod& subject, Bytes request, double factor, Bytes actual) {
  const std::optional<Bytes>& capacity = subject.node.kernel.memory_capacity;
  std::optional<Bytes> most = capacity;
  for (const Cgroup& ancestor : subject.node.kernel.ancestors) {
    const auto cap = ancestor[Knob::kMemory].limit();
    if (cap && lies_inside(subject.cgroup, ancestor)) most = lesser(most, cap);
  }
  const auto high = static_cast<double>(actual);
  return subject.container != nullptr && high >= throttle_for(request, most ? *most / 2 : kSmallestNode, factor) &&
         (!most || high <= throttle_for(request, capacity.value_or(*most), factor));
}

// Before 1.27 the request was left out of it.
bool is_by_memory_qos(const CgroupInPod& subject, const Limits& declared, double factor, double old_factor,
                      Bytes actual) {
  if (actual <= declared.memory_request) return false;
  if (!declared.memory)
    return may_follow_the_node(subject, declared.memory_request, factor, actual) ||
           may_follow_the_node(subject, 0, old_factor, actual);
  return is_but_for_pages(throttle_for(declared.memory_request, *declared.memory, factor), actual) ||
         is_but_for_pages(throttle_for(0, *declared.memory, old_factor), actual);
}

}  // namespace

Comparison compare_memory_high(const CgroupInPod& subject, const Limits& declared) {
  const Reading& reading = subject.cgroup[Knob::kHigh];
  if (!subject.node.shows_memory_high) return {};
  // Where memory.max is as unreadable, that has been said.
  if (!reading.is_known())
    return subject.cgroup[Knob::kMemory].is_known() ? unreadable(subject, Knob::kHigh) : Comparison{};
  if (!reading.has_value() || (declared.memory && reading.value + kLargestPage > *declared.memory)) return {};
  const Amounts amounts{declared.memory, reading.value};
  const KubeletConfig settings = subject.node.settings();
  const auto& factor = settings.memory_throttling_factor;
  const auto fits = [&](double own, double old) {
    return settings.memory_qos != false && is_by_memory_qos(subject, declared, own, old, reading.value);
  };
  if (fits(factor.value_or(kUsualFactor), factor.value_or(kUsualFactorBefore127)) &&
      (declared.memory || settings.memory_qos == true))
    return {Outcome::kMatch, amounts, "memory.high holds the throttle that the kubelet's MemoryQoS sets"};
  for (int percent = kLeastLikelyPercent; percent < 100; ++percent) {
    if (factor ? fits(*factor, *factor) : fits(percent / 100.0, kUsualFactorBefore127))
      return {.outcome = Outcome::kNotShown,
              .reason =
                  "memory.high is set as MemoryQoS may have set it, and the kubelet's settings don't say that it did"};
  }
  return {Outcome::kMismatch, amounts,
          fmt::format("{} is declared, but memory.high has the kernel throttle at {}",
                      declared.memory ? "a memory limit of " + format_bytes(*declared.memory) : "no memory limit",
                      format_bytes(reading.value))};
}

std::optional<Bytes> right_memory_high(const CgroupInPod& subject, const Limits& declared) {
  const KubeletConfig settings = subject.node.stated_settings();
  if (settings.memory_qos != true || !settings.memory_throttling_factor || subject.container == nullptr ||
      declared.memory.value_or(0) <= declared.memory_request)
    return std::nullopt;
  constexpr Bytes kPage = 4096;
  return static_cast<Bytes>(
             throttle_for(declared.memory_request, *declared.memory, *settings.memory_throttling_factor)) /
         kPage * kPage;
}

}  // namespace inforce::limits
