#include "areas/rollout/controller/actor.h"

#include <algorithm>

#include "areas/rollout/api/fingerprint.h"
#include "areas/rollout/api/masks.h"
#include "areas/rollout/controller/writes.h"
#include "areas/rollout/traffic/edits.h"
#include "areas/rollout/traffic/routers/router.h"
#include "areas/rollout/traffic/services.h"
#include "areas/rollout/webhook/guard.h"
#include "kube/client/api.h"
#include "kube/client/objects.h"

namespace inforce::rollout {
namespace {

constexpr const char* kMostPodsRead = "limit=500";
constexpr int kMostNamesTried = 5;

tl::unexpected<ApiError> out_of_date() { return tl::unexpected(ApiError{{"the cache is out of date"}, 409}); }

Mask list_of(const Mask& item) { return {.fields = {item.under("items")}}; }

// The first by name that is neither ready nor on its way out; else "".
std::string unready_among(const Value& pods) {
  for (const Value& pod : pods["items"].children) {
    const bool has_ended = is_among(pod["status"]["phase"].text, {"Failed", "Succeeded"});
    if (!has_ended && !ObjectMeta::of(pod).is_deleted && condition_of(pod, "Ready")["status"].text != "True")
      return name_of(pod);
  }
  return "";
}

// Copied into each callback.
struct Actor {
  Client& client;
  std::function<bool()> may_write;
  Client::Done<Written> done;

  // `version` is the object's before the write. One that leaves it so would be decided on again at once, for ever.
  void write(Request request, CacheName resource, const std::string& version,
             const std::string& deleted_uid = "") const {
    if (!may_write()) {
      done(tl::unexpected(ApiError{{"no longer the leader"}}));
      return;
    }
    start_fetch_parts(client, std::move(request), Mask::of_identity(), [=, done = done](ApiResult<Value> reply) {
      if (!reply) {
        done(tl::unexpected(reply.error()));
        return;
      }
      const Written written{resource, (*reply)["metadata"]["resourceVersion"].text, deleted_uid};
      const bool was_undone = deleted_uid.empty() && written.version == version;
      done(was_undone ? tl::unexpected(ApiError{{"the write changed nothing; something undoes it"}})
                      : ApiResult<Written>(written));
    });
  }

  void read(Request request, Mask mask, std::function<void(const Actor&, const Value&)> go_on) const {
    start_fetch_parts(client, std::move(request), std::move(mask),
                      [self = *this, go_on = std::move(go_on)](ApiResult<Value> object) {
                        if (object && !trouble_with(*object).empty())
                          object = tl::unexpected(ApiError{{trouble_with(*object)}});
                        object ? go_on(self, *object) : self.done(tl::unexpected(object.error()));
                      });
  }

  // Templates are not cached.
  void read_again(const Workload& workload, std::function<void(const Actor&, const Value&)> go_on) const {
    read(collection_of(workload).get(workload.meta.name), workload_mask(),
         [meta = workload.meta, go_on = std::move(go_on)](const Actor& self, const Value& object) {
           const ObjectMeta now = ObjectMeta::of(object);
           const bool is_the_same = now.uid == meta.uid && now.generation == meta.generation;
           is_the_same ? go_on(self, object) : self.done(out_of_date());
         });
  }

  // As a list of one, since the role need not allow a get.
  void read_one(const Resource& resource, const ObjectMeta& meta, const Mask& mask,
                std::function<void(const Actor&, const Value&)> go_on) const {
    const ListQuery query{Collection(resource, meta.namespace_name), "", field_equals("metadata.name", meta.name)};
    read(query.request("limit=1"), list_of(mask), [go_on = std::move(go_on)](const Actor& self, const Value& list) {
      const auto& items = list["items"].children;
      items.empty() ? self.done(out_of_date()) : go_on(self, items[0]);
    });
  }

  void see_the_webhook_act(const Workload& workload) const {
    read(probe(workload), workload_mask(), [kind = workload.kind](const Actor& self, const Value& reply) {
      const std::string fault = fmt::format("the webhook does not act on a dry run of the {}", name_of(kind));
      self.done(Hold::of(kind, reply) ? ApiResult<Written>() : tl::unexpected(ApiError{{fault}}));
    });
  }

  void record_its_stable(const Workload& workload, const std::vector<PodSet>& sets) const {
    const PodSet* chosen = choose_stable(workload, sets);
    const bool is_a_deployment = workload.kind == Kind::kDeployment;
    // The other kinds have made a revision by now, if only the template's.
    if (chosen != nullptr ? chosen->meta.name == workload.hold->stable : !is_a_deployment) return done(out_of_date());
    // With no ReplicaSet there is nothing to protect, and a paused Deployment would never get one.
    write(chosen != nullptr ? record_stable(workload, *chosen) : hand_back(workload, false), CacheName::kWorkloads,
          workload.meta.resource_version);
  }

  void put_back(const Workload& workload, const PodSet& stable) const {
    read_one(history_of(workload.kind), stable.meta, history_mask(workload.kind),
             [workload](const Actor& self, const Value& version) {
               const auto request = restore_template(workload, version, kControllerManager);
               request ? self.write(*request, CacheName::kWorkloads, workload.meta.resource_version)
                       : self.done(tl::unexpected(ApiError{request.error()}));
             });
  }

  // The request must be guarded by the pod's resourceVersion, so that the next is of our making.
  void write_to(const Pod& pod, Request request) const {
    Actor own = *this;
    own.done = [done = done, meta = pod.meta](const ApiResult<Written>& reply) {
      done(reply ? Written{CacheName::kPods, meta.resource_version, meta.uid} : reply);
    };
    own.write(std::move(request), CacheName::kPods, pod.meta.resource_version, pod.meta.uid);
  }

  // `cached` lend their fingerprints, so that no list of templates is held.
  void choose_its_stable(const Workload& workload, const std::vector<PodSet>& cached) const {
    const ListQuery query{Collection(resources::kReplicaSets, workload.meta.namespace_name), workload.selector};
    read(query.request("limit=0"), list_of(judged_mask()), [workload, cached](const Actor& self, const Value& list) {
      std::vector<PodSet> sets;
      std::ranges::transform(list["items"].children, std::back_inserter(sets), &PodSet::read);
      sets = owned_by(workload.meta.uid, std::move(sets));
      const auto uid_of = [](const PodSet& set) -> const std::string& { return set.meta.uid; };
      if (!std::ranges::equal(sets, cached, {}, uid_of, uid_of)) {
        self.done(out_of_date());
        return;
      }
      for (std::size_t index = 0; index < sets.size(); ++index) sets[index].fingerprint = cached[index].fingerprint;
      self.record_its_stable(workload, sets);
    });
  }

  // Other finalizers than ours are not cached.
  void change_finalizer(const ObjectMeta& meta, bool is_wanted) const {
    read_one(kRollouts, meta, workload_mask(), [meta, is_wanted](const Actor& self, const Value& stored) {
      Rollout whole = Rollout::read(stored);
      whole.meta = meta;
      // A write that lets the object go is answered with its last version.
      self.write(set_finalizer(whole, is_wanted), CacheName::kRollouts, meta.is_deleted ? "" : meta.resource_version);
    });
  }

  void save(const Rollout& rollout, const PodSet* stable) const {
    if (stable == nullptr) {
      write(save_stable(rollout, {}), CacheName::kRollouts, rollout.meta.resource_version);
      return;
    }
    read_one(resources::kReplicaSets, stable->meta, workload_mask(), [rollout](const Actor& self, const Value& set) {
      trouble_with(set).empty() ? self.write(save_stable(rollout, set["spec"]["template"]), CacheName::kRollouts,
                                             rollout.meta.resource_version)
                                : self.done(out_of_date());
    });
  }

  // A set that a finalizer holds, or that has left the Deployment, keeps its name. The next name follows from its UID,
  // so that two leaders come to the same.
  void restore(const Rollout& rollout, const Workload& workload, Count replicas, const std::string& name,
               int tries = 1) const {
    const ListQuery query{Collection(resources::kReplicaSets, workload.meta.namespace_name), "",
                          field_equals("metadata.name", name)};
    read(query.request("limit=1"), list_of(judged_mask()), [=](const Actor& self, const Value& list) {
      if (list["items"].children.empty()) return self.create_from_the_saved(rollout, workload, replicas, name);
      const Value& object = list["items"].children[0];
      const PodSet namesake = PodSet::read(object);
      const auto& finalizers = object["metadata"]["finalizers"].children;
      const bool leaves_its_pods = std::ranges::count(finalizers, "orphan", &Value::text) > 0;
      if (namesake.meta.is_deleted ? leaves_its_pods : namesake.owner_uid == workload.meta.uid)
        return self.done(out_of_date());
      if (tries == kMostNamesTried)
        return self.done(tl::unexpected(ApiError{{"ReplicaSet " + name + " is in the way of the stable one"}}));
      self.restore(rollout, workload, replicas, name_beside(workload.hold->stable, namesake), tries + 1);
    });
  }

  // The fingerprint is the Deployment's word, so one who may edit only the Rollout can't choose what runs.
  void create_from_the_saved(const Rollout& rollout, const Workload& workload, Count replicas,
                             const std::string& name) const {
    Mask mask = Mask::of_identity();
    mask.keep({"metadata", "annotations", std::string(kSavedTemplate)}).room = Room::kLarge;
    read_one(kRollouts, rollout.meta, mask, [workload, replicas, name](const Actor& self, const Value& stored) {
      self.read_again(workload, [replicas, name, hold = *workload.hold,
                                 text = stored["metadata"]["annotations"][kSavedTemplate].text](const Actor& self,
                                                                                                const Value& object) {
        const Value saved = parse_object(text).value_or(Value{});
        for (const Value* candidate : {&object["spec"]["template"], &saved}) {
          if (fingerprint_of(*candidate) != hold.stable_fingerprint()) continue;
          self.write(create_stable(object, *candidate, hold, name, replicas), CacheName::kReplicaSets, "");
          return;
        }
        self.done(tl::unexpected(ApiError{{"the stable ReplicaSet was deleted, and its saved template was changed"}}));
      });
    });
  }

  // Without the right to list pods, it names the ReplicaSet.
  void name_the_awaited(const Rollout& rollout, const RolloutStatus& status, const Workload& workload,
                        const PodSet& set) const {
    Mask mask = Mask::of_identity();
    mask.keep({"metadata", "deletionTimestamp"});
    mask.keep({"status", "phase"});
    mask.keep({"status", "conditions"}, {"type", "status"});
    const ListQuery query{
        Collection(resources::kPods, set.meta.namespace_name),
        fmt::format("{}{}={}", set.is_patched ? "" : workload.selector + ",", hash_label_of(workload.kind), set.hash)};
    start_fetch_parts(client, query.request(kMostPodsRead), list_of(mask),
                      [self = *this, rollout, status = status, set](const ApiResult<Value>& pods) mutable {
                        name_awaited(status, set, pods ? unready_among(*pods) : "");
                        self.write(write_status(rollout, status), CacheName::kRollouts, rollout.meta.resource_version);
                      });
  }
};

// A function for each action.
struct Performer {
  const Actor& actor;
  const Decision& decision;
  const Observed& observed;

  [[nodiscard]] const Rollout& rollout() const { return *decision.rollout; }
  [[nodiscard]] const Workload& workload() const { return *observed.workload; }
  [[nodiscard]] Claim claim_pinned_to(const std::string& hash) const {
    Claim claim = observed.traffic->claim;
    claim.pin = hash;
    return claim;
  }
  void write_to_the_workload(Request request) const {
    actor.write(std::move(request), CacheName::kWorkloads, workload().meta.resource_version);
  }

  void operator()(DoNothing /*action*/) const { actor.done({}); }
  void operator()(WriteStatus /*action*/) const {
    actor.write(write_status(rollout(), decision.status), CacheName::kRollouts, rollout().meta.resource_version);
  }
  void operator()(AddFinalizer /*action*/) const { actor.change_finalizer(rollout().meta, true); }
  void operator()(RemoveFinalizer /*action*/) const { actor.change_finalizer(rollout().meta, false); }
  void operator()(Adopt /*action*/) const { write_to_the_workload(adopt(workload())); }
  void operator()(Probe /*action*/) const { actor.see_the_webhook_act(workload()); }
  void operator()(ChooseStable /*action*/) const {
    workload().kind == Kind::kDeployment ? actor.choose_its_stable(workload(), observed.sets)
                                         : actor.record_its_stable(workload(), observed.sets);
  }
  void operator()(const MoveSet& action) const {
    const Move& move = action.move;
    if (move.set != nullptr)
      return actor.write(carry_out(move), CacheName::kReplicaSets, move.set->meta.resource_version,
                         move.deletes ? move.set->meta.uid : "");
    if (move.patches && !rollout().spec) return actor.done(tl::unexpected(ApiError{rollout().spec.error()}));
    actor.read_again(workload(), [move, patch = move.patches ? rollout().spec->patch : MetadataPatch{}](
                                     const Actor& self, const Value& object) {
      self.write(create_canary(object, move, patch), CacheName::kReplicaSets, "");
    });
  }
  void operator()(ToggleFence action) const {
    actor.write(set_fence(*action.set, !action.set->is_fenced), CacheName::kReplicaSets,
                action.set->meta.resource_version);
  }
  void operator()(SetPartition action) const { write_to_the_workload(set_partition(workload(), action.partition)); }
  void operator()(PinStable action) const { write_to_the_workload(pin_stable(workload(), *action.set)); }
  void operator()(Nudge /*action*/) const { write_to_the_workload(nudge(workload())); }
  void operator()(DeletePod action) const { actor.write_to(*action.pod, delete_pod(*action.pod)); }
  void operator()(LabelPod action) const {
    actor.write_to(*action.pod, label_pod(*action.pod, decision.status.rollout_id, action.batch));
  }
  void operator()(PutStableBack action) const { actor.put_back(workload(), *action.set); }
  void operator()(SaveStable action) const { actor.save(rollout(), action.set); }
  void operator()(RestoreStable action) const {
    actor.restore(rollout(), workload(), action.replicas, workload().hold->stable);
  }
  void operator()(NameAwaited action) const {
    actor.name_the_awaited(rollout(), decision.status, workload(), *action.set);
  }
  void operator()(const PinService& action) const {
    const Value& service = *observed.traffic->stable->service;
    const ObjectMeta meta = ObjectMeta::of(service);
    actor.write(set_claims(resources::kServices, service,
                           action.hash ? std::vector{claim_pinned_to(*action.hash)} : std::vector<Claim>()),
                CacheName::kServices, meta.resource_version, action.hash ? "" : meta.uid);
  }
  void operator()(const WriteCanaryService& action) const {
    const Traffic& traffic = *observed.traffic;
    const Stored stored = traffic.canary ? traffic.canary->service : nullptr;
    const ObjectMeta meta = stored ? ObjectMeta::of(*stored) : ObjectMeta();
    if (!action.hash) return actor.write(remove_own(resources::kServices, *stored), CacheName::kServices, "", meta.uid);
    const Labels patched = rollout().spec ? patch_of(*rollout().spec, *action.hash, observed.sets) : Labels();
    actor.write(put(resources::kServices, stored,
                    canary_service_for(*traffic.stable->service, claim_pinned_to(*action.hash), patched)),
                CacheName::kServices, meta.resource_version);
  }
  void operator()(WriteRoute action) const {
    const Route& route = *action.route;
    std::string versions;
    for (const Stored& object : {route.source, route.own.empty() ? nullptr : route.own.front()})
      versions += object ? (*object)["metadata"]["resourceVersion"].text + " " : "";
    // No proxy can have it from an earlier write, even of the same weights.
    if (action.claim)
      action.claim->token = digest_of(versions + (observed.workload ? workload().meta.resource_version : ""));
    RouteWrite write = route.router->write(route, action.claim);
    actor.write(std::move(write.request),
                route.router == &ingress_router() ? CacheName::kIngresses : CacheName::kHttpRoutes, write.version,
                write.gone_uid);
  }
  void operator()(HandBack /*action*/) const { write_to_the_workload(hand_back(workload(), false)); }
  void operator()(LetGo /*action*/) const { write_to_the_workload(hand_back(workload(), true)); }
};

std::string describe_move(const Move& move) {
  if (move.set == nullptr) return fmt::format("create the canary with {}", count_of(move.replicas, "pod"));
  if (move.deletes) return "delete " + move.set->meta.name;
  if (move.replicas == move.set->replicas) return "remove desired-replicas from " + move.set->meta.name;
  return fmt::format("scale {} from {} to {}", move.set->meta.name, move.set->replicas, move.replicas);
}

}  // namespace

void act(Client& client, const Decision& decision, const Observed& observed, const std::function<bool()>& may_write,
         Client::Done<Written> done) {
  const Actor actor{client, may_write, std::move(done)};
  std::visit(Performer{actor, decision, observed}, decision.action);
}

std::string describe(const Decision& decision) {
  if (decision.is<WriteStatus>()) return fmt::format("{}: {}", name_of(decision.status.phase), decision.status.message);
  if (const auto* fence = std::get_if<ToggleFence>(&decision.action))
    return (fence->set->is_fenced ? "unfence " : "fence ") + fence->set->meta.name;
  if (const auto* moving = std::get_if<MoveSet>(&decision.action)) return describe_move(moving->move);
  if (const auto* deleting = std::get_if<DeletePod>(&decision.action)) return "delete pod " + deleting->pod->meta.name;
  if (const auto* setting = std::get_if<SetPartition>(&decision.action))
    return setting->partition == kClosedPartition ? "close the partition"
                                                  : fmt::format("lower the partition to {}", setting->partition);
  if (const auto* pin = std::get_if<PinService>(&decision.action))
    return !pin->hash           ? "give the Service back"
           : pin->hash->empty() ? "have the Service select every version"
                                : "pin the Service to " + *pin->hash;
  if (const auto* service = std::get_if<WriteCanaryService>(&decision.action))
    return service->hash ? "have the canary Service select " + *service->hash : "delete the canary Service";
  if (const auto* write = std::get_if<WriteRoute>(&decision.action)) {
    const std::string& route = write->route->description;
    if (!write->claim) return fmt::format("give {} back", route);
    return write->claim->share ? fmt::format("set {} to {}", route, write->claim->share->text())
                               : fmt::format("take the canaries out of {}", route);
  }
  return std::string(decision.name());
}

}  // namespace inforce::rollout
