#include "areas/rollout/api/spec.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "areas/rollout/api/fields.h"
#include "areas/rollout/api/fingerprint.h"
#include "base/text.h"
#include "kube/api/object.h"

namespace inforce::rollout {
namespace {

constexpr std::size_t kMostSteps = 50;

bool is_alpha(const Value& rollout) { return rollout["apiVersion"].text == kAlphaVersion; }

const Value& reference_in(const Value& rollout) {
  return (is_alpha(rollout) ? rollout["spec"]["objectRef"] : rollout["spec"])["workloadRef"];
}

Result<Kind> read_kind(const Field& reference) {
  TRY(require(reference));
  TRY(allow_only(reference, {"apiVersion", "kind", "name"}));
  const std::string name = TRY(reference["kind"].required_text());
  const auto kind = kind_named(name);
  if (!kind)
    return reference["kind"].error(
        fmt::format("inforce does not carry out releases of a {}, only of a Deployment, a StatefulSet or a DaemonSet",
                    quote(name)));
  const std::string version = TRY(reference["apiVersion"].required_text());
  if (version.starts_with("apps.kruise.io/"))
    TRY(refuse(reference["apiVersion"], "releases of OpenKruise's workloads"));
  if (version != "apps/v1") return reference["apiVersion"].error("must be apps/v1");
  TRY(reference["name"].required_text());
  return *kind;
}

// v1alpha1 has a number, and v1beta1 a percentage.
Result<std::optional<IntOrPercent>> read_traffic(const Field& field, bool is_a_weight, Count least) {
  if (!field.is_set()) return std::nullopt;
  const IntOrPercent share = TRY(read_int_or_percent(field));
  if (share.is_percent == is_a_weight || share.value < least || share.value > 100)
    return field.error(
        fmt::format("must be from {2}{0} to 100{0}, and is {1}", is_a_weight ? "" : "%", share.text(), least));
  return IntOrPercent{share.value, true};
}

Result<Step> read_step(const Field& entry, bool is_in_alpha, const Spec& spec) {
  const char* share = is_in_alpha ? "weight" : "traffic";
  TRY(allow_only(entry, {"replicas", "pause", share, "matches", "requestHeaderModifier"}));
  Step step{.traffic = TRY(read_traffic(entry[share], is_in_alpha, spec.is_blue_green ? 0 : 1))};
  step.share = TRY(read_share(entry, step.traffic, spec.routing));
  if (is_in_alpha && step.traffic && !entry["replicas"].is_set()) {
    step.replicas = *step.traffic;
  } else {
    TRY(require(entry["replicas"]));
    step.replicas = TRY(read_int_or_percent(entry["replicas"]));
  }
  if (step.replicas.value == 0 || (step.replicas.is_percent && step.replicas.value > 100))
    return entry["replicas"].error(
        fmt::format("must be a number from 1, or from 1% to 100%, and is {}", step.replicas.text()));
  if (step.share && step.replicas == kAllPods && !spec.is_extra) {
    if (*step.share != Share{100})
      return entry["replicas"].error("100% leaves no stable pod, so the step's traffic can't be split");
    step.share.reset();
  }
  TRY(allow_only(entry["pause"], {"duration"}));
  const Field duration = entry["pause"]["duration"];
  if (!duration.is_set()) return step;
  const auto seconds = IntOrPercent::parse(duration.node()->text);
  if (!seconds || seconds->is_percent)
    return duration.error(fmt::format("expected a whole number of seconds, found {}", quote(duration.node()->text)));
  step.pause = std::chrono::seconds(seconds->value);
  return step;
}

Result<Labels> read_entries(const Field& map) {
  Labels entries;
  for (const Field& entry : TRY(map.entries())) {
    if (entry.name() == kHashLabel) return entry.error("is how a ReplicaSet tells its pods, and can't be patched");
    entries.emplace_back(entry.name(), TRY(entry.text()));
  }
  std::ranges::sort(entries);
  return entries;
}

// As in Kruise, what doesn't apply is no error.
Status add_style(const Field& canary, Kind kind, bool asks_for_extra, Spec& spec) {
  const Field patch = canary["patchPodTemplateMetadata"];
  TRY(allow_only(patch, {"labels", "annotations"}));
  MetadataPatch entries{TRY(read_entries(patch["labels"])), TRY(read_entries(patch["annotations"]))};
  spec.is_extra = asks_for_extra && kind == Kind::kDeployment;
  if (asks_for_extra && !spec.is_extra)
    spec.notes.push_back(
        fmt::format("a {} can have no extra canary workload, so its canaries replace stable pods", name_of(kind)));
  if (spec.is_extra) {
    spec.patch = std::move(entries);
  } else if (!entries.labels.empty() || !entries.annotations.empty()) {
    spec.notes.emplace_back("patchPodTemplateMetadata has no effect without an extra canary workload");
  }
  return {};
}

template <class T>
Result<std::optional<T>> read_setting(const Field& annotation, Result<T> (*parse)(std::string_view)) {
  if (!annotation.is_set()) return std::nullopt;
  const Result<T> value = parse(annotation.node()->text);
  if (!value) return annotation.error(value.error().message);
  return *value;
}

Result<Spec> read_blue_green_style(const Field& strategy, Kind kind, bool is_in_alpha) {
  const Field blue_green = strategy["blueGreen"];
  if (is_in_alpha) return blue_green.error("is no field of v1alpha1");
  if (strategy["canary"].is_set() && !is_blank(*strategy["canary"].node()))
    return blue_green.error("can't stand beside canary");
  if (kind != Kind::kDeployment) TRY(refuse(blue_green, fmt::format("blue-green releases of a {}", name_of(kind))));
  TRY(allow_only(blue_green, {"steps", "failureThreshold", "trafficRoutings", "trafficRoutingRef",
                              "disableGenerateCanaryService"}));
  return Spec{.is_extra = true, .is_blue_green = true};
}

Result<Spec> read_canary_style(const Field& rollout, Kind kind, bool is_in_alpha) {
  const Field canary = rollout["spec"]["strategy"]["canary"];
  const Field extra = canary["enableExtraWorkloadForCanary"];
  TRY(require(canary));
  TRY(allow_only(canary, {"steps", "failureThreshold", "enableExtraWorkloadForCanary", "patchPodTemplateMetadata",
                          "trafficRoutings", "trafficRoutingRef", "disableGenerateCanaryService"}));
  if (is_in_alpha && extra.is_set())
    return extra.error(fmt::format("is no field of v1alpha1, which goes by the annotation {}", kStyleAnnotation));
  Spec spec;
  TRY(add_style(canary, kind, is_in_alpha ? has_extra_style(*rollout.node()) : TRY(extra.boolean()), spec));
  return spec;
}

void add_notes_on_traffic(Spec& spec) {
  const auto any_step = [&](auto holds) { return std::ranges::any_of(spec.steps, holds); };
  if (!spec.routing && (spec.is_blue_green || any_step([](const Step& step) { return step.traffic.has_value(); })))
    spec.notes.emplace(spec.notes.begin(),
                       "with no router, a step's share of the traffic follows from its share of the pods");
  if (any_step([](const Step& step) { return step.share && step.traffic && step.share->weight < step.traffic->value; }))
    spec.notes.emplace_back("as in Kruise, on an HTTPRoute a step with matches gets those requests and no others");
}

// `canary` may be a blueGreen.
Status add_steps(const Field& canary, bool is_in_alpha, Spec& spec) {
  spec.routing = TRY(read_routing(canary));
  if (canary["failureThreshold"].is_set())
    spec.failure_threshold = TRY(read_int_or_percent(canary["failureThreshold"]));
  TRY(require(canary["steps"]));
  const auto entries = TRY(canary["steps"].list());
  if (entries.empty() || entries.size() > kMostSteps)
    return canary["steps"].error(fmt::format("must have from 1 to {} steps", kMostSteps));
  for (const Field& entry : entries) {
    const Step step = TRY(read_step(entry, is_in_alpha, spec));
    const IntOrPercent before = spec.steps.empty() ? kNoPods : spec.steps.back().replicas;
    if (before.is_percent == step.replicas.is_percent && before.value > step.replicas.value)
      return entry[entry["replicas"].is_set() ? "replicas" : "weight"].error(
          fmt::format("is less than the step before it, {}", before.text()));
    spec.steps.push_back(step);
  }
  add_notes_on_traffic(spec);
  return {};
}

}  // namespace

Result<bool> parse_on_failure(std::string_view text) {
  if (text != "abort" && text != "hold") return fail("must be abort or hold, and is {}", quote(text));
  return text == "abort";
}

Result<Count> parse_rollback_window(std::string_view text) {
  const Count size = parse_integer(text).value_or(-1);
  if (size < 0 || size > kLongestHistory)
    return fail("must be a number from 0 to {}, and is {}", kLongestHistory, quote(text));
  return size;
}

Result<std::string> parse_analysis_name(std::string_view text) {
  if (!text.empty() && !is_a_dns_name(text)) return fail("must be the name of an Analysis, and is {}", quote(text));
  return std::string(text);
}

bool Spec::ends_with(Count step) const {
  return step == std::ssize(steps) && steps.back().replicas == kAllPods && !steps.back().pause && !is_blue_green;
}

bool Spec::switches_at_the_end() const {
  const bool is_patched = !patch.labels.empty() || !patch.annotations.empty();
  return routing && (is_blue_green || (is_extra && !is_patched && steps.back().replicas == kAllPods &&
                                       steps.back().share == Share{100}));
}

std::string MetadataPatch::hash_for(const std::string& fingerprint) const {
  if (labels.empty() && annotations.empty()) return "";
  return digest_of(fmt::format("{} {} {}", fingerprint, labels, annotations));
}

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
  const bool is_in_alpha = is_alpha(*rollout.node());
  TRY(is_in_alpha ? allow_only(spec, {"objectRef", "strategy", "disabled", "rolloutID"})
                  : allow_only(spec, {"workloadRef", "strategy", "disabled"}));
  TRY(allow_only(spec["objectRef"], {"workloadRef"}));
  TRY(spec["disabled"].boolean());
  const Kind kind = TRY(read_kind((is_in_alpha ? spec["objectRef"] : spec)["workloadRef"]));
  const Field strategy = spec["strategy"];
  TRY(require(strategy));
  TRY(allow_only(strategy, {"canary", "paused", "blueGreen"}));
  const Field annotations = rollout["metadata"]["annotations"];
  TRY(refuse(annotations["rollouts.kruise.io/rollback-in-batch"], "a rollback in batches"));
  TRY(refuse(annotations["rollouts.kruise.io/trafficrouting"], "traffic routing through a shared TrafficRouting"));
  const bool is_blue_green = strategy["blueGreen"].is_set() && !is_blank(*strategy["blueGreen"].node());
  Spec result = TRY(is_blue_green ? read_blue_green_style(strategy, kind, is_in_alpha)
                                  : read_canary_style(rollout, kind, is_in_alpha));
  TRY(add_steps(strategy[is_blue_green ? "blueGreen" : "canary"], is_in_alpha, result));
  result.settings = {TRY(read_setting(annotations[kOnFailureAnnotation], &parse_on_failure)),
                     TRY(read_setting(annotations[kWindowAnnotation], &parse_rollback_window)),
                     TRY(read_setting(annotations[kAnalysisAnnotation], &parse_analysis_name))};
  result.is_paused = TRY(strategy["paused"].boolean());
  return result;
}

bool has_extra_style(const Value& rollout) {
  return lowercase(rollout["metadata"]["annotations"][kStyleAnnotation].text) != "partition";
}

std::optional<Kind> kind_named_by(const Value& rollout) {
  const Value& reference = reference_in(rollout);
  return reference["apiVersion"].text == "apps/v1" ? kind_named(reference["kind"].text) : std::nullopt;
}

std::string workload_named_by(const Value& rollout) {
  return kind_named_by(rollout) ? reference_in(rollout)["name"].text : "";
}

}  // namespace inforce::rollout
