#include "areas/admission/barrier/probes/sentinel_manifests.h"

#include <nlohmann/json.hpp>
#include <random>

#include "areas/admission/sentinels/marks.h"
#include "base/document/json_tree.h"

namespace inforce::admission {
namespace {

using Json = nlohmann::json;

Json create_rules(const Witness& witness) {
  const ApiResource& resource = witness.write.resource;
  return Json::array({{{"apiGroups", Json::array({resource.group})},
                       {"apiVersions", Json::array({resource.version})},
                       {"resources", Json::array({resource.name})},
                       {"operations", Json::array({"CREATE"})}}});
}

Json label_selector(const std::string& label_value) {
  return {{"matchLabels", {{std::string(kSentinelLabel), label_value}}}};
}

Json only_dry_runs(const std::string& condition) {
  return Json::array(
      {{{"name", "sentinel"},
        {"expression", condition.empty() ? "request.dryRun" : fmt::format("request.dryRun && ({})", condition)}}});
}

Json to_expression(const Selector::Requirement& requirement) {
  constexpr std::array kOperators{"Exists", "DoesNotExist", "In", "NotIn"};
  return {{"key", requirement.key},
          {"operator", kOperators.at(static_cast<std::size_t>(requirement.op))},
          {"values", requirement.values}};
}

}  // namespace

std::string one_time_word() {
  std::random_device source;
  return fmt::format("{:08x}{:08x}", source(), source());
}

Value labelled(const Witness& witness, const std::string& label_value) {
  Value object = witness.object;
  object.ensure("metadata").ensure("labels").set(kSentinelLabel, label_value);
  return object;
}

Value sentinel_configuration(const std::string& name, const Witness& witness, const std::vector<SentinelHook>& hooks) {
  Json webhooks = Json::array();
  for (const SentinelHook& hook : hooks) {
    Json selector = label_selector(hook.label_value);
    if (hook.also_selects) selector["matchExpressions"] = Json::array({to_expression(*hook.also_selects)});
    // A hook's name becomes a label of the server's metrics for good, so every run uses the same ones.
    webhooks.push_back({{"name", fmt::format("sentinel-{}.inforce.dev", webhooks.size())},
                        {"rules", create_rules(witness)},
                        {"objectSelector", selector},
                        {"matchConditions", only_dry_runs(hook.condition)},
                        {"clientConfig", {{"service", {{"namespace", "default"}, {"name", hook.marker}}}}},
                        {"failurePolicy", "Fail"},
                        {"sideEffects", "None"},
                        {"timeoutSeconds", 1},
                        {"admissionReviewVersions", Json::array({"v1"})}});
  }
  return to_value({{"metadata", {{"name", name}}}, {"webhooks", webhooks}});
}

Value sentinel_policy(const std::string& name, const Witness& witness, const std::string& label_value,
                      const Value& param_kind) {
  Value policy =
      to_value({{"metadata", {{"name", name}}},
                {"spec",
                 {{"failurePolicy", "Ignore"},
                  {"matchConstraints",
                   {{"resourceRules", create_rules(witness)}, {"objectSelector", label_selector(label_value)}}},
                  {"matchConditions", only_dry_runs("")}}}});
  if (param_kind.is_set()) policy.ensure("spec").set("paramKind", param_kind);
  return policy;
}

Value sentinel_validations(const std::string& marker, int round, bool has_parameters) {
  std::string message = fmt::format("'{} {} '", marker, round);
  if (has_parameters) {
    // As version_of spells it.
    message +=
        " + string(params.metadata.uid) + '@' + (has(params.metadata.generation) ? string(params.metadata.generation) "
        ": string(params.metadata.resourceVersion))";
  }
  return to_value(
      {{"list", Json::array({{{"expression", "false"}, {"messageExpression", message + " + ';'"}}})}})["list"];
}

Value sentinel_binding(const std::string& name, const Value& param_ref) {
  Value binding = to_value(
      {{"metadata", {{"name", name}}}, {"spec", {{"policyName", name}, {"validationActions", Json::array({"Warn"})}}}});
  if (param_ref.is_set()) {
    binding.ensure("spec").set("paramRef", param_ref);
    binding.ensure("spec").ensure("paramRef").set("parameterNotFoundAction", "Allow");
  }
  return binding;
}

}  // namespace inforce::admission
