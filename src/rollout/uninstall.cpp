#include "rollout/uninstall.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "client/objects.h"
#include "rollout/fingerprint.h"
#include "rollout/guard.h"
#include "rollout/install.h"
#include "rollout/masks.h"
#include "rollout/paths.h"
#include "rollout/writes.h"
#include "runtime/elector.h"

namespace inforce::rollout {
namespace {

using Json = nlohmann::json;

constexpr Duration kPause = std::chrono::seconds(1);

std::string secret_path(const std::string& home) {
  return fmt::format("/api/v1/namespaces/{}/secrets/{}", url_encode(home), kSecretName);
}

// Null if there is none.
ApiResult<Node> find_object(Client& client, const std::string& path) {
  auto found = get_object(client, path);
  return !found && found.error().is_not_found() ? Node{} : found;
}

ApiResult<Node> stable_template(Client& client, const Deployment& deployment, const Hold& hold) {
  const ListQuery query{replica_sets_in(deployment.meta.namespace_name), "",
                        field_equals("metadata.name", hold.stable)};
  const std::vector<Node> sets = TRY(list_objects(client, query));
  if (sets.empty() || ReplicaSet::read(sets[0]).owner_uid != deployment.meta.uid) return Node{};
  Node pod_template = sets[0]["spec"]["template"];
  pod_template.ensure("metadata").ensure("labels").erase(kHashLabel);
  return pod_template;
}

ApiResult<Removal> hand_back_unaided(Client& client, const Node& object, const std::vector<Rollout>& rollouts) {
  const Deployment deployment = Deployment::read(object);
  // Without the webhook, an apply may have put the strategy back and left the rest of the hold.
  std::optional<Hold> hold = Hold::noted_on(object);
  if (hold) take_wishes(hold->saved, object["spec"]);
  Json patch = Json::parse(patch_for(object, {.restored = hold ? std::optional(hold->saved) : std::nullopt}));
  patch.push_back({{"op", "add"}, {"path", "/metadata/resourceVersion"}, {"value", deployment.meta.version}});
  std::string effect = hold ? "; it is in mid-release, and then rolls its template out to every pod" : "";
  const bool is_aborted = hold && std::ranges::any_of(rollouts, [&](const Rollout& rollout) {
                            const Position& at = rollout.status.position;
                            return at.is_aborted && at.release == hold->id && at.revision == deployment.fingerprint;
                          });
  // Nothing would keep the template that was turned down from every pod.
  if (const Node stable = is_aborted ? TRY(stable_template(client, deployment, *hold)) : Node{}; stable.is_set()) {
    patch.push_back({{"op", "add"}, {"path", "/spec/template"}, {"value", Json::parse(to_json(stable))}});
    effect = " with its stable template, as its release was aborted";
  }
  if (hold && hold->saved.is_paused) effect += "; but it stays paused, as it was before";
  return Removal{
      fmt::format("hand back deployment {}/{}{}", deployment.meta.namespace_name, deployment.meta.name, effect),
      {.method = "PATCH",
       .target = path_of(deployment) + "?fieldManager=inforce",
       .body = patch.dump(),
       .content_type = "application/json-patch+json"}};
}

}  // namespace

Result<std::vector<Removal>> plan_uninstall(Client& client, const std::string& home) {
  std::vector<Removal> steps;
  const Node webhook = TRY(find_object(client, kWebhookPath));
  if (const std::string owner = home_of(webhook); !owner.empty() && owner != home)
    return fail("the controller's namespace is {}; give that with -n", quote(owner));
  if (webhook.is_set())
    steps.push_back({"delete mutatingwebhookconfiguration/inforce", {.method = "DELETE", .target = kWebhookPath}});
  auto listed = list_as<Rollout>(client, {.path = rollouts_in(""), .mask = workload_mask()}, &Rollout::read);
  const auto rollouts = !listed && listed.error().is_not_found() ? std::vector<Rollout>() : TRY(std::move(listed));
  const auto only_if_ours = [](Node object) {
    const bool is_ours = object["metadata"]["labels"][kManagedLabel].is_set() || Hold::of(object);
    return is_ours ? std::move(object) : Node{};
  };
  for (const Node& object :
       TRY(list_as<Node>(client, {.path = deployments_in(""), .mask = workload_mask()}, only_if_ours))) {
    if (object.is_set()) steps.push_back(TRY(hand_back_unaided(client, object, rollouts)));
  }
  const ListQuery fenced{
      .path = replica_sets_in(""), .label_selector = std::string(kFenceLabel), .mask = judged_mask()};
  for (const ReplicaSet& set : TRY(list_as<ReplicaSet>(client, fenced, &ReplicaSet::read)))
    steps.push_back({fmt::format("remove the fence of replicaset {}/{}", set.meta.namespace_name, set.meta.name),
                     set_fence(set, false), true});
  for (const Rollout& rollout : rollouts) {
    if (is_among(kFinalizer, rollout.finalizers))
      steps.push_back(
          {fmt::format("remove the finalizer of rollout {}/{}", rollout.meta.namespace_name, rollout.meta.name),
           set_finalizer(rollout, false)});
  }
  if (TRY(find_object(client, lease_path(home))).is_set()) {
    steps.push_back(
        {fmt::format("delete secret {}/{}", home, kSecretName), {.method = "DELETE", .target = secret_path(home)}});
    steps.push_back(
        {fmt::format("delete lease {}/{}", home, kLeaseName), {.method = "DELETE", .target = lease_path(home)}});
  }
  return steps;
}

Status uninstall(Client& client, const std::string& home, Duration timeout,
                 const std::function<void(const std::string&)>& tell) {
  const auto deadline = EventLoop::Clock::now() + timeout;
  // Returns whether nothing was left.
  const auto one_round = [&]() -> Result<bool> {
    if (looks_held(TRY(find_object(client, lease_path(home))), client.now()))
      return tl::unexpected(Error{"the controller still runs, and would undo it; stop every replica first", true});
    const std::vector<Removal> steps = TRY(plan_uninstall(client, home));
    Result<bool> outcome = std::ranges::all_of(steps, &Removal::is_optional);
    for (const auto& [description, request, is_optional] : steps) {
      const auto reply = in_context(description, client.fetch(request));
      if (reply) tell(description);
      if (reply || reply.error().is_not_found() || (is_optional && reply.error().is_forbidden())) continue;
      outcome = tl::unexpected<Error>(reply.error());
      // The Lease is what tells the next round that the Secret is left.
      if (request.target == secret_path(home)) break;
    }
    return outcome;
  };
  // An API server goes on calling a deleted webhook for a moment, so a failure is tried again.
  for (int clean_rounds = 0;;) {
    const auto is_done = one_round();
    if (is_done && *is_done) return {};
    const bool is_late = EventLoop::Clock::now() >= deadline;
    if (!is_done && (is_late || !is_done.error().is_from_server)) return tl::unexpected(is_done.error());
    if (is_done && ++clean_rounds > 1 && is_late) return fail("something keeps putting it back");
    if (!is_done || clean_rounds > 1) client.loop().run_for(kPause);
  }
}

}  // namespace inforce::rollout
