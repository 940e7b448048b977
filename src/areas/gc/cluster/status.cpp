#include "areas/gc/cluster/status.h"

#include <algorithm>

#include "areas/gc/cluster/cluster_sync.h"
#include "areas/gc/host/installed.h"
#include "areas/gc/policy/canonical.h"
#include "areas/gc/resources/stored.h"

namespace inforce::gc {
namespace {

using Policies = std::vector<PolicyResource>;

// A cluster without the CRD has none.
ApiResult<Policies> none_if_not_served(ApiResult<Policies> listed) {
  return !listed && listed.error().is_not_found() ? Policies() : std::move(listed);
}

const PolicyResource* policy_named(const Policies& policies, const std::string& name) {
  const auto found = std::ranges::find(policies, name, [](const PolicyResource& one) { return one.meta.name; });
  return found == policies.end() ? nullptr : &*found;
}

std::optional<Time> last_seen_running(const Policies& policies) {
  std::optional<Time> latest;
  for (const PolicyResource& policy : policies) latest = std::max(latest, policy.status.running_at);
  return latest;
}

// It deletes too, or keeps what the file would delete.
void warn_of_undeclared(const Policies& stored, const Policies& declared, PolicySync& sync) {
  for (const PolicyResource& policy : stored) {
    if (std::ranges::none_of(declared, [&](const PolicyResource& one) { return one.id() == policy.id(); }))
      sync.warnings.push_back({"not-in-file", policy.title() + " stands beside it, and is not declared with it"});
  }
}

Result<ClusterSync> compare_resources(Client& client, Policies declared, const std::string& namespace_name) {
  TRY(place_in(client.namespace_for(namespace_name), declared));
  const auto of_the_cluster = none_if_not_served(list_cluster_policies(client));
  // A team may have no right to list those.
  if (!of_the_cluster &&
      (!of_the_cluster.error().is_forbidden() || !std::ranges::all_of(declared, &PolicyResource::is_of_a_team)))
    return tl::unexpected<Error>(of_the_cluster.error());
  const auto is_a_pause = [](const PolicyResource& one) { return !one.is_of_a_team && one.spec.is_paused(); };
  const Defaults defaults{of_the_cluster ? last_seen_running(*of_the_cluster) : std::nullopt,
                          std::ranges::any_of(declared, is_a_pause)};
  ClusterSync all;
  for (const PolicyResource& policy : declared) {
    const Policies stored = policy.is_of_a_team
                                ? TRY(none_if_not_served(list_team_policies(client, policy.meta.namespace_name)))
                                : *of_the_cluster;
    all.objects.push_back(compare(policy, policy_named(stored, policy.meta.name), defaults, client.now()));
    warn_of_undeclared(stored, declared, all.objects.back().sync);
  }
  return all;
}

// Fails where it finds nothing and could not look everywhere.
Result<ClusterSync> compare_policy_file(Client& client, const Policy& policy, const CronJobName& wanted) {
  TRY(identify_cluster(client, {policy.cluster_uid}));
  ClusterSync all;
  const auto jobs = read_cron_jobs(client, wanted);
  const auto resources = wanted.name.empty() ? none_if_not_served(list_cluster_policies(client)) : Policies();
  if (!jobs && !jobs.error().is_forbidden()) return tl::unexpected<Error>(jobs.error());
  if (!resources && !resources.error().is_forbidden()) return tl::unexpected<Error>(resources.error());
  if (const PolicyResource* stored = resources ? policy_named(*resources, policy.config_id) : nullptr)
    all.objects.push_back(compare(as_resource(policy, *stored), stored, {last_seen_running(*resources)}, client.now()));
  const bool takes_any = all.objects.empty() && jobs && jobs->size() == 1;
  for (const InstalledCronJob& job : jobs.value_or(std::vector<InstalledCronJob>())) {
    if (takes_any || (job.policy && job.policy->config_id == policy.config_id))
      all.objects.push_back(compare(policy, job, client.now()));
  }
  if (all.objects.empty() && (!jobs || !resources))
    return tl::unexpected<Error>(jobs ? resources.error() : jobs.error());
  return all;
}

ObjectSync not_installed(const Policy& policy, const CronJobName& wanted) {
  const std::string what =
      wanted.name.empty() ? "no CronJob of the chart has this configId, and no ClusterRetentionPolicy is named after it"
                          : fmt::format("there is no CronJob {}/{}", wanted.namespace_name, wanted.name);
  return {"Policy",
          "",
          policy.config_id,
          {.desired = {policy.config_id, fingerprint_of_config(policy), std::nullopt, canonical(policy)["retention"]},
           .drift = {{"not-installed", what}}}};
}

}  // namespace

Result<std::optional<ClusterSync>> status_in_cluster(const Declared& declared, const ClusterTarget& target,
                                                     const Connect& connect) {
  const CronJobName wanted = TRY(parse_cron_job_name(target.cron_job));
  if (!declared.policy) {
    if (!wanted.name.empty()) return fail("--cronjob takes a policy file, and --policy has retention resources");
    return TRY(compare_resources(*TRY(connect()), declared.resources, target.namespace_name));
  }
  const Policy& policy = *declared.policy;
  if (target.is_certain_for(declared)) {
    ClusterSync all = TRY(compare_policy_file(*TRY(connect()), policy, wanted));
    if (all.objects.empty()) all.objects.push_back(not_installed(policy, wanted));
    return all;
  }
  if (!target.may_guess || !policy.nodes.empty() || TRY(read_installed({})).receipt) return std::nullopt;
  // Whatever goes wrong here, the host's answer stays true: it is not installed there.
  const auto client = connect();
  const ClusterSync all =
      client ? compare_policy_file(**client, policy, wanted).value_or(ClusterSync{}) : ClusterSync{};
  return all.objects.empty() ? std::nullopt : std::optional(all);
}

}  // namespace inforce::gc
