#include "areas/admission/lint/lint.h"

#include "areas/admission/checks.h"
#include "base/text.h"

namespace inforce::admission {
namespace {

void report_unlisted(RuleKind kind, const ApiError& error, Report& report) {
  // A role that was made for webhooks and validating policies alone still serves for those.
  if (error.is_forbidden() && (is_built_in(kind) || is_of_mutating_policy(kind))) {
    report.skip({is_built_in(kind) ? check_of_built_in(kind) : kBinding,
                 fmt::format("{} may not be listed", resource_name(kind)),
                 fmt::format("list {}", resource_name(kind))});
  } else {
    report.add({.check = kAccess, .object = {.kind = "Cluster"}, .reason = error.message});
  }
}

}  // namespace

ObjectRef ref_to(const Rule& rule, const std::string& webhook) {
  return {.kind = std::string(kind_name(rule.id.kind)),
          .namespace_name = rule.id.namespace_name,
          .name = rule.id.name,
          .webhook = webhook,
          .labels = std::make_shared<Labels>(to_labels(rule.object["metadata"]["labels"]))};
}

void Remarks::add_with_edit(std::string_view check, Conclusion conclusion, std::string reason) const {
  const std::string& place = rule.id.namespace_name;
  add(check, std::move(conclusion), std::move(reason),
      fmt::format("{}{} edit {}", kubectl, place.empty() ? "" : " -n " + name_word(place),
                  shell_word(rule.id.reference())));
}

void lint(const ClusterState& cluster, const std::string& kubectl, Report& report) {
  for (const auto& [kind, rules] : cluster.rules) {
    if (!rules) report_unlisted(kind, rules.error(), report);
    for (const Rule& rule : cluster.all(kind)) {
      for (const Webhook& webhook : rule.webhooks)
        lint_webhook({cluster, rule, webhook.name, kubectl, report}, webhook);
      if (has_webhooks(kind) && rule.webhooks.empty())
        Remarks(cluster, rule, "", kubectl, report)
            .add_with_edit(kResources, Conclusion::warning(), "it holds no webhook, so it does nothing");
      if (is_policy(kind)) lint_policy({cluster, rule, "", kubectl, report});
      if (is_binding(kind)) lint_binding({cluster, rule, "", kubectl, report});
      if (is_built_in(kind)) lint_built_in({cluster, rule, "", kubectl, report});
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
