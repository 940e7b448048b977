#include "areas/rollout/controller/controller.h"

#include <algorithm>
#include <memory>

#include "areas/rollout/api/revisions.h"
#include "base/optional.h"

namespace inforce::rollout {
namespace {

using Clock = EventLoop::Clock;

constexpr std::size_t kMostAtOnce = 16;
// The event that is waited for wakes the key sooner.
constexpr Duration kRecheck{250};
// After etcd is restored, versions start lower and the one that we wrote never comes.
constexpr std::chrono::minutes kLongestCacheLag{5};
constexpr int kQuietConflicts = 10;
// A new webhook takes a moment to be loaded.
constexpr int kQuietFailures = 3;

}  // namespace

void Controller::tell_of_unreadable(const Resource& resource, const Value& object) {
  const ObjectMeta meta = ObjectMeta::of(object);
  const std::string message = "it is set aside, as it can't be read: " + meta.trouble;
  hooks_.log("warning", fmt::format("{} {}/{}: {}", lowercase(resource.kind), meta.namespace_name, meta.name, message));
  events_.record({resource.api_version(), std::string(resource.kind), meta.namespace_name, meta.name, meta.uid,
                  std::string(name_of(Reason::kUnreadable)), message, true});
}

Controller::Controller(const Client& original, const ReleaseOptions& options, ControllerHooks hooks)
    : hooks_(std::move(hooks)),
      client_(original, original.config().endpoint),
      watching_(original, original.config().endpoint),
      events_(original, "inforce"),
      queue_(original.loop(), kMostAtOnce, [this](const std::string& key) { reconcile(key); }),
      caches_(watching_, options,
              {.on_change = [this](const std::string& key) { queue_.add(key); },
               .on_listed = [this] { queue_.set_stopped(!caches_.are_whole()); },
               .on_unreadable = [this](const Resource& resource,
                                       const Value& object) { tell_of_unreadable(resource, object); },
               .warn = [this](const std::string& text) { hooks_.log("warning", text); }}),
      sampler_(original.loop(), options.prometheuses, [this](const std::string& key) { queue_.add(key); }) {}

void Controller::rest(const std::string& key, std::optional<Time> wake_at, const Observed& observed, Time now) {
  memories_.erase(key);
  if (observed.workload && observed.workload->kind != Kind::kDeployment)
    wake_at = lesser(wake_at, next_change(*observed.workload, observed.pods, now));
  queue_.done(key, wake_at ? std::optional(*wake_at - std::chrono::floor<Duration>(std::chrono::system_clock::now()))
                           : std::nullopt);
}

void Controller::reconcile(const std::string& key) {
  if (!caches_.are_whole()) {
    queue_.set_stopped(true);
    queue_.done(key, Duration(0));
    return;
  }
  const Time now = wall_clock();
  auto seen = caches_.observe(key, now);
  Memory& memory = memories_[key];
  if (!seen || (Clock::now() <= memory.written_at + kLongestCacheLag && !caches_.show(memory.written, *seen))) {
    queue_.done(key, kRecheck);
    return;
  }
  const auto observed = std::make_shared<Observed>(std::move(*seen));
  observed->analysis.samples = sampler_.latest(key);
  observed->webhook_was_seen = observed->guard_version == memory.probed;
  Decision decision = decide(*observed, now);
  if (decision.sampling || decision.is<DoNothing>()) sampler_.want(key, decision.sampling);
  std::optional<Time> nudge_at = nudges_.due_at(key, observed->workload, now);
  if (decision.rollout == nullptr) nudge_at.reset();
  if (decision.is<DoNothing>()) {
    if (!nudge_at || now < *nudge_at) return rest(key, lesser(decision.wake_at, nudge_at), *observed, now);
    decision.action = Nudge{};
    nudges_.mark_tried(key, now);
  }

  if (decision.is<Probe>() && Clock::now() < caches_.guards().loaded_at()) {
    queue_.done(key, std::chrono::ceil<Duration>(caches_.guards().loaded_at() - Clock::now()));
    return;
  }
  // A write that keeps failing would otherwise keep its cause out of the status.
  bool tells_of_trouble = false;
  if (!memory.trouble.empty() && decision.rollout != nullptr && !decision.is<WriteStatus>()) {
    decision.status.message = std::exchange(memory.trouble, "");
    tells_of_trouble = decision.status != decision.rollout->status;
    if (tells_of_trouble) decision.action = WriteStatus{};
  }
  act(client_, decision, *observed, hooks_.may_write, [=, this](ApiResult<Written> written) {
    const bool is_stale = !written && (written.error().is_conflict() || written.error().is_not_found());
    hooks_.on_action(decision.name(), written ? "ok" : is_stale ? "conflict" : "error");
    // Labels are not worth holding a release up for.
    if (!written && !is_stale && decision.is<LabelPod>()) caches_.give_up_labels(key);
    if (is_stale) caches_.look_up_again(key);
    if (!written) {
      on_failure(key, describe(decision), written.error());
      return;
    }
    on_success(key, decision, *observed, tells_of_trouble);
    Memory& after = memories_[key];
    after = {std::move(*written), Clock::now(), decision.is<Probe>() ? observed->guard_version : after.probed,
             tells_of_trouble ? after.failures : 0};
    queue_.done(key, Duration(0));
  });
}

void Controller::on_success(const std::string& key, const Decision& decision, const Observed& observed,
                            bool told_of_trouble) {
  if (decision.is<WriteStatus>() || decision.is<NameAwaited>()) {
    announce(*decision.rollout, decision.status, told_of_trouble);
    return;
  }
  if (!decision.is<LabelPod>()) hooks_.log("info", fmt::format("{}: {}", key, describe(decision)));
  if (!decision.is<RestoreStable>()) return;
  const ObjectMeta& meta = decision.rollout->meta;
  events_.record({std::string(kApiVersion), "Rollout", meta.namespace_name, meta.name, meta.uid, "StableRestored",
                  fmt::format("the stable ReplicaSet {} was gone, and was made again", observed.workload->hold->stable),
                  true});
}

void Controller::on_failure(const std::string& key, const std::string& what, const ApiError& error) {
  Memory& memory = memories_[key];
  const bool is_stale = error.is_conflict() || error.is_not_found();
  if (++memory.failures <= kQuietConflicts && is_stale) {
    queue_.done(key, kRecheck);
    return;
  }
  hooks_.log("warning", fmt::format("{}: {}: {}", key, what, error.message));
  if (memory.failures > kQuietFailures) memory.trouble = fmt::format("{} ({}): {}", kTroubleLead, what, error.message);
  queue_.failed(key, is_stale ? memory.failures - kQuietConflicts : memory.failures);
}

void Controller::announce(const Rollout& rollout, const RolloutStatus& status, bool is_trouble) {
  const bool only_drops_a_name =
      !rollout.status.awaited.set.empty() && rollout.status.message.starts_with(status.message);
  // An analysis has new counts at each interval.
  const auto verdict_of = [](const RolloutStatus& one) {
    return one.analysis ? std::optional(one.analysis->verdict) : std::nullopt;
  };
  const bool only_counts_on =
      status.analysis && verdict_of(status) == verdict_of(rollout.status) && !is_trouble &&
      std::tie(status.reason, status.position) == std::tie(rollout.status.reason, rollout.status.position);
  if (status.message == rollout.status.message || only_drops_a_name || only_counts_on) return;
  const ObjectMeta& meta = rollout.meta;
  const bool is_warning = is_trouble || status.reason == Reason::kDeadlineExceeded ||
                          status.reason == Reason::kAnalysisFailed || status.reason == Reason::kAnalysisOverdue ||
                          status.reason == Reason::kAborted || status.reason == Reason::kNoCanary ||
                          status.reason == Reason::kStableLost || status.reason == Reason::kUnreadable ||
                          (status.phase == Phase::kInitial && status.reason != Reason::kUnprotected);
  hooks_.log(is_warning ? "warning" : "info",
             fmt::format("rollout {}/{}: {}", meta.namespace_name, meta.name, status.message));
  events_.record({std::string(kApiVersion), "Rollout", meta.namespace_name, meta.name, meta.uid,
                  std::string(is_trouble ? "WriteFailed" : name_of(status.reason)), status.message, is_warning});
}

}  // namespace inforce::rollout
