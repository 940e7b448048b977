#include "areas/gc/cluster/cron_job.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "areas/gc/cluster/stored_records.h"
#include "base/optional.h"
#include "base/text.h"
#include "kube/client/api.h"

namespace inforce::gc {
namespace {

constexpr const char* kChartLabels = "app.kubernetes.io/name=inforce,app.kubernetes.io/component=retention";
constexpr std::chrono::seconds kClockSkew{30};
constexpr std::size_t kMostCronJobs = 20;

const Value& pod_of(const Value& cron_job) { return cron_job["spec"]["jobTemplate"]["spec"]["template"]["spec"]; }

const Value& entry_with(const Value& list, std::string_view key, std::string_view text) {
  static const Value none;
  const auto found = std::ranges::find_if(list.children, [&](const Value& entry) { return entry[key].text == text; });
  return found == list.children.end() ? none : *found;
}

// Takes it out of `arguments`.
std::string take_flag(std::vector<std::string>& arguments, const std::string& flag) {
  const auto found =
      std::ranges::find_if(arguments, [&](const std::string& one) { return one.starts_with(flag + "="); });
  if (found == arguments.end()) return "";
  std::string value = found->substr(flag.size() + 1);
  arguments.erase(found);
  return value;
}

ApiResult<void> read_policy_of(Client& client, const Value& pod, const Value& container, const std::string& path,
                               InstalledCronJob& job) {
  const auto slash = path.rfind('/');
  const std::string key = path.substr(slash + 1);
  const Value& mount = entry_with(container["volumeMounts"], "mountPath", path.substr(0, slash));
  const Value& source = entry_with(pod["volumes"], "name", mount["name"].text)["configMap"];
  const std::string& name = source["name"].text;
  job.policy = fail("its --policy is no key of a ConfigMap that it mounts");
  if (name.empty() || source["items"].is_set() || mount["subPath"].is_set()) return {};
  const Value stored = TRY(Api<>(client, resources::kConfigMaps, job.namespace_name).find(name)).value_or(Value{});
  job.edited = std::max(job.edited, last_edit_of(stored).value_or(job.edited));
  job.policy = fail("the ConfigMap {} with the key {} is missing", name, key);
  if (stored["data"][key].is_set()) job.policy = parse_policy(key, stored["data"][key].text);
  if (stored["binaryData"][key].is_set())
    job.policy = parse_policy(key, base64_decode(stored["binaryData"][key].text).value_or(""));
  return {};
}

// A Job that `kubectl create job --from` has made is among these, though the CronJob's status leaves it out.
ApiResult<void> read_jobs_of(Client& client, const std::string& uid, InstalledCronJob& cron_job) {
  Mask mask = Mask::of_identity();
  mask.keep({"metadata"}, {"creationTimestamp", "ownerReferences"});
  mask.keep({"status", "conditions"}, {"type", "status", "reason"});
  Time latest;
  for (const Value& job : TRY(Api<>(client, resources::kJobs, cron_job.namespace_name).list({.mask = mask}))) {
    if (!entry_with(job["metadata"]["ownerReferences"], "uid", uid).is_set()) continue;
    const Value& failure = condition_of(job, "Failed");
    const bool has_failed = failure["status"].text == "True";
    const bool has_ended = has_failed || condition_of(job, "Complete")["status"].text == "True";
    const Time created = creation_of(job).value_or(Time());
    cron_job.is_active = cron_job.is_active || !has_ended;
    if (!has_ended) cron_job.active_since = lesser(cron_job.active_since, created);
    if (!has_ended || created < latest) continue;
    latest = created;
    cron_job.failed =
        has_failed ? std::optional(FailedJob{name_of(job), created, failure["reason"].text}) : std::nullopt;
  }
  return {};
}

ApiResult<InstalledCronJob> read_cron_job(Client& client, const Value& object) {
  const Value& spec = object["spec"];
  const Value& status = object["status"];
  InstalledCronJob job{object["metadata"]["namespace"].text,
                       name_of(object),
                       spec["schedule"].text,
                       spec["timeZone"].text,
                       spec["suspend"].is_true() || spec["jobTemplate"]["spec"]["suspend"].is_true(),
                       !status["active"].children.empty(),
                       creation_of(object).value_or(Time())};
  job.edited = last_edit_of(object).value_or(job.created);
  job.last_scheduled = parse_time(status["lastScheduleTime"].text);
  job.last_success = parse_time(status["lastSuccessfulTime"].text);
  TRY(read_jobs_of(client, object["metadata"]["uid"].text, job));

  const Value& container = pod_of(object)["containers"].children.at(0);
  std::vector<std::string> arguments = container["args"].texts();
  TRY(read_policy_of(client, pod_of(object), container, take_flag(arguments, "--policy"), job));
  const std::string records = take_flag(arguments, "--record-configmap");
  take_flag(arguments, "--root");
  std::erase(arguments, "--from-timer");
  if (arguments != std::vector<std::string>{"gc", "run", "--confirm", "--retention-only"})
    job.other_command = fmt::format("inforce {}", fmt::join(arguments, " "));
  if (container["command"].is_set()) job.other_command = "a command of its own";
  job.keeps_records = !records.empty();
  if (job.keeps_records)
    job.records =
        records_in(TRY(Api<>(client, resources::kConfigMaps, job.namespace_name).find(records)).value_or(Value{}));
  for (JobRecord& record : job.records) {
    const bool may_be_live =
        job.active_since && record.started_at >= *job.active_since - kClockSkew && &record == &job.records.back();
    if (record.status == JobStatus::kRunning && !may_be_live) record.status = JobStatus::kInterrupted;
  }
  return job;
}

}  // namespace

Result<CronJobName> parse_cron_job_name(const std::string& text) {
  if (text.empty()) return CronJobName{};
  const auto parts = split(text, '/');
  if (parts.size() != 2 || !path_segment(parts[0]) || !path_segment(parts[1]))
    return fail("--cronjob: expected NAMESPACE/NAME, found {}", quote(text));
  return CronJobName{std::string(parts[0]), std::string(parts[1])};
}

ApiResult<std::vector<InstalledCronJob>> read_cron_jobs(Client& client, const CronJobName& wanted) {
  const ListQuery query = wanted.name.empty() ? ListQuery{.label_selector = kChartLabels}
                                              : ListQuery{.field_selector = field_equals("metadata.name", wanted.name)};
  auto listed = Api<>(client, resources::kCronJobs, wanted.namespace_name).list(query);
  if (wanted.name.empty() && (listed ? listed->empty() : listed.error().is_forbidden()))
    listed = Api<>(client, resources::kCronJobs).list(query);
  if (listed && listed->size() > kMostCronJobs)
    return tl::unexpected(
        ApiError{{fmt::format("{} CronJobs have the chart's labels; name one with --cronjob", listed->size())}});
  std::vector<InstalledCronJob> jobs;
  for (const Value& object : TRY(std::move(listed))) {
    if (!pod_of(object)["containers"].children.empty()) jobs.push_back(TRY(read_cron_job(client, object)));
  }
  return jobs;
}

}  // namespace inforce::gc
