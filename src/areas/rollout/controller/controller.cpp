#include "areas/rollout/controller/controller.h"

#include <algorithm>
#include <memory>

#include "areas/rollout/api/masks.h"
#include "kube/client/api.h"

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

template <class T>
T cut_down(const Value& object) {
  return T::read(object);
}

// A tenant may give it any number of finalizers.
template <>
Rollout cut_down(const Value& object) {
  Rollout rollout = Rollout::read(object);
  const std::vector<std::string> all = std::exchange(rollout.finalizers, {});
  for (const std::string_view name : {kFinalizer, kKruiseFinalizer}) {
    if (is_among(name, all)) rollout.finalizers.emplace_back(name);
  }
  return rollout;
}

std::function<void(const ApiError&)> warning_of(const ControllerHooks& hooks) {
  return [&hooks](const ApiError& error) { hooks.log("warning", error.message); };
}

template <class T>
ListQuery all_of() {
  return {.collection = Collection(T::kResource), .mask = T::mask()};
}

}  // namespace

template <class T>
typename Cache<T>::Handler Controller::handler_for(const std::function<std::string(const T&)>& workload_name) {
  return {
      .cut_down = &cut_down<T>,
      .key_of = [workload_name](const T& object) { return object.meta.namespace_name + "/" + workload_name(object); },
      .on_change = [this](const std::string& key) { queue_.add(key); },
      .on_listed = [this] { queue_.set_stopped(!has_whole_caches()); },

      .on_unreadable = [this](const Value& object) { tell_of_unreadable(T::kResource, object); }};
}

void Controller::tell_of_unreadable(const Resource& resource, const Value& object) {
  const ObjectMeta meta = ObjectMeta::of(object);
  const std::string message = "it is set aside, as it can't be read: " + meta.trouble;
  hooks_.log("warning", fmt::format("{} {}/{}: {}", lowercase(resource.kind), meta.namespace_name, meta.name, message));
  events_.record({resource.api_version(), std::string(resource.kind), meta.namespace_name, meta.name, meta.uid,
                  std::string(name_of(Reason::kUnreadable)), message, true});
}

Controller::Controller(const Client& original, ControllerHooks hooks)
    : hooks_(std::move(hooks)),
      client_(original, original.config().endpoint),
      watching_(original, original.config().endpoint),
      events_(original, "inforce"),
      queue_(original.loop(), kMostAtOnce, [this](const std::string& key) { reconcile(key); }),
      rollouts_(watching_, all_of<Rollout>(), handler_for<Rollout>(&Rollout::workload), warning_of(hooks_)),
      deployments_(watching_, all_of<Workload>(),
                   handler_for<Workload>([](const Workload& one) { return one.meta.name; }), warning_of(hooks_)),
      sets_(watching_, all_of<PodSet>(), handler_for<PodSet>(&PodSet::owner_name), warning_of(hooks_)),
      guards_(watching_, {.on_change = [this](const std::string& namespace_name) { look_again_at(namespace_name); },
                          .on_settled =
                              [this] {
                                look_again_at("");
                                queue_.set_stopped(!has_whole_caches());
                              },
                          .warn = [this](const std::string& text) { hooks_.log("warning", text); }}) {}

void Controller::look_again_at(const std::string& namespace_name) {
  rollouts_.for_each([&](const Rollout& rollout) {
    if (namespace_name.empty() || rollout.meta.namespace_name == namespace_name)
      queue_.add(rollout.meta.namespace_name + "/" + rollout.workload);
  });
}

Observed Controller::observe(const std::string& key) const {
  Observed observed{rollouts_.under(key)};
  for (Workload& workload : deployments_.under(key)) observed.workload = std::move(workload);
  if (!observed.workload) return observed;
  observed.sets = owned_by(observed.workload->meta.uid, sets_.under(key));
  if (!observed.rollouts.empty()) guards_.add_to(observed);
  return observed;
}

bool Controller::shows_the_last_write(const Memory& memory, const Observed& observed) const {
  const auto& [resource, version, deleted_uid] = memory.written;
  if (Clock::now() > memory.written_at + kLongestCacheLag) return true;
  if (!deleted_uid.empty())
    return std::ranges::none_of(observed.sets,
                                [&](const PodSet& set) { return set.meta.uid == memory.written.deleted_uid; });
  return resource == CacheName::kRollouts      ? rollouts_.has_reached(version)
         : resource == CacheName::kDeployments ? deployments_.has_reached(version)
                                               : sets_.has_reached(version);
}

void Controller::reconcile(const std::string& key) {
  if (!has_whole_caches()) {
    queue_.set_stopped(true);
    queue_.done(key, Duration(0));
    return;
  }
  const auto observed = std::make_shared<Observed>(observe(key));
  Memory& memory = memories_[key];
  if (!shows_the_last_write(memory, *observed)) {
    queue_.done(key, kRecheck);
    return;
  }
  observed->webhook_was_seen = observed->guard_version == memory.probed;
  const Time now = wall_clock();
  Decision decision = decide(*observed, now);
  if (decision.is<DoNothing>()) {
    memories_.erase(key);
    queue_.done(key, decision.wake_at ? std::optional(*decision.wake_at -
                                                      std::chrono::floor<Duration>(std::chrono::system_clock::now()))
                                      : std::nullopt);
    return;
  }

  if (decision.is<Probe>() && Clock::now() < guards_.loaded_at()) {
    queue_.done(key, std::chrono::ceil<Duration>(guards_.loaded_at() - Clock::now()));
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
  hooks_.log("info", fmt::format("{}: {}", key, describe(decision)));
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
  if (status.message == rollout.status.message || only_drops_a_name) return;
  const ObjectMeta& meta = rollout.meta;
  const bool is_warning = is_trouble || status.reason == Reason::kDeadlineExceeded ||
                          status.reason == Reason::kAborted || status.reason == Reason::kNoCanary ||
                          status.reason == Reason::kStableLost || status.reason == Reason::kUnreadable ||
                          (status.phase == Phase::kInitial && status.reason != Reason::kUnprotected);
  hooks_.log(is_warning ? "warning" : "info",
             fmt::format("rollout {}/{}: {}", meta.namespace_name, meta.name, status.message));
  events_.record({std::string(kApiVersion), "Rollout", meta.namespace_name, meta.name, meta.uid,
                  std::string(is_trouble ? "WriteFailed" : name_of(status.reason)), status.message, is_warning});
}

}  // namespace inforce::rollout
