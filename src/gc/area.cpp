#include "gc/area.h"

#include <array>

#include "base/text.h"
#include "gc/canonical.h"
#include "gc/install.h"
#include "gc/remote.h"
#include "gc/render.h"

namespace inforce::gc {
namespace {

constexpr std::string_view kPolicySync = "gc/policy-sync";

Result<Json> status_on(const std::string& node, const Policy& policy, const CheckOptions& options) {
  if (node.empty()) return policy_status(policy, {options.root}, kOwnBinary);
  const Exited finished = TRY(run_remotely({node_named(node, &policy), options.ssh_config, kOwnBinary}, &policy,
                                           {"policy", "status", "-o", "json"}));
  Json status =
      Json::parse(finished.output.substr(std::min(finished.output.find('{'), finished.output.size())), nullptr, false);
  if (!at(status, "policySync").is_object()) return fail("`inforce gc remote {} policy status` fails", node);
  return status;
}

void judge(const std::string& node, const Policy& policy, const CheckOptions& options, Report& report) {
  Finding finding{.check = kPolicySync, .object = {.kind = "Policy", .name = policy.config_id, .node = node}};
  const auto status = status_on(node, policy, options);
  const Json sync = at(status.value_or(Json()), "policySync");
  for (const Json& drift : at(sync, "drift")) {
    const std::string type = text_of(at(drift, "type"));
    Finding one = finding;
    one.verdict = Verdict::kDrift;
    one.reason = describe_drift(drift);
    one.details = {{"type", type}};
    if (is_cured_by_install(drift))
      one.fix = gc_command_line(node, "policy install --confirm", policy.file, options.root, options.ssh_config);
    report.add(std::move(one));
  }
  if (!at(sync, "drift").empty()) return;
  const bool has_run = at(sync, "hasRun") == true;
  finding.verdict = !status ? Verdict::kUnknown : has_run ? Verdict::kInForce : Verdict::kPending;
  finding.reason = !status   ? status.error().message
                   : has_run ? "it is installed, and its last run succeeded"
                             : "it is installed, and has not run yet";
  report.add(std::move(finding));
}

}  // namespace

std::span<const CheckDescription> checks() {
  static constexpr std::array<CheckDescription, 1> kChecks{
      {{kPolicySync, "The retention policy on a host is the one in the file, and it runs.",
        "Drift: the installed config, runner or units differ from the desired ones or were edited; a drop-in overrides "
        "a unit; systemd has not loaded them; the timer is not enabled and active; or the last run failed, used other "
        "files or is overdue. The finding's `type` says which.\n"
        "Pending: it is installed and has not run yet. Unknown: the host could not be asked."}}};
  return kChecks;
}

Status check(const CheckOptions& options, Report& report) {
  if (options.policy.empty()) {
    report.add_area({"gc", false, "no policy is given with --policy"});
    return {};
  }
  const Policy policy = TRY(read_policy(options.policy));
  const bool is_local = policy.nodes.empty() || !options.root.empty();
  if (is_local) judge("", policy, options, report);
  for (const auto& [name, access] : policy.nodes) {
    if (!is_local) judge(name, policy, options, report);
  }
  report.add_area({"gc", true,
                   fmt::format("the policy {} on {}", policy.config_id,
                               is_local ? "this host" : count_of(policy.nodes.size(), "node"))});
  return {};
}

}  // namespace inforce::gc
