#include "areas/rollout/check/run.h"

#include <algorithm>
#include <set>

#include "areas/rollout/api/masks.h"
#include "areas/rollout/check/judge.h"
#include "areas/rollout/check/lists.h"
#include "areas/rollout/checks.h"
#include "areas/rollout/install/install.h"
#include "areas/rollout/install/kruise.h"
#include "kube/client/api.h"
#include "kube/client/discovery.h"
#include "kube/client/objects.h"

namespace inforce::rollout {
namespace {

ApiResult<void> add_workloads(Client& client, Kind kind, const std::string& namespace_name, std::string_view label,
                              ClusterState& cluster) {
  for (Workload& one : TRY(list_workloads(client, kind, namespace_name, label))) cluster.workloads[one.key()] = one;
  return {};
}

// Only our controller's are judged, and those have its label unless something is wrong.
ApiResult<void> add_other_kind(Client& client, Kind kind, const std::string& namespace_name, ClusterState& cluster) {
  std::set<std::string> named;
  for (const Value& object : cluster.rollouts) {
    if (kind_named_by(object) == kind && cluster.guards.runner_of(object) == Runner::kInforce)
      named.insert(key_of(kind, object["metadata"]["namespace"].text, workload_named_by(object)));
  }
  TRY(add_workloads(client, kind, namespace_name, named.empty() ? kManagedLabel : "", cluster));
  for (const std::string& key : named) {
    const auto found = cluster.workloads.find(key);
    if (found == cluster.workloads.end()) continue;
    Versions versions = TRY(read_versions(client, found->second));
    cluster.sets[found->second.meta.uid] = std::move(versions.sets);
    cluster.pods[found->second.meta.uid] = std::move(versions.pods);
  }
  return {};
}

void add_hook_accounts(Client& client, const std::string& namespace_name, ClusterState& cluster) {
  const auto is_helms = [](const auto& entry) { return entry.second.is_managed && !entry.second.helm_release.empty(); };
  if (std::ranges::none_of(cluster.workloads, is_helms)) return;
  Mask mask = with_labels();
  mask.keep({"metadata", "annotations", std::string(kHelmRelease)});
  cluster.hook_accounts = Api<>(client, resources::kServiceAccounts, namespace_name)
                              .list({.label_selector = std::string(kHookLabel), .mask = mask});
}

ApiResult<void> add_sets(Client& client, const std::string& namespace_name, ClusterState& cluster) {
  for (PodSet& set : TRY(Api<PodSet>(client, namespace_name).list()))
    cluster.sets[set.owner_uid].push_back(std::move(set));
  for (auto& [uid, sets] : cluster.sets) sets = owned_by(uid, std::move(sets));
  return {};
}

// One look at the cluster. What can't be read of one controller's leaves the other's judged.
class Look {
 public:
  Look(Client& client, std::string namespace_name, const Selector& selector)
      : client_(client), namespace_(std::move(namespace_name)), selector_(selector) {}

  // Fails only if the cluster can't be reached, or doesn't know us.
  Result<Judgement> judge(const std::string& flags) {
    cluster_ = {.has_every_rollout = selector_.is_empty()};
    gaps_ = {};
    if (!TRY(went_well(read_kruises_kind()))) cluster_ = {};
    TRY(went_well(read_argos_kind()));
    if (count() > 0 && !TRY(went_well(add_sets(client_, namespace_, cluster_)))) cluster_ = {};
    cluster_.guards = read_guards(client_, cluster_.rollouts, cluster_.argo_rollouts);
    for (const Kind kind : {Kind::kStatefulSet, Kind::kDaemonSet}) {
      if (auto read = add_other_kind(client_, kind, namespace_, cluster_); !read)
        cluster_.unlisted.emplace(kind, std::move(read.error()));
    }
    add_hook_accounts(client_, namespace_, cluster_);
    cluster_.traffic = list_traffic(client_, cluster_.declared_traffic(), "", namespace_);
    cluster_.time = client_.now();
    Judgement judgement = rollout::judge(cluster_, flags);
    std::ranges::copy(gaps_.findings, std::back_inserter(judgement.findings));
    std::ranges::copy(gaps_.not_checked, std::back_inserter(judgement.not_checked));
    return judgement;
  }

  [[nodiscard]] bool has_rollouts() const { return count() > 0; }

  [[nodiscard]] std::string in_words() const {
    const std::string where = namespace_.empty() ? "in all namespaces" : "in namespace " + namespace_;
    if (count() == 0 && !gaps_.findings.empty()) return "the Rollouts " + where + " could not be read";
    return fmt::format("{} {}", count() == 0 ? "no Rollouts" : count_of(count(), "Rollout"), where);
  }

 private:
  [[nodiscard]] std::size_t count() const { return cluster_.rollouts.size() + cluster_.argo_rollouts.size(); }
  [[nodiscard]] ObjectRef scope() const {
    return {.kind = namespace_.empty() ? "Cluster" : "Namespace", .name = namespace_};
  }

  Result<bool> went_well(const ApiResult<void>& read) {
    if (read) return true;
    if (read.error().status == 401 || read.error().is_unanswered) return tl::unexpected<Error>(read.error());
    gaps_.findings.push_back({.check = kAccess, .object = scope(), .reason = read.error().message});
    return false;
  }

  ApiResult<std::vector<Value>> list_rollouts(const Resource& resource) {
    return Api<>(client_, resource, namespace_).list({.label_selector = selector_.text(), .mask = judged_mask()});
  }

  ApiResult<void> read_kruises_kind() {
    if (TRY(serves(client_, kRollouts))) {
      cluster_.rollouts = TRY(list_rollouts(kRollouts));
      return add_workloads(client_, Kind::kDeployment, namespace_, "", cluster_);
    }
    if (TRY(serves(client_, kRollouts.in_version("v1alpha1"))))
      return tl::unexpected(ApiError{{"Kruise serves its Rollouts only as v1alpha1, and v1beta1 is what is judged"}});
    // A hold outlasts the CRD.
    for (const std::string_view label : {kManagedLabel, kKruiseWorkloadLabel}) {
      auto listed = add_workloads(client_, Kind::kDeployment, namespace_, label, cluster_);
      if (listed) continue;
      if (!listed.error().is_forbidden()) return listed;
      gaps_.not_checked.push_back(
          {kProtection, "whether a Deployment was left held for a release can't be told", "list deployments", scope()});
      break;
    }
    return {};
  }

  ApiResult<void> read_argos_kind() {
    if (TRY(serves(client_, kArgoRollouts))) cluster_.argo_rollouts = TRY(list_rollouts(kArgoRollouts));
    return {};
  }

  Client& client_;
  std::string namespace_;
  const Selector& selector_;
  ClusterState cluster_;
  Judgement gaps_;
};

}  // namespace

Status check(const Scope& scope, const RunContext& context, Report& report) {
  Client& client = *TRY(context.connect());
  Look look(client, client.namespace_for(scope.namespace_name, scope.all_namespaces), scope.selector);
  Judgement judgement = TRY(look.judge(context.kubectl_flags));
  if (needs_a_second_look(judgement)) {
    context.progress.show("Looking at the rollouts again");
    client.loop().run_for(kSecondLook);
    const Judgement before = std::exchange(judgement, TRY(look.judge(context.kubectl_flags)));
    allow_for_change(judgement, before, client.now());
  }
  report.add_area({"rollout", !judgement.findings.empty() || look.has_rollouts(), look.in_words()});
  for (Finding& finding : judgement.findings) report.add(std::move(finding));
  for (NotChecked& gap : judgement.not_checked) report.skip(std::move(gap));
  return {};
}

}  // namespace inforce::rollout
