#include "limits/expected.h"

#include <algorithm>

namespace inforce::limits {
namespace {

using Field = Quantity Resources::*;
using Role = Container::Role;

const Resources& resources_of(const Container& container, Basis basis) {
  return basis == Basis::kReported && container.reported ? *container.reported : container.resources;
}

Quantity field_of(const Rare<Resources>& resources, Field field) {
  return resources ? (*resources).*field : Quantity();
}

struct Total {
  Quantity amount;
  bool all_declare_it = true;
  bool all_declare_or_follow_one = true;
};

// The most that runs at once: all apps and sidecars, or one init container and the sidecars before it.
Total total_of(const Pod& pod, Field field, Basis basis) {
  Total total;
  Quantity sidecars;
  Quantity apps;
  for (const Container& container : pod.containers) {
    const Quantity own = resources_of(container, basis).*field;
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

Limits pod_limits(const Pod& pod, Basis basis, bool Total::* is_limited) {
  if (qos_class(pod) == QosClass::kBestEffort) return {};  // overhead or not
  const auto limit = [&](Field field, Field overhead) {
    Quantity amount = field_of(pod.pod_level, field);
    if (const Total total = total_of(pod, field, basis); amount.is_zero() && total.*is_limited) amount = total.amount;
    return amount.is_zero() ? amount : amount + field_of(pod.overhead, overhead);
  };
  const bool has_own_request = pod.pod_level && pod.pod_level->has_cpu_request;
  const Quantity request =
      has_own_request ? pod.pod_level->cpu_request : total_of(pod, &Resources::cpu_request, basis).amount;
  return {
      .memory = memory_limit(limit(&Resources::memory_limit, &Resources::memory_request)),
      .cpu = cpu_limit(limit(&Resources::cpu_limit, &Resources::cpu_request)),
      .cpu_request = (request + field_of(pod.overhead, &Resources::cpu_request)).millis(),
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

}  // namespace

Limits container_limits(const Pod& pod, const Container& container, Basis basis) {
  const Resources& own = resources_of(container, basis);
  const auto limit = [&](Field field) { return (own.*field).is_zero() ? field_of(pod.pod_level, field) : own.*field; };
  return {
      .memory = memory_limit(limit(&Resources::memory_limit)),
      .cpu = cpu_limit(limit(&Resources::cpu_limit)),
      .cpu_request = (own.has_cpu_request ? own.cpu_request : limit(&Resources::cpu_limit)).millis(),
      .memory_request = own.memory_request.units(),
  };
}

Limits variant_container_limits(const Pod& pod, const Container& container, Basis basis) {
  Limits limits = container_limits(pod, container, basis);
  if (limits.cpu_request == 0) limits.cpu_request = limits.cpu.value_or(0);
  return limits;
}

Limits pod_limits(const Pod& pod, Basis basis) { return pod_limits(pod, basis, &Total::all_declare_it); }
Limits variant_pod_limits(const Pod& pod, Basis basis) {
  return pod_limits(pod, basis, &Total::all_declare_or_follow_one);
}

QosClass qos_class(const Pod& pod) {
  if (pod.pod_level && !is_empty(*pod.pod_level)) {
    return is_guaranteed(*pod.pod_level) ? QosClass::kGuaranteed : QosClass::kBurstable;
  }
  if (std::ranges::all_of(pod.containers, is_empty, &Container::resources)) return QosClass::kBestEffort;
  return std::ranges::all_of(pod.containers, is_guaranteed, &Container::resources) ? QosClass::kGuaranteed
                                                                                   : QosClass::kBurstable;
}

}  // namespace inforce::limits
