#include "areas/workload/judge/replicas.h"

#include <algorithm>
#include <limits>

#include "areas/workload/checks.h"
#include "base/optional.h"
#include "kube/api/object.h"

namespace inforce::workload {
namespace {

using std::chrono::seconds;

// Our clock is set by the server's, which tells whole seconds.
constexpr seconds kClockSlack{2};
// After a change of the template, the controller's old verdict stands until its first progress.
constexpr seconds kFirstProgress{30};

// What the pods themselves say.
struct PodCounts {
  std::int64_t existing = 0;
  std::int64_t live = 0;
  std::int64_t available = 0;
  std::optional<Time> unavailable_since;  // the longest of any
  std::optional<Time> last_change;        // a pod was made or deleted
  std::optional<Time> last_ready;

  PodCounts(const Workload& workload, seconds min_ready, Time now) {
    for (const PodGroup& group : workload.groups) {
      for (const Pod& pod : group.pods) add(pod, min_ready, now);
    }
  }

  void add(const Pod& pod, seconds min_ready, Time now) {
    ++existing;
    const Time changed = std::min<Time>(pod.changed, now);
    last_change = std::max(last_change, std::optional(pod.is_terminating() ? changed : Time(pod.created)));
    if (pod.is_terminating()) return;
    ++live;
    if (pod.is_ready()) last_ready = std::max(last_ready, std::optional(changed));
    if (pod.is_ready() && changed + min_ready <= now) {
      ++available;
    } else {
      unavailable_since = std::min(unavailable_since.value_or(now), changed);
    }
  }
};

class ReplicaJudge {
 public:
  ReplicaJudge(const Declared& declared, Workload& workload, const Judging& judging)
      : declared_(declared),
        object_(declared.object),
        workload_(workload),
        judging_(judging),
        min_ready_(count_in(object_["spec"]["minReadySeconds"])),
        pods_(workload, min_ready_, judging.now),
        wanted_(declared.replicas()),
        available_(std::min(pods_.available, reported_available())),
        old_(declared.old_pods(workload, judging)),
        progressing_(condition_of(object_, "Progressing")) {}

  Finding judge(const FindRefusal& find_refusal) {
    Finding finding{.check = kReplicas, .object = judging_.object_of(workload_)};
    const Evidence evidence{Basis::kReported, "its status, and its pods'"};
    // Then the pods that we have may no longer be its own.
    if (last_write() > judging_.pods_listed + kClockSlack) replace_by(judging_.now + kFirstProgress);
    if (declared_.is_observed() && available_ >= wanted_ && old_ == 0) {
      finding.conclusion = Conclusion::in_force(evidence);
      finding.amounts = {wanted_, available_, Unit::kPods};
      finding.reason = wanted_ == 0 ? "it declares no pods" : "its pods are available, and of its template";
      return finding;
    }
    if (!declared_.is_observed()) {
      finding.reason = "its last change is not carried out";
      finding.conclusion = Conclusion::pending({unobserved_since(), deadline(), judging_.now}, evidence);
      Explanation{Cause::kController, "its controller has not seen it", describe()}.add_to(finding);
    } else {
      if (pods_.existing < wanted_ || old_ > 0) refusal_ = current_refusal(find_refusal);
      count(finding);
      finding.conclusion = Conclusion::pending(wait(), evidence);
      explain().add_to(finding);
    }
    if (const auto& until = finding.conclusion.deadline();
        until && (!declared_.is_observed() || (old_ > 0 && declared_.brake() == Cause::kNone)))
      replace_by(*until);
    return finding;
  }

 private:
  [[nodiscard]] bool is_deployment() const { return declared_.is(resources::kDeployments); }
  [[nodiscard]] Fix describe() const { return judging_.kubectl("describe", judging_.object_of(workload_)); }
  [[nodiscard]] std::optional<Time> last_edit() const { return std::max(last_edit_of(object_), creation_of(object_)); }
  [[nodiscard]] std::optional<Time> last_write() const { return std::max(last_edit(), last_status_write_of(object_)); }
  void replace_by(Time time) { workload_.replaced_by = std::max(workload_.replaced_by, to_stamp(time)); }

  [[nodiscard]] std::int64_t reported_available() const {
    const Value& status = object_["status"];
    if (declared_.is(resources::kDaemonSets)) return count_in(status["numberAvailable"]);
    // Before 1.23 a StatefulSet doesn't count the available ones.
    return count_in(
        status[is_deployment() || status["availableReplicas"].is_set() ? "availableReplicas" : "readyReplicas"]);
  }

  [[nodiscard]] seconds deadline() const {
    const std::int64_t own = count_in(object_["spec"]["progressDeadlineSeconds"]);
    return own > 0 && own < std::numeric_limits<std::int32_t>::max() ? seconds(own) : judging_.deadline + min_ready_;
  }

  // A change through /scale leaves no time, so an older edit says nothing of it.
  [[nodiscard]] std::optional<Time> unobserved_since() const {
    return last_edit() > last_status_write_of(object_) ? last_edit() : judging_.now;
  }

  [[nodiscard]] Refusal current_refusal(const FindRefusal& find_refusal) const {
    if (is_deployment()) {
      const Value& failure = condition_of(object_, "ReplicaFailure");
      if (failure["status"].text != "True" || failure["reason"].text != "FailedCreate") return {};
      return {failure["message"].text, parse_time(failure["lastTransitionTime"].text)};
    }
    if (pods_.existing >= wanted_) return {};
    Refusal found = find_refusal(object_["metadata"]["uid"].text);
    // An Event outlasts its cause.
    return found.message.empty() || found.last >= pods_.last_change ? found : Refusal();
  }

  void count(Finding& finding) const {
    const bool is_short = available_ < wanted_;
    if (is_short) finding.amounts = {wanted_, available_, Unit::kPods};
    if (is_short)
      finding.reason =
          fmt::format("{} of {} available", available_, count_of(static_cast<std::size_t>(wanted_), "pod"));
    if (old_ > 0)
      finding.reason += fmt::format("{}{} of an old template", is_short ? ", and " : "",
                                    count_of(static_cast<std::size_t>(old_), "pod"));
  }

  // Each of these is a time since which it has surely not been in force.
  [[nodiscard]] Wait wait() const {
    const auto progress = parse_time(progressing_["lastUpdateTime"].text);
    const std::string& state = progressing_["reason"].text;
    if (state == "ProgressDeadlineExceeded" && progress) {
      if (count_in(object_["metadata"]["generation"]) > 1 && last_edit() > progress)
        return {last_edit(), std::min(deadline(), kFirstProgress), judging_.now};
      return {std::min(*progress, judging_.now) - deadline() - seconds(1), deadline(), judging_.now};
    }
    const bool is_updating =
        is_among(state, {"ReplicaSetUpdated", "NewReplicaSetCreated", "FoundNewReplicaSet", "DeploymentResumed"});
    if (is_updating && progress) return {progress, deadline(), judging_.now};
    if (old_ > 0 && declared_.brake() != Cause::kNone && available_ >= wanted_)
      return {std::max({last_edit(), progress, pods_.last_change}), deadline(), judging_.now};
    if (old_ > 0 && declared_.brake() == Cause::kNone)
      return {std::max({last_edit(), progress, pods_.last_change, is_deployment() ? last_write() : std::nullopt}),
              deadline(), judging_.now};
    return {short_since(), deadline(), judging_.now};
  }

  [[nodiscard]] std::optional<Time> short_since() const {
    const Value& minimum = condition_of(object_, "Available");
    std::optional<Time> since;
    for (const auto& time :
         {pods_.unavailable_since, refusal_.first,
          minimum["status"].text == "False" ? parse_time(minimum["lastTransitionTime"].text) : std::nullopt}) {
      since = lesser(since, time);
    }
    if (since) return since;
    // The pods and the status disagree, so one may be about to follow the other.
    if (std::max(reported_available(), pods_.available) >= wanted_ && pods_.live == pods_.existing) return judging_.now;
    return std::max({last_write(), pods_.last_change, pods_.last_ready});
  }

  [[nodiscard]] Explanation explain() const {
    if (!refusal_.message.empty()) return explain_refusal(refusal_.message, judging_.object_of(workload_), judging_);
    if (const auto pod = broken_old_pod())
      return {explain_pods(workload_, judging_).cause,
              fmt::format("its controller waits for pod {}, which is of an old template and not ready", *pod),
              judging_.delete_pod(workload_, *pod, "")};
    const bool is_braked = declared_.brake() != Cause::kNone && old_ > 0;
    if (Explanation found = explain_pods(workload_, judging_);
        found.cause != Cause::kNone && (!is_braked || available_ < wanted_))
      return found;
    if (is_braked || (declared_.brake() == Cause::kPause && pods_.existing < wanted_)) return explain_brake();
    if (pods_.available < pods_.live)
      return {Cause::kNotReady, "a pod has not yet been ready for minReadySeconds", describe()};
    const std::string hint = refusal_.why_unknown.empty() ? "" : "; " + refusal_.why_unknown;
    return {Cause::kController,
            (pods_.existing < wanted_ ? "its controller has not made them" : "its controller has not caught up") + hint,
            describe()};
  }

  [[nodiscard]] Explanation explain_brake() const {
    const ObjectRef object = judging_.object_of(workload_);
    const Cause cause = declared_.brake();
    if (cause == Cause::kPause) return {cause, "it is paused", judging_.kubectl("rollout resume", object)};
    if (cause == Cause::kPartition)
      return {
          cause,
          "its partition holds back the pods below " +
              object_["spec"]["updateStrategy"]["rollingUpdate"]["partition"].text,
          judging_.kubectl("patch", object, R"(-p '{"spec":{"updateStrategy":{"rollingUpdate":{"partition":0}}}}')")};
    const auto pod = oldest_pod();
    return {cause, "under OnDelete, a pod is replaced only when someone deletes it",
            pod ? judging_.replace(workload_, *pod) : describe()};
  }

  // In order, a StatefulSet replaces no pod while one is not ready, not even that one.
  [[nodiscard]] std::optional<std::string> broken_old_pod() const {
    if (!declared_.is(resources::kStatefulSets) || declared_.brake() != Cause::kNone) return std::nullopt;
    std::optional<std::string> found;
    for (const PodGroup& group : workload_.groups) {
      const bool is_new = group.labels.find("controller-revision-hash") == object_["status"]["updateRevision"].text;
      for (const Pod& pod : group.pods) {
        if (pod.is_terminating() || (is_new && !pod.is_ready())) return std::nullopt;
        // One that is only not ready may be recovering its data.
        if (pod.cause > Cause::kNotReady) found = group.name_of(pod);
      }
    }
    return found;
  }

  // A pod that was made after an old one has its template or a later one, so the oldest is old.
  [[nodiscard]] std::optional<std::string> oldest_pod() const {
    std::optional<std::pair<Stamp, std::string>> oldest;
    for (const PodGroup& group : workload_.groups) {
      if (group.labels.find("controller-revision-hash") == object_["status"]["updateRevision"].text) continue;
      for (const Pod& pod : group.pods) {
        if (!oldest || pod.created < oldest->first) oldest.emplace(pod.created, group.name_of(pod));
      }
    }
    return oldest ? std::optional(oldest->second) : std::nullopt;
  }

  const Declared& declared_;
  const Value& object_;
  Workload& workload_;
  const Judging& judging_;
  seconds min_ready_;
  PodCounts pods_;
  std::int64_t wanted_;
  std::int64_t available_;
  std::int64_t old_;
  const Value& progressing_;
  Refusal refusal_;
};

}  // namespace

std::optional<Finding> judge_replicas(const Declared& declared, Workload& workload, const Judging& judging,
                                      const FindRefusal& find_refusal) {
  if (declared.is_held() || declared.object["metadata"]["deletionTimestamp"].is_set()) return std::nullopt;
  return ReplicaJudge(declared, workload, judging).judge(find_refusal);
}

}  // namespace inforce::workload
