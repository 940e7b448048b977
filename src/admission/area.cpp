#include "admission/area.h"

#include <algorithm>

#include "admission/lint.h"
#include "base/text.h"

namespace inforce::admission {
namespace {

Result<AreaOutcome> check_rules(const Surroundings& surroundings, Report& report) {
  const Scene scene = TRY(observe_scene(*TRY(surroundings.connect())));
  std::vector<Finding> findings = lint(scene, "kubectl" + surroundings.kubectl_flags);
  if (findings.empty()) return AreaOutcome{"admission", false, "no webhooks or admission policies"};
  for (Finding& finding : findings) report.add(std::move(finding));

  std::size_t webhooks = 0;
  std::size_t outside = 0;
  for (const RuleKind kind : {RuleKind::kValidating, RuleKind::kMutating}) {
    for (const Rule& rule : scene.all(kind)) {
      for (const Webhook& webhook : rule.webhooks) {
        ++webhooks;
        outside += !webhook.service || scene.backends.at(*webhook.service).value_or(Backend{}).is_external ? 1 : 0;
      }
    }
  }
  const std::size_t policies = scene.all(RuleKind::kPolicy).size();
  return AreaOutcome{
      "admission", true,
      fmt::format(
          "{}{}, {} {} and {}", count_of(webhooks, "webhook"),
          outside == 0 ? "" : fmt::format(" ({} with a backend outside the cluster, which is not judged)", outside),
          policies, policies == 1 ? "policy" : "policies", count_of(scene.all(RuleKind::kBinding).size(), "binding"))};
}

}  // namespace

Status check(const CheckOptions& options, const Surroundings& surroundings, Report& report) {
  AreaOutcome outcome = options.lints ? TRY(check_rules(surroundings, report)) : AreaOutcome{"admission", false};
  if (!options.audit.resources.empty()) {
    const AreaOutcome audited = TRY(audit(options.audit, surroundings, report));
    outcome.is_applicable = outcome.is_applicable || audited.is_applicable;
    outcome.note += (outcome.note.empty() ? "" : "; ") + audited.note;
  }
  report.add_area(std::move(outcome));
  return {};
}

}  // namespace inforce::admission
