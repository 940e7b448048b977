// Gateway API's HTTPRoute. The split is laid over the owner's own rules, with the witness in the same write.
#include <algorithm>
#include <map>

#include "areas/rollout/api/fields.h"
#include "areas/rollout/api/step_status.h"
#include "areas/rollout/traffic/edits.h"
#include "areas/rollout/traffic/routers/router.h"
#include "areas/rollout/traffic/routers/rules.h"
#include "base/text.h"
#include "kube/api/object_meta.h"

namespace inforce::rollout {
namespace {

constexpr std::size_t kMostParents = 32;

std::string or_else(const Value& text, std::string_view usual) {
  return text.text.empty() ? std::string(usual) : text.text;
}

std::string parent_in_words(const Value& reference, std::string_view namespace_name) {
  return fmt::format("{} {}/{}{}{}{}{}", or_else(reference["kind"], "Gateway"),
                     or_else(reference["namespace"], namespace_name), reference["name"].text,
                     reference["sectionName"].is_set() ? ", listener " : "", reference["sectionName"].text,
                     reference["port"].is_set() ? ", port " : "", reference["port"].text);
}

// Of one entry of status.parents.
std::string what_it_lacks(const Value& entry, Count generation, bool is_strict) {
  for (const std::string_view type : {"Accepted", "ResolvedRefs", "PartiallyInvalid"}) {
    const auto& conditions = entry["conditions"].children;
    const auto found = std::ranges::find_if(conditions, [&](const Value& one) { return one["type"].text == type; });
    const bool is_current = found != conditions.end() && count_in((*found)["observedGeneration"]) >= generation;
    const bool is_a_fault = type == "PartiallyInvalid";
    if (!is_current && !is_a_fault) return "has not seen its last change";
    if (!is_strict) return "";
    if (is_current && ((*found)["status"].text == "True") == is_a_fault)
      return fmt::format("says {}={} ({})", type, (*found)["status"].text,
                         or_else((*found)["message"], (*found)["reason"].text).substr(0, 300));
  }
  return "";
}

// The most specific host that the route and one of the Gateway's listeners share.
std::string host_at(const Value& route, const Value& reference, const Value& gateway) {
  std::vector<std::string> hosts = route["spec"]["hostnames"].texts();
  if (hosts.empty()) hosts.emplace_back();
  for (const Value& listener : gateway["spec"]["listeners"].children) {
    if (reference["sectionName"].is_set() && listener["name"].text != reference["sectionName"].text) continue;
    if (!is_among(listener["protocol"].text, {"HTTP", "HTTPS"})) continue;
    const std::string& own = listener["hostname"].text;
    for (const std::string& host : hosts) {
      if (hosts_meet(host, own))
        return host_within(host.empty() || (host.starts_with('*') && !own.empty() && own.size() >= host.size()) ? own
                                                                                                                : host);
    }
  }
  return host_within(hosts.front());
}

void add_witnesses(const Find& find, Route& route) {
  const Value& object = *route.source;
  for (const Value& reference : object["spec"]["parentRefs"].children) {
    if (route.witnesses.size() == kMostParents) return;
    if (or_else(reference["kind"], "Gateway") != "Gateway") {
      route.witnesses.push_back({{reference["kind"].text}});
      continue;
    }
    const std::string namespace_name = or_else(reference["namespace"], object["metadata"]["namespace"].text);
    const auto gateway = find(resources::kGateways, namespace_name, reference["name"].text);
    if (!gateway) route.why_unloaded = "its proxies are not known: " + gateway.error().message;
    if (!gateway || !*gateway) continue;
    route.witnesses.push_back(
        {{namespace_name + "/" + reference["name"].text, (**gateway)["spec"]["gatewayClassName"].text},
         host_at(object, reference, **gateway)});
  }
}

std::string problem_of_rules(const Value& own_rules, const RouteQuery& query, std::vector<Claim> claims) {
  const auto has_backend = [&](const std::string& service) {
    return std::ranges::any_of(own_rules.children, [&](const Value& rule) {
      return std::ranges::any_of(rule["backendRefs"].children, [&](const Value& backend) {
        return leads_to(backend, query.namespace_name, service) &&
               (weight_of(backend) > 0 || service != query.claim.service);
      });
    });
  };
  if (!has_backend(query.claim.service)) return "none of its rules leads to Service " + query.claim.service;
  if (const std::string canary = canary_service_of(query.claim.service); has_backend(canary))
    return fmt::format("its own rules lead to {}, which is the name of the canary Service", canary);
  std::erase_if(claims, [&](const Claim& claim) { return claim.service == query.claim.service; });
  claims.push_back(query.claim);
  claims.back().has_witness = query.wants_witnesses;
  for (const Share& share : query.shares) {
    claims.back().share = share;
    if (std::string problem = lay_over(own_rules, query.namespace_name, claims).problem; !problem.empty())
      return problem;
  }
  return "";
}

Route read_http_route(const RouteQuery& query, const Find& find) {
  Route route{&http_route_router(), query.name, "HTTPRoute " + query.name};
  const auto found = find(resources::kHttpRoutes, query.namespace_name, query.name);
  route.source = found.value_or(nullptr);
  if (!route.source || !trouble_with(*route.source).empty()) {
    route.problem = !found ? found.error().message : route.source ? trouble_with(*route.source) : "it does not exist";
    return route;
  }
  const Value& object = *route.source;
  const std::vector<Claim> claims = claims_on(object);
  const auto claim = std::ranges::find(claims, query.claim.service, &Claim::service);
  const Value own_rules = own_rules_of(object);
  route.problem = problem_of_rules(own_rules, query, claims);
  route.is_void = object["spec"]["parentRefs"].children.empty();
  if (route.is_void) route.problem = "it has no parentRefs";
  if (claim != claims.end() && (claim->kind != query.claim.kind || claim->workload != query.claim.workload)) {
    route.problem = fmt::format("it is split for the release of {} {}", name_of(claim->kind), claim->workload);
  } else if (claim != claims.end()) {
    route.is_touched = true;
    route.claim = *claim;
    route.is_intact = are_alike(lay_over(own_rules, query.namespace_name, claims).rules, object["spec"]["rules"]) &&
                      object["metadata"]["labels"][kRoutedLabel].is_set();
  }
  route.why_unseen = why_not_accepted(object, false);
  route.why_unaccepted = why_not_accepted(object, true);
  if (query.wants_witnesses) add_witnesses(find, route);
  return route;
}

RouteWrite write_http_route(const Route& route, const std::optional<Claim>& claim) {
  std::vector<Claim> claims = claims_on(*route.source);
  const std::string& service = (claim ? claim : route.claim)->service;
  std::erase_if(claims, [&](const Claim& other) { return other.service == service; });
  if (claim) claims.push_back(*claim);
  std::ranges::sort(claims, {}, &Claim::service);
  const ObjectMeta meta = ObjectMeta::of(*route.source);
  return {set_claims(resources::kHttpRoutes, *route.source, claims), meta.resource_version,
          claims.empty() ? meta.uid : ""};
}

}  // namespace

const Router& http_route_router() {
  static constexpr Router kRouter{resources::kHttpRoutes, true, &read_http_route, &write_http_route};
  return kRouter;
}

std::string host_within(std::string_view pattern) {
  const std::string host =
      pattern.starts_with("*.") ? "inforce-witness" + std::string(pattern.substr(1)) : std::string(pattern);
  return is_a_dns_name(host) ? host : "";
}

bool hosts_meet(std::string_view one, std::string_view other) {
  const auto takes = [](std::string_view pattern, std::string_view host) {
    return pattern.empty() || pattern == host || (pattern.starts_with("*.") && host.ends_with(pattern.substr(1)));
  };
  return takes(one, other) || takes(other, one);
}

std::string why_not_accepted(const Value& route, bool is_strict) {
  const ObjectMeta meta = ObjectMeta::of(route);
  std::multimap<std::string, const Value*> entries;
  for (const Value& entry : route["status"]["parents"].children)
    entries.emplace(parent_in_words(entry["parentRef"], meta.namespace_name), &entry);
  for (const Value& reference : route["spec"]["parentRefs"].children) {
    const std::string parent = parent_in_words(reference, meta.namespace_name);
    std::string lack = "has said nothing of it";
    // A controller that has been replaced leaves its entry behind.
    for (auto [entry, end] = entries.equal_range(parent); entry != end && !lack.empty(); ++entry)
      lack = what_it_lacks(*entry->second, meta.generation, is_strict);
    if (!lack.empty()) return fmt::format("{} {}", parent, lack);
  }
  return "";
}

}  // namespace inforce::rollout
