#include "areas/rollout/traffic/ladder.h"

#include "base/text.h"

namespace inforce::rollout {
namespace {

bool counts(const Route& route) { return route.claim && !route.is_void; }

// Where requests are only being taken from the canaries, a fault elsewhere in the route must not hold that up.
std::string lack_of_acceptance(const Route& route) {
  if (!route.is_intact) return route.description + " is not yet as the step declares";
  const bool is_witnessed = route.can_be_asked && route.unknown_proxy.empty() && route.why_unloaded.empty();
  const std::string& why = route.share() ? route.why_unaccepted : is_witnessed ? "" : route.why_unseen;
  return why.empty() ? "" : fmt::format("{} is not accepted: {}", route.description, why);
}

std::string lack_of_endpoints(const std::string& name, const std::optional<Backend>& backend, bool needs_one) {
  if (!backend) return fmt::format("Service {} does not exist", name);
  if (!backend->is_current) return fmt::format("the EndpointSlices of Service {} lag behind its selector", name);
  if (!backend->stranger.empty())
    return fmt::format("Service {} has pod {}, which is of another version", name, backend->stranger);
  return needs_one && backend->ready == 0 ? fmt::format("Service {} has no ready endpoint", name) : "";
}

}  // namespace

Proof climb(const Traffic& traffic) {
  const auto first = [&](auto text_of) {
    for (const Route& route : traffic.routes) {
      if (std::string text = counts(route) ? text_of(route) : ""; !text.empty()) return text;
    }
    return std::string();
  };
  if (std::string lack = first(&lack_of_acceptance); !lack.empty()) return {Rung::kDeclared, lack};
  if (std::ranges::any_of(traffic.routes, [](const Route& route) { return counts(route) && route.share(); })) {
    const bool has_a_status = std::ranges::any_of(traffic.routes, &Route::has_a_status);
    // A release may be the cure for stable pods that are all down.
    for (const std::string& lack : {lack_of_endpoints(canary_service_of(traffic.claim.service), traffic.canary, true),
                                    lack_of_endpoints(traffic.claim.service, traffic.stable, false)}) {
      if (!lack.empty()) return {has_a_status ? Rung::kAccepted : Rung::kDeclared, lack};
    }
  }
  if (std::string lack = first([](const Route& route) { return route.why_unloaded; }); !lack.empty())
    return {Rung::kEndpoints, lack};
  const std::string unknown = first([](const Route& route) {
    return !route.unknown_proxy.empty() ? "the class " + quote(route.unknown_proxy)
           : !route.can_be_asked        ? route.description
                                        : "";
  });
  if (unknown.empty()) return {Rung::kLoaded};
  return {Rung::kEndpoints, "",
          fmt::format("--proxies names no proxy for {}, so the grace period of {} s stands in for its answer", unknown,
                      traffic.grace.count())};
}

bool is_drained(const Traffic& traffic) {
  return std::ranges::none_of(traffic.routes, &counts) ||
         (climb(traffic).lacks.empty() && traffic.proved_for >= traffic.grace);
}

bool is_proved(const Traffic& traffic) { return climb(traffic).rung == Rung::kLoaded || is_drained(traffic); }

}  // namespace inforce::rollout
