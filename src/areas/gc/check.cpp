#include "areas/gc/check.h"

#include <algorithm>

#include "areas/gc/checks.h"
#include "areas/gc/commands/render.h"
#include "areas/gc/host/install.h"
#include "areas/gc/host/remote.h"
#include "areas/gc/host/sync.h"
#include "areas/gc/policy/canonical.h"
#include "base/text.h"

namespace inforce::gc {
namespace {

// Where no timer says when it is due.
constexpr std::chrono::days kLongestWaitForARun{1};

Result<RemoteStatus> status_on(const std::string& node, const Policy& policy, const CheckOptions& options) {
  if (node.empty()) return RemoteStatus{TRY(policy_status(policy, {options.root}, kOwnBinary))};
  return remote_policy_status({node_named(node, &policy), options.ssh_config, kOwnBinary}, policy);
}

Wait wait_for_first_run(const PolicySync& sync) {
  const auto installed = sync.installed ? std::optional(sync.installed->installed_at) : std::nullopt;
  const auto& due = sync.next_run;
  const Time now = wall_clock();
  // If it were late, that would be drift by now; so one that was due is running.
  return {installed, installed && due ? std::max(*due, now) + kLatenessAllowed - *installed : kLongestWaitForARun, now};
}

void judge(const std::string& node, const Policy& policy, const CheckOptions& options, Report& report) {
  const ObjectRef object{.kind = "Policy", .name = policy.config_id, .node = node};
  const Evidence evidence{Basis::kMeasured, "the host's installed files, its systemd and its job records"};
  const auto status = status_on(node, policy, options);
  if (!status) {
    report.add({.check = kPolicySync, .object = object, .reason = status.error().message});
    return;
  }
  const PolicySync& sync = status->policy_sync;
  const auto add = [&](Conclusion conclusion, const Difference& entry, std::string fix) {
    report.add({.check = kPolicySync,
                .conclusion = std::move(conclusion),
                .object = object,
                .reason = describe_drift(entry),
                .fix = {std::move(fix)},
                .details = {{"type", entry.type}}});
  };
  const std::string install =
      gc_command_line(node, "policy install --confirm", policy.file, options.root, options.ssh_config);
  for (const Difference& drift : sync.drift)
    add(Conclusion::drift(evidence), drift, is_cured_by_install(drift) ? install : "");
  for (const Difference& warning : sync.warnings) add(Conclusion::warning(evidence), warning, "");
  if (!status->why_its_own.empty())
    report.skip(
        {kPolicySync, "whether the installed runner is this version of inforce: " + status->why_its_own, "", object});
  if (!sync.was_systemd_examined.value_or(true))
    report.skip({kPolicySync, "under --root, systemd is not asked whether the timer runs", "", object});
  if (!sync.drift.empty() || !sync.warnings.empty()) return;

  const bool has_run = sync.has_run;
  report.add(
      {.check = kPolicySync,
       .conclusion = has_run ? Conclusion::in_force(evidence) : Conclusion::pending(wait_for_first_run(sync), evidence),
       .object = object,
       .reason = has_run ? "it is installed, and its last run succeeded" : "it is installed, and has not run yet"});
}

}  // namespace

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
