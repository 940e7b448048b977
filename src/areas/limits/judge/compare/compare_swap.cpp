// No spec declares a swap limit. It follows from the memory limit, the kubelet's settings and the runtime's age.
#include <cstdlib>

#include "areas/limits/judge/compare/compare.h"
#include "areas/limits/judge/kernel_units.h"

namespace inforce::limits {
namespace {

using Outcome = Comparison::Outcome;

Comparison mismatch(const Amounts& amounts, std::string_view allowance) {
  return {Outcome::kMismatch, amounts,
          fmt::format("{} should be {}, but the kernel has it {}", allowance,
                      amounts.declared ? format_bytes(*amounts.declared) : "unlimited",
                      amounts.actual ? "at " + format_bytes(*amounts.actual) : "unlimited")};
}

// Older kubelets and runtimes leave swap open: some for all containers, some for those with no memory limit.
Comparison open_swap(const CgroupInPod& subject, const Limits& declared, const Amounts& amounts,
                     std::string_view allowance) {
  const NodeFacts& node = subject.node;
  if (node.settings().swap_behavior == "UnlimitedSwap") return {Outcome::kMatch, {}};
  if (node.caps_swap_of_unlimited && !declared.memory && node.kernel.swap_capacity == 0) {
    return {Outcome::kHazard, amounts,
            "swap is uncapped, as an older kubelet may have left it; the node has none today"};
  }
  if (node.caps_swap_of_unlimited || (declared.memory && node.caps_swap_of_limited))
    return mismatch(amounts, allowance);
  if (!declared.memory || node.kernel.swap_capacity == 0) return {};
  if (!node.kernel.swap_capacity)
    return {.outcome = Outcome::kNotShown,
            .reason = "swap is uncapped, and this evidence doesn't say if the node has any"};
  return {Outcome::kHazard, amounts,
          "the node has swap and doesn't cap it, so the container can outgrow its memory limit"};
}

// The kubelet leaves a pod's own swap open.
Comparison compare_v1(const CgroupInPod& subject, const Limits& declared, const Reading& reading) {
  constexpr std::string_view kAllowance = "memory and swap together";
  Amounts amounts{declared.memory, reading.limit()};
  if (reading.has_value() && declared.memory && is_same_but_for_pages(*declared.memory, reading.value))
    return {Outcome::kMatch, amounts};
  if (subject.container == nullptr) amounts.declared.reset();
  if (reading.has_value()) return mismatch(amounts, kAllowance);
  return amounts.declared ? open_swap(subject, declared, amounts, kAllowance) : Comparison{Outcome::kMatch, amounts};
}

// The container's share of the node's swap is its share of the node's memory.
std::optional<Bytes> limited_swap_of(const NodeCgroups& kernel, const Limits& declared) {
  if (!kernel.swap_capacity || !kernel.memory_capacity || *kernel.memory_capacity <= 0) return std::nullopt;
  if (declared.memory_request > *kernel.memory_capacity) return 0;
  return static_cast<Bytes>(static_cast<__int128>(declared.memory_request) * *kernel.swap_capacity /
                            *kernel.memory_capacity);
}

Comparison compare_v2_container(const CgroupInPod& subject, const Limits& declared, const Reading& reading) {
  constexpr std::string_view kAllowance = "swap";
  Amounts amounts{0, reading.limit()};
  if (!reading.has_value()) return open_swap(subject, declared, amounts, kAllowance);
  // Less than its share is never drift: swap may have been added since the container started.
  if (reading.value == 0) return {Outcome::kMatch, amounts};
  if (!qualifies_for_limited_swap(subject, declared) ||
      subject.node.settings().swap_behavior.value_or("LimitedSwap") != "LimitedSwap") {
    return mismatch(amounts, kAllowance);
  }
  const auto share = limited_swap_of(subject.node.kernel, declared);
  if (!share)
    return {
        .outcome = Outcome::kAmbiguous,
        .reason =
            "the container may swap, and its right share depends on the node's size, which this evidence doesn't give"};
  amounts.declared = share;
  // The kubelet works the share out in floating point, and the kernel rounds it to a page.
  return std::abs(*share - reading.value) <= 65'536 ? Comparison{Outcome::kMatch, amounts}
                                                    : mismatch(amounts, kAllowance);
}

}  // namespace

bool qualifies_for_limited_swap(const CgroupInPod& subject, const Limits& declared) {
  return qos_class(subject.pod) == QosClass::kBurstable && declared.memory_request > 0 &&
         declared.memory_request != subject.container->resources.memory_limit.units();
}

Comparison compare_swap(const CgroupInPod& subject, const Limits& declared) {
  const NodeCgroups& kernel = subject.node.kernel;
  const Reading& reading = subject.cgroup[Knob::kSwap];
  if (!reading.is_known()) {
    if (subject.node.accounts_for_swap || !kernel.gap.empty()) return unreadable(subject, Knob::kSwap);
    if (kernel.swap_capacity == 0) return {};
    return {.outcome = Outcome::kNotShown,
            .reason = "no cgroup shows a swap limit, as when the kernel doesn't account for swap"};
  }
  // Only v1 has a swap limit that equals the memory limit, so that is how one is read where the version isn't told.
  if (kernel.version == 1 || (kernel.version == 0 && reading.has_value()))
    return compare_v1(subject, declared, reading);

  if (kernel.source != NodeCgroups::Source::kTree && !reading.has_value()) {
    if (subject.container == nullptr) return {};
    if (kernel.swap_capacity == 0) return {Outcome::kMatch, {0, 0}, "the node has no swap"};
    return {
        .outcome = Outcome::kNotShown,
        .reason = "the kubelet's metrics show no swap and unlimited swap alike as 0; --cgroup-root tells them apart"};
  }
  if (subject.container != nullptr) return compare_v2_container(subject, declared, reading);
  const Amounts amounts{std::nullopt, reading.limit()};
  // No swap for the pod is as good as none for each container, unless they are meant to have some.
  const bool is_harmless_zero = reading.limit() == 0 && subject.node.settings().swap_behavior != "LimitedSwap";
  if (is_harmless_zero) return {Outcome::kMatch, {0, 0}};
  return reading.has_value() ? mismatch(amounts, "the pod's swap") : Comparison{Outcome::kMatch, amounts};
}

}  // namespace inforce::limits
