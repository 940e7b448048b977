#include "rollout/area.h"

#include <algorithm>

#include "client/discovery.h"
#include "client/objects.h"
#include "rollout/checks.h"
#include "rollout/install.h"
#include "rollout/judge.h"
#include "rollout/kruise.h"
#include "rollout/masks.h"
#include "rollout/paths.h"

namespace inforce::rollout {
namespace {

constexpr std::string_view kArgoVersion = "argoproj.io/v1alpha1";

ApiResult<bool> serves_rollouts(Client& client, std::string_view api_version) {
  const auto found = discover_kind(client, api_version, "Rollout");
  if (!found && !found.error().is_not_found()) return tl::unexpected(found.error());
  return found.has_value();
}

ApiResult<std::vector<Node>> list_rollouts(Client& client, const std::string& path, const Selector& selector) {
  return list_objects(client, {.path = path, .label_selector = selector.text(), .mask = judged_mask()});
}

ApiResult<void> add_deployments(Client& client, ListQuery query, Scene& scene) {
  query.mask = workload_mask();
  for (Deployment& one : TRY(list_as<Deployment>(client, query, &Deployment::read)))
    scene.deployments.emplace(std::pair(one.meta.namespace_name, one.meta.name), std::move(one));
  return {};
}

ApiResult<void> add_sets(Client& client, const std::string& home, Scene& scene) {
  for (ReplicaSet& set :
       TRY(list_as<ReplicaSet>(client, {.path = replica_sets_in(home), .mask = workload_mask()}, &ReplicaSet::read)))
    scene.sets[set.owner_uid].push_back(std::move(set));
  for (auto& [uid, sets] : scene.sets) sets = owned_by(uid, std::move(sets));
  return {};
}

// One look at the cluster. What can't be read of one controller's leaves the other's judged.
class Look {
 public:
  Look(Client& client, std::string home, const Selector& selector)
      : client_(client), home_(std::move(home)), selector_(selector) {}

  // Fails only if the cluster can't be reached, or doesn't know us.
  Result<Judgement> judge(const std::string& flags) {
    scene_ = {.has_every_rollout = selector_.is_empty()};
    gaps_ = {};
    if (!TRY(went_well(read_kruises_kind()))) scene_ = {};
    TRY(went_well(read_argos_kind()));
    if (count() > 0 && !TRY(went_well(add_sets(client_, home_, scene_)))) scene_ = {};
    scene_.guards = read_guards(client_, scene_.rollouts, scene_.argo_rollouts);
    scene_.time = client_.now();
    Judgement judgement = rollout::judge(scene_, flags);
    std::ranges::copy(gaps_.findings, std::back_inserter(judgement.findings));
    std::ranges::copy(gaps_.not_checked, std::back_inserter(judgement.not_checked));
    return judgement;
  }

  [[nodiscard]] bool has_rollouts() const { return count() > 0; }

  [[nodiscard]] std::string in_words() const {
    const std::string where = home_.empty() ? "in all namespaces" : "in namespace " + home_;
    if (count() == 0 && !gaps_.findings.empty()) return "the Rollouts " + where + " could not be read";
    return fmt::format("{} {}", count() == 0 ? "no Rollouts" : count_of(count(), "Rollout"), where);
  }

 private:
  [[nodiscard]] std::size_t count() const { return scene_.rollouts.size() + scene_.argo_rollouts.size(); }
  [[nodiscard]] ObjectRef scope() const { return {.kind = home_.empty() ? "Cluster" : "Namespace", .name = home_}; }

  Result<bool> went_well(const ApiResult<void>& read) {
    if (read) return true;
    if (read.error().status == 401 || read.error().is_unanswered) return tl::unexpected<Error>(read.error());
    gaps_.findings.push_back({.check = kAccess, .object = scope(), .reason = read.error().message});
    return false;
  }

  ApiResult<void> read_kruises_kind() {
    if (TRY(serves_rollouts(client_, kApiVersion))) {
      scene_.rollouts = TRY(list_rollouts(client_, rollouts_in(home_), selector_));
      return add_deployments(client_, {deployments_in(home_)}, scene_);
    }
    if (TRY(serves_rollouts(client_, fmt::format("{}/v1alpha1", kGroup))))
      return tl::unexpected(ApiError{{"Kruise serves its Rollouts only as v1alpha1, and v1beta1 is what is judged"}});
    // A hold outlasts the CRD.
    for (const std::string_view label : {kManagedLabel, kKruiseWorkloadLabel}) {
      auto listed = add_deployments(client_, {deployments_in(home_), std::string(label)}, scene_);
      if (listed) continue;
      if (!listed.error().is_forbidden()) return listed;
      gaps_.not_checked.push_back(
          {kProtection, "whether a Deployment was left held for a release can't be told", "list deployments", scope()});
      break;
    }
    return {};
  }

  ApiResult<void> read_argos_kind() {
    if (TRY(serves_rollouts(client_, kArgoVersion)))
      scene_.argo_rollouts = TRY(list_rollouts(client_, collection_path(kArgoVersion, home_, "rollouts"), selector_));
    return {};
  }

  Client& client_;
  std::string home_;
  const Selector& selector_;
  Scene scene_;
  Judgement gaps_;
};

}  // namespace

Status check(const CheckOptions& options, const Surroundings& surroundings, Report& report) {
  Client& client = *TRY(surroundings.connect());
  Look look(client, client.namespace_for(options.namespace_name, options.all_namespaces), options.selector);
  Judgement judgement = TRY(look.judge(surroundings.kubectl_flags));
  if (needs_a_second_look(judgement)) {
    surroundings.progress.show("Looking at the rollouts again");
    client.loop().run_for(kSecondLook);
    const Judgement before = std::exchange(judgement, TRY(look.judge(surroundings.kubectl_flags)));
    allow_for_change(judgement, before, client.now());
  }
  report.add_area({"rollout", !judgement.findings.empty() || look.has_rollouts(), look.in_words()});
  for (Finding& finding : judgement.findings) report.add(std::move(finding));
  for (NotChecked& gap : judgement.not_checked) report.skip(std::move(gap));
  return {};
}

}  // namespace inforce::rollout
