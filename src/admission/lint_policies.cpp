// The checks on policies and their bindings.
#include <fmt/format.h>

#include <algorithm>

#include "admission/checks.h"
#include "admission/lint.h"
#include "base/text.h"

namespace inforce::admission {
namespace {

void lint_parameters(const Remarks& remarks, const Rule& policy) {
  const std::string& kind = policy.spec()["paramKind"]["kind"].text;
  const Node& reference = remarks.rule.spec()["paramRef"];
  if (kind.empty()) return;
  if (!reference.is_set()) {
    remarks.add_with_edit(kParameters, Verdict::kWarning,
                          fmt::format("its policy takes a {}, but it has no paramRef", kind));
    return;
  }
  const auto& found = remarks.scene.parameters.at(remarks.rule.id.name);
  if (found && *found > 0) {
    remarks.add(kParameters, Verdict::kInForce, "its parameters exist");
    return;
  }
  if (!found && !found.error().is_not_found()) {
    remarks.add(kParameters, Verdict::kUnknown, found.error().message);
    return;
  }
  const std::string which = reference["name"].is_set() ? "named " + reference["name"].text
                                                       : "with labels " + Selector::of(reference["selector"]).text();
  const std::string where = reference["namespace"].is_set() ? " in namespace " + reference["namespace"].text : "";
  const bool refuses = policy.spec()["failurePolicy"].text != "Ignore" &&
                       (!found || reference["parameterNotFoundAction"].text == "Deny");
  remarks.add_with_edit(
      kParameters, Verdict::kDrift,
      fmt::format("{}, so every request that it matches {}",
                  found ? fmt::format("there is no {} {}{}", kind, which, where) : found.error().message,
                  refuses ? "is refused" : "passes unchecked"));
}

}  // namespace

void lint_policy(const Remarks& remarks) {
  const Scene& scene = remarks.scene;
  const Rule& policy = remarks.rule;
  lint_resources(remarks, policy.match);
  lint_subresources(remarks, {&policy.match});
  report_selectors(remarks, why_selectors_match_nothing(scene, policy.match));
  if (!scene.rules.at(RuleKind::kBinding)) return;
  const bool is_bound = std::ranges::any_of(scene.all(RuleKind::kBinding), [&](const Rule& binding) {
    return binding.spec()["policyName"].text == policy.id.name;
  });
  remarks.add(kBinding, is_bound ? Verdict::kInForce : Verdict::kWarning,
              is_bound ? "it has a binding" : "it has no binding, so it does nothing");
}

void lint_binding(const Remarks& remarks) {
  const Rule& binding = remarks.rule;
  const Rule* policy = remarks.scene.policy_of(binding);
  if (policy != nullptr) {
    remarks.add(kBinding, Verdict::kInForce, "its policy exists");
    lint_parameters(remarks, *policy);
  } else if (remarks.scene.rules.at(RuleKind::kPolicy)) {
    remarks.add_with_edit(
        kBinding, Verdict::kDrift,
        fmt::format("its policy {} does not exist, so it does nothing", binding.spec()["policyName"].text));
  }

  const auto actions = binding.spec()["validationActions"].texts();
  if (is_among("Deny", actions)) {
    remarks.add(kAction, Verdict::kInForce, "it denies");
  } else {
    remarks.add_with_edit(
        kAction, Verdict::kWarning,
        fmt::format("its validationActions are only {}, so what breaks the policy is stored all the same",
                    fmt::join(actions, " and ")));
  }

  // With no rules of its own, a binding takes all that its policy matches.
  Match match = binding.match;
  if (!match.rules.empty()) lint_resources(remarks, match);
  if (match.rules.empty() && policy != nullptr) match.rules = policy->match.rules;
  report_selectors(remarks, why_selectors_match_nothing(remarks.scene, match));
}

}  // namespace inforce::admission
