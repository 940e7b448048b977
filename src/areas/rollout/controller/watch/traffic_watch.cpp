#include "areas/rollout/controller/watch/traffic_watch.h"

#include "areas/rollout/traffic/edits.h"
#include "areas/rollout/traffic/ladder.h"

namespace inforce::rollout {
namespace {

constexpr Duration kProxyListPeriod = std::chrono::seconds(2);

// No workload's key starts so.
std::string object_key(std::string_view namespace_name, std::string_view name) {
  return fmt::format("={}/{}", namespace_name, name);
}

std::string releases_key(const Value& object, const Claim& claim) {
  return key_of(claim.kind, object["metadata"]["namespace"].text, claim.workload);
}

std::set<std::string> releases_on(const Resource& resource, const Value& object) {
  std::set<std::string> keys;
  for (const Claim& claim : claims_on(object)) {
    if (is_named_as_claimed(resource, name_of(object), claim)) keys.insert(releases_key(object, claim));
    if (resource.kind != resources::kHttpRoutes.kind) break;
  }
  return keys;
}

ListQuery claimed(const Resource& resource, Mask mask) {
  return {.collection = Collection(resource), .label_selector = std::string(kRoutedLabel), .mask = std::move(mask)};
}

}  // namespace

std::string lacks_the_right_to_watch(const Resource& resource) {
  return fmt::format("the controller may not watch {}; give it the role of `inforce rbac controller`", resource.name);
}

// One look at one release's traffic.
class TrafficWatch::Reader {
 public:
  Reader(TrafficWatch& watch, const std::string& key, const Observed& observed, Release& release)
      : watch_(watch),
        key_(key),
        namespace_(key.substr(0, key.find('/'))),
        observed_(observed),
        release_(release),
        earlier_probes_(std::move(release.probes)) {
    release.probes.clear();
  }

  // None while a lookup is under way.
  std::optional<Traffic> read(const Claim& claim, const Spec* spec, bool is_declared) {
    Traffic traffic{.claim = {claim.kind, claim.workload, claim.service}, .is_declared = is_declared};
    const Routing routing = spec != nullptr ? spec->routing.value_or(Routing{}) : Routing{};
    traffic.grace = routing.grace;
    add_services(traffic, spec);
    RouteQuery query{.namespace_name = namespace_, .claim = traffic.claim, .wants_witnesses = !watch_.proxies_.empty()};
    for (const Step& step : spec != nullptr ? std::span<const Step>(spec->steps) : std::span<const Step>()) {
      if (step.share && std::ranges::count(query.shares, *step.share) == 0) query.shares.push_back(*step.share);
    }
    add_routes(http_route_router(), is_declared ? routing.http_route : "", query, traffic);
    add_routes(ingress_router(), is_declared ? routing.ingress : "", query, traffic);
    for (Route& route : traffic.routes) ask_the_proxies(route);
    return is_whole_ ? std::optional(std::move(traffic)) : std::nullopt;
  }

 private:
  Result<Stored> look_up(Request request, const Mask& mask, Duration period = Lookups::kUsualPeriod) {
    auto answer = watch_.lookups_.get(key_, std::move(request), mask, period);
    is_whole_ = is_whole_ && answer;
    return answer.value_or(Stored());
  }

  Result<Stored> find(const Resource& resource, const std::string& namespace_name, const std::string& name) {
    if (const auto off = watch_.turned_off_.find(resource.name); off != watch_.turned_off_.end())
      return fail("{}", off->second.why);
    if (const Cache<Stored>* cache = watch_.cache_of(resource)) {
      for (Stored& object : cache->under(object_key(namespace_name, name))) return std::move(object);
    }
    Result<Stored> found = look_up(Collection(resource, namespace_name).get(name), routed_mask());
    // One of the two lags, and nothing may be decided from a claim that has perhaps ended.
    const bool is_watched = watch_.cache_of(resource) != nullptr && found && *found &&
                            (**found)["metadata"]["labels"][kRoutedLabel].is_set();
    if (is_watched) watch_.lookups_.read_again(key_);
    is_whole_ = is_whole_ && !is_watched;
    return found;
  }

  [[nodiscard]] Backend backend_of(const Stored& service) const {
    return read_backend(service, watch_.slices_.under(object_key(namespace_, name_of(*service))), observed_.pods);
  }

  void add_services(Traffic& traffic, const Spec* spec) {
    const Claim& claim = traffic.claim;
    const auto stable = find(resources::kServices, namespace_, claim.service);
    if (!stable || !*stable) {
      traffic.problem = stable ? "it does not exist" : stable.error().message;
    } else if (const auto others = releases_on(resources::kServices, **stable);
               !others.empty() && !others.contains(key_)) {
      traffic.problem = fmt::format("it is split for the release of {}", *others.begin());
    } else {
      traffic.stable = backend_of(*stable);
      traffic.problem = why_unpinnable(**stable, claim.kind);
    }
    const std::string name = canary_service_of(claim.service);
    const Stored canary = find(resources::kServices, namespace_, name).value_or(nullptr);
    if (canary && (!releases_on(resources::kServices, *canary).contains(key_) ||
                   claims_on(*canary).at(0).service != claim.service)) {
      if (traffic.problem.empty())
        traffic.problem = fmt::format("a Service {} that is not this release's is in the way", name);
    } else if (canary) {
      Backend& backend = traffic.canary.emplace(backend_of(canary));
      if (traffic.stable && spec != nullptr)
        backend.is_intact = backend.is_intact &&
                            is_as_wanted(*canary, canary_service_for(*traffic.stable->service, claims_on(*canary).at(0),
                                                                     patch_of(*spec, backend.pin, observed_.sets)));
    }
    if (const auto off = watch_.turned_off_.find(Slice::kResource.name); off != watch_.turned_off_.end())
      traffic.problem = off->second.why;
  }

  // The one that is declared, and any other on which the release has a claim.
  void add_routes(const Router& router, const std::string& declared, RouteQuery query, Traffic& traffic) {
    std::map<std::string, std::vector<Stored>> by_name;
    if (!declared.empty()) by_name[declared];
    for (const Stored& object : watch_.cache_of(router.resource)->under(key_)) {
      for (const Claim& claim : claims_on(*object)) {
        if (claim.service != traffic.claim.service || releases_key(*object, claim) != key_) continue;
        by_name[router.edits_in_place ? name_of(*object) : claim.route].push_back(object);
      }
    }
    const Find finder = [this](const Resource& resource, const std::string& namespace_name, const std::string& name) {
      return find(resource, namespace_name, name);
    };
    for (auto& [name, objects] : by_name) {
      query.name = name;
      query.claimed = std::move(objects);
      traffic.routes.push_back(router.read(query, finder));
    }
  }

  Result<std::vector<Replica>> replicas_of(const ProxyTarget& target) {
    if (target.service.empty()) return target.replicas;
    const ListQuery query{Collection(Slice::kResource, target.namespace_name),
                          fmt::format("{}={}", kServiceNameLabel, target.service)};
    const auto slices = look_up(query.request("limit=0"), {.fields = {slice_mask().under("items")}}, kProxyListPeriod);
    const Stored service =
        TRY(look_up(Collection(resources::kServices, target.namespace_name).get(target.service), routed_mask()));
    return replicas_in(target, service ? *service : Value{}, TRY(slices) ? **slices : Value{});
  }

  std::string_view lack_at(const Replica& replica, const std::string& host, const Claim& claim) {
    const std::string path = witness_path(namespace_, claim);
    const std::string id = fmt::format("{} {} {}", replica.url.text(), host, path);
    release_.probes.insert(earlier_probes_.extract(id));
    std::unique_ptr<WitnessProbe>& probe = release_.probes[id];
    if (!probe)
      probe = std::make_unique<WitnessProbe>(watch_.loop_, replica.url, host, path,
                                             [&watch = watch_, key = key_] { watch.handler_.on_change(key); });
    probe->expect(witness_host(claim));
    return probe->lack();
  }

  void ask_the_proxies(Route& route) {
    for (const Witness& witness : route.witnesses) {
      const auto name =
          std::ranges::find_if(witness.names, [&](const std::string& one) { return watch_.proxies_.contains(one); });
      if (name == witness.names.end()) {
        route.unknown_proxy = witness.names.back();
        continue;
      }
      route.can_be_asked = true;
      if (!route.claim || !route.claim->has_witness || !route.is_intact) continue;
      const auto replicas = replicas_of(watch_.proxies_.at(*name));
      if (!replicas) route.why_unloaded = replicas.error().message;
      for (const Replica& replica : replicas.value_or(std::vector<Replica>())) {
        const std::string_view lack = lack_at(replica, witness.host, *route.claim);
        if (!lack.empty() && route.why_unloaded.empty())
          route.why_unloaded = fmt::format("proxy {} {} {}", replica.name, lack, route.description);
      }
    }
  }

  TrafficWatch& watch_;
  const std::string& key_;
  std::string namespace_;
  const Observed& observed_;
  Release& release_;
  std::map<std::string, std::unique_ptr<WitnessProbe>> earlier_probes_;
  bool is_whole_ = true;
};

Cache<Stored> TrafficWatch::watch(Client& client, const Resource& resource) {
  return {
      client,
      claimed(resource, routed_mask()),
      {.cut_down = [](const Value& object) { return std::make_shared<const Value>(object); },
       .key_of =
           [](const Stored& object) { return object_key((*object)["metadata"]["namespace"].text, name_of(*object)); },
       .on_change =
           [this](const std::string& key) {
             if (!key.starts_with('=')) handler_.on_change(key);
           },
       .on_listed = [this, resource] { turned_off_.erase(resource.name); },
       .more_keys_of = [resource](const Stored& object) { return releases_on(resource, *object); }},
      [this, resource](const ApiError& error) { on_error(resource, error); }};
}

TrafficWatch::TrafficWatch(Client& client, const Proxies& proxies, Lookups& lookups, Handler handler)
    : loop_(client.loop()),
      proxies_(proxies),
      lookups_(lookups),
      handler_(std::move(handler)),
      services_(watch(client, resources::kServices)),
      http_routes_(watch(client, resources::kHttpRoutes)),
      ingresses_(watch(client, resources::kIngresses)),
      slices_(client, claimed(Slice::kResource, Slice::mask()),
              {.cut_down = &Slice::read,
               .key_of = [](const Slice& slice) { return object_key(slice.namespace_name, slice.service); },
               .on_change =
                   [this](const std::string& name) {
                     for (const Stored& service : services_.under(name)) {
                       for (const std::string& key : releases_on(resources::kServices, *service))
                         handler_.on_change(key);
                     }
                   },
               .on_listed = [this] { turned_off_.erase(Slice::kResource.name); }},
              [this](const ApiError& error) { on_error(Slice::kResource, error); }) {}

void TrafficWatch::on_error(const Resource& resource, const ApiError& error) {
  // An API server that has just started refuses a watch until it has read the roles.
  const bool is_whole = cache_of(resource) != nullptr ? cache_of(resource)->is_whole() : slices_.is_whole();
  if (is_whole || (!error.is_forbidden() && !error.is_not_found())) return handler_.warn(error.message);
  const std::string why = error.is_forbidden() ? lacks_the_right_to_watch(resource)
                                               : fmt::format("the cluster does not serve {} in version {}",
                                                             resource.full_name(), resource.version);
  if (turned_off_.insert_or_assign(resource.name, TurnedOff{why, error.is_forbidden()}).second && error.is_forbidden())
    handler_.warn("no traffic is routed that needs it, as " + why);
}

const Cache<Stored>* TrafficWatch::cache_of(const Resource& resource) const {
  if (resource.kind == resources::kServices.kind) return &services_;
  if (resource.kind == resources::kHttpRoutes.kind) return &http_routes_;
  return resource.kind == resources::kIngresses.kind ? &ingresses_ : nullptr;
}

bool TrafficWatch::is_settled() const {
  return (slices_.is_whole() || turned_off_.contains(Slice::kResource.name)) &&
         std::ranges::all_of(std::array{resources::kServices, resources::kHttpRoutes, resources::kIngresses},
                             [&](const Resource& resource) {
                               return cache_of(resource)->is_whole() || turned_off_.contains(resource.name);
                             });
}

std::string TrafficWatch::why_unwatched(const Spec* spec) const {
  const Routing routing = spec != nullptr ? spec->routing.value_or(Routing{}) : Routing{};
  for (const auto& [name, off] : turned_off_) {
    const bool is_unused = (name == resources::kHttpRoutes.name && routing.http_route.empty()) ||
                           (name == resources::kIngresses.name && routing.ingress.empty());
    if (off.is_forbidden && !is_unused) return off.why;
  }
  return "";
}

bool TrafficWatch::add_to(const std::string& key, Observed& observed, const std::string& why_no_pods) {
  const Rollout* owner = owner_among(observed.rollouts);
  const Rollout* rollout = owner_or_first_among(observed.rollouts);
  const Spec* spec = rollout != nullptr && rollout->spec ? &*rollout->spec : nullptr;
  const bool is_held = observed.workload && observed.workload->hold;
  const bool is_routed = spec != nullptr && spec->routing;
  const bool may_have_claims = rollout == nullptr ? is_held : rollout->status.traffic || (is_routed && is_held);
  if (may_have_claims && !is_settled()) return false;
  std::optional<Claim> claim;
  for (const Cache<Stored>* cache : {&ingresses_, &http_routes_, &services_}) {
    for (const Stored& object : cache->under(key)) {
      for (const Claim& one : claims_on(*object)) {
        if (releases_key(*object, one) == key) claim = one;
      }
    }
  }
  const bool is_in_a_release = owner != nullptr && is_held;
  const bool was_touched =
      claim || (rollout != nullptr && rollout->status.traffic && rollout->status.traffic->is_touched);
  const std::string why_blind = was_touched ? why_unwatched(spec) : "";
  if (!claim && is_routed && (is_in_a_release || !why_blind.empty()))
    claim = {rollout->kind, rollout->workload, spec->routing->service};
  if (!claim) {
    releases_.erase(key);
    return true;
  }
  const bool has_pods = std::ranges::any_of(observed.sets, [](const PodSet& set) { return set.replicas > 0; });
  if (!is_settled() || (is_in_a_release && has_pods && !observed.knows_pods && why_no_pods.empty())) return false;
  Release& release = releases_.try_emplace(key, loop_).first->second;
  const bool is_declared =
      is_in_a_release && (spec == nullptr || (is_routed && spec->routing->service == claim->service));
  observed.traffic = Reader(*this, key, observed, release).read(*claim, spec, is_declared);
  if (!observed.traffic) return false;
  if (observed.traffic->problem.empty()) observed.traffic->problem = why_no_pods;
  observed.traffic->why_blind = why_blind;
  for (const Route& route : observed.traffic->routes) {
    if (was_touched && route.source && !trouble_with(*route.source).empty())
      observed.traffic->why_blind = fmt::format("{} can't be read: {}", route.description, route.problem);
  }
  time_the_proof(key, release, *observed.traffic);
  return true;
}

void TrafficWatch::time_the_proof(const std::string& key, Release& release, Traffic& traffic) const {
  const auto now = EventLoop::Clock::now();
  std::string tokens;
  for (const Route& route : traffic.routes) tokens += route.claim ? route.claim->token : "";
  if (std::exchange(release.tokens, tokens) != tokens) release.proved_at.reset();
  release.proved_at = climb(traffic).lacks.empty() ? std::optional(release.proved_at.value_or(now)) : std::nullopt;
  traffic.proved_for = std::chrono::floor<Duration>(now - release.proved_at.value_or(now));
  // What another release has claimed wakes no one when it is given back.
  const Duration left = traffic.grace - traffic.proved_for;
  release.next_look.set(release.proved_at && left > Duration(0) ? left : Lookups::kUsualPeriod,
                        [this, key] { handler_.on_change(key); });
}

bool TrafficWatch::shows(const Written& written) const {
  const Cache<Stored>& cache = written.resource == CacheName::kServices     ? services_
                               : written.resource == CacheName::kHttpRoutes ? http_routes_
                                                                            : ingresses_;
  return written.uid.empty() ? cache.has_reached(written.version) : !cache.has(written.uid);
}

}  // namespace inforce::rollout
