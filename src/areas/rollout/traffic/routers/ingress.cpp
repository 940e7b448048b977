// An Ingress of ingress-nginx's kind. The owner's is never edited: a second one has the canary annotations, and a third
// the witness. That is written last, and a proxy follows all Ingresses through one watch, in order.
#include <algorithm>

#include "areas/rollout/traffic/edits.h"
#include "areas/rollout/traffic/routers/router.h"
#include "base/text.h"
#include "kube/api/object_meta.h"

namespace inforce::rollout {
namespace {

constexpr std::string_view kClassAnnotation = "kubernetes.io/ingress.class";
// In Route::own.
constexpr std::size_t kCanaryPlace = 0;
constexpr std::size_t kWitnessPlace = 1;
constexpr std::size_t kNamesakePlace = 2;  // another release's, that has the canary's usual name

void annotate(Value& ingress, std::string_view key, std::string value) {
  ingress.ensure("metadata").ensure("annotations").set(fmt::format("{}{}", kNginxPrefix, key), std::move(value));
}

// With only the paths that lead to the Service.
Value rules_to(const Value& ingress, const std::string& service) {
  Value rules{.kind = Value::Kind::kList};
  for (Value rule : ingress["spec"]["rules"].children) {
    auto& paths = rule.ensure("http").ensure("paths").children;
    std::erase_if(paths, [&](const Value& path) { return path["backend"]["service"]["name"].text != service; });
    if (!paths.empty()) rules.children.push_back(std::move(rule));
  }
  return rules;
}

Value of_the_same_class(const Value& source, const std::string& name, const Claim& claim) {
  Value ingress = made_after(resources::kIngresses, source, name, claim);
  if (const Value& old_style = source["metadata"]["annotations"][kClassAnnotation]; old_style.is_set())
    ingress.ensure("metadata").ensure("annotations").set(kClassAnnotation, old_style);
  if (const Value& name_of_class = source["spec"]["ingressClassName"]; name_of_class.is_set())
    ingress.ensure("spec").set("ingressClassName", name_of_class);
  return ingress;
}

Value canary_ingress(const Route& route, const Claim& claim) {
  const Value& source = *route.source;
  const std::string name = route.own[kCanaryPlace]     ? name_of(*route.own[kCanaryPlace])
                           : route.own[kNamesakePlace] ? fmt::format("{}-{}-canary", route.name, claim.service)
                                                       : route.name + "-canary";
  Value ingress = of_the_same_class(source, name, claim);
  // A canary takes all others from the owner's.
  for (const char* key : {"load-balance", "upstream-hash-by", "service-upstream", "use-regex"}) {
    const Value& value = source["metadata"]["annotations"][fmt::format("{}{}", kNginxPrefix, key)];
    if (value.is_set()) annotate(ingress, key, value.text);
  }
  const Share share = claim.share.value_or(Share{});
  annotate(ingress, "canary", "true");
  // Or a client with a session's cookie would stay with the canaries, whatever the weight.
  if (!claim.share) annotate(ingress, "affinity-canary-behavior", "legacy");
  annotate(ingress, "canary-weight", std::to_string(share.weight));
  for (const Value matches = parse_part(share.matches); const Value& match : matches.children) {
    for (const Value& header : match["headers"].children) {
      const bool is_a_cookie = header["name"].text == kCookieHeader;
      if (!is_a_cookie) annotate(ingress, "canary-by-header", header["name"].text);
      annotate(ingress,
               is_a_cookie                      ? kCookieHeader
               : header["type"].text == "Exact" ? "canary-by-header-value"
                                                : "canary-by-header-pattern",
               header["value"].text);
    }
  }
  Value rules = rules_to(source, claim.service);
  for (Value& rule : rules.children) {
    for (Value& path : rule.ensure("http").ensure("paths").children)
      path.ensure("backend").ensure("service").set("name", canary_service_of(claim.service));
  }
  ingress.ensure("spec").set("rules", std::move(rules));
  if (source["spec"]["tls"].is_set()) ingress.ensure("spec").set("tls", source["spec"]["tls"]);
  return ingress;
}

Value witness_ingress(const Route& route, const Claim& claim) {
  const Value& source = *route.source;
  Value ingress = of_the_same_class(source, fmt::format("{}-{}-witness", route.name, claim.service), claim);
  annotate(ingress, "temporal-redirect", "http://" + witness_host(claim));
  annotate(ingress, "ssl-redirect", "false");
  Value rules = rules_to(source, claim.service);
  rules.children.resize(1);
  auto& paths = rules.children[0].ensure("http").ensure("paths").children;
  paths.resize(1);
  paths[0].set("path", witness_path(source["metadata"]["namespace"].text, claim));
  paths[0].set("pathType", "Exact");
  ingress.ensure("spec").set("rules", std::move(rules));
  return ingress;
}

bool has_its_canary(const Route& route, const Claim& claim) {
  const Stored& stored = route.own[kCanaryPlace];
  if (!stored) return false;
  const Value wanted = canary_ingress(route, claim);
  // An annotation that someone has added would take requests of its own.
  return is_as_wanted(*stored, wanted) &&
         std::ranges::all_of((*stored)["metadata"]["annotations"].children, [&](const Value& annotation) {
           return !annotation.key.starts_with(fmt::format("{}canary", kNginxPrefix)) ||
                  wanted["metadata"]["annotations"][annotation.key].is_set();
         });
}

// Any other controller would take our second Ingress for an ordinary one, and might give it all the requests.
std::string problem_of_class(const Value& source, const Find& find) {
  const auto found = find(resources::kIngressClasses, "", class_of(source));
  if (!found) return found.error().message;
  const std::string controller = *found ? (**found)["spec"]["controller"].text : class_of(source);
  if (contains(controller, "nginx") && !controller.starts_with("nginx.org/")) return "";
  return fmt::format("its class {} is run by {}, which does not obey ingress-nginx's canary annotations",
                     quote(class_of(source)), quote(controller));
}

Route read_ingress(const RouteQuery& query, const Find& find) {
  Route route{.router = &ingress_router(),
              .name = query.name,
              .description = "Ingress " + query.name,
              .own = std::vector<Stored>(kNamesakePlace + 1),
              .has_a_status = false};
  for (const Stored& object : query.claimed) {
    const bool is_the_canary = !name_of(*object).ends_with("-witness");
    route.own[is_the_canary ? kCanaryPlace : kWitnessPlace] = object;
    route.is_touched = true;
    if (is_the_canary) route.claim = claims_on(*object).at(0);
  }
  const auto found = find(resources::kIngresses, query.namespace_name, query.name);
  route.source = found.value_or(nullptr);
  if (!found || (route.source && !trouble_with(*route.source).empty())) {
    route.problem = found ? trouble_with(*route.source) : found.error().message;
    route.why_unseen = route.why_unaccepted = route.problem;
    route.source = nullptr;
    return route;
  }
  const Value rules = route.source ? rules_to(*route.source, query.claim.service) : Value{};
  route.is_void = rules.children.empty();
  if (route.is_void) {
    route.problem = route.source ? "none of its paths leads to Service " + query.claim.service : "it does not exist";
    return route;
  }
  route.problem = problem_of_class(*route.source, find);
  route.witnesses = {{{class_of(*route.source)}, host_within(rules.children[0]["host"].text)}};
  if (!route.claim) {
    const Stored namesake = find(resources::kIngresses, query.namespace_name, query.name + "-canary").value_or(nullptr);
    if (namesake && !claims_on(*namesake).empty()) route.own[kNamesakePlace] = namesake;
    if (namesake && claims_on(*namesake).empty())
      route.problem = fmt::format("an Ingress {} that is not inforce's is in the way", name_of(*namesake));
    return route;
  }
  const Stored& witness = route.own[kWitnessPlace];
  route.is_intact =
      has_its_canary(route, *route.claim) &&
      (!route.claim->has_witness || (witness && is_as_wanted(*witness, witness_ingress(route, *route.claim))));
  return route;
}

RouteWrite write_ingress(const Route& route, const std::optional<Claim>& claim) {
  const Resource& resource = resources::kIngresses;
  if (!claim) {
    const Value& first = *route.own[route.own[kCanaryPlace] ? kCanaryPlace : kWitnessPlace];
    return {remove_own(resource, first), "", ObjectMeta::of(first).uid};
  }
  if (!route.source) return {{.fault = fmt::format("{}: {}", route.description, route.problem)}};
  Claim as_before = *claim;
  if (route.claim) as_before.token = route.claim->token;
  const bool is_the_witness_due = claim->has_witness && has_its_canary(route, as_before);
  const Stored& stored = route.own[is_the_witness_due ? kWitnessPlace : kCanaryPlace];
  return {put(resource, stored, is_the_witness_due ? witness_ingress(route, as_before) : canary_ingress(route, *claim)),
          stored ? ObjectMeta::of(*stored).resource_version : ""};
}

}  // namespace

const Router& ingress_router() {
  static constexpr Router kRouter{resources::kIngresses, false, &read_ingress, &write_ingress};
  return kRouter;
}

std::string class_of(const Value& ingress) {
  for (const Value* name :
       {&ingress["spec"]["ingressClassName"], &ingress["metadata"]["annotations"][kClassAnnotation]}) {
    if (!name->text.empty()) return name->text;
  }
  return "nginx";
}

}  // namespace inforce::rollout
