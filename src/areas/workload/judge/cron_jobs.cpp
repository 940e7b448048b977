#include "areas/workload/judge/cron_jobs.h"

#include <algorithm>

#include "areas/workload/checks.h"
#include "base/cron.h"
#include "kube/api/object.h"

namespace inforce::workload {
namespace {

constexpr std::chrono::seconds kTimeToMakeAJob{60};

// The Jobs that its status calls active.
struct ActiveJobs {
  // One none of whose pods has started.
  struct Stuck {
    Time since;
    std::string name;
    Explanation why;
  };

  std::string first;
  bool has_a_running_pod = false;
  std::optional<Stuck> stuck;  // for the longest

  void add(const Value& reference, const std::string& namespace_name, const Inventory& inventory,
           const Judging& judging, const FindRefusal& find_refusal) {
    const std::string& name = reference["name"].text;
    if (first.empty()) first = name;
    const auto note = [&](Time since, Explanation why) {
      if (!stuck || since < stuck->since) stuck = {since, name, std::move(why)};
    };
    const Workload* job = inventory.find(namespace_name, "Job/" + name);
    if (job == nullptr) {
      const Refusal refusal = find_refusal(reference["uid"].text);
      if (refusal.first) note(*refusal.first, explain_refusal(refusal.message, {"Job", namespace_name, name}, judging));
    } else if (const auto since = unstarted_since(*job)) {
      note(*since, explain_pods(*job, judging));
    } else {
      has_a_running_pod = true;
    }
  }

  static std::optional<Time> unstarted_since(const Workload& job) {
    std::optional<Time> since;
    for (const PodGroup& group : job.groups) {
      if (std::ranges::any_of(group.starts, [](Stamp start) { return start != Stamp(); }) ||
          !std::ranges::all_of(group.pods, &Pod::is_pending))
        return std::nullopt;
      for (const Pod& pod : group.pods) since = std::min<Time>(since.value_or(pod.changed), pod.changed);
    }
    return since;
  }
};

// The controller makes up for a missed run at once, unless that is past the starting deadline.
std::optional<Time> owes_runs_since(const Value& object) {
  const auto last = parse_time(object["status"]["lastScheduleTime"].text);
  const auto since = last ? last : creation_of(object);
  if (!object["spec"]["startingDeadlineSeconds"].is_set()) return since;
  return std::max({since, last_edit_of(object), last_status_write_of(object)});
}

Explanation explain_missed_run(const Value& object, const ObjectRef& named, const ActiveJobs& jobs,
                               const Judging& judging, const FindRefusal& find_refusal) {
  if (object["spec"]["concurrencyPolicy"].text == "Forbid" && !jobs.first.empty()) {
    return {Cause::kConcurrency,
            fmt::format("its concurrencyPolicy is Forbid, and Job {} {}", jobs.first,
                        jobs.has_a_running_pod ? "still runs" : "has not ended, though no pod of it runs"),
            judging.kubectl("describe", {"Job", named.namespace_name, jobs.first})};
  }
  const Refusal refusal = find_refusal(object["metadata"]["uid"].text);
  if (!refusal.message.empty() && refusal.last >= owes_runs_since(object))
    return explain_refusal(refusal.message, named, judging);
  return {Cause::kController,
          "its controller has made no Job" + (refusal.why_unknown.empty() ? "" : "; " + refusal.why_unknown),
          judging.kubectl("describe", named)};
}

}  // namespace

std::optional<Finding> judge_cron_job(const Value& object, const Workload& workload, const Inventory& inventory,
                                      const Judging& judging, const FindRefusal& find_refusal) {
  if (workload.is_idle) return std::nullopt;
  Finding finding{.check = kReplicas, .object = judging.object_of(workload)};
  const auto schedule = Cron::parse(object["spec"]["schedule"].text, object["spec"]["timeZone"].text);
  const auto since = owes_runs_since(object);
  if (!schedule || !since) {
    finding.reason = schedule ? "it has no creation time" : "its schedule can't be read: " + schedule.error().message;
    finding.fix = judging.kubectl("describe", finding.object);
    return finding;
  }
  ActiveJobs jobs;
  for (const Value& job : object["status"]["active"].children)
    jobs.add(job, finding.object.namespace_name, inventory, judging, find_refusal);
  const Evidence evidence{Basis::kReported, "status.lastScheduleTime"};
  const auto due = schedule->due_after(*since);
  if (jobs.stuck) {
    Time stuck_since = std::min(jobs.stuck->since, judging.now);
    // Each run replaces the last, so none of them ever gets old.
    const auto last_good =
        std::max({parse_time(object["status"]["lastSuccessfulTime"].text), last_edit_of(object), creation_of(object)});
    if (object["spec"]["concurrencyPolicy"].text == "Replace" && jobs.stuck->why.cause > Cause::kNotReady && last_good)
      stuck_since = std::min(stuck_since, schedule->due_after(*last_good).value_or(stuck_since));
    finding.conclusion =
        Conclusion::pending({stuck_since, judging.deadline, judging.now}, {Basis::kReported, "the pods' status"});
    finding.reason = fmt::format("the run {} has not begun", jobs.stuck->name);
    jobs.stuck->why.add_to(finding);
  } else if (!due || *due >= judging.now) {
    finding.conclusion = Conclusion::in_force(evidence);
    finding.reason = "no run is overdue";
  } else {
    const Explanation why = explain_missed_run(object, finding.object, jobs, judging, find_refusal);
    const bool is_held_up = why.cause == Cause::kConcurrency;
    const Wait wait{std::max(due, last_edit_of(object)),
                    is_held_up ? judging.deadline : std::min(judging.deadline, kTimeToMakeAJob), judging.now};
    finding.conclusion =
        is_held_up && jobs.has_a_running_pod ? Conclusion::warning(evidence) : Conclusion::pending(wait, evidence);
    finding.reason = "it has missed the run that was due by " + format_time(*due);
    why.add_to(finding);
  }
  return finding;
}

}  // namespace inforce::workload
