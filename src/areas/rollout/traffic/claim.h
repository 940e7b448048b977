// A release leaves a claim on each Service and route that it changes or makes. So all that it has done can be found
// and undone from those objects alone, even when its Rollout is gone. No I/O.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "areas/rollout/api/kind.h"
#include "areas/rollout/api/routing.h"

namespace inforce::rollout {

// It brings an object to our watch and our webhook. On a Service its value is the pin, and Kubernetes copies it to the
// EndpointSlices, which so tell by which selector they were made.
inline constexpr std::string_view kRoutedLabel = "inforce.dev/routed";
inline constexpr std::string_view kClaimsAnnotation = "inforce.dev/routing";
// An HTTPRoute's rules as their owner last wrote them.
inline constexpr std::string_view kOwnRulesAnnotation = "inforce.dev/own-rules";

struct Claim {
  Kind kind = Kind::kDeployment;
  std::string workload;
  std::string service;  // the owner's
  // The hash of the one version that a Service selects, or "". On a route, the stable Service's when it was written.
  std::string pin;

  // The rest is for routes.
  std::string route;           // the owner's
  std::optional<Share> share;  // none: it doesn't lead to the canary Service
  bool was_used = false;       // the canaries have had requests, and some proxy may still send them more
  std::string token;           // new with each write
  bool has_witness = false;    // a proxy that has loaded this write answers with the token

  bool operator==(const Claim&) const = default;
};

// Those that can be read. A route has one for each Service that is being split.
std::vector<Claim> claims_on(const Value& object);
std::string annotation_for(const std::vector<Claim>& claims);
std::string label_for(const Claim& claim);
// A copy under another name is not ours to change or to delete.
bool is_named_as_claimed(const Resource& resource, const std::string& name, const Claim& claim);

// Any JSON that a claim or an annotation holds. Null if it is none.
Value parse_part(const std::string& text);

// The names of a proxy's answer and of the path at which it gives it.
std::string witness_host(const Claim& claim);
std::string witness_path(std::string_view namespace_name, const Claim& claim);

}  // namespace inforce::rollout
