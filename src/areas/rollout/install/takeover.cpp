#include "areas/rollout/install/takeover.h"

#include <set>

#include "areas/rollout/api/masks.h"
#include "areas/rollout/api/objects.h"
#include "areas/rollout/install/crd.h"
#include "areas/rollout/install/kruise.h"
#include "kube/client/api.h"
#include "kube/client/objects.h"

namespace inforce::rollout {
namespace {

constexpr std::string_view kRewrite = "store every Rollout as v1beta1";
constexpr std::string_view kReplace =
    "give the CRD our definition, which needs no webhook of Kruise's, and guard it against deletion";

struct Survey {
  Value crd;
  std::vector<Rollout> rollouts;
  std::vector<WebhookConfiguration> webhooks;
  bool has_old_storage = false;
  Preflight preflight;
};

std::string deletion_of(const WebhookConfiguration& webhook) {
  return fmt::format("delete {}/{}", webhook.resource.name, webhook.name);
}

// The workload shows a release before the Rollout's status does.
ApiResult<std::set<std::string>> keys_in_release(Client& client, const std::vector<Rollout>& rollouts) {
  std::set<std::string> keys;
  for (const Kind kind : kKinds) {
    if (std::ranges::count(rollouts, kind, &Rollout::kind) == 0) continue;
    const auto key_if_held = [kind](const Value& object) {
      const bool is_held = object["metadata"]["annotations"][kKruiseInProgress].is_set();
      return is_held ? key_of(kind, object["metadata"]["namespace"].text, name_of(object)) : "";
    };
    const ListQuery query{.collection = Collection(resource_of(kind)), .mask = workload_mask()};
    for (std::string& key : TRY(list_as<std::string>(client, query, key_if_held))) keys.insert(std::move(key));
  }
  return keys;
}

Result<Survey> survey(Client& client) {
  auto crd = get_crd(client);
  if (!crd && crd.error().is_not_found())
    return fail("the cluster has no CRD rollouts.{}, so there is nothing to take over", kGroup);
  Survey found{TRY(std::move(crd))};
  bool stores_the_new = false;
  for (const Value& version : found.crd["spec"]["versions"].children)
    stores_the_new = stores_the_new || (version["name"].text == "v1beta1" && version["storage"].is_true());
  if (!stores_the_new) return fail("the CRD does not store v1beta1; upgrade Kruise Rollout to 0.5 or later first");
  found.has_old_storage = found.crd["status"]["storedVersions"].texts() != std::vector<std::string>{"v1beta1"};
  found.rollouts = TRY(in_context(
      found.has_old_storage
          ? "Rollouts that are stored as v1alpha1 can be read only while Kruise runs; start it, and run this again"
          : "the Rollouts can't be listed",
      Api<Rollout>(client).list()));
  found.webhooks = TRY(kruise_webhooks(client));

  Preflight& result = found.preflight;
  result.rollouts = found.rollouts.size();
  if (found.has_old_storage) result.steps.emplace_back(kRewrite);
  for (const WebhookConfiguration& webhook : found.webhooks) result.steps.push_back(deletion_of(webhook));
  if (!is_our_crd(found.crd)) result.steps.emplace_back(kReplace);
  if (result.steps.empty()) return found;

  const std::set<std::string> in_release = TRY(keys_in_release(client, found.rollouts));
  for (const Rollout& rollout : found.rollouts) {
    const ObjectMeta& meta = rollout.meta;
    const std::string object = fmt::format("rollout {}/{}", meta.namespace_name, meta.name);
    if (rollout.status.phase == Phase::kProgressing || meta.is_deleted || in_release.contains(rollout.workload_key()))
      result.obstacles.push_back({object, "it is in mid-release; have Kruise finish it or roll it back"});
    if (!rollout.spec && !rollout.is_disabled) result.obstacles.push_back({object, rollout.spec.error().message});
  }
  if (const std::string sign = TRY(why_kruise_runs(client, "")); !sign.empty())
    result.obstacles.push_back({"Kruise Rollout", "once all else is clear, its controller must stop: " + sign});
  return found;
}

// Even a patch that changes nothing stores the object anew, if its stored form is of another version.
Status rewrite(Client& client, const Survey& found) {
  const RequestOptions of_status{.subresource = "status"};
  for (const Rollout& rollout : found.rollouts) {
    const auto reply =
        Api<Rollout>(client, rollout.meta.namespace_name).patch(rollout.meta.name, PatchType::kMerge, "{}", of_status);
    if (!reply && !reply.error().is_not_found())
      return fail("rollout {}/{}: {}", rollout.meta.namespace_name, rollout.meta.name, reply.error().message);
  }
  TRY(Api<>(client, resources::kCustomResourceDefinitions)
          .patch(kRollouts.full_name(), PatchType::kMerge, R"({"status":{"storedVersions":["v1beta1"]}})", of_status));
  return {};
}

}  // namespace

Result<Preflight> preflight(Client& client) { return TRY(survey(client)).preflight; }

Result<Preflight> take_over(Client& client, const std::function<void(const std::string&)>& tell) {
  Survey found = TRY(survey(client));
  // This is harmless to Kruise, and may need its conversion webhook.
  if (found.has_old_storage) {
    TRY(rewrite(client, found));
    tell(std::string(kRewrite));
    found = TRY(survey(client));
  }
  if (!found.preflight.obstacles.empty()) return found.preflight;
  for (const WebhookConfiguration& webhook : found.webhooks) {
    TRY(Api<>(client, webhook.resource).remove(webhook.name));
    tell(deletion_of(webhook));
  }
  if (!is_our_crd(found.crd)) {
    TRY(guard_crd(client));
    Value crd = with_our_definition(found.crd);
    crd.ensure("metadata").ensure("labels").set(kTakenOverLabel, "true");
    crd.ensure("metadata").ensure("annotations").set("helm.sh/resource-policy", "keep");
    TRY(client.fetch(Collection(resources::kCustomResourceDefinitions).replace(name_of(crd), to_json(crd))));
    tell(std::string(kReplace));
  }
  return preflight(client);
}

}  // namespace inforce::rollout
