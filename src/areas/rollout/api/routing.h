// What a Rollout declares of its traffic: Kruise's trafficRoutings, and each step's share.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "areas/rollout/api/int_or_percent.h"
#include "base/document/field.h"

namespace inforce::rollout {

// A header of this name stands for the cookie that its value names, on an Ingress.
inline constexpr std::string_view kCookieHeader = "canary-by-cookie";

// The requests that go to the canaries.
struct Share {
  Count weight = 0;      // in percent
  std::string matches;   // a JSON list in Gateway API's form, with each type spelt out; or ""
  std::string modifier;  // of their headers, likewise

  [[nodiscard]] bool is_nothing() const { return weight == 0 && matches.empty(); }
  // Such as 20%, or "matches".
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string digest() const;
  bool operator==(const Share&) const = default;
};

// All are in the Rollout's namespace.
struct Routing {
  std::string service;
  std::string http_route;
  std::string ingress;
  std::chrono::seconds grace{3};

  [[nodiscard]] bool names_the_same(const Routing& other) const {
    return service == other.service && http_route == other.http_route && ingress == other.ingress;
  }
};

inline std::string canary_service_of(const std::string& service) { return service + "-canary"; }

// `strategy` is a Rollout's canary or blueGreen.
Result<std::optional<Routing>> read_routing(const Field& strategy);

// None if the step asks nothing of a router. Fails for what the routers can't do.
Result<std::optional<Share>> read_share(const Field& step, std::optional<IntOrPercent> traffic,
                                        const std::optional<Routing>& routing);

}  // namespace inforce::rollout
