#include "areas/rollout/commands/orders.h"

#include "areas/rollout/check/snapshot.h"
#include "kube/client/api.h"

namespace inforce::rollout {
namespace {

constexpr int kMostTries = 50;
constexpr Duration kConflictPause{100};

struct Patch {
  std::string subresource;
  Value body;
  std::string outcome;
};

Value truth(bool value) { return {.kind = Value::Kind::kBool, .text = value ? "true" : "false"}; }

Result<Patch> patch_that_gives(Order order, const Snapshot& snapshot) {
  const RolloutStatus& status = snapshot.rollout.status;
  const bool is_in_release = status.phase == Phase::kProgressing && status.reason != Reason::kCancelling;
  Patch patch;
  if (order == Order::kPause || order == Order::kResume) {
    patch.body.ensure("spec").ensure("strategy").set("paused", truth(order == Order::kPause));
    patch.outcome = order == Order::kPause       ? "paused"
                    : status.position.is_aborted ? "resumed, but it stays aborted until the template changes"
                                                 : "resumed";
    return patch;
  }
  if (!is_in_release) return fail("no release is under way: {}", one_line(snapshot));
  patch.subresource = "status";
  patch.body.ensure("metadata").set("resourceVersion", snapshot.rollout.meta.resource_version);
  if (order == Order::kAbort) {
    if (!snapshot.is_ours)
      return fail("only a release that inforce's controller runs can be aborted; restore the template instead");
    patch.body.ensure("status").ensure("inforce").set("aborted", truth(true));
    const bool stands_still = status.reason == Reason::kUnreadable || status.reason == Reason::kStableLost;
    patch.outcome = stands_still ? "aborted, but no pod can move yet: " + status.message : "aborted";
    return patch;
  }
  if (status.position.state != StepState::kPaused || status.position.is_aborted)
    return fail("no step waits for approval: {}", one_line(snapshot));
  patch.body.ensure("status").ensure("canaryStatus").set("currentStepState", std::string(name_of(StepState::kReady)));
  patch.outcome = fmt::format("approved at step {}{}", status.position.step,
                              status.reason == Reason::kPaused ? "; it goes on once it is resumed" : "");
  return patch;
}

}  // namespace

Result<std::string> steer(Client& client, const std::string& namespace_name, const std::string& name, Order order) {
  const bool needs_the_status = order == Order::kApprove || order == Order::kAbort;
  std::optional<std::pair<std::string, Count>> meant;
  for (int tries = 1; tries <= kMostTries; ++tries, client.loop().run_for(kConflictPause)) {
    const Snapshot snapshot = TRY(take_snapshot(client, namespace_name, name));
    if (needs_the_status && (!snapshot.is_current() || snapshot.rollout.status.reason == Reason::kInitializing))
      continue;
    const Position& at = snapshot.rollout.status.position;
    const std::pair place(at.revision, order == Order::kApprove ? at.step : 0);
    if (meant.value_or(place) != place) return fail("the release has moved on meanwhile: {}", one_line(snapshot));
    meant = place;
    const Patch patch = TRY(patch_that_gives(order, snapshot));
    const auto reply = Api<Rollout>(client, namespace_name)
                           .patch(name, PatchType::kMerge, to_json(patch.body),
                                  {.subresource = patch.subresource, .field_manager = kFieldManager});
    if (reply) return patch.outcome;
    if (!reply.error().is_conflict()) return tl::unexpected<Error>(reply.error());
  }
  return fail("the Rollout's status does not catch up with its last change; is the controller running?");
}

}  // namespace inforce::rollout
