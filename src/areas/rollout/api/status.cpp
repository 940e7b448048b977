#include "areas/rollout/api/status.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "areas/rollout/api/spec.h"
#include "base/document/json_text.h"
#include "base/document/json_tree.h"
#include "base/text.h"

namespace inforce::rollout {
namespace {

using Json = nlohmann::json;

Time time_in(const Value& text) { return parse_time(text.text).value_or(Time()); }

// A status from Kruise, or from before `released` was stored, shows it in other ways.
std::string released_in(const Value& status) {
  const Value& own = status["inforce"];
  const Value& canary = status[status["blueGreenStatus"].is_set() ? "blueGreenStatus" : "canaryStatus"];
  if (own["released"].is_set()) return own["released"].text;
  const Reason reason = named(kReasonNames, own["reason"], Reason::kNone);
  if (own.is_set())
    return reason == Reason::kCompleted || reason == Reason::kRolledBack ? canary["canaryRevision"].text : "";
  const bool has_failed = std::ranges::any_of(status["conditions"].children, [](const Value& condition) {
    return condition["type"].text == "Succeeded" && condition["status"].text == "False";
  });
  return canary[has_failed || canary["podTemplateHash"].text.empty() ? "stableRevision" : "podTemplateHash"].text;
}

}  // namespace

RolloutStatus RolloutStatus::read(const Value& status) {
  const Value& canary = status["canaryStatus"];
  const Value& own = status["inforce"];
  RolloutStatus result{.observed_generation = count_in(status["observedGeneration"]),
                       .phase = named(kPhaseNames, status["phase"], Phase::kInitial),
                       .reason = named(kReasonNames, own["reason"], Reason::kNone),
                       .message = status["message"].text,
                       .protected_uid = own["protectedUID"].text,
                       .probed = own["probed"].text,
                       .released = released_in(status),
                       .history = own["history"].texts(),
                       .left = own["left"].texts(),
                       .undone_at = parse_time(own["undoneAt"].text),
                       .position = {.release = own["release"].text,
                                    .revision = canary["canaryRevision"].text,
                                    .step = count_in(canary["currentStepIndex"]),
                                    .next_step = parse_integer(canary["nextStepIndex"].text).value_or(-1),
                                    .state = named(kStateNames, canary["currentStepState"],
                                                   canary.is_set() ? StepState::kUpgrade : StepState::kCompleted),
                                    .is_aborted = own["aborted"].is_true(),
                                    .is_extra = own["extra"].is_true(),
                                    .patched_hash = own["patchedHash"].text,
                                    .is_a_return = own["return"].is_true()},
                       .abort_cause = own["abortCause"].text,
                       .since = time_in(canary["lastUpdateTime"]),
                       .unwell_since = parse_time(own["unwellSince"].text),
                       .is_clock_stopped = own["clockStopped"].is_true(),
                       .most_available = count_in(own["mostAvailable"]),
                       .stable_hash = canary["stableRevision"].text,
                       .canary_hash = canary["podTemplateHash"].text,
                       .canaries = count_in(canary["canaryReplicas"]),
                       .available_canaries = count_in(canary["canaryReadyReplicas"]),
                       .rollout_id = canary["observedRolloutID"].text,
                       .notes = own["notes"].texts()};
  if (const Value& put_back = own["putBack"]; put_back.is_set())
    result.put_back = {put_back["revision"].text, put_back["stable"].text, put_back["reapplied"].is_true()};
  if (const Value& shortage = own["shortage"]; shortage.is_set())
    result.shortage = {count_in(shortage["excused"]), count_in(shortage["available"]), time_in(shortage["since"])};
  if (own["traffic"].is_set()) result.traffic = TrafficStatus::read(own["traffic"]);
  if (own["analysis"].is_set()) result.analysis = AnalysisStatus::read(own["analysis"]);
  if (const Value& mirror = status["blueGreenStatus"]; own.is_set() && mirror.is_set()) {
    result.is_blue_green = true;
    // That is where `kubectl kruise rollout approve` writes.
    if (result.position.state == StepState::kPaused && mirror["currentStepState"].text == name_of(StepState::kReady))
      result.position.state = StepState::kReady;
  }
  result.awaited = {own["awaited"]["replicaSet"].text, own["awaited"]["pod"].text};
  for (const Value& step : own["steps"].children)
    result.position.steps.push_back(IntOrPercent::parse(step.text).value_or(kNoPods));
  for (const Value& entry : status["conditions"].children)
    result.conditions.push_back({entry["type"].text, entry["status"].text == "True", entry["reason"].text,
                                 time_in(entry["lastTransitionTime"])});
  return result;
}

std::string RolloutStatus::to_json() const {
  Json steps = Json::array();
  for (const IntOrPercent step : position.steps) steps.push_back(step.text());
  Json listed = Json::array();
  for (const Condition& condition : conditions) {
    listed.push_back({{"type", condition.type},
                      {"status", condition.holds ? "True" : "False"},
                      {"reason", condition.reason},
                      {"message", message},
                      {"lastTransitionTime", format_time(condition.since)}});
  }
  const Json where{{"currentStepIndex", position.step}, {"currentStepState", name_of(position.state)}};
  Json canary{{"nextStepIndex", position.next_step}, {"canaryRevision", position.revision},
              {"stableRevision", stable_hash},       {"podTemplateHash", canary_hash},
              {"canaryReplicas", canaries},          {"canaryReadyReplicas", available_canaries}};
  if (since != Time()) canary["lastUpdateTime"] = format_time(since);
  if (!rollout_id.empty()) canary["observedRolloutID"] = rollout_id;
  canary.update(where);
  Json status{{"observedGeneration", observed_generation},
              {"phase", name_of(phase)},
              {"message", message},
              {"conditions", listed},
              {"canaryStatus", canary},
              {"inforce",
               {{"version", kVersion},
                {"reason", name_of(reason)},
                {"protectedUID", protected_uid},
                {"probed", probed},
                {"released", released},
                {"release", position.release},
                {"steps", steps},
                {"aborted", position.is_aborted},
                {"clockStopped", is_clock_stopped},
                {"mostAvailable", most_available}}}};
  Json& own = status["inforce"];
  if (!history.empty()) own["history"] = history;
  if (!left.empty()) own["left"] = left;
  if (undone_at) own["undoneAt"] = format_time(*undone_at);
  if (!notes.empty()) own["notes"] = notes;
  if (position.is_extra) own["extra"] = true;
  if (!position.patched_hash.empty()) own["patchedHash"] = position.patched_hash;
  if (position.is_a_return) own["return"] = true;
  if (!abort_cause.empty()) own["abortCause"] = abort_cause;
  if (put_back)
    own["putBack"] = {
        {"revision", put_back->revision}, {"stable", put_back->stable}, {"reapplied", put_back->was_reapplied}};
  if (unwell_since) own["unwellSince"] = format_time(*unwell_since);
  if (shortage)
    own["shortage"] = {
        {"excused", shortage->excused}, {"available", shortage->available}, {"since", format_time(shortage->since)}};
  if (!awaited.set.empty()) own["awaited"] = {{"replicaSet", awaited.set}, {"pod", awaited.pod}};
  if (traffic) own["traffic"] = to_tree(traffic->to_value());
  if (analysis) own["analysis"] = to_tree(analysis->to_value());
  if (is_blue_green) {
    status["blueGreenStatus"] = {{"updatedRevision", position.revision},
                                 {"stableRevision", stable_hash},
                                 {"podTemplateHash", canary_hash},
                                 {"updatedReplicas", canaries},
                                 {"updatedReadyReplicas", available_canaries}};
    status["blueGreenStatus"].update(where);
  }
  status.update(where);
  return compact(status);
}

void RolloutStatus::set_released(const std::string& fingerprint) {
  if (fingerprint == released) return;
  if (!released.empty()) history.insert(history.begin(), released);
  // A version that someone has rolled back from must not skip the steps when GitOps applies it again.
  if (const auto earlier = std::ranges::find(history, fingerprint); earlier != history.end()) {
    left.insert(left.begin(), history.begin(), earlier);
    history.erase(history.begin(), earlier + 1);
  }
  std::erase(left, fingerprint);
  for (auto* list : {&history, &left}) list->resize(std::min<std::size_t>(list->size(), kLongestHistory));
  released = fingerprint;
}

bool RolloutStatus::has_failed() const {
  constexpr std::array kFailures{Reason::kAborted,        Reason::kDeadlineExceeded, Reason::kStableLost,
                                 Reason::kInvalid,        Reason::kConflict,         Reason::kUnreadable,
                                 Reason::kAnalysisFailed, Reason::kAnalysisOverdue};
  return put_back || std::ranges::count(kFailures, reason) > 0;
}

std::optional<Rung> RolloutStatus::proof() const {
  if (!traffic) return std::nullopt;
  const bool is_observed =
      traffic->is_in_force && traffic->weight > 0 && analysis && analysis->split && !analysis->awaits_the_split();
  return is_observed ? Rung::kObserved : traffic->proof;
}

void RolloutStatus::update_conditions(Time now) {
  const bool is_stuck = reason == Reason::kAborted || reason == Reason::kDeadlineExceeded ||
                        reason == Reason::kStableLost || reason == Reason::kAnalysisFailed ||
                        reason == Reason::kAnalysisOverdue;
  const std::string why(name_of(reason));
  std::vector<Condition> next{{"Protected", !protected_uid.empty(), protected_uid.empty() ? why : "WebhookActs", now},
                              {"Progressing", phase == Phase::kProgressing && !is_stuck, why, now}};
  if (is_stuck || reason == Reason::kCompleted || reason == Reason::kRolledBack)
    next.push_back({"Succeeded", reason == Reason::kCompleted, why, now});
  // These three are how Helm, Flux and others that use kstatus tell what has become of any object.
  const bool is_at_rest = phase == Phase::kHealthy || phase == Phase::kDisabled;
  next.push_back({"Ready", is_at_rest && !has_failed(), why, now});
  next.push_back({"Reconciling", !is_at_rest && !has_failed(), why, now});
  next.push_back({"Stalled", has_failed(), why, now});
  for (Condition& condition : next) {
    const auto before = std::ranges::find(conditions, condition.type, &Condition::type);
    if (before != conditions.end() && before->holds == condition.holds) condition.since = before->since;
  }
  conditions = std::move(next);
}

}  // namespace inforce::rollout
