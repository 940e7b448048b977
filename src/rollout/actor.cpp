#include "rollout/actor.h"

#include <algorithm>

#include "client/objects.h"
#include "rollout/fingerprint.h"
#include "rollout/paths.h"
#include "rollout/writes.h"

namespace inforce::rollout {
namespace {

using Kind = Action::Kind;

tl::unexpected<ApiError> out_of_date() { return tl::unexpected(ApiError{{"the cache is out of date"}, 409}); }

// Copied into each callback.
struct Actor {
  Client& client;
  std::function<bool()> may_write;
  Client::Done<Written> done;

  void write(Request request, Resource resource, std::string deleted_uid = "") const {
    if (!may_write()) {
      done(tl::unexpected(ApiError{{"no longer the leader"}}));
      return;
    }
    client.fetch(std::move(request), [done = done, written = Written{resource, "", std::move(deleted_uid)}](
                                         ApiResult<std::string> reply) mutable {
      if (reply) written.version = parse_identity(JsonView(*reply)).value_or(Identity{}).resource_version;
      done(reply ? ApiResult<Written>(written) : tl::unexpected(reply.error()));
    });
  }

  void read(Request request, std::function<void(const Actor&, const Node&)> go_on) const {
    client.fetch(std::move(request), [self = *this, go_on = std::move(go_on)](ApiResult<std::string> reply) {
      const auto object = to_object(std::move(reply));
      object ? go_on(self, *object) : self.done(tl::unexpected(object.error()));
    });
  }

  void see_the_webhook_act(const Deployment& deployment) const {
    read(probe(deployment), [](const Actor& self, const Node& reply) {
      self.done(Hold::of(reply)
                    ? ApiResult<Written>()
                    : tl::unexpected(ApiError{{"the webhook does not act on a dry run of the Deployment"}}));
    });
  }

  void choose_its_stable(const Deployment& deployment, bool lacks_the_recorded_one) const {
    const ListQuery query{replica_sets_in(deployment.meta.namespace_name), deployment.selector};
    read({.target = query.target("limit=0")},
         [deployment, lacks_the_recorded_one](const Actor& self, const Node& list) {
           std::vector<ReplicaSet> sets;
           std::ranges::transform(list["items"].children, std::back_inserter(sets), &ReplicaSet::read);
           sets = owned_by(deployment.meta.uid, std::move(sets));
           const ReplicaSet* recorded = Workload(deployment, sets, deployment.hold->stable).stable;
           const ReplicaSet* chosen = choose_stable(deployment, sets);
           if (recorded != nullptr && (lacks_the_recorded_one || chosen == recorded)) {
             self.done(out_of_date());
           } else {
             // With no ReplicaSet there is nothing to protect, and a paused Deployment would never get one.
             self.write(chosen != nullptr ? record_stable(deployment, *chosen) : hand_back(deployment, false),
                        Resource::kDeployments);
           }
         });
  }

  // Templates are not cached.
  void create(const Deployment& deployment, Count replicas) const {
    read({.target = path_of(deployment)}, [deployment, replicas](const Actor& self, const Node& object) {
      const Meta now = Meta::of(object);
      now.uid == deployment.meta.uid&& now.generation == deployment.meta.generation
          ? self.write(create_canary(object, replicas), Resource::kReplicaSets)
          : self.done(out_of_date());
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
      return actor.write(write_status(*action.rollout, action.status), Resource::kRollouts);
    case Kind::kAddFinalizer:
    case Kind::kRemoveFinalizer:
      return actor.write(set_finalizer(*action.rollout, action.kind == Kind::kAddFinalizer), Resource::kRollouts);
    case Kind::kAdopt:
      return actor.write(adopt(*deployment), Resource::kDeployments);
    case Kind::kProbe:
      return actor.see_the_webhook_act(*deployment);
    case Kind::kChooseStable:
      return actor.choose_its_stable(*deployment,
                                     Workload(*deployment, observed.sets, deployment->hold->stable).stable == nullptr);
    case Kind::kMove:
      if (move.set == nullptr) return actor.create(*deployment, move.replicas);
      return actor.write(carry_out(move), Resource::kReplicaSets, move.deletes ? move.set->meta.uid : "");
    case Kind::kHandBack:
    case Kind::kLetGo:
      return actor.write(hand_back(*deployment, action.kind == Kind::kLetGo), Resource::kDeployments);
  }
}

std::string_view name_of(Kind kind) {
  constexpr std::array kNames{"wait",  "status",        "add-finalizer", "remove-finalizer", "adopt",
                              "probe", "choose-stable", "move",          "hand-back",        "let-go"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string describe(const Action& action) {
  const Move& move = action.move;
  if (action.kind == Kind::kWriteStatus)
    return fmt::format("{}: {}", name_of(action.status.phase), action.status.message);
  if (action.kind != Kind::kMove) return std::string(name_of(action.kind));
  if (move.set == nullptr) return fmt::format("create the canary with {}", count_of(move.replicas, "pod"));
  if (move.deletes) return "delete " + move.set->meta.name;
  if (move.replicas == move.set->replicas) return "remove desired-replicas from " + move.set->meta.name;
  return fmt::format("scale {} from {} to {}", move.set->meta.name, move.set->replicas, move.replicas);
}

}  // namespace inforce::rollout
