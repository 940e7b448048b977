// inforce rollout wait. Unlike `status --watch` it judges no webhook and no Lease, so rights in one namespace are
// enough.
#include <algorithm>
#include <memory>

#include "areas/rollout/check/lists.h"
#include "areas/rollout/check/snapshot.h"
#include "areas/rollout/commands/commands.h"
#include "base/text.h"

namespace inforce::cli {
namespace {

using rollout::Ending;
using rollout::Snapshot;

constexpr Duration kBetweenLooks{500};

struct WaitFlags {
  RolloutFlags rollout;
  bool ends_at_a_pause = false;
  std::string timeout = "0";
  std::string since;
};

// What the pods themselves still have against a status that says that all is done; else "".
ApiResult<std::string> what_is_left(Client& client, const Snapshot& snapshot) {
  const rollout::Workload& workload = *snapshot.workload;
  if (!workload.is_observed()) return "kube-controller-manager has not yet seen the last change";
  const rollout::Roles roles(workload, snapshot.sets, "");
  const bool has_replica_sets = workload.kind == rollout::Kind::kDeployment;
  for (const rollout::Pod& pod : has_replica_sets ? TRY(list_pods(client, workload, snapshot.sets)) : snapshot.pods) {
    // One that outstays its grace period is on a node that doesn't answer.
    const bool may_run = !pod.is_leaving || pod.stopped_by > client.now();
    if (may_run && !roles.is_a_canary(pod)) return fmt::format("pod {} is still of another version", pod.meta.name);
  }
  const rollout::Count may_fail = compare_idle(workload, snapshot.sets).pods_that_may_fail;
  if (roles.available_canaries() >= rollout::fewest_available(workload.replicas, may_fail)) return "";
  return fmt::format("{} of {} are available", roles.available_canaries(), count_of(workload.replicas, "pod"));
}

class Waiter {
 public:
  Waiter(const NamedRollout& named, bool ends_at_a_pause, std::optional<Time> since)
      : named_(named), ends_at_a_pause_(ends_at_a_pause), since_(since) {}

  ApiResult<std::optional<Ending>> look() {
    const Snapshot snapshot = TRY(rollout::take_snapshot(*named_.client, named_.namespace_name, named_.name));
    if (!fingerprint_ && snapshot.workload) fingerprint_ = snapshot.workload->fingerprint;
    const rollout::Phase phase = snapshot.rollout.status.phase;
    is_in_a_release_ = phase == rollout::Phase::kProgressing;
    // One that is disabled leaves the update to Kubernetes.
    const bool is_disabled = snapshot.is_current() && phase == rollout::Phase::kDisabled && snapshot.workload;
    std::optional<Ending> ending = is_disabled ? Ending{true, snapshot.rollout.status.message}
                                               : ending_of(snapshot, fingerprint_.value_or(""), ends_at_a_pause_);
    if (!snapshot.is_ours) ending.reset();
    // Helm starts its hook only after a wait of its own, and by then the template may be another.
    if (since_ && snapshot.rollout.status.undone_at >= since_) ending = {false, "the release was undone"};
    std::string left;
    if (ending && ending->is_success && !is_in_a_release_)
      left = snapshot.workload ? TRY(what_is_left(*named_.client, snapshot)) : "its workload does not exist";
    if (ending && left.empty()) return ending;
    show(!left.empty()      ? printable(left)
         : snapshot.is_ours ? one_line(snapshot)
                            : "inforce's controller has not taken the Rollout up");
    return std::nullopt;
  }

  void show(const std::string& line) {
    if (std::exchange(shown_, line) != line) print_to_stderr(line + "\n");
  }
  [[nodiscard]] bool is_in_a_release() const { return is_in_a_release_; }
  [[nodiscard]] const std::string& shown() const { return shown_; }

 private:
  const NamedRollout& named_;
  bool ends_at_a_pause_;
  std::optional<Time> since_;
  std::optional<std::string> fingerprint_;  // of the template that it began with
  std::string shown_;
  bool is_in_a_release_ = false;
};

Result<ExitCode> run_wait(WaitFlags& flags) {
  const Duration timeout = TRY(in_context("--timeout", parse_duration(flags.timeout)));
  const auto since = parse_time(flags.since);
  if (!since && !flags.since.empty())
    return fail("--since: expected a time such as 2026-12-30T10:00:00Z, found {}", quote(flags.since));
  const NamedRollout named = TRY(flags.rollout.resolve());
  EventLoop& loop = named.client->loop();
  Alarm deadline(loop);
  Waiter waiter(named, flags.ends_at_a_pause, since);
  std::optional<Ending> ending = TRY(waiter.look());
  if (timeout > Duration(0)) deadline.set(timeout, [&] { loop.set_interrupted(true); });
  while (!ending && loop.run_for(kBetweenLooks)) {
    const auto next = waiter.look();
    if (next) {
      ending = *next;
    } else if (next.error().is_not_found()) {
      ending = {false, "the Rollout was deleted"};
    } else if (next.error().is_forbidden() || next.error().status == 401) {
      return tl::unexpected<Error>(next.error());  // as when its Helm release was uninstalled
    } else if (!loop.is_interrupted()) {
      waiter.show("warning: " + printable(next.error().message));
    }
  }
  if (!ending) ending = {false, "timed out: " + waiter.shown()};
  Value json;
  json.set("namespace", named.namespace_name);
  json.set("name", named.name);
  json.set("outcome", !ending->is_success ? "not released" : waiter.is_in_a_release() ? "paused" : "released");
  json.set("reason", ending->reason);
  TRY(print((named.format == Format::kJson
                 ? to_json(json)
                 : printable(fmt::format("rollout/{} {}: {}", named.name, json["outcome"].text, ending->reason))) +
            "\n"));
  return ending->is_success ? ExitCode::kInForce : ExitCode::kDrift;
}

}  // namespace

Action declare_rollout_wait(Flags& flags) {
  const auto own = std::make_shared<WaitFlags>();
  flags.toggle("--until-approval", own->ends_at_a_pause, "Also exit 0 once a step waits for approval");
  flags.text("--timeout", "TIME", own->timeout, "Give up after this long, and exit 1");
  flags.text("--since", "TIME", own->since, "Also exit 1 if a release was undone from this time on");
  own->rollout.declare(flags);
  return [own] { return run_wait(*own); };
}

}  // namespace inforce::cli
