#include "gc/area.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "gc/canonical.h"
#include "gc/install.h"
#include "gc/remote.h"
#include "gc/render.h"
#include "gc/sync.h"

namespace inforce::gc {
namespace {

constexpr std::string_view kPolicySync = "gc/policy-sync";

// Where no timer says when it is due.
constexpr std::chrono::days kLongestWaitForARun{1};

Result<RemoteStatus> status_on(const std::string& node, const Policy& policy, const CheckOptions& options) {
  if (node.empty()) return RemoteStatus{at(TRY(policy_status(policy, {options.root}, kOwnBinary)), "policySync")};
  return remote_policy_status({node_named(node, &policy), options.ssh_config, kOwnBinary}, policy);
}

Wait wait_for_first_run(const Json& sync) {
  const auto installed = parse_time(text_of(at(at(sync, "installed"), "installedAt")));
  const auto due = parse_time(text_of(at(sync, "nextRun")));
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
  const Json& sync = status->policy_sync;
  const auto add = [&](Conclusion conclusion, const Json& entry, std::string fix) {
    report.add({.check = kPolicySync,
                .conclusion = std::move(conclusion),
                .object = object,
                .reason = describe_drift(entry),
                .fix = std::move(fix),
                .details = {{"type", text_of(at(entry, "type"))}}});
  };
  const std::string install =
      gc_command_line(node, "policy install --confirm", policy.file, options.root, options.ssh_config);
  for (const Json& drift : at(sync, "drift"))
    add(Conclusion::drift(evidence), drift, is_cured_by_install(drift) ? install : "");
  for (const Json& warning : at(sync, "warnings")) add(Conclusion::warning(evidence), warning, "");
  if (!status->why_its_own.empty())
    report.skip(
        {kPolicySync, "whether the installed runner is this version of inforce: " + status->why_its_own, "", object});
  if (at(sync, "systemdExamined") == false)
    report.skip({kPolicySync, "under --root, systemd is not asked whether the timer runs", "", object});
  if (!at(sync, "drift").empty() || !at(sync, "warnings").empty()) return;

  const bool has_run = at(sync, "hasRun") == true;
  report.add(
      {.check = kPolicySync,
       .conclusion = has_run ? Conclusion::in_force(evidence) : Conclusion::pending(wait_for_first_run(sync), evidence),
       .object = object,
       .reason = has_run ? "it is installed, and its last run succeeded" : "it is installed, and has not run yet"});
}

}  // namespace

std::span<const CheckDescription> checks() {
  static constexpr std::array<CheckDescription, 1> kChecks{
      {{kPolicySync, Basis::kMeasured,
        "The retention policy on a host is the one in the file, it runs, and what it deletes goes.",
        "That its rules cover all that piles up.",
        "Drift: the installed config, runner or units differ from the desired ones or were edited; a drop-in overrides "
        "a unit; systemd has not loaded them; the timer is not enabled and active; or the last run failed, used other "
        "files or is overdue; or a finalizer still holds what an earlier run deleted. The finding's `type` says "
        "which.\n"
        "Warning: the last run fell short, as when a finalizer held what it had just deleted, a rule matches nothing "
        "or removes nothing, or a backlog is left.\n"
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
