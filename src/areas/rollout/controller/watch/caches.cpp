#include "areas/rollout/controller/watch/caches.h"

#include <algorithm>

#include "areas/rollout/api/revisions.h"

namespace inforce::rollout {
namespace {

// A tenant may give it any number of finalizers.
Rollout cut_down_rollout(const Value& object) {
  Rollout rollout = Rollout::read(object);
  const std::vector<std::string> all = std::exchange(rollout.finalizers, {});
  for (const std::string_view name : {kFinalizer, kKruiseFinalizer}) {
    if (is_among(name, all)) rollout.finalizers.emplace_back(name);
  }
  return rollout;
}

std::string owners_key(const PodSet& set) { return key_of(set.owner_kind, set.meta.namespace_name, set.owner_name); }

Kind kind_in(const std::string& key) {
  const auto parts = split(key, '/');
  for (const Kind kind : kKinds) {
    if (parts.size() > 2 && parts[1] == resource_of(kind).name) return kind;
  }
  return Kind::kDeployment;
}

void fill_in(const Settings& defaults, std::vector<Rollout>& rollouts) {
  for (Rollout& rollout : rollouts) {
    if (!rollout.spec) continue;
    Settings& own = rollout.spec->settings;
    if (!own.aborts_on_failure) own.aborts_on_failure = defaults.aborts_on_failure;
    if (!own.rollback_window) own.rollback_window = defaults.rollback_window;
    if (!own.analysis) own.analysis = defaults.analysis;
  }
}

}  // namespace

template <class T>
Cache<T> Caches::watch(Client& client, const Resource& resource, const Mask& mask,
                       std::function<T(const Value&)> cut_down, std::function<std::string(const T&)> key_of) {
  return {client,
          {.collection = Collection(resource), .mask = mask},
          {.cut_down = std::move(cut_down),
           .key_of = std::move(key_of),
           .on_change = handler_.on_change,
           .on_listed =
               [this, resource] {
                 if (turned_off_.erase(resource.name) > 0) look_again_at("");
                 handler_.on_listed();
               },
           .on_unreadable = [this, resource](const Value& object) { handler_.on_unreadable(resource, object); }},
          [this, resource](const ApiError& error) { on_error(resource, error); }};
}

Cache<Workload> Caches::watch_workloads(Client& client, Kind kind) {
  return watch<Workload>(
      client, resource_of(kind), workload_mask(), [kind](const Value& object) { return Workload::read(kind, object); },
      &Workload::key);
}

Caches::Caches(Client& client, const ReleaseOptions& options, Handler handler)
    : options_(options),
      handler_(std::move(handler)),
      rollouts_(watch<Rollout>(client, kRollouts, workload_mask(), &cut_down_rollout, &Rollout::workload_key)),
      deployments_(watch_workloads(client, Kind::kDeployment)),
      sets_(watch<PodSet>(client, resources::kReplicaSets, workload_mask(), &PodSet::read, &owners_key)),
      stateful_sets_(watch_workloads(client, Kind::kStatefulSet)),
      daemon_sets_(watch_workloads(client, Kind::kDaemonSet)),
      revisions_(watch<PodSet>(client, resources::kControllerRevisions, revision_mask(), &read_revision, &owners_key)),
      guards_(client, {.on_change = [this](const std::string& namespace_name) { look_again_at(namespace_name); },
                       .on_settled =
                           [this] {
                             look_again_at("");
                             handler_.on_listed();
                           },
                       .warn = handler_.warn}),
      pods_(client, {handler_.on_change, handler_.warn}),
      lookups_(client, handler_.on_change),
      traffic_(client, options.proxies, lookups_, {handler_.on_change, handler_.warn}) {}

void Caches::on_error(const Resource& resource, const ApiError& error) {
  const bool is_needed = is_among(resource.kind, {"Rollout", "Deployment", "ReplicaSet"});
  const bool is_whole = resource.kind == "ControllerRevision"
                            ? revisions_.is_whole()
                            : workloads_of(kind_named(resource.kind).value_or(Kind::kDeployment)).is_whole();
  if (is_needed || is_whole || (!error.is_forbidden() && !error.is_not_found())) return handler_.warn(error.message);
  if (!turned_off_.insert(resource.name).second) return;
  handler_.warn(fmt::format("only Deployments are released, as {}", lacks_the_right_to_watch(resource)));
  look_again_at("");
}

void Caches::look_again_at(const std::string& namespace_name) {
  rollouts_.for_each([&](const Rollout& rollout) {
    if (namespace_name.empty() || rollout.meta.namespace_name == namespace_name)
      handler_.on_change(rollout.workload_key());
  });
}

const Cache<Workload>& Caches::workloads_of(Kind kind) const {
  if (kind == Kind::kDeployment) return deployments_;
  return kind == Kind::kStatefulSet ? stateful_sets_ : daemon_sets_;
}

bool Caches::are_whole() const {
  return rollouts_.is_whole() && deployments_.is_whole() && sets_.is_whole() && guards_.is_settled();
}

bool Caches::are_in_sync() const {
  const auto follows = [](const auto& cache) { return cache.is_whole() && !cache.is_stuck(); };
  return follows(rollouts_) && follows(sets_) && guards_.is_settled() && !guards_.is_stuck() &&
         (follows(revisions_) || is_off(resources::kControllerRevisions)) &&
         std::ranges::all_of(kKinds,
                             [&](Kind kind) { return follows(workloads_of(kind)) || is_off(resource_of(kind)); });
}

std::optional<Observed> Caches::observe(const std::string& key, Time now) {
  std::optional<Observed> observed = observe_pods(key, now);
  if (!observed) return std::nullopt;
  fill_in(options_.defaults, observed->rollouts);
  const bool is_whole =
      !observed->why_unwatched.empty() ||
      traffic_.add_to(key, *observed, pods_.is_forbidden() ? lacks_the_right_to_watch(resources::kPods) : "");
  add_analysis(key, *observed);
  lookups_.sweep(key);
  return is_whole ? observed : std::nullopt;
}

void Caches::add_analysis(const std::string& key, Observed& observed) {
  const Rollout* owner = owner_among(observed.rollouts);
  if (owner == nullptr || !owner->spec) return;
  const std::string name = owner->spec->settings.analysis.value_or("");
  if (name.empty() || !observed.workload || !observed.workload->hold) return;
  const std::string& namespace_name = owner->meta.namespace_name;
  const auto found = lookups_.get(key, Collection(kAnalyses, namespace_name).get(name), routed_mask());
  if (!found || (!observed.knows_pods && !pods_.is_forbidden())) return;
  observed.analysis.spec = in_context("Analysis " + name, [&]() -> Result<AnalysisSpec> {
    const Stored object = TRY(*found);
    if (!object) return fail("it does not exist");
    if (!observed.knows_pods) return fail("{}", lacks_the_right_to_watch(resources::kPods));
    AnalysisSpec spec = TRY(read_analysis(Field("", *object)));
    TRY(check_may_use(options_.prometheuses, spec.prometheus, guards_.labels_of(namespace_name)));
    return spec;
  }());
}

std::optional<Observed> Caches::observe_pods(const std::string& key, Time now) {
  const Kind kind = kind_in(key);
  const Cache<PodSet>& history = kind == Kind::kDeployment ? sets_ : revisions_;
  Observed observed{rollouts_.under(key)};
  for (const Resource& resource : {history_of(kind), resource_of(kind)}) {
    if (is_off(resource)) observed.why_unwatched = lacks_the_right_to_watch(resource);
  }
  if (!observed.why_unwatched.empty()) return observed;
  if (!workloads_of(kind).is_whole() || !history.is_whole()) return std::nullopt;
  for (Workload& workload : workloads_of(kind).under(key)) observed.workload = std::move(workload);
  const bool is_in_a_release = observed.workload && observed.workload->hold && !observed.rollouts.empty();
  if (!is_in_a_release) pods_.forget(key);
  if (!observed.workload) return observed;
  observed.sets = owned_by(observed.workload->meta.uid, history.under(key));
  if (!observed.rollouts.empty()) guards_.add_to(observed);
  if (is_in_a_release) pods_.follow(key, observed);
  if (kind == Kind::kDeployment) return observed;
  observed.sets = sets_of_revisions(*observed.workload, std::move(observed.sets), observed.pods, now);
  if (is_in_a_release && pods_.is_forbidden()) observed.why_unwatched = lacks_the_right_to_watch(resources::kPods);
  return observed;
}

bool Caches::show(const Written& written, const Observed& observed) const {
  const auto& [cache, version, uid] = written;
  if (cache >= CacheName::kServices) return traffic_.shows(written);
  if (cache == CacheName::kPods)
    return std::ranges::none_of(observed.pods, [&](const Pod& pod) {
      return pod.meta.uid == written.uid && pod.meta.resource_version == written.version;
    });
  if (!uid.empty())
    return std::ranges::none_of(observed.sets, [&](const PodSet& set) { return set.meta.uid == written.uid; });
  if (cache == CacheName::kRollouts) return rollouts_.has_reached(version);
  if (cache == CacheName::kReplicaSets) return sets_.has_reached(version);
  return !observed.workload || workloads_of(observed.workload->kind).has_reached(version);
}

std::array<std::size_t, kWatchedKinds.size()> Caches::unreadable() const {
  return {rollouts_.unreadable(),      deployments_.unreadable(), sets_.unreadable(),
          stateful_sets_.unreadable(), daemon_sets_.unreadable(), revisions_.unreadable()};
}

}  // namespace inforce::rollout
