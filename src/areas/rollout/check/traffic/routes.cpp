#include "areas/rollout/check/traffic/routes.h"

#include <cmath>

#include "areas/rollout/traffic/routers/rules.h"
#include "base/text.h"

namespace inforce::rollout {
namespace {

// In points. Weights are whole numbers.
constexpr double kRoundingOfAShare = 0.05;

const std::string& namespace_of(const Value& object) { return object["metadata"]["namespace"].text; }
std::string full_name_of(const Value& object) { return namespace_of(object) + "/" + name_of(object); }

bool is_older(const Value& one, const Value& other) {
  return std::pair(creation_of(one), full_name_of(one)) < std::pair(creation_of(other), full_name_of(other));
}

std::string misweighed(double percent, const DeclaredTraffic& declared) {
  if (std::abs(percent - declared.percent) <= kRoundingOfAShare) return "";
  return fmt::format(
      "gives the canaries {:.3g}%, and {}", percent,
      declared.is_split ? fmt::format("the step declares {:.3g}%", declared.percent) : "no split is declared");
}

Count weight_to(const Value& rule, const std::string& namespace_name, const std::string& service) {
  Count sum = 0;
  for (const Value& backend : rule["backendRefs"].children)
    sum += leads_to(backend, namespace_name, service) ? weight_of(backend) : 0;
  return sum;
}

bool names_it(const Value& rule, const std::string& namespace_name, const std::string& service) {
  return std::ranges::any_of(rule["backendRefs"].children,
                             [&](const Value& backend) { return leads_to(backend, namespace_name, service); });
}

std::string fault_of_weights(const Value& route, const DeclaredTraffic& declared) {
  const std::string& namespace_name = namespace_of(route);
  bool has_the_service = false;
  bool has_a_match_rule = false;
  bool has_a_split_rule = false;
  for (const Value& rule : route["spec"]["rules"].children) {
    const bool has_stable = names_it(rule, namespace_name, declared.stable_service);
    const bool has_canary = names_it(rule, namespace_name, declared.canary_service);
    const Count canary = weight_to(rule, namespace_name, declared.canary_service);
    const Count both = canary + weight_to(rule, namespace_name, declared.stable_service);
    has_the_service = has_the_service || has_stable;
    has_a_match_rule = has_a_match_rule || (canary > 0 && !has_stable);
    has_a_split_rule = has_a_split_rule || (has_canary && has_stable);
    if (!has_stable || both == 0 || (!has_canary && declared.has_rules_of_its_own)) continue;
    if (std::string fault = misweighed(100 * static_cast<double>(canary) / static_cast<double>(both), declared);
        !fault.empty())
      return fault;
  }
  if (!has_the_service) return "has no rule that leads to Service " + declared.stable_service;
  if (declared.has_rules_of_its_own) return has_a_split_rule ? "" : misweighed(0, declared);
  if (has_a_match_rule == (declared.is_split && declared.has_matches)) return "";
  return has_a_match_rule ? "has a rule that leads to the canaries alone, and no step declares one"
                          : "has no rule for the step's matches";
}

bool share_a_listener(const Value& one, const Value& other) {
  const auto gateway_of = [](const Value& reference, const Value& route) {
    return std::pair(reference["namespace"].is_set() ? reference["namespace"].text : namespace_of(route),
                     reference["name"].text);
  };
  const auto may_meet = [](const Value& first, const Value& second) {
    return !first.is_set() || !second.is_set() || first.text == second.text;
  };
  for (const Value& ours : one["spec"]["parentRefs"].children) {
    for (const Value& theirs : other["spec"]["parentRefs"].children) {
      if (gateway_of(ours, one) == gateway_of(theirs, other) && may_meet(ours["sectionName"], theirs["sectionName"]) &&
          may_meet(ours["port"], theirs["port"]))
        return true;
    }
  }
  return false;
}

// How another route's hosts stand to ours: it has one of them, or a more specific one within them, or neither.
enum class Hosts { kApart, kWithin, kSame };

Hosts hosts_of(const Value& other, const Value& route) {
  const auto names_in = [](const Value& object) {
    return object["spec"]["hostnames"].children.empty() ? std::vector<std::string>{""}
                                                        : object["spec"]["hostnames"].texts();
  };
  Hosts best = Hosts::kApart;
  for (const std::string& ours : names_in(route)) {
    for (const std::string& theirs : names_in(other)) {
      if (ours == theirs) return Hosts::kSame;
      if (hosts_meet(ours, theirs) && !theirs.empty() &&
          (ours.empty() || (ours.starts_with('*') && (!theirs.starts_with('*') || theirs.size() > ours.size()))))
        best = Hosts::kWithin;
    }
  }
  return best;
}

// Gateway API's order, but for the age.
auto precedence_of(const Value& match) {
  return std::tuple(match["path"]["type"].text == "Exact", match["path"]["value"].text.size(), match["method"].is_set(),
                    match["headers"].children.size(), match["queryParams"].children.size());
}

bool was_turned_away(const Value& route) {
  const auto& parents = route["status"]["parents"].children;
  return !parents.empty() && std::ranges::all_of(parents, [](const Value& parent) {
    return std::ranges::any_of(parent["conditions"].children, [](const Value& one) {
      return one["type"].text == "Accepted" && one["status"].text == "False";
    });
  });
}

// That another route takes a part of the paths for another app is how routes are meant to be used. It is a fault if it
// takes all of a split match, or sends its part to the same pods.
std::string shadow_of(const Value& route, const Value& other, const DeclaredTraffic& declared,
                      const std::set<std::string>& aliases) {
  const Hosts hosts = hosts_of(other, route);
  if (hosts == Hosts::kApart || !share_a_listener(route, other) || was_turned_away(other)) return "";
  const bool is_a_neighbour = namespace_of(other) == namespace_of(route);
  for (const Value& theirs : other["spec"]["rules"].children) {
    // Such as the redirect to HTTPS, on the one listener.
    if (theirs["backendRefs"].children.empty() && !are_alike(other["spec"]["parentRefs"], route["spec"]["parentRefs"]))
      continue;
    const bool has_the_same_pods = std::ranges::any_of(theirs["backendRefs"].children, [&](const Value& backend) {
      const bool is_here =
          backend["namespace"].is_set() ? backend["namespace"].text == namespace_of(route) : is_a_neighbour;
      return is_here && weight_of(backend) > 0 &&
             (backend["name"].text == declared.stable_service || aliases.contains(backend["name"].text));
    });
    for (const Value& ours : route["spec"]["rules"].children) {
      if (!names_it(ours, namespace_of(route), declared.stable_service)) continue;
      for (const Value& own : matches_of(ours)) {
        for (const Value& match : matches_of(theirs)) {
          const bool is_within = path_covers(own, match) || match["path"]["type"].text == "RegularExpression";
          const bool wins = hosts == Hosts::kWithin || precedence_of(match) > precedence_of(own) ||
                            (precedence_of(match) == precedence_of(own) && is_older(other, route));
          const bool takes_all =
              hosts == Hosts::kSame && path_covers(match, own) && precedence_of(match) == precedence_of(own) &&
              are_alike(match["headers"], own["headers"]) && are_alike(match["queryParams"], own["queryParams"]) &&
              match["method"].text == own["method"].text;
          if (is_within && wins && (takes_all || has_the_same_pods))
            return fmt::format("is shadowed: HTTPRoute {} takes the requests for {}, and does not split them",
                               full_name_of(other), quote(match["path"]["value"].text));
        }
      }
    }
  }
  return "";
}

struct IngressPath {
  std::string_view host;
  const Value& path;

  [[nodiscard]] const std::string& service() const { return path["backend"]["service"]["name"].text; }
  [[nodiscard]] bool is_the_same_as(const IngressPath& other) const {
    return host == other.host && path["path"].text == other.path["path"].text;
  }
};

std::vector<IngressPath> paths_of(const Value& ingress) {
  std::vector<IngressPath> paths;
  for (const Value& rule : ingress["spec"]["rules"].children) {
    for (const Value& path : rule["http"]["paths"].children) paths.push_back({rule["host"].text, path});
  }
  return paths;
}

const Value& annotation_of(const Value& ingress, const DeclaredTraffic& declared, std::string_view key) {
  return ingress["metadata"]["annotations"][declared.nginx_prefix + std::string(key)];
}

std::string fault_of_canary(const Value* canary, const IngressPath& path, const DeclaredTraffic& declared) {
  const bool is_wanted = declared.is_split && (declared.percent > 0 || declared.has_matches);
  if (canary == nullptr)
    return is_wanted ? fmt::format("has no canary Ingress for its path {}", quote(path.path["path"].text)) : "";
  const Count total = std::max<Count>(count_in(annotation_of(*canary, declared, "canary-weight-total")), 100);
  const Count weight = std::clamp<Count>(count_in(annotation_of(*canary, declared, "canary-weight")), 0, total);
  std::string fault = misweighed(100 * static_cast<double>(weight) / static_cast<double>(total), declared);
  const bool has_matches = annotation_of(*canary, declared, "canary-by-header").is_set() ||
                           annotation_of(*canary, declared, "canary-by-cookie").is_set();
  if (fault.empty() && declared.is_split && declared.has_matches && !has_matches)
    fault = "has no header or cookie for the step's matches";
  return fault.empty() ? "" : fmt::format("has the canary Ingress {}, which {}", name_of(*canary), fault);
}

// nginx splits by the Service, so another path to the same one is split too.
std::string fault_of_path(const Value& ingress, const IngressPath& path, const DeclaredTraffic& declared,
                          std::span<const Value> all, const std::set<std::string>& aliases) {
  const Value* canary = nullptr;
  for (const Value& other : all) {
    if (&other == &ingress || class_of(other) != class_of(ingress)) continue;
    const bool is_a_neighbour = namespace_of(other) == namespace_of(ingress);
    const bool is_a_canary = annotation_of(other, declared, "canary").is_true();
    for (const IngressPath& theirs : paths_of(other)) {
      if (theirs.host != path.host || (is_a_neighbour && theirs.service() == declared.stable_service)) continue;
      if (is_a_canary && is_a_neighbour && theirs.service() == declared.canary_service) {
        if (theirs.is_the_same_as(path)) canary = &other;
        continue;
      }
      const bool takes_all =
          theirs.is_the_same_as(path) &&
          (is_a_canary || (theirs.path["pathType"].text == path.path["pathType"].text && is_older(other, ingress)));
      const bool takes_a_part = !is_a_canary && is_a_neighbour && aliases.contains(theirs.service()) &&
                                theirs.path["path"].text.size() > path.path["path"].text.size() &&
                                theirs.path["path"].text.starts_with(path.path["path"].text);
      if (declared.is_split && (takes_all || takes_a_part))
        return fmt::format("is shadowed: Ingress {} takes the requests for {}, and does not split them",
                           full_name_of(other), quote(theirs.path["path"].text));
    }
  }
  return fault_of_canary(canary, path, declared);
}

}  // namespace

std::string fault_of_http_route(const Value& route, const DeclaredTraffic& declared, std::span<const Value> all,
                                const std::set<std::string>& aliases) {
  if (std::string fault = fault_of_weights(route, declared); !fault.empty() || !declared.is_split) return fault;
  for (const Value& other : all) {
    const bool is_split_too =
        namespace_of(other) == namespace_of(route) && is_among(name_of(other), declared.http_routes);
    if (std::string fault = is_split_too ? "" : shadow_of(route, other, declared, aliases); !fault.empty())
      return fault;
  }
  return "";
}

std::string fault_of_ingress(const Value& ingress, const DeclaredTraffic& declared, std::span<const Value> all,
                             const std::set<std::string>& aliases) {
  bool has_the_service = false;
  for (const IngressPath& path : paths_of(ingress)) {
    if (path.service() != declared.stable_service) continue;
    has_the_service = true;
    if (std::string fault = fault_of_path(ingress, path, declared, all, aliases); !fault.empty()) return fault;
  }
  return has_the_service ? "" : "has no path that leads to Service " + declared.stable_service;
}

}  // namespace inforce::rollout
