#include "rollout/controller.h"

#include <algorithm>
#include <memory>

#include "rollout/masks.h"
#include "rollout/paths.h"

namespace inforce::rollout {
namespace {

using Clock = EventLoop::Clock;
using Kind = Action::Kind;

constexpr std::size_t kMostAtOnce = 16;
// The event that is waited for wakes the key sooner.
constexpr Duration kRecheck{250};
// After etcd is restored, versions start lower and the one that we wrote never comes.
constexpr std::chrono::minutes kLongestCacheLag{5};
constexpr int kQuietConflicts = 10;
// A new webhook takes a moment to be loaded.
constexpr int kQuietFailures = 3;

template <class T>
T cut_down(const Node& object) {
  return T::read(object);
}

// A tenant may give it any number of finalizers.
template <>
Rollout cut_down(const Node& object) {
  Rollout rollout = Rollout::read(object);
  const std::vector<std::string> all = std::exchange(rollout.finalizers, {});
  for (const std::string_view name : {kFinalizer, kKruiseFinalizer}) {
    if (is_among(name, all)) rollout.finalizers.emplace_back(name);
  }
  return rollout;
}

}  // namespace

template <class T>
typename Cache<T>::Handler Controller::handler_for(std::string_view api_version, const char* kind,
                                                   const std::function<std::string(const T&)>& deployment_name) {
  return {.cut_down = &cut_down<T>,
          .key_of =
              [deployment_name](const T& object) { return object.meta.namespace_name + "/" + deployment_name(object); },
          .on_change = [this](const std::string& key) { queue_.add(key); },
          .on_listed = [this] { queue_.set_stopped(!has_whole_caches()); },
          .on_error = [this](const ApiError& error) { hooks_.log("warning", error.message); },
          .on_unreadable = [=, this](const Node& object) { tell_of_unreadable(api_version, kind, object); }};
}

void Controller::tell_of_unreadable(std::string_view api_version, const char* kind, const Node& object) {
  const Meta meta = Meta::of(object);
  const std::string message = "it is set aside, as it can't be read: " + meta.trouble;
  hooks_.log("warning", fmt::format("{} {}/{}: {}", lowercase(kind), meta.namespace_name, meta.name, message));
  events_.record({std::string(api_version), kind, meta.namespace_name, meta.name, meta.uid, std::string(kSetAside),
                  message, true});
}

Controller::Controller(const Client& original, ControllerHooks hooks)
    : hooks_(std::move(hooks)),
      client_(original, original.config().endpoint),
      watching_(original, original.config().endpoint),
      events_(original, "inforce"),
      queue_(original.loop(), kMostAtOnce, [this](const std::string& key) { reconcile(key); }),
      rollouts_(watching_, {.path = rollouts_in(""), .mask = workload_mask()},
                handler_for<Rollout>(kApiVersion, "Rollout", &Rollout::deployment)),
      deployments_(
          watching_, {.path = deployments_in(""), .mask = workload_mask()},
          handler_for<Deployment>("apps/v1", "Deployment", [](const Deployment& one) { return one.meta.name; })),
      sets_(watching_, {.path = replica_sets_in(""), .mask = workload_mask()},
            handler_for<ReplicaSet>("apps/v1", "ReplicaSet", &ReplicaSet::owner_name)),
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
      queue_.add(rollout.meta.namespace_name + "/" + rollout.deployment);
  });
}

Observed Controller::observe(const std::string& key) const {
  Observed observed{rollouts_.under(key)};
  for (Deployment& deployment : deployments_.under(key)) observed.deployment = std::move(deployment);
  if (!observed.deployment) return observed;
  observed.sets = owned_by(observed.deployment->meta.uid, sets_.under(key));
  if (!observed.rollouts.empty()) guards_.add_to(observed);
  return observed;
}

bool Controller::shows_the_last_write(const Memory& memory, const Observed& observed) const {
  const auto& [resource, version, deleted_uid] = memory.written;
  if (Clock::now() > memory.written_at + kLongestCacheLag) return true;
  if (!deleted_uid.empty())
    return std::ranges::none_of(observed.sets,
                                [&](const ReplicaSet& set) { return set.meta.uid == memory.written.deleted_uid; });
  return resource == Resource::kRollouts      ? rollouts_.has_reached(version)
         : resource == Resource::kDeployments ? deployments_.has_reached(version)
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
  Action action = next_action(*observed, now);
  if (action.kind == Kind::kWait) {
    memories_.erase(key);
    queue_.done(key, action.wake_at ? std::optional(*action.wake_at -
                                                    std::chrono::floor<Duration>(std::chrono::system_clock::now()))
                                    : std::nullopt);
    return;
  }

  if (action.kind == Kind::kProbe && Clock::now() < guards_.loaded_at()) {
    queue_.done(key, std::chrono::ceil<Duration>(guards_.loaded_at() - Clock::now()));
    return;
  }
  // A write that keeps failing would otherwise keep its cause out of the status.
  bool tells_of_trouble = false;
  if (!memory.trouble.empty() && action.rollout != nullptr && action.kind != Kind::kWriteStatus) {
    action.status.message = std::exchange(memory.trouble, "");
    tells_of_trouble = action.status != action.rollout->status;
    if (tells_of_trouble) action.kind = Kind::kWriteStatus;
  }
  act(client_, action, *observed, hooks_.may_write, [=, this](ApiResult<Written> written) {
    const bool is_stale = !written && (written.error().is_conflict() || written.error().is_not_found());
    hooks_.on_action(name_of(action.kind), written ? "ok" : is_stale ? "conflict" : "error");
    if (!written) {
      on_failure(key, describe(action), written.error());
      return;
    }
    on_success(key, action, *observed, tells_of_trouble);
    Memory& after = memories_[key];
    after = {std::move(*written), Clock::now(), action.kind == Kind::kProbe ? observed->guard_version : after.probed,
             tells_of_trouble ? after.failures : 0};
    queue_.done(key, Duration(0));
  });
}

void Controller::on_success(const std::string& key, const Action& action, const Observed& observed,
                            bool told_of_trouble) {
  if (action.kind == Kind::kWriteStatus || action.kind == Kind::kNameAwaited) {
    announce(*action.rollout, action.status, told_of_trouble);
    return;
  }
  hooks_.log("info", fmt::format("{}: {}", key, describe(action)));
  if (action.kind != Kind::kRestoreStable) return;
  const Meta& meta = action.rollout->meta;
  events_.record(
      {std::string(kApiVersion), "Rollout", meta.namespace_name, meta.name, meta.uid, "StableRestored",
       fmt::format("the stable ReplicaSet {} was gone, and was made again", observed.deployment->hold->stable), true});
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

void Controller::announce(const Rollout& rollout, const Progress& status, bool is_trouble) {
  const bool only_drops_a_name =
      !rollout.status.awaited.set.empty() && rollout.status.message.starts_with(status.message);
  if (status.message == rollout.status.message || only_drops_a_name) return;
  const Meta& meta = rollout.meta;
  const bool is_warning = is_trouble || status.reason == kDeadlineExceeded || status.reason == kAborted ||
                          status.reason == kNoCanary || status.reason == kStableLost || status.reason == kSetAside ||
                          (status.phase == Phase::kInitial && status.reason != "Unprotected");
  hooks_.log(is_warning ? "warning" : "info",
             fmt::format("rollout {}/{}: {}", meta.namespace_name, meta.name, status.message));
  events_.record({std::string(kApiVersion), "Rollout", meta.namespace_name, meta.name, meta.uid,
                  is_trouble ? "WriteFailed" : status.reason, status.message, is_warning});
}

}  // namespace inforce::rollout
