#include "areas/admission/barrier/probes/sentinel_manifests.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "areas/admission/sentinels/marks.h"
#include "base/document/json_tree.h"

namespace inforce::admission {
namespace {

using Json = nlohmann::json;

Json create_rules(Carriers carriers) {
  Json rules = Json::array();
  for (const Witness& carrier : carriers) {
    const ApiResource& resource = carrier.write.resource;
    const Json rule{{"apiGroups", Json::array({resource.group})},
                    {"apiVersions", Json::array({resource.version})},
                    {"resources", Json::array({resource.name})},
                    {"operations", Json::array({"CREATE"})}};
    if (std::ranges::find(rules, rule) == rules.end()) rules.push_back(rule);
  }
  return rules;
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

// A hook's name becomes a label of the server's metrics for good, so every run uses the same ones.
Json hook_without_backend(std::size_t number, Carriers carriers, const Json& selector, const std::string& marker) {
  return {{"name", fmt::format("sentinel-{}.inforce.dev", number)},
          {"rules", create_rules(carriers)},
          {"objectSelector", selector},
          {"clientConfig", {{"service", {{"namespace", "default"}, {"name", marker}}}}},
          {"failurePolicy", "Fail"},
          {"sideEffects", "None"},
          {"timeoutSeconds", 1},
          {"admissionReviewVersions", Json::array({"v1"})}};
}

}  // namespace

Value labelled(const Witness& carrier, const std::string& label_value) {
  Value object = carrier.object;
  object.ensure("metadata").ensure("labels").set(kSentinelLabel, label_value);
  return object;
}

Value sentinel_configuration(const std::string& name, Carriers carriers, const std::vector<SentinelHook>& hooks) {
  Json webhooks = Json::array();
  for (const SentinelHook& hook : hooks) {
    Json selector = label_selector(hook.label_value);
    if (hook.also_selects) selector["matchExpressions"] = Json::array({to_expression(*hook.also_selects)});
    webhooks.push_back(hook_without_backend(webhooks.size(), carriers, selector, hook.marker));
    webhooks.back()["matchConditions"] = only_dry_runs(hook.condition);
  }
  return to_value({{"metadata", {{"name", name}}}, {"webhooks", webhooks}});
}

Value twin_of(const Value& original, const std::string& name, const Witness& carrier, const std::string& label_value) {
  Json selector = label_selector(label_value);
  selector["matchLabels"][name] = "";
  Value twin = to_value({{"name", name},
                         {"rules", create_rules({&carrier, 1})},
                         {"objectSelector", selector},
                         {"failurePolicy", "Fail"}});
  for (const char* field : {"clientConfig", "sideEffects", "timeoutSeconds", "admissionReviewVersions"})
    twin.set(field, original[field]);
  return twin;
}

Value last_hook(Carriers carriers, const std::string& label_value, const std::string& marker) {
  return to_value(hook_without_backend(0, carriers, label_selector(label_value), marker));
}

Value sentinel_policy_part(RuleKind kind, const std::string& marker, int round, bool has_parameters) {
  const std::string words = fmt::format(
      "'{} {} ' + {} + ';'", marker, round,
      has_parameters ? "string(params.metadata.uid) + ' ' + string(params.metadata.resourceVersion)" : "' '");
  if (!mutates(kind))
    return to_value({{"validations", Json::array({{{"expression", "false"}, {"messageExpression", words}}})}});
  return to_value({{"matchConditions", only_dry_runs(fmt::format("{{'': true}}[': ' + {}]", words))}});
}

Value sentinel_policy(RuleKind kind, const std::string& name, Carriers carriers, const std::string& label_value,
                      const Value& param_kind, const Value& part) {
  Json spec = to_tree(part);
  spec["failurePolicy"] = mutates(kind) ? "Fail" : "Ignore";
  spec["matchConstraints"] = {{"resourceRules", create_rules(carriers)},
                              {"objectSelector", label_selector(label_value)}};
  if (mutates(kind)) {
    spec["reinvocationPolicy"] = "Never";
    spec["mutations"] =
        Json::array({{{"patchType", "ApplyConfiguration"}, {"applyConfiguration", {{"expression", "Object{}"}}}}});
  } else {
    spec["matchConditions"] = only_dry_runs("");
  }
  if (param_kind.is_set()) spec["paramKind"] = to_tree(param_kind);
  return to_value({{"metadata", {{"name", name}}}, {"spec", spec}});
}

Value sentinel_binding(RuleKind kind, const std::string& name, const Value& param_ref) {
  Json spec{{"policyName", name}};
  if (!mutates(kind)) spec["validationActions"] = Json::array({"Warn"});
  if (param_ref.is_set()) {
    spec["paramRef"] = to_tree(param_ref);
    spec["paramRef"]["parameterNotFoundAction"] = "Allow";
  }
  return to_value({{"metadata", {{"name", name}}}, {"spec", spec}});
}

}  // namespace inforce::admission
