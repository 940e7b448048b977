#include "admission/lint.h"

#include "admission/checks.h"
#include "base/text.h"

namespace inforce::admission {

ObjectRef ref_to(const Rule& rule, const std::string& webhook) {
  return {.kind = std::string(kind_name(rule.id.kind)),
          .name = rule.id.name,
          .webhook = webhook,
          .labels = std::make_shared<Labels>(to_labels(rule.object["metadata"]["labels"]))};
}

void Remarks::add_with_edit(std::string_view check, Verdict verdict, std::string reason) const {
  add(check, verdict, std::move(reason), fmt::format("{} edit {}", kubectl, shell_word(rule.id.text())));
}

std::vector<Finding> lint(const Scene& scene, const std::string& kubectl) {
  std::vector<Finding> findings;
  for (const auto& [kind, rules] : scene.rules) {
    if (!rules) findings.push_back({.check = kAccess, .object = {.kind = "Cluster"}, .reason = rules.error().message});
    for (const Rule& rule : scene.all(kind)) {
      for (const Webhook& webhook : rule.webhooks)
        lint_webhook({scene, rule, webhook.name, kubectl, findings}, webhook);
      if (kind == RuleKind::kPolicy) lint_policy({scene, rule, "", kubectl, findings});
      if (kind == RuleKind::kBinding) lint_binding({scene, rule, "", kubectl, findings});
    }
  }
  for (const LeftOver& sentinel : scene.left_over) {
    findings.push_back({.check = kSentinel,
                        .verdict = Verdict::kWarning,
                        .object = {.kind = std::string(kind_name(sentinel.rule.kind)), .name = sentinel.rule.name},
                        .reason = "a run of `inforce admission wait` left this behind; it matches no real request",
                        .fix = fmt::format("{} delete {}", kubectl, shell_word(sentinel.rule.text()))});
  }
  return findings;
}

}  // namespace inforce::admission
