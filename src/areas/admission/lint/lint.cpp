#include "areas/admission/lint/lint.h"

#include "areas/admission/checks.h"
#include "base/text.h"

namespace inforce::admission {

ObjectRef ref_to(const Rule& rule, const std::string& webhook) {
  return {.kind = std::string(kind_name(rule.id.kind)),
          .name = rule.id.name,
          .webhook = webhook,
          .labels = std::make_shared<Labels>(to_labels(rule.object["metadata"]["labels"]))};
}

void Remarks::add_with_edit(std::string_view check, Conclusion conclusion, std::string reason) const {
  add(check, std::move(conclusion), std::move(reason), fmt::format("{} edit {}", kubectl, shell_word(rule.id.text())));
}

void lint(const ClusterState& cluster, const std::string& kubectl, Report& report) {
  for (const auto& [kind, rules] : cluster.rules) {
    if (!rules) report.add({.check = kAccess, .object = {.kind = "Cluster"}, .reason = rules.error().message});
    for (const Rule& rule : cluster.all(kind)) {
      for (const Webhook& webhook : rule.webhooks)
        lint_webhook({cluster, rule, webhook.name, kubectl, report}, webhook);
      if (has_webhooks(kind) && rule.webhooks.empty())
        Remarks(cluster, rule, "", kubectl, report)
            .add_with_edit(kResources, Conclusion::warning(), "it holds no webhook, so it does nothing");
      if (kind == RuleKind::kPolicy) lint_policy({cluster, rule, "", kubectl, report});
      if (kind == RuleKind::kBinding) lint_binding({cluster, rule, "", kubectl, report});
    }
  }
  for (const LeftOver& sentinel : cluster.left_over) {
    report.add({.check = kSentinel,
                .conclusion = Conclusion::warning(),
                .object = {.kind = std::string(kind_name(sentinel.rule.kind)), .name = sentinel.rule.name},
                .reason = "a run of `inforce admission wait` left this behind; it matches no real request",
                .fix = {fmt::format("{} delete {}", kubectl, shell_word(sentinel.rule.text()))}});
  }
}

}  // namespace inforce::admission
