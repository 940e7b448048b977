#include "areas/rollout/api/spec.h"

#include "base/text.h"
#include "kube/api/object.h"

namespace inforce::rollout {
namespace {

constexpr std::size_t kMostSteps = 50;

Status refuse(const Field& field, std::string_view feature) {
  if (!field.is_set() || is_blank(*field.node()) || field.node()->is_false()) return {};
  return field.error(fmt::format("inforce does not carry out {}; it runs partition canaries of Deployments", feature));
}

// A field that belongs one level further in is the usual sign of lost indentation.
Status allow_only(const Field& field, std::initializer_list<std::string_view> keys) {
  Status known = field.allow_only(keys);
  if (known || known.error().code != ErrorCode::kUnknownField) return known;
  return fail("{}; check its spelling and its indentation", known.error().message);
}

Status require(const Field& field) {
  return field.is_set() ? Status{} : field.error("must be given; if it is, check the indentation of what follows it");
}

Status check_workload(const Field& reference) {
  TRY(require(reference));
  TRY(allow_only(reference, {"apiVersion", "kind", "name"}));
  const std::string kind = TRY(reference["kind"].required_text());
  if (kind != "Deployment") return refuse(reference["kind"], fmt::format("releases of a {}", quote(kind)));
  if (TRY(reference["apiVersion"].required_text()) != "apps/v1")
    return reference["apiVersion"].error("must be apps/v1");
  TRY(reference["name"].required_text());
  return {};
}

Result<Step> read_step(const Field& entry) {
  TRY(allow_only(entry, {"replicas", "pause", "traffic", "matches", "requestHeaderModifier"}));
  for (const char* key : {"traffic", "matches", "requestHeaderModifier"}) TRY(refuse(entry[key], "traffic routing"));
  TRY(require(entry["replicas"]));
  Step step{TRY(read_int_or_percent(entry["replicas"]))};
  if (step.replicas.value == 0 || (step.replicas.is_percent && step.replicas.value > 100))
    return entry["replicas"].error(
        fmt::format("must be a number from 1, or from 1% to 100%, and is {}", step.replicas.text()));
  TRY(allow_only(entry["pause"], {"duration"}));
  const Field duration = entry["pause"]["duration"];
  if (!duration.is_set()) return step;
  const auto seconds = IntOrPercent::parse(duration.node()->text);
  if (!seconds || seconds->is_percent)
    return duration.error(fmt::format("expected a whole number of seconds, found {}", quote(duration.node()->text)));
  step.pause = std::chrono::seconds(seconds->value);
  return step;
}

Result<Spec> read_canary(const Field& canary) {
  TRY(require(canary));
  TRY(allow_only(canary, {"steps", "failureThreshold", "enableExtraWorkloadForCanary", "patchPodTemplateMetadata",
                          "trafficRoutings", "trafficRoutingRef", "disableGenerateCanaryService"}));
  for (const char* key : {"trafficRoutings", "trafficRoutingRef"}) TRY(refuse(canary[key], "traffic routing"));
  for (const char* key : {"enableExtraWorkloadForCanary", "patchPodTemplateMetadata"})
    TRY(refuse(canary[key], "an extra canary workload"));
  TRY(canary["disableGenerateCanaryService"].boolean());
  Spec spec;
  if (canary["failureThreshold"].is_set())
    spec.failure_threshold = TRY(read_int_or_percent(canary["failureThreshold"]));
  TRY(require(canary["steps"]));
  const auto entries = TRY(canary["steps"].list());
  if (entries.empty() || entries.size() > kMostSteps)
    return canary["steps"].error(fmt::format("must have from 1 to {} steps", kMostSteps));
  for (const Field& entry : entries) {
    const Step step = TRY(read_step(entry));
    const IntOrPercent before = spec.steps.empty() ? kNoPods : spec.steps.back().replicas;
    if (before.is_percent == step.replicas.is_percent && before.value > step.replicas.value)
      return entry["replicas"].error(fmt::format("is less than the step before it, {}", before.text()));
    spec.steps.push_back(step);
  }
  return spec;
}

}  // namespace

Status refuse_placeholders(const Field& field) {
  if (!field.is_set()) return {};
  const Value& node = *field.node();
  if (contains(node.text, "${") || contains(node.text, "{{"))
    return field.error(fmt::format("{} holds a placeholder that was not filled in", quote(node.text)));
  if (node.children.empty()) return {};
  for (const Field& child : TRY(node.kind == Value::Kind::kList ? field.list() : field.entries()))
    TRY(refuse_placeholders(child));
  return {};
}

Result<IntOrPercent> read_int_or_percent(const Field& field) {
  TRY(refuse_placeholders(field));
  const std::string text = field.is_set() ? field.node()->text : "";
  if (const auto amount = IntOrPercent::parse(text)) return *amount;
  return field.error(fmt::format("expected a whole number or percentage, such as 2 or 10%, found {}", quote(text)));
}

Result<Spec> read_spec(const Field& rollout) {
  TRY(allow_only(rollout, {"apiVersion", "kind", "metadata", "spec", "status"}));
  const Field spec = rollout["spec"];
  for (const Field& part : {rollout["metadata"]["name"], rollout["metadata"]["namespace"], spec})
    TRY(refuse_placeholders(part));
  TRY(require(spec));
  TRY(allow_only(spec, {"workloadRef", "strategy", "disabled"}));
  TRY(spec["disabled"].boolean());
  TRY(check_workload(spec["workloadRef"]));
  const Field strategy = spec["strategy"];
  TRY(require(strategy));
  TRY(allow_only(strategy, {"canary", "paused", "blueGreen"}));
  TRY(refuse(strategy["blueGreen"], "blue-green releases"));
  const Field annotations = rollout["metadata"]["annotations"];
  TRY(refuse(annotations["rollouts.kruise.io/rollback-in-batch"], "a rollback in batches"));
  TRY(refuse(annotations["rollouts.kruise.io/trafficrouting"], "traffic routing"));
  Spec result = TRY(read_canary(strategy["canary"]));
  result.is_paused = TRY(strategy["paused"].boolean());
  return result;
}

std::string workload_named_by(const Value& rollout) {
  const Value& reference = rollout["spec"]["workloadRef"];
  return reference["kind"].text == "Deployment" && reference["apiVersion"].text == "apps/v1" ? reference["name"].text
                                                                                             : "";
}

}  // namespace inforce::rollout
