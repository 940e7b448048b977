#include "areas/admission/barrier/probes/pod_security_probe.h"

#include "areas/admission/barrier/probes/samples.h"
#include "areas/admission/dry_run/dry_run.h"
#include "areas/admission/rules/built_in.h"

namespace inforce::admission {
namespace {

constexpr int kMostFittings = 8;

}  // namespace

ApiResult<std::optional<Request>> PodSecurityProbe::next_request(const ProbeContext& context) {
  const Rule& rule = context.release.rules[rule_].rule;
  // That level refuses nothing, so nothing can escape it.
  const bool is_privileged = pod_security_label(rule.object, "enforce").text == "privileged";
  if (is_over_ || is_privileged || context.seen.witnessed.contains(rule_)) return std::nullopt;
  Witness pod = unsafe_pod(rule.id.name);
  Value& resources = pod.object.ensure("spec").ensure("containers").children[0].ensure("resources");
  for (const char* part : {"requests", "limits"}) resources.set(part, amounts_);
  return dry_run(pod.collection, pod.object);
}

Result<Holds> PodSecurityProbe::take(const ProbeContext& context, const Reply& reply) {
  using Cause = Refusal::Cause;
  const RuleVersion& version = context.release.rules[rule_];
  const auto hold = [&](const std::string& cause) { return Holds{{context.release.lead_for(rule_) + cause, {rule_}}}; };
  const auto refusal = refusal_in(reply.body);
  if (!refusal || refusal->passed_the_rules() || refusal->cause == Cause::kPolicyDenied) {
    return hold(
        "Pod Security lets a pod with hostPID in: the namespace or the user is exempt, or the server has no Pod "
        "Security admission");
  }
  is_over_ = is_made_by(*refusal, version.rule.id.name, version.rule);
  if (is_over_) {
    context.seen.enforced_levels.insert(rule_);
    return Holds();
  }
  if (refusal->cause == Cause::kPodSecurityDenied) return hold("the server still enforces " + refusal->rule);
  // A limit range is asked first, so the pod is made to fit it.
  if (refusal->cause == Cause::kLimitRangeDenied && ++fittings_ <= kMostFittings) {
    amounts_.set(refusal->bounds[0].resource, refusal->bounds[0].amount);
    return Holds();
  }
  const std::string cause = "a pod can't be tried there: " + refusal->describe();
  is_over_ = refusal->is_denial() || refusal->cause == Cause::kNoRight || refusal->cause == Cause::kInvalid;
  if (!is_over_) return hold(cause);
  context.seen.untried[rule_] = cause;
  return Holds();
}

}  // namespace inforce::admission
