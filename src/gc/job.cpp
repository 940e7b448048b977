#include "gc/job.h"

#include <algorithm>
#include <csignal>

#include "base/stop_signals.h"
#include "gc/canonical.h"
#include "gc/deletion.h"
#include "gc/reclaim.h"
#include "gc/records.h"
#include "host/memory.h"

namespace inforce::gc {
namespace {

Result<Scan> plan_retention(Client& client, const Policy& policy, const JobOptions& options, Json& result) {
  const Cluster cluster = TRY(identify_cluster(client, {policy.cluster_uid, options.cluster_uid}));
  result["cluster"] = {{"server", cluster.server}, {"uid", cluster.uid.empty() ? Json() : Json(cluster.uid)}};
  Scan found = TRY(scan(client, policy, options.limit));
  result["rules"] = report_rules(found, policy.preview_limit, options.view);
  return found;
}

Status add_memory(const Policy& policy, const JobOptions& options, bool acts, Json& result) {
  if (!options.does_memory || (!policy.memory && options.does_retention)) return {};
  if (!policy.memory) return fail("{}: has no memory section", policy.file);
  auto receipt = reclaim(*policy.memory, options.cgroup_root, options.places.state(), acts);
  if (!receipt && options.does_retention) {
    // That must not hide what retention would do, or has done.
    const Bytes available = TRY(read_host_memory()).available;
    receipt = Json{{"outcome", "not-possible"},
                   {"targetAvailable", policy.memory->target_available},
                   {"availableBefore", available},
                   {"targetMet", available >= policy.memory->target_available},
                   {"error", receipt.error().message}};
  }
  result["memory"] = TRY(std::move(receipt));
  return {};
}

// Returns the job's status.
Result<const char*> carry_out(const Policy& policy, const JobOptions& options, const Surroundings& surroundings,
                              Job& job) {
  bool is_well = true;
  if (options.does_retention && !policy.rules.empty()) {
    Client& client = *TRY(surroundings.connect());
    const StopSignals signals(client.loop());
    std::ignore = std::signal(SIGHUP, SIG_IGN);  // a run outlives its terminal
    auto found = plan_retention(client, policy, options, job.record);
    if (!found)
      return client.loop().is_interrupted() ? Result<const char*>("interrupted") : tl::unexpected(found.error());
    Json rules = job.record["rules"];
    for (Json& rule : rules) add_zero_counts(rule);
    const auto save = [&](const Json& counts) {
      job.record["rules"] = counts;
      return job.save();
    };
    surroundings.notify("cluster", fmt::format("{} ({})", text_of(job.record["cluster"]["server"]),
                                               text_of(job.record["cluster"]["uid"])));
    is_well = delete_selected(client, *found, options.deletes_per_second.value_or(policy.deletes_per_second),
                              job.last_end, rules, save);
    job.record["rules"] = std::move(rules);
    if (client.loop().is_interrupted()) return "interrupted";
  }
  TRY(add_memory(policy, options, true, job.record));
  return is_well ? "succeeded" : "failed";
}

}  // namespace

Result<Json> make_plan(const Policy& policy, const JobOptions& options, const Surroundings& surroundings) {
  Json plan{{"schema", "inforce.gc-plan/v1"},
            {"configId", policy.config_id},
            {"config", fingerprint_of_config(policy)},
            {"rules", Json::array()}};
  if (options.does_retention && !policy.rules.empty())
    TRY(plan_retention(*TRY(surroundings.connect()), policy, options, plan));
  const auto is_explained = [](const Json& rule) { return rule.contains("explained"); };
  if (!options.view.asked_about.empty() && std::ranges::none_of(plan["rules"], is_explained))
    return fail("no rule covers an object named {}, so it is kept if it exists", options.view.asked_about);
  TRY(add_memory(policy, options, false, plan));
  return plan;
}

bool has_work(const Json& plan) {
  return at(at(plan, "memory"), "outcome") == "would-reclaim" ||
         std::ranges::any_of(at(plan, "rules"), [](const Json& rule) { return at(rule, "selected") > 0; });
}

bool has_seen_all(const Json& plan) {
  return std::ranges::none_of(at(plan, "rules"), [](const Json& rule) { return rule.contains("unseen"); });
}

Result<Json> run_job(const Policy& policy, const JobOptions& options, const Surroundings& surroundings) {
  std::ignore = std::signal(SIGHUP, SIG_IGN);
  Json first{{"schema", "inforce.gc-job/v1"},
             {"jobId", options.job_id},
             {"status", ""},
             {"configId", policy.config_id},
             {"config", fingerprint_of_config(policy)},
             {"runner", fingerprint_of(TRY(read_runner(kOwnBinary)))},
             {"trigger", options.is_from_the_timer ? "timer" : "manual"},
             {"retention", options.does_retention},
             {"rules", Json::array()}};
  Job job = TRY(Job::begin(options.places.state(), std::move(first)));
  const auto status = carry_out(policy, options, surroundings, job);
  if (!status) job.record["error"] = status.error().message;
  // A record stays small, whatever was shown.
  const Json shown = job.record["rules"];
  for (Json& rule : job.record["rules"]) {
    rule.erase("explained");
    while (rule["preview"].size() > policy.preview_limit) rule["preview"].erase(rule["preview"].size() - 1);
  }
  if (const Status stored = job.end(status.value_or("failed")); !stored) {
    job.record["status"] = "failed";
    job.record["recordError"] = stored.error().message;
  }
  job.record["rules"] = shown;
  return std::move(job.record);
}

}  // namespace inforce::gc
