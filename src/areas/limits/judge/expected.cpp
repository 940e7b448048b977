#include "areas/limits/judge/expected.h"

#include <algorithm>
#include <cstdlib>

namespace inforce::limits {
namespace {

using ResourceField = Quantity Resources::*;
using Role = Container::Role;

const Resources& resources_of(const Container& container, From from) {
  return from == From::kStatus && container.reported ? *container.reported : container.resources;
}

const Rare<Resources>& pod_level_of(const Pod& pod, From from) {
  return from == From::kStatus && pod.reported_pod_level ? pod.reported_pod_level : pod.pod_level;
}

Quantity field_of(const Rare<Resources>& resources, ResourceField field) {
  return resources ? (*resources).*field : Quantity();
}

struct Total {
  Quantity amount;
  bool all_declare_it = true;
  bool all_declare_or_follow_one = true;
};

// The most that runs at once: all apps and sidecars, or one init container and the sidecars before it.
Total total_of(const Pod& pod, ResourceField field, From from) {
  Total total;
  Quantity sidecars;
  Quantity apps;
  for (const Container& container : pod.containers) {
    const Quantity own = resources_of(container, from).*field;
    if (own.is_zero()) {
      total.all_declare_it = false;
      if (container.role == Role::kApp || sidecars.is_zero()) total.all_declare_or_follow_one = false;
    }
    if (container.role == Role::kApp) apps = apps + own;
    if (container.role == Role::kSidecar) sidecars = sidecars + own;
    if (container.role == Role::kInit) total.amount = std::max(total.amount, sidecars + own);
  }
  total.amount = std::max(total.amount, apps + sidecars);
  return total;
}

std::optional<Bytes> memory_limit(Quantity limit) {
  return limit.is_zero() ? std::nullopt : std::optional(limit.units());
}
std::optional<Millicores> cpu_limit(Quantity limit) {
  return limit.is_zero() ? std::nullopt : std::optional(limit.millis());
}

Limits pod_limits(const Pod& pod, From from, bool Total::* is_limited) {
  if (qos_class(pod) == QosClass::kBestEffort) return {};  // overhead or not
  const Rare<Resources>& own = pod_level_of(pod, from);
  const auto limit = [&](ResourceField field, ResourceField overhead) {
    Quantity amount = field_of(own, field);
    if (const Total total = total_of(pod, field, from); amount.is_zero() && total.*is_limited) amount = total.amount;
    return amount.is_zero() ? amount : amount + field_of(pod.overhead, overhead);
  };
  const bool has_own_request = own && own->has_cpu_request;
  const Quantity request = has_own_request ? own->cpu_request : total_of(pod, &Resources::cpu_request, from).amount;
  Quantity memory_request = field_of(own, &Resources::memory_request);
  if (memory_request.is_zero()) memory_request = total_of(pod, &Resources::memory_request, from).amount;
  return {
      .memory = memory_limit(limit(&Resources::memory_limit, &Resources::memory_request)),
      .cpu = cpu_limit(limit(&Resources::cpu_limit, &Resources::cpu_request)),
      .cpu_request = (request + field_of(pod.overhead, &Resources::cpu_request)).millis(),
      .memory_request = (memory_request + field_of(pod.overhead, &Resources::memory_request)).units(),
  };
}

bool is_empty(const Resources& resources) {
  return resources.cpu_request.is_zero() && resources.cpu_limit.is_zero() && resources.memory_request.is_zero() &&
         resources.memory_limit.is_zero();
}

bool is_guaranteed(const Resources& resources) {
  return !resources.cpu_limit.is_zero() && resources.cpu_request == resources.cpu_limit &&
         !resources.memory_limit.is_zero() && resources.memory_request == resources.memory_limit;
}

QosClass qos_class_by_spec(const Pod& pod) {
  if (pod.pod_level && !is_empty(*pod.pod_level)) {
    return is_guaranteed(*pod.pod_level) ? QosClass::kGuaranteed : QosClass::kBurstable;
  }
  if (std::ranges::all_of(pod.containers, is_empty, &Container::resources)) return QosClass::kBestEffort;
  return std::ranges::all_of(pod.containers, is_guaranteed, &Container::resources) ? QosClass::kGuaranteed
                                                                                   : QosClass::kBurstable;
}

}  // namespace

Limits container_limits(const Pod& pod, const Container& container, From from) {
  const Resources& own = resources_of(container, from);
  const auto limit = [&](ResourceField field) {
    return (own.*field).is_zero() ? field_of(pod_level_of(pod, from), field) : own.*field;
  };
  return {
      .memory = memory_limit(limit(&Resources::memory_limit)),
      .cpu = cpu_limit(limit(&Resources::cpu_limit)),
      .cpu_request = (own.has_cpu_request ? own.cpu_request : limit(&Resources::cpu_limit)).millis(),
      .memory_request = own.memory_request.units(),
  };
}

Limits variant_container_limits(const Pod& pod, const Container& container, From from) {
  Limits limits = container_limits(pod, container, from);
  if (limits.cpu_request == 0) limits.cpu_request = limits.cpu.value_or(0);
  return limits;
}

Limits pod_limits(const Pod& pod, From from) { return pod_limits(pod, from, &Total::all_declare_it); }
Limits variant_pod_limits(const Pod& pod, From from) {
  return pod_limits(pod, from, &Total::all_declare_or_follow_one);
}

QosClass qos_class(const Pod& pod) { return pod.qos_class ? *pod.qos_class : qos_class_by_spec(pod); }

bool is_misclassed(const Pod& pod) {
  return pod.qos_class == QosClass::kBestEffort && qos_class_by_spec(pod) != QosClass::kBestEffort;
}

bool pod_level_is_ungranted(const Pod& pod) {
  if (!pod.reported_pod_level) return false;
  // The status may be read back from the pod's cgroup, which has the overhead too.
  const auto differs = [&](ResourceField field, ResourceField overhead, std::int64_t rounding_millis) {
    const Quantity asked = field_of(pod.pod_level, field);
    const auto is_near = [&](Quantity amount) {
      return std::abs(amount.millis() - field_of(pod.reported_pod_level, field).millis()) <= rounding_millis;
    };
    return !asked.is_zero() && !is_near(asked) && !is_near(asked + field_of(pod.overhead, overhead));
  };
  constexpr std::int64_t kLargestPageMillis = 65'536'000;
  constexpr std::int64_t kMillicoresOfAWeight = 26;
  return differs(&Resources::memory_limit, &Resources::memory_request, kLargestPageMillis) ||
         differs(&Resources::memory_request, &Resources::memory_request, kLargestPageMillis) ||
         differs(&Resources::cpu_limit, &Resources::cpu_request, 10) ||
         differs(&Resources::cpu_request, &Resources::cpu_request, kMillicoresOfAWeight);
}

}  // namespace inforce::limits
