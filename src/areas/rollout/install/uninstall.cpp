#include "areas/rollout/install/uninstall.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "areas/rollout/api/masks.h"
#include "areas/rollout/check/lists.h"
#include "areas/rollout/controller/writes.h"
#include "areas/rollout/install/crd.h"
#include "areas/rollout/install/install.h"
#include "areas/rollout/traffic/edits.h"
#include "areas/rollout/webhook/guard.h"
#include "areas/rollout/webhook/routing_guard.h"
#include "base/document/json_text.h"
#include "base/document/json_tree.h"
#include "kube/client/api.h"
#include "kube/client/objects.h"
#include "kube/runtime/elector.h"

namespace inforce::rollout {
namespace {

using Json = nlohmann::json;

constexpr Duration kPause = std::chrono::seconds(1);

// Null if there is none.
ApiResult<Value> find_lease(Client& client, const std::string& namespace_name) {
  return TRY(Api<>(client, resources::kLeases, namespace_name).find(kLeaseName)).value_or(Value{});
}

ApiResult<Removal> hand_back_unaided(Client& client, Kind kind, const Value& object,
                                     const std::vector<Rollout>& rollouts) {
  const Workload workload = Workload::read(kind, object);
  // Without the webhook, an apply may have put the strategy back and left the rest of the hold.
  std::optional<Hold> hold = Hold::noted_on(kind, object);
  if (hold) take_wishes(*hold, object["spec"], hold->partition);
  Json patch =
      parse_tree(patch_for(object, {.kind = kind, .restored = hold ? std::optional(hold->saved) : std::nullopt}));
  patch.push_back({{"op", "add"}, {"path", "/metadata/resourceVersion"}, {"value", workload.meta.resource_version}});
  std::string effect = hold ? "; it is in mid-release, and then rolls its template out to every pod" : "";
  const bool is_aborted = hold && std::ranges::any_of(rollouts, [&](const Rollout& rollout) {
                            const Position& at = rollout.status.position;
                            return at.is_aborted && at.release == hold->id && at.revision == workload.fingerprint;
                          });
  // Nothing would keep the template that was turned down from every pod.
  if (const Value stable = is_aborted ? TRY(read_version(client, workload, hold->stable)) : Value{}; stable.is_set()) {
    patch.push_back({{"op", "add"}, {"path", "/spec/template"}, {"value", to_tree(original_template_of(stable))}});
    effect = " with its stable template, as its release was aborted";
  }
  if (hold && hold->saved.is_paused) effect += "; but it stays paused, as it was before";
  return Removal{fmt::format("hand back {} {}/{}{}", lowercase(name_of(kind)), workload.meta.namespace_name,
                             workload.meta.name, effect),
                 collection_of(workload).patch(workload.meta.name, PatchType::kJson, compact(patch),
                                               {.field_manager = kFieldManager})};
}

ApiResult<std::vector<Value>> list_ours(Client& client, Kind kind) {
  auto all = list_as<Value>(
      client, {.collection = Collection(resource_of(kind)), .mask = workload_mask()}, [kind](Value object) {
        const bool is_ours = object["metadata"]["labels"][kManagedLabel].is_set() || Hold::of(kind, object);
        return is_ours ? std::move(object) : Value{};
      });
  if (all) std::erase_if(*all, [](const Value& object) { return !object.is_set(); });
  return all;
}

// Routes first, and the canary Services last. With no controller, nothing is proved on the way.
Status add_routing(Client& client, bool is_in_use, std::vector<Removal>& steps) {
  std::vector<Removal> last;
  for (const Resource& resource : {resources::kHttpRoutes, resources::kIngresses, resources::kServices}) {
    auto listed = Api<>(client, resource).list({.label_selector = std::string(kRoutedLabel), .mask = routed_mask()});
    // An older role covers none of these.
    if (!listed && (listed.error().is_not_found() || (listed.error().is_forbidden() && !is_in_use))) continue;
    for (const Value& object : TRY(std::move(listed))) {
      const ObjectMeta meta = ObjectMeta::of(object);
      const std::vector<Claim> claims = claims_on(object);
      if (claims.empty() || !is_named_as_claimed(resource, meta.name, claims.front()) || meta.is_deleted) continue;
      const std::string what = fmt::format("{} {}/{}", lowercase(resource.kind), meta.namespace_name, meta.name);
      const bool is_a_service = resource.kind == resources::kServices.kind;
      if (is_a_service ? meta.name != claims.front().service : resource.kind == resources::kIngresses.kind) {
        (is_a_service ? last : steps).push_back({"delete " + what, remove_own(resource, object), false, true});
        continue;
      }
      Json patch = parse_tree(TRY(patch_for_claims(resource.kind, object, object, {})));
      patch.push_back({{"op", "add"}, {"path", "/metadata/resourceVersion"}, {"value", meta.resource_version}});
      // A Service that stayed pinned would lose every pod once its workload is handed back.
      steps.push_back({fmt::format("put {} back as its owner wrote it", what),
                       Collection(resource, meta.namespace_name)
                           .patch(meta.name, PatchType::kJson, compact(patch), {.field_manager = kFieldManager}),
                       false, true});
    }
  }
  std::ranges::move(last, std::back_inserter(steps));
  return {};
}

}  // namespace

Result<std::vector<Removal>> plan_uninstall(Client& client, const std::string& namespace_name) {
  std::vector<Removal> steps;
  const Value webhook = TRY(Api<>(client, resources::kMutatingWebhooks).find(kWebhookName)).value_or(Value{});
  if (const std::string owner = controller_namespace_in(webhook); !owner.empty() && owner != namespace_name)
    return fail("the controller's namespace is {}; give that with -n", quote(owner));
  if (webhook.is_set())
    steps.push_back(
        {"delete mutatingwebhookconfiguration/inforce", Collection(resources::kMutatingWebhooks).remove(kWebhookName)});
  auto listed = Api<Rollout>(client).list();
  const auto rollouts = !listed && listed.error().is_not_found() ? std::vector<Rollout>() : TRY(std::move(listed));
  // Before any write to a Rollout that was applied as v1alpha1, which would wait for its conversion.
  if (auto request = stop_serving_v1alpha1(get_crd(client).value_or(Value{})))
    steps.push_back({"stop serving Rollouts as v1alpha1, which needs the controller", std::move(*request), true});
  TRY(add_routing(
      client, std::ranges::any_of(rollouts, [](const Rollout& one) { return one.status.traffic.has_value(); }), steps));
  for (const Kind kind : kKinds) {
    auto ours = list_ours(client, kind);
    // An older role covers only Deployments.
    const bool is_unused = std::ranges::none_of(
        rollouts, [&](const Rollout& one) { return one.kind == kind && is_among(kFinalizer, one.finalizers); });
    if (!ours && ours.error().is_forbidden() && kind != Kind::kDeployment && is_unused) continue;
    for (const Value& object : TRY(std::move(ours)))
      steps.push_back(TRY(hand_back_unaided(client, kind, object, rollouts)));
  }
  const ListQuery fenced{.label_selector = std::string(kFenceLabel), .mask = judged_mask()};
  for (const PodSet& set : TRY(Api<PodSet>(client).list(fenced)))
    steps.push_back({fmt::format("remove the fence of replicaset {}/{}", set.meta.namespace_name, set.meta.name),
                     set_fence(set, false), true});
  for (const Rollout& rollout : rollouts) {
    if (is_among(kFinalizer, rollout.finalizers))
      steps.push_back(
          {fmt::format("remove the finalizer of rollout {}/{}", rollout.meta.namespace_name, rollout.meta.name),
           set_finalizer(rollout, false)});
  }
  if (TRY(find_lease(client, namespace_name)).is_set()) {
    // The Lease is what tells the next round that the Secret is left.
    steps.push_back({fmt::format("delete secret {}/{}", namespace_name, kSecretName),
                     Collection(resources::kSecrets, namespace_name).remove(kSecretName), false, true});
    steps.push_back({fmt::format("delete lease {}/{}", namespace_name, kLeaseName),
                     Collection(resources::kLeases, namespace_name).remove(kLeaseName)});
  }
  return steps;
}

Status uninstall(Client& client, const std::string& namespace_name, Duration timeout,
                 const std::function<void(const std::string&)>& tell) {
  const auto deadline = EventLoop::Clock::now() + timeout;
  // Returns whether nothing was left.
  const auto one_round = [&]() -> Result<bool> {
    if (looks_held(TRY(find_lease(client, namespace_name)), client.now()))
      return tl::unexpected(Error{"the controller still runs, and would undo it; stop every replica first", true});
    const std::vector<Removal> steps = TRY(plan_uninstall(client, namespace_name));
    Result<bool> outcome = std::ranges::all_of(steps, &Removal::is_optional);
    for (const auto& [description, request, is_optional, holds_up_the_rest] : steps) {
      const auto reply = in_context(description, client.fetch(request));
      if (reply) tell(description);
      if (reply || reply.error().is_not_found() || (is_optional && reply.error().is_forbidden())) continue;
      outcome = tl::unexpected<Error>(reply.error());
      if (holds_up_the_rest) break;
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
