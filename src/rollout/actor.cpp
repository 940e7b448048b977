#include "rollout/actor.h"

#include <algorithm>

#include "client/objects.h"
#include "rollout/fingerprint.h"
#include "rollout/masks.h"
#include "rollout/paths.h"
#include "rollout/writes.h"

namespace inforce::rollout {
namespace {

using Kind = Action::Kind;

constexpr const char* kMostPodsRead = "limit=500";
constexpr int kMostNamesTried = 5;

tl::unexpected<ApiError> out_of_date() { return tl::unexpected(ApiError{{"the cache is out of date"}, 409}); }

Mask list_of(const Mask& item) { return {.fields = {item.under("items")}}; }

// The first by name that is neither ready nor on its way out; else "".
std::string unready_among(const Node& pods) {
  for (const Node& pod : pods["items"].children) {
    const bool has_ended = is_among(pod["status"]["phase"].text, {"Failed", "Succeeded"});
    if (!has_ended && !Meta::of(pod).is_deleted && condition_of(pod, "Ready")["status"].text != "True")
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
  void write(Request request, Resource resource, const std::string& version,
             const std::string& deleted_uid = "") const {
    if (!may_write()) {
      done(tl::unexpected(ApiError{{"no longer the leader"}}));
      return;
    }
    fetch_parts(client, std::move(request), Mask::of_identity(), [=, done = done](ApiResult<Node> reply) {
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

  void read(Request request, Mask mask, std::function<void(const Actor&, const Node&)> go_on) const {
    fetch_parts(client, std::move(request), std::move(mask),
                [self = *this, go_on = std::move(go_on)](ApiResult<Node> object) {
                  if (object && !trouble_with(*object).empty())
                    object = tl::unexpected(ApiError{{trouble_with(*object)}});
                  object ? go_on(self, *object) : self.done(tl::unexpected(object.error()));
                });
  }

  // Templates are not cached.
  void read_again(const Deployment& deployment, std::function<void(const Actor&, const Node&)> go_on) const {
    read({.target = path_of(deployment)}, workload_mask(),
         [meta = deployment.meta, go_on = std::move(go_on)](const Actor& self, const Node& object) {
           const Meta now = Meta::of(object);
           const bool is_the_same = now.uid == meta.uid && now.generation == meta.generation;
           is_the_same ? go_on(self, object) : self.done(out_of_date());
         });
  }

  // As a list of one, since the role need not allow a get.
  void read_one(const std::string& collection, const Meta& meta, const Mask& mask,
                std::function<void(const Actor&, const Node&)> go_on) const {
    const ListQuery query{collection, "", field_equals("metadata.name", meta.name)};
    read({.target = query.target("limit=1")}, list_of(mask),
         [go_on = std::move(go_on)](const Actor& self, const Node& list) {
           const auto& items = list["items"].children;
           items.empty() ? self.done(out_of_date()) : go_on(self, items[0]);
         });
  }

  void see_the_webhook_act(const Deployment& deployment) const {
    read(probe(deployment), workload_mask(), [](const Actor& self, const Node& reply) {
      self.done(Hold::of(reply)
                    ? ApiResult<Written>()
                    : tl::unexpected(ApiError{{"the webhook does not act on a dry run of the Deployment"}}));
    });
  }

  // `cached` lend their fingerprints, so that no list of templates is held.
  void choose_its_stable(const Deployment& deployment, const std::vector<ReplicaSet>& cached) const {
    const ListQuery query{replica_sets_in(deployment.meta.namespace_name), deployment.selector};
    read({.target = query.target("limit=0")}, list_of(judged_mask()),
         [deployment, cached](const Actor& self, const Node& list) {
           std::vector<ReplicaSet> sets;
           std::ranges::transform(list["items"].children, std::back_inserter(sets), &ReplicaSet::read);
           sets = owned_by(deployment.meta.uid, std::move(sets));
           const auto uid_of = [](const ReplicaSet& set) -> const std::string& { return set.meta.uid; };
           if (!std::ranges::equal(sets, cached, {}, uid_of, uid_of)) {
             self.done(out_of_date());
             return;
           }
           for (std::size_t index = 0; index < sets.size(); ++index)
             sets[index].fingerprint = cached[index].fingerprint;
           const ReplicaSet* chosen = choose_stable(deployment, sets);
           if (chosen != nullptr && chosen->meta.name == deployment.hold->stable) {
             self.done(out_of_date());
             return;
           }
           // With no ReplicaSet there is nothing to protect, and a paused Deployment would never get one.
           self.write(chosen != nullptr ? record_stable(deployment, *chosen) : hand_back(deployment, false),
                      Resource::kDeployments, deployment.meta.version);
         });
  }

  // Other finalizers than ours are not cached.
  void change_finalizer(const Meta& meta, bool is_wanted) const {
    read_one(rollouts_in(meta.namespace_name), meta, workload_mask(),
             [meta, is_wanted](const Actor& self, const Node& stored) {
               Rollout whole = Rollout::read(stored);
               whole.meta = meta;
               self.write(set_finalizer(whole, is_wanted), Resource::kRollouts, meta.version);
             });
  }

  void save(const Rollout& rollout, const ReplicaSet* stable) const {
    if (stable == nullptr) {
      write(save_stable(rollout, {}), Resource::kRollouts, rollout.meta.version);
      return;
    }
    read_one(replica_sets_in(stable->meta.namespace_name), stable->meta, workload_mask(),
             [rollout](const Actor& self, const Node& set) {
               trouble_with(set).empty() ? self.write(save_stable(rollout, set["spec"]["template"]),
                                                      Resource::kRollouts, rollout.meta.version)
                                         : self.done(out_of_date());
             });
  }

  // A set that a finalizer holds, or that has left the Deployment, keeps its name. The next name follows from its UID,
  // so that two leaders come to the same.
  void restore(const Rollout& rollout, const Deployment& deployment, Count replicas, const std::string& name,
               int tries = 1) const {
    const ListQuery query{replica_sets_in(deployment.meta.namespace_name), "", field_equals("metadata.name", name)};
    read({.target = query.target("limit=1")}, list_of(judged_mask()), [=](const Actor& self, const Node& list) {
      if (list["items"].children.empty()) return self.create_from_the_saved(rollout, deployment, replicas, name);
      const Node& object = list["items"].children[0];
      const ReplicaSet namesake = ReplicaSet::read(object);
      const auto& finalizers = object["metadata"]["finalizers"].children;
      const bool leaves_its_pods = std::ranges::count(finalizers, "orphan", &Node::text) > 0;
      if (namesake.meta.is_deleted ? leaves_its_pods : namesake.owner_uid == deployment.meta.uid)
        return self.done(out_of_date());
      if (tries == kMostNamesTried)
        return self.done(tl::unexpected(ApiError{{"ReplicaSet " + name + " is in the way of the stable one"}}));
      self.restore(rollout, deployment, replicas, name_beside(deployment.hold->stable, namesake), tries + 1);
    });
  }

  // The fingerprint is the Deployment's word, so one who may edit only the Rollout can't choose what runs.
  void create_from_the_saved(const Rollout& rollout, const Deployment& deployment, Count replicas,
                             const std::string& name) const {
    Mask mask = Mask::of_identity();
    mask.keep({"metadata", "annotations", std::string(kSavedTemplate)}).room = Room::kLarge;
    read_one(rollouts_in(rollout.meta.namespace_name), rollout.meta, mask,
             [deployment, replicas, name](const Actor& self, const Node& stored) {
               self.read_again(deployment, [replicas, name, hold = *deployment.hold,
                                            text = stored["metadata"]["annotations"][kSavedTemplate].text](
                                               const Actor& self, const Node& object) {
                 const Node saved = parse_object(text).value_or(Node{});
                 for (const Node* candidate : {&object["spec"]["template"], &saved}) {
                   if (fingerprint_of(*candidate) != hold.stable_fingerprint()) continue;
                   self.write(create_stable(object, *candidate, hold, name, replicas), Resource::kReplicaSets, "");
                   return;
                 }
                 self.done(tl::unexpected(
                     ApiError{{"the stable ReplicaSet was deleted, and its saved template was changed"}}));
               });
             });
  }

  // Without the right to list pods, it names the ReplicaSet.
  void name_the_awaited(const Rollout& rollout, const Progress& status, const Deployment& deployment,
                        const ReplicaSet& set) const {
    Mask mask = Mask::of_identity();
    mask.keep({"metadata", "deletionTimestamp"});
    mask.keep({"status", "phase"});
    mask.keep({"status", "conditions"}, {"type", "status"});
    const ListQuery query{fmt::format("/api/v1/namespaces/{}/pods", url_encode(set.meta.namespace_name)),
                          fmt::format("{},{}={}", deployment.selector, kHashLabel, set.hash)};
    fetch_parts(client, {.target = query.target(kMostPodsRead)}, list_of(mask),
                [self = *this, rollout, status = status, set](const ApiResult<Node>& pods) mutable {
                  name_awaited(status, set, pods ? unready_among(*pods) : "");
                  self.write(write_status(rollout, status), Resource::kRollouts, rollout.meta.version);
                });
  }
};

}  // namespace

void act(Client& client, const Action& action, const Observed& observed, const std::function<bool()>& may_write,
         Client::Done<Written> done) {
  const Actor actor{client, may_write, std::move(done)};
  const auto& deployment = observed.deployment;
  const Move& move = action.move;
  switch (action.kind) {
    case Kind::kWait:
      return actor.done({});
    case Kind::kWriteStatus:
      return actor.write(write_status(*action.rollout, action.status), Resource::kRollouts,
                         action.rollout->meta.version);
    case Kind::kAddFinalizer:
    case Kind::kRemoveFinalizer:
      return actor.change_finalizer(action.rollout->meta, action.kind == Kind::kAddFinalizer);
    case Kind::kAdopt:
      return actor.write(adopt(*deployment), Resource::kDeployments, deployment->meta.version);
    case Kind::kProbe:
      return actor.see_the_webhook_act(*deployment);
    case Kind::kChooseStable:
      return actor.choose_its_stable(*deployment, observed.sets);
    case Kind::kMove:
      if (move.set == nullptr)
        return actor.read_again(*deployment, [move](const Actor& self, const Node& object) {
          self.write(create_canary(object, move), Resource::kReplicaSets, "");
        });
      return actor.write(carry_out(move), Resource::kReplicaSets, move.set->meta.version,
                         move.deletes ? move.set->meta.uid : "");
    case Kind::kFence:
      return actor.write(set_fence(*move.set, !move.set->is_fenced), Resource::kReplicaSets, move.set->meta.version);
    case Kind::kSaveStable:
      return actor.save(*action.rollout, move.set);
    case Kind::kRestoreStable:
      return actor.restore(*action.rollout, *deployment, move.replicas, deployment->hold->stable);
    case Kind::kNameAwaited:
      return actor.name_the_awaited(*action.rollout, action.status, *deployment, *move.set);
    case Kind::kHandBack:
    case Kind::kLetGo:
      return actor.write(hand_back(*deployment, action.kind == Kind::kLetGo), Resource::kDeployments,
                         deployment->meta.version);
  }
}

std::string_view name_of(Kind kind) {
  constexpr std::array kNames{
      "wait", "status", "add-finalizer", "remove-finalizer", "adopt",        "probe",     "choose-stable",
      "move", "fence",  "save-stable",   "restore-stable",   "name-awaited", "hand-back", "let-go"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string describe(const Action& action) {
  const Move& move = action.move;
  if (action.kind == Kind::kWriteStatus)
    return fmt::format("{}: {}", name_of(action.status.phase), action.status.message);
  if (action.kind == Kind::kFence) return (move.set->is_fenced ? "unfence " : "fence ") + move.set->meta.name;
  if (action.kind != Kind::kMove) return std::string(name_of(action.kind));
  if (move.set == nullptr) return fmt::format("create the canary with {}", count_of(move.replicas, "pod"));
  if (move.deletes) return "delete " + move.set->meta.name;
  if (move.replicas == move.set->replicas) return "remove desired-replicas from " + move.set->meta.name;
  return fmt::format("scale {} from {} to {}", move.set->meta.name, move.set->replicas, move.replicas);
}

}  // namespace inforce::rollout
