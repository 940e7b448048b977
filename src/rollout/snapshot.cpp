#include "rollout/snapshot.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include "base/pretty_json.h"
#include "client/objects.h"
#include "report/formats.h"
#include "report/words.h"
#include "report/wrap.h"
#include "rollout/install.h"
#include "rollout/masks.h"
#include "rollout/paths.h"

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
  if (!snapshot.rollout.spec || !snapshot.deployment) return rows;
  const Progress& status = snapshot.rollout.status;
  const Position& at = status.position;
  for (const Step& step : snapshot.rollout.spec->steps) {
    const Count number = std::ssize(rows) + 1;
    const bool is_stepping =
        snapshot.standing && snapshot.is_current() && !at.is_aborted && status.reason != kCancelling;
    rows.push_back({number, step,
                    split_for(step.replicas, snapshot.deployment->replicas, snapshot.deployment->strategy),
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
  const Standing& standing = *snapshot.standing;
  return fmt::format("{} {} of {} declared ({} available), total {} of {} declared ({} available)",
                     snapshot.rollout.status.reason == kCancelling ? "stable" : "canary", standing.canaries.actual,
                     standing.canaries.declared, standing.available_canaries, standing.total.actual,
                     standing.total.declared, standing.available);
}

}  // namespace

bool Snapshot::is_current() const {
  const Progress& status = rollout.status;
  if (status.observed_generation < rollout.meta.generation) return false;
  if (!is_ours || !deployment || status.phase == Phase::kInitial || status.phase == Phase::kDisabled) return true;
  if (status.reason == kSetAside) return true;
  const bool has_seen_an_abort =
      status.reason == kAborted || status.reason == kCancelling || status.reason == kStableLost;
  if (status.position.is_aborted && !has_seen_an_abort) return false;
  if (status.reason == "Initializing") return deployment->hold.has_value();
  return status.position.revision == deployment->fingerprint &&
         status.position.release == (deployment->hold ? deployment->hold->id : "");
}

ApiResult<Snapshot> take_snapshot(Client& client, const std::string& namespace_name, const std::string& name) {
  const Node object =
      TRY(get_parts(client, rollouts_in(namespace_name) + "/" + TRY(as_api_result(path_segment(name))), judged_mask()));
  Snapshot snapshot{Rollout::read(object), object["status"]["inforce"].is_set()};
  snapshot.object = object;
  if (!snapshot.is_ours && client.fetch({.target = kWebhookPath})) {
    // The status is what Kruise left behind.
    snapshot.is_ours = true;
    snapshot.rollout.status = {};
  }
  const auto segment = path_segment(snapshot.rollout.deployment);
  if (!segment) return snapshot;
  auto found = get_parts(client, deployments_in(namespace_name) + "/" + *segment, workload_mask());
  if (!found && found.error().is_not_found()) return snapshot;
  const Deployment& deployment = snapshot.deployment.emplace(Deployment::read(TRY(std::move(found))));
  snapshot.sets = owned_by(
      deployment.meta.uid,
      TRY(list_as<ReplicaSet>(
          client,
          {.path = replica_sets_in(namespace_name), .label_selector = deployment.selector, .mask = workload_mask()},
          &ReplicaSet::read)));
  if (deployment.hold) {
    snapshot.standing = standing_under_inforce(snapshot.rollout, deployment, snapshot.sets, client.now());
  } else if (!snapshot.is_ours) {
    snapshot.standing = standing_under_kruise(object, &deployment, snapshot.sets).value_or(std::nullopt);
  }
  return snapshot;
}

Judgement judge_snapshot(Client& client, const Snapshot& snapshot, const std::string& flags) {
  Scene scene{.rollouts = {snapshot.object}};
  if (const auto& deployment = snapshot.deployment) {
    scene.deployments.emplace(std::pair(deployment->meta.namespace_name, deployment->meta.name), *deployment);
    scene.sets.emplace(deployment->meta.uid, snapshot.sets);
  }
  scene.has_every_rollout = false;
  scene.guards = read_guards(client, scene.rollouts, {});
  scene.time = client.now();
  Judgement judgement = judge(scene, flags);
  std::ranges::stable_sort(judgement.findings, {}, &Finding::verdict);
  return judgement;
}

std::string one_line(const Snapshot& snapshot) {
  return printable(fmt::format("{}: {}{}", name_of(snapshot.rollout.status.phase), message_of(snapshot),
                               snapshot.standing ? "; " + counts_of(snapshot) : ""));
}

std::string to_text(const Snapshot& snapshot, const Judgement& judgement) {
  const Rollout& rollout = snapshot.rollout;
  std::string text = printable(fmt::format("Rollout {}/{}", rollout.meta.namespace_name, rollout.meta.name));
  if (snapshot.deployment)
    text += fmt::format(" for Deployment {}, {}", printable(rollout.deployment),
                        count_of(snapshot.deployment->replicas, "replica"));
  text += "\n";
  const auto line = [&](const auto&... cells) {
    text += fmt::format("  {}\n", trim(fmt::format("{:<4}  {:<8}  {:<8}  {:<6}  {:<6}  {}", cells...)));
  };
  const auto rows = rows_of(snapshot);
  if (!rows.empty()) line("STEP", "REPLICAS", "PAUSE", "CANARY", "STABLE", "STATE");
  for (const auto& [number, step, declared, state] : rows) {
    const bool is_the_end = number == std::ssize(rows) && step.replicas == kAllPods;
    line(number, step.replicas.text(),
         step.pause   ? fmt::format("{}s", step.pause->count())
         : is_the_end ? ""
                      : "approval",
         declared.canary, declared.stable, state);
  }
  if (snapshot.standing) text += wrap("Now: ", counts_of(snapshot));
  // A status outlives the controller that wrote it.
  const bool is_belied = rollout.status.phase == Phase::kHealthy && judgement.has(Verdict::kDrift);
  text += wrap(is_belied ? "Its status, which does not hold: " : fmt::format("{}: ", name_of(rollout.status.phase)),
               printable(message_of(snapshot)));
  for (const Finding& finding : judgement.findings) {
    if (finding.verdict() == Verdict::kInForce || contains(message_of(snapshot), finding.reason)) continue;
    text += wrap(fmt::format("{}: ", name_of(finding.verdict())),
                 printable(fmt::format("{}: {}", finding.check, reason_with_deadline(finding))));
  }
  for (const NotChecked& gap : judgement.not_checked) text += wrap("not checked: ", printable(gap.reason));
  return text;
}

std::string to_json(const Snapshot& snapshot, const Judgement& judgement) {
  const Rollout& rollout = snapshot.rollout;
  OrderedJson steps = OrderedJson::array();
  for (const auto& [number, step, declared, state] : rows_of(snapshot)) {
    steps.push_back({{"step", number},
                     {"replicas", step.replicas.text()},
                     {"pauseSeconds", step.pause ? OrderedJson(step.pause->count()) : OrderedJson()},
                     {"canary", declared.canary},
                     {"stable", declared.stable},
                     {"state", state.empty() ? OrderedJson() : OrderedJson(state)}});
  }
  OrderedJson json{{"schema", "inforce.rollout/v1"},
                   {"namespace", rollout.meta.namespace_name},
                   {"name", rollout.meta.name},
                   {"deployment", rollout.deployment},
                   {"replicas", snapshot.deployment ? OrderedJson(snapshot.deployment->replicas) : OrderedJson()},
                   {"phase", name_of(rollout.status.phase)},
                   {"reason", rollout.status.reason},
                   {"message", message_of(snapshot)},
                   {"currentStepIndex", rollout.status.position.step},
                   {"currentStepState", name_of(rollout.status.position.state)},
                   {"steps", steps}};
  if (const auto& now = snapshot.standing) {
    json["canary"] = {
        {"declared", now->canaries.declared}, {"actual", now->canaries.actual}, {"available", now->available_canaries}};
    json["total"] = {{"declared", now->total.declared}, {"actual", now->total.actual}, {"available", now->available}};
  }
  json["verdict"] =
      name_of(judgement.findings.empty() ? Verdict::kUnknown
                                         : std::ranges::min(judgement.findings, {}, &Finding::verdict).verdict());
  json["findings"] = json["notChecked"] = OrderedJson::array();
  for (const Finding& finding : judgement.findings) {
    if (finding.verdict() != Verdict::kInForce) json["findings"].push_back(OrderedJson::parse(to_json_text(finding)));
  }
  for (const NotChecked& gap : judgement.not_checked)
    json["notChecked"].push_back(OrderedJson::parse(to_json_text(gap)));
  return pretty(json);
}

std::optional<Ending> ending_of(const Snapshot& snapshot, const std::string& fingerprint, bool ends_at_a_pause) {
  const Progress& status = snapshot.rollout.status;
  if (snapshot.deployment && snapshot.deployment->fingerprint != fingerprint)
    return Ending{false, "the Deployment's template was rolled back or replaced"};
  if (!snapshot.is_current()) return std::nullopt;
  if (status.phase == Phase::kHealthy) return Ending{true, status.message};
  if (status.phase == Phase::kDisabled ||
      is_among(status.reason, {std::string(kAborted), std::string(kDeadlineExceeded), std::string(kStableLost),
                               "Invalid", "Conflict", "WorkloadMissing"}))
    return Ending{false, status.message};
  const Position& at = status.position;
  const bool waits_for_approval = at.state == StepState::kPaused && snapshot.rollout.spec && at.step >= 1 &&
                                  at.step <= std::ssize(snapshot.rollout.spec->steps) &&
                                  !snapshot.rollout.spec->steps[at.step - 1].pause;
  if (ends_at_a_pause && waits_for_approval && status.reason != kCancelling) return Ending{true, status.message};
  return std::nullopt;
}

}  // namespace inforce::rollout
