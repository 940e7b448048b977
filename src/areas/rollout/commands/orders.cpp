#include "areas/rollout/commands/orders.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "areas/rollout/check/lists.h"
#include "areas/rollout/check/snapshot.h"
#include "areas/rollout/controller/writes.h"
#include "base/document/json_text.h"

namespace inforce::rollout {
namespace {

using Json = nlohmann::json;

constexpr int kMostTries = 50;
constexpr Duration kConflictPause{100};

struct Write {
  std::optional<Request> request;
  Outcome outcome;
};

Version version_of(const Value& object, const PodSet& set) {
  Version version{set.revision};
  for (const Value& container : template_of(object)["spec"]["containers"].children)
    version.images.push_back(container["image"].text);
  return version;
}

// Each function gives the one write that carries its order out.
class Orders {
 public:
  Orders(const cli::NamedRollout& named, const Snapshot& snapshot)
      : named_(named), snapshot_(snapshot), status_(snapshot.rollout.status), at_(status_.position) {}

  [[nodiscard]] Result<Write> set_paused(bool is_paused) const {
    const Json patch{{"spec", {{"strategy", {{"paused", is_paused}}}}}};
    const char* resumed = at_.is_aborted ? "resumed, but it stays aborted until the template changes" : "resumed";
    return Write{patch_rollout(patch, ""), {is_paused ? "paused" : resumed}};
  }

  [[nodiscard]] Result<Write> approve(bool is_forced) const {
    TRY(require_a_release());
    const bool is_overruled =
        is_forced && at_.state == StepState::kUpgrade && (has_sick_canaries() || status_.analysis);
    if (!is_forced && !at_.is_aborted && status_.analysis && !status_.analysis->lets_it_go_on())
      return fail("its analysis has not passed, and only --force widens such a release: {}", one_line(snapshot_));
    if (!is_forced && !at_.is_aborted && has_sick_canaries())
      return fail("its canaries are not healthy, and only --force widens such a release: {}", one_line(snapshot_));
    if ((at_.state != StepState::kPaused && !is_overruled) || at_.is_aborted)
      return fail("no step waits for approval: {}", one_line(snapshot_));
    return Write{patch_status({{"canaryStatus", {{"currentStepState", name_of(StepState::kReady)}}}}),
                 {fmt::format("approved at step {}{}", at_.step, once_resumed())}};
  }

  [[nodiscard]] Result<Write> promote() const {
    if (was_put_back() && is_among(status_.put_back->revision, status_.history)) return bring_it_back("promoted");
    if (was_put_back()) return fail("the abort has taken that template away; first run `{}`", command("retry"));
    TRY(require_our_release("promoted"));
    if (status_.reason == Reason::kPaused || at_.steps.empty() ||
        (snapshot_.rollout.spec && snapshot_.rollout.spec->is_paused))
      return fail("the release is paused, and must be resumed first: {}", one_line(snapshot_));
    Write write{go_to(std::ssize(at_.steps), StepState::kCompleted), {"promoted"}};
    if ((at_.state == StepState::kPaused && has_sick_canaries()) || !status_.abort_cause.empty() ||
        status_.reason == Reason::kAnalysisFailed)
      write.outcome.warning = "this version's canaries are not healthy; `" + command("abort") + "` stops it";
    return write;
  }

  [[nodiscard]] Result<Write> abort() const {
    TRY(require_our_release("aborted"));
    Write write{patch_status({{"inforce", {{"aborted", true}}}}), {"aborted"}};
    if (status_.reason == Reason::kUnreadable || status_.reason == Reason::kStableLost) {
      write.outcome.text = "aborted, but no pod can move yet: " + status_.message;
      return write;
    }
    if (const PodSet* set = stable()) write.outcome.version = version_of(TRY(read(*set)), *set);
    if (at_.is_a_return)
      write.outcome.warning =
          "that is the version that this release was rolling back from; to finish the rollback instead, run `" +
          command("promote") + "`";
    return write;
  }

  [[nodiscard]] Result<Write> retry() const {
    if (was_put_back()) return bring_it_back("started again");
    TRY(require_our_release("started again"));
    if (!at_.is_aborted) return fail("the release is not aborted: {}", one_line(snapshot_));
    return Write{go_to(1, StepState::kBefore), {"started again" + once_resumed()}};
  }

  [[nodiscard]] Result<Write> undo(std::optional<Count> revision) const {
    if (!snapshot_.is_ours || !snapshot_.workload || !snapshot_.workload->is_managed ||
        status_.phase == Phase::kInitial)
      return fail("only a Rollout that inforce's controller has in force can be undone: {}", one_line(snapshot_));
    const PodSet& set = *TRY(revision ? earlier_stable(*revision) : last_stable());
    if (set.fingerprint == snapshot_.workload->fingerprint)
      return fail("revision {} is the template already; `{}` skips any steps that are left", set.revision,
                  command("promote"));
    const Value version = TRY(read(set));
    return Write{TRY(restore_template(*snapshot_.workload, version, kFieldManager)),
                 {"undone" + (&set == stable() ? "" : once_resumed()), version_of(version, set),
                  snapshot_.workload->helm_release.empty()
                      ? ""
                      : "Helm doesn't know of this, and its next upgrade brings its own template back"}};
  }

  [[nodiscard]] Result<Write> dismiss() const {
    if (!status_.put_back) return Write{std::nullopt, {"has no abort to dismiss"}};
    return Write{patch_status({{"inforce", {{"putBack", nullptr}}}}), {"dismissed its abort"}};
  }

 private:
  [[nodiscard]] Status require_a_release() const {
    if (status_.phase == Phase::kProgressing && status_.reason != Reason::kCancelling) return {};
    return fail("no release is under way: {}", one_line(snapshot_));
  }

  [[nodiscard]] Status require_our_release(std::string_view done) const {
    TRY(require_a_release());
    if (snapshot_.is_ours) return {};
    return fail("only a release that inforce's controller runs can be {}; restore the template instead", done);
  }

  [[nodiscard]] bool was_put_back() const {
    return status_.put_back && snapshot_.workload && snapshot_.workload->fingerprint == status_.put_back->stable;
  }

  // It takes the steps again, unless it has been stable before.
  [[nodiscard]] Result<Write> bring_it_back(std::string outcome) const {
    const auto set = std::ranges::find(snapshot_.sets, status_.put_back->revision, &PodSet::fingerprint);
    if (set == snapshot_.sets.end()) return fail("the aborted template has left the history; apply it again");
    return Write{TRY(restore_template(*snapshot_.workload, TRY(read(*set)), kFieldManager)), {std::move(outcome)}};
  }

  [[nodiscard]] bool has_sick_canaries() const {
    const auto& now = snapshot_.comparison;
    return now && now->available_canaries < fewest_available(now->canaries.declared, now->canaries_that_may_fail);
  }

  [[nodiscard]] std::string once_resumed() const {
    const bool is_paused =
        status_.reason == Reason::kPaused || (snapshot_.rollout.spec && snapshot_.rollout.spec->is_paused);
    return is_paused ? "; it goes on once it is resumed" : "";
  }

  [[nodiscard]] std::string command(std::string_view order) const {
    return fmt::format("inforce{} rollout {} -n {} {}", named_.kubectl_flags, order, name_word(named_.namespace_name),
                       name_word(named_.name));
  }

  // Of the release that is under way.
  [[nodiscard]] const PodSet* stable() const {
    const auto& workload = snapshot_.workload;
    return workload && workload->hold ? Roles(*workload, snapshot_.sets, workload->hold->stable).stable : nullptr;
  }

  [[nodiscard]] Result<const PodSet*> last_stable() const {
    if (const PodSet* set = stable()) return set;
    const bool had_a_canary = status_.released == snapshot_.workload->fingerprint;
    const std::string& wanted = !had_a_canary || status_.history.empty() ? status_.released : status_.history.front();
    const auto set = std::ranges::find(snapshot_.sets, wanted, &PodSet::fingerprint);
    if (wanted.empty() || wanted == snapshot_.workload->fingerprint)
      return fail("no earlier version is known to have been stable");
    if (set != snapshot_.sets.end()) return &*set;
    return fail("the version that was stable before has left the history; {}", stable_revisions());
  }

  [[nodiscard]] bool was_stable(const PodSet& set) const {
    return !set.fingerprint.empty() &&
           (set.fingerprint == status_.released || is_among(set.fingerprint, status_.history) ||
            is_among(set.fingerprint, status_.left));
  }

  [[nodiscard]] std::string stable_revisions() const {
    std::vector<Count> numbers;
    for (const PodSet& set : snapshot_.sets) {
      if (was_stable(set)) numbers.push_back(set.revision);
    }
    std::ranges::sort(numbers);
    return numbers.empty() ? "none is" : fmt::format("the revisions that were stable are {}", fmt::join(numbers, ", "));
  }

  [[nodiscard]] Result<const PodSet*> earlier_stable(Count revision) const {
    const auto set = std::ranges::find(snapshot_.sets, revision, &PodSet::revision);
    if (set != snapshot_.sets.end() && was_stable(*set)) return &*set;
    return fail("--to-revision: {} is not known to have been stable; {}", revision, stable_revisions());
  }

  [[nodiscard]] Result<Value> read(const PodSet& set) const {
    Value version = TRY(read_version(*named_.client, *snapshot_.workload, set.meta.name));
    if (!version.is_set()) return fail("{} was deleted just now", set.meta.name);
    return version;
  }

  [[nodiscard]] Request patch_rollout(const Json& patch, std::string_view subresource) const {
    return collection_of(snapshot_.rollout)
        .patch(named_.name, PatchType::kMerge, compact(patch),
               {.subresource = subresource, .field_manager = kFieldManager});
  }

  [[nodiscard]] Request patch_status(const Json& status) const {
    return patch_rollout(
        {{"metadata", {{"resourceVersion", snapshot_.rollout.meta.resource_version}}}, {"status", status}}, "status");
  }

  // The deadline starts anew.
  [[nodiscard]] Request go_to(Count step, StepState state) const {
    const Json where{{"currentStepIndex", step},
                     {"currentStepState", name_of(state)},
                     {"nextStepIndex", -1},
                     {"lastUpdateTime", format_time(named_.client->now())}};
    Json own{{"aborted", false}, {"mostAvailable", 0}, {"analysis", nullptr}};
    if (status_.traffic) own["traffic"] = {{"inForce", false}};
    return patch_status({{"canaryStatus", where}, {"inforce", own}});
  }

  const cli::NamedRollout& named_;
  const Snapshot& snapshot_;
  const RolloutStatus& status_;
  const Position& at_;
};

Result<Write> write_for(const Orders& orders, Order order, const OrderOptions& options) {
  switch (order) {
    case Order::kApprove:
      return orders.approve(options.is_forced);
    case Order::kPromote:
      return orders.promote();
    case Order::kAbort:
      return orders.abort();
    case Order::kRetry:
      return orders.retry();
    case Order::kUndo:
      return orders.undo(options.to_revision);
    case Order::kDismiss:
      return orders.dismiss();
    default:
      return orders.set_paused(order == Order::kPause);
  }
}

}  // namespace

std::string Version::text() const { return fmt::format("revision {} ({})", revision, fmt::join(images, ", ")); }

Result<Outcome> steer(const cli::NamedRollout& named, Order order, const OrderOptions& options) {
  Client& client = *named.client;
  const bool needs_the_status = order != Order::kPause && order != Order::kResume;
  std::optional<std::pair<std::string, Count>> meant;
  for (int tries = 1; tries <= kMostTries; ++tries, client.loop().run_for(kConflictPause)) {
    const Snapshot snapshot = TRY(take_snapshot(client, named.namespace_name, named.name));
    const RolloutStatus& status = snapshot.rollout.status;
    const bool is_putting_back = status.put_back && !status.put_back->was_reapplied && status.position.is_aborted &&
                                 status.reason == Reason::kAborted && order != Order::kAbort;
    if (needs_the_status && (!snapshot.is_current() || status.reason == Reason::kInitializing || is_putting_back))
      continue;
    const std::pair place(status.position.revision, order == Order::kApprove ? status.position.step : 0);
    if (meant.value_or(place) != place) return fail("the release has moved on meanwhile: {}", one_line(snapshot));
    meant = place;
    const Write write = TRY(write_for(Orders(named, snapshot), order, options));
    if (!write.request) return write.outcome;
    const auto reply = client.fetch(*write.request);
    if (reply) return write.outcome;
    if (!reply.error().is_conflict()) return tl::unexpected<Error>(reply.error());
  }
  return fail("the Rollout's status does not catch up with its last change; is the controller running?");
}

}  // namespace inforce::rollout
