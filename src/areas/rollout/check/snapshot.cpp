#include "areas/rollout/check/snapshot.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include "areas/rollout/api/masks.h"
#include "areas/rollout/check/lists.h"
#include "areas/rollout/install/install.h"
#include "base/document/json_text.h"
#include "base/document/json_tree.h"
#include "check/formats/formats.h"
#include "check/formats/words.h"
#include "check/formats/wrap.h"
#include "kube/client/api.h"
#include "kube/client/objects.h"

namespace inforce::rollout {
namespace {

using OrderedJson = nlohmann::ordered_json;

struct StepRow {
  Count number;
  Step step;
  Split declared;
  std::string_view state;
};

std::vector<StepRow> rows_of(const Snapshot& snapshot) {
  std::vector<StepRow> rows;
  if (!snapshot.rollout.spec || !snapshot.workload) return rows;
  const RolloutStatus& status = snapshot.rollout.status;
  const Position& at = status.position;
  const Count size = snapshot.workload->replicas;
  const bool is_extra = snapshot.rollout.spec->is_extra;
  for (const Step& step : snapshot.rollout.spec->steps) {
    const Count number = std::ssize(rows) + 1;
    const bool is_stepping =
        snapshot.comparison && snapshot.is_current() && !at.is_aborted && status.reason != Reason::kCancelling;
    rows.push_back({number, step,
                    split_for(goal_of(step.replicas, size, is_extra), size, snapshot.workload->strategy, is_extra),
                    !is_stepping || number > at.step ? ""
                    : number < at.step               ? "Completed"
                                                     : name_of(at.state)});
  }
  return rows;
}

std::string message_of(const Snapshot& snapshot) {
  return snapshot.is_current() ? snapshot.rollout.status.message : "the controller has not yet seen the last change";
}

std::string counts_of(const Snapshot& snapshot) {
  const StepComparison& comparison = *snapshot.comparison;
  return fmt::format("{} {} of {} declared ({} available), total {} of {} declared ({} available)",
                     snapshot.rollout.status.reason == Reason::kCancelling ? "stable" : "canary",
                     comparison.canaries.actual, comparison.canaries.declared, comparison.available_canaries,
                     comparison.total.actual, comparison.total.declared, comparison.available);
}

std::vector<std::string> notes_of(const Snapshot& snapshot) {
  std::vector<std::string> notes = snapshot.rollout.status.notes;
  const auto& spec = snapshot.rollout.spec;
  if (spec && spec->routing && snapshot.workload && !snapshot.workload->has_a_pre_stop) notes.emplace_back(kNoPreStop);
  return notes;
}

std::string traffic_and_analysis(const Rollout& rollout) {
  const RolloutStatus& status = rollout.status;
  const bool has_matches =
      status.traffic && status.traffic->is_split && rollout.spec &&
      std::ranges::any_of(rollout.spec->steps, [&](const Step& step) {
        return step.share && !step.share->matches.empty() && step.share->digest() == status.traffic->share;
      });
  std::string text;
  if (const auto proof = status.proof()) {
    const TrafficStatus& traffic = *status.traffic;
    text += wrap("Traffic: ",
                 printable(fmt::format("the canaries' weight is {}%{}, and its proof has reached \"{}\"{}{}",
                                       traffic.weight.value_or(0), has_matches ? " beside the step's matches" : "",
                                       name_of(*proof), traffic.remark.empty() ? "" : "; ", traffic.remark)));
  }
  if (!status.analysis) return text;
  const AnalysisStatus& analysis = *status.analysis;
  text += wrap(printable(fmt::format("Analysis {}: ", analysis.name)),
               printable(fmt::format("{}{}{}", name_of(analysis.verdict), analysis.trouble.empty() ? "" : "; ",
                                     analysis.trouble)));
  for (const MetricStatus& metric : analysis.metrics)
    text += wrap(printable(fmt::format("  {}: ", metric.name)),
                 printable(fmt::format("{}: {}", name_of(metric.verdict), metric.message)));
  return text;
}

OrderedJson in_order(const Value& value) { return parse_ordered_tree(compact(to_tree(value))); }

OrderedJson traffic_in(const RolloutStatus& status) {
  if (!status.traffic) return {};
  const TrafficStatus& traffic = *status.traffic;
  const auto or_null = [](const std::optional<Count>& number) { return number ? OrderedJson(*number) : OrderedJson(); };
  const auto proof = status.proof();
  return {{"declared", or_null(traffic.declared)},
          {"weight", or_null(traffic.weight)},
          {"proof", proof ? OrderedJson(name_of(*proof)) : OrderedJson()},
          {"inForce", traffic.is_in_force},
          {"waitsFor", traffic.waits_for},
          {"remark", traffic.remark}};
}

}  // namespace

bool Snapshot::is_current() const {
  const RolloutStatus& status = rollout.status;
  if (status.observed_generation < rollout.meta.generation) return false;
  if (!is_ours || !workload || status.phase == Phase::kInitial || status.phase == Phase::kDisabled) return true;
  if (status.reason == Reason::kUnreadable) return true;
  const bool has_seen_an_abort =
      status.reason == Reason::kAborted || status.reason == Reason::kCancelling || status.reason == Reason::kStableLost;
  if (status.position.is_aborted && !has_seen_an_abort) return false;
  if (status.reason == Reason::kAborted && !status.position.is_aborted && (workload->hold || !status.put_back))
    return false;
  if (status.reason == Reason::kInitializing) return workload->hold.has_value();
  return status.position.revision == workload->fingerprint &&
         status.position.release == (workload->hold ? workload->hold->id : "");
}

ApiResult<Snapshot> take_snapshot(Client& client, const std::string& namespace_name, const std::string& name) {
  const Value object = TRY(Api<>(client, kRollouts, namespace_name).get(name, judged_mask()));
  Snapshot snapshot{Rollout::read(object), object["status"]["inforce"].is_set()};
  snapshot.object = object;
  if (!snapshot.is_ours && get_webhook_configuration(client)) {
    // The status is what Kruise left behind.
    snapshot.is_ours = true;
    snapshot.rollout.status = {};
  }
  if (!snapshot.is_ours && snapshot.rollout.kind != Kind::kDeployment) return snapshot;
  snapshot.workload = TRY(find_workload(client, snapshot.rollout));
  if (!snapshot.workload) return snapshot;
  const Workload& workload = *snapshot.workload;
  Versions versions = TRY(read_versions(client, workload));
  snapshot.sets = std::move(versions.sets);
  snapshot.pods = std::move(versions.pods);
  if (workload.hold) {
    snapshot.comparison = compare_under_inforce(snapshot.rollout, workload, snapshot.sets, snapshot.pods, client.now());
  } else if (!snapshot.is_ours) {
    snapshot.comparison = compare_under_kruise(object, &workload, snapshot.sets).value_or(std::nullopt);
  }
  return snapshot;
}

Judgement judge_snapshot(Client& client, const Snapshot& snapshot, const std::string& flags) {
  ClusterState cluster{.rollouts = {snapshot.object}};
  if (const auto& workload = snapshot.workload) {
    cluster.workloads.emplace(workload->key(), *workload);
    cluster.pods.emplace(workload->meta.uid, snapshot.pods);
    cluster.sets.emplace(workload->meta.uid, snapshot.sets);
  }
  cluster.has_every_rollout = false;
  cluster.guards = read_guards(client, cluster.rollouts, {});
  const std::string& namespace_name = snapshot.rollout.meta.namespace_name;
  cluster.traffic = list_traffic(client, cluster.declared_traffic(), namespace_name, namespace_name);
  cluster.time = client.now();
  Judgement judgement = judge(cluster, flags);
  std::ranges::stable_sort(judgement.findings, {}, &Finding::verdict);
  return judgement;
}

std::string one_line(const Snapshot& snapshot) {
  return printable(fmt::format("{}: {}{}", name_of(snapshot.rollout.status.phase), message_of(snapshot),
                               snapshot.comparison ? "; " + counts_of(snapshot) : ""));
}

std::string to_text(const Snapshot& snapshot, const Judgement& judgement) {
  const Rollout& rollout = snapshot.rollout;
  std::string text = printable(fmt::format("Rollout {}/{}", rollout.meta.namespace_name, rollout.meta.name));
  if (snapshot.workload)
    text += fmt::format(" for {} {}, {}", name_of(rollout.kind), printable(rollout.workload),
                        count_of(snapshot.workload->replicas, rollout.kind == Kind::kDaemonSet ? "node" : "replica"));
  text += "\n";
  const bool is_routed = rollout.spec && rollout.spec->routing;
  const auto line = [&](const auto& number, const auto& replicas, const std::string& share, const auto&... cells) {
    const std::string traffic = is_routed ? fmt::format("{:<7}  ", share) : "";
    text += fmt::format(
        "  {}\n", trim(fmt::format("{:<4}  {:<8}  {}{:<8}  {:<6}  {:<6}  {}", number, replicas, traffic, cells...)));
  };
  const auto rows = rows_of(snapshot);
  if (!rows.empty()) line("STEP", "REPLICAS", "TRAFFIC", "PAUSE", "CANARY", "STABLE", "STATE");
  for (const auto& [number, step, declared, state] : rows) {
    const bool is_the_end = rollout.spec->ends_with(number);
    line(number, step.replicas.text(), step.share ? step.share->text() : "by pods",
         step.pause   ? fmt::format("{}s", step.pause->count())
         : is_the_end ? ""
                      : "approval",
         declared.canary, declared.stable, state);
  }
  if (snapshot.comparison) text += wrap("Now: ", counts_of(snapshot));
  text += traffic_and_analysis(rollout);
  // A status outlives the controller that wrote it.
  const bool is_belied = rollout.status.phase == Phase::kHealthy && judgement.has(Verdict::kDrift);
  text += wrap(is_belied ? "Its status, which does not hold: " : fmt::format("{}: ", name_of(rollout.status.phase)),
               printable(message_of(snapshot)));
  for (const Finding& finding : judgement.findings) {
    if (finding.verdict() == Verdict::kInForce || contains(message_of(snapshot), finding.reason)) continue;
    text += wrap(fmt::format("{}: ", name_of(finding.verdict())),
                 printable(fmt::format("{}: {}", finding.check, reason_with_deadline(finding))));
  }
  for (const std::string& note : notes_of(snapshot)) text += wrap("note: ", printable(note));
  for (const NotChecked& gap : judgement.not_checked) text += wrap("not checked: ", printable(gap.reason));
  return text;
}

std::string to_json(const Snapshot& snapshot, const Judgement& judgement) {
  const Rollout& rollout = snapshot.rollout;
  OrderedJson steps = OrderedJson::array();
  for (const auto& [number, step, declared, state] : rows_of(snapshot)) {
    steps.push_back({{"step", number},
                     {"replicas", step.replicas.text()},
                     {"traffic", step.share ? OrderedJson(step.share->weight) : OrderedJson()},
                     {"pauseSeconds", step.pause ? OrderedJson(step.pause->count()) : OrderedJson()},
                     {"canary", declared.canary},
                     {"stable", declared.stable},
                     {"state", state.empty() ? OrderedJson() : OrderedJson(state)}});
  }
  OrderedJson json{{"schema", "inforce.rollout/v1"},
                   {"namespace", rollout.meta.namespace_name},
                   {"name", rollout.meta.name},
                   {"deployment", rollout.kind == Kind::kDeployment ? rollout.workload : ""},
                   {"workload", {{"kind", name_of(rollout.kind)}, {"name", rollout.workload}}},
                   {"replicas", snapshot.workload ? OrderedJson(snapshot.workload->replicas) : OrderedJson()},
                   {"phase", name_of(rollout.status.phase)},
                   {"reason", name_of(rollout.status.reason)},
                   {"message", message_of(snapshot)},
                   {"currentStepIndex", rollout.status.position.step},
                   {"currentStepState", name_of(rollout.status.position.state)},
                   {"steps", steps},
                   {"notes", notes_of(snapshot)}};
  if (const auto& now = snapshot.comparison) {
    json["canary"] = {
        {"declared", now->canaries.declared}, {"actual", now->canaries.actual}, {"available", now->available_canaries}};
    json["total"] = {{"declared", now->total.declared}, {"actual", now->total.actual}, {"available", now->available}};
  }
  json["traffic"] = traffic_in(rollout.status);
  json["analysis"] = rollout.status.analysis ? in_order(rollout.status.analysis->to_value(false)) : OrderedJson();
  json["verdict"] =
      name_of(judgement.findings.empty() ? Verdict::kUnknown
                                         : std::ranges::min(judgement.findings, {}, &Finding::verdict).verdict());
  json["findings"] = json["notChecked"] = OrderedJson::array();
  for (const Finding& finding : judgement.findings) {
    if (finding.verdict() != Verdict::kInForce) json["findings"].push_back(to_entry(finding));
  }
  for (const NotChecked& gap : judgement.not_checked) json["notChecked"].push_back(to_entry(gap));
  return pretty(json);
}

std::optional<Ending> ending_of(const Snapshot& snapshot, const std::string& fingerprint, bool ends_at_a_pause) {
  const RolloutStatus& status = snapshot.rollout.status;
  if (snapshot.workload && snapshot.workload->fingerprint != fingerprint)
    return Ending{false, status.put_back ? status.message
                                         : fmt::format("the {}'s template was rolled back or replaced",
                                                       name_of(snapshot.rollout.kind))};
  if (!snapshot.is_current()) return std::nullopt;
  if (status.put_back) return Ending{false, status.message};
  if (status.phase == Phase::kHealthy) return Ending{true, status.message};
  constexpr std::array kFailures{Reason::kAborted,        Reason::kDeadlineExceeded, Reason::kStableLost,
                                 Reason::kInvalid,        Reason::kConflict,         Reason::kWorkloadMissing,
                                 Reason::kAnalysisFailed, Reason::kAnalysisOverdue};
  if (status.phase == Phase::kDisabled || std::ranges::count(kFailures, status.reason) > 0)
    return Ending{false, status.message};
  const Position& at = status.position;
  const bool waits_for_approval = at.state == StepState::kPaused && snapshot.rollout.spec && at.step >= 1 &&
                                  at.step <= std::ssize(snapshot.rollout.spec->steps) &&
                                  !snapshot.rollout.spec->steps[at.step - 1].pause;
  const bool is_cleared = !status.analysis || status.analysis->lets_it_go_on();
  if (ends_at_a_pause && waits_for_approval && is_cleared && status.reason != Reason::kCancelling)
    return Ending{true, status.message};
  return std::nullopt;
}

}  // namespace inforce::rollout
