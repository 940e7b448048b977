// The owner's Service, which a release pins to the stable version, and the canary Service beside it. No I/O.
#pragma once

#include <span>

#include "areas/rollout/api/objects.h"
#include "areas/rollout/api/pod.h"
#include "areas/rollout/traffic/state.h"

namespace inforce::rollout {

inline constexpr std::string_view kServiceNameLabel = "kubernetes.io/service-name";

struct Slice {
  struct Endpoint {
    std::string pod;
    std::string uid;
  };

  std::string namespace_name;
  std::string service;
  std::string routed;  // its kRoutedLabel
  std::vector<Endpoint> ready;

  static constexpr Resource kResource = resources::kEndpointSlices;
  static Mask mask() { return slice_mask(); }
  static Slice read(const Value& object);
};

// "" if a release of that kind of workload can pin it.
std::string why_unpinnable(const Value& service, Kind kind);

// The selector that it has under that claim, or with none as its owner wrote it.
Value selector_under(const Value& service, Kind kind, const std::string& pin);

// `pods` are the workload's.
Backend read_backend(const Stored& service, std::span<const Slice> slices, std::span<const Pod> pods);

// The labels that the pods of that version have in place of their template's.
Labels patch_of(const Spec& spec, const std::string& hash, std::span<const PodSet> sets);
// For the version that `claim` is pinned to. `patched` labels take the place of the selector's.
Value canary_service_for(const Value& stable, const Claim& claim, const Labels& patched);

}  // namespace inforce::rollout
