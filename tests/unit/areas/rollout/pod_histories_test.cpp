// The decide function for StatefulSets and DaemonSets, against seeded histories of scaling, slow, sick and evicted
// pods, stale caches and crashes.
#include <random>

#include "areas/rollout/api/revisions.h"
#include "areas/rollout/plan/plan.h"
#include "areas/rollout/pod_model.h"
#include "base/text.h"
#include "support.h"

namespace inforce::rollout {
namespace {

using Policy = PodModel::Policy;

void insist(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(what);
}

class PodHistory {
 public:
  PodHistory(Policy policy, unsigned seed) : random_(seed + 1), is_a_daemon_set_(policy == Policy::kDaemonSet) {
    const Kind kind = is_a_daemon_set_ ? Kind::kDaemonSet : Kind::kStatefulSet;
    model_ = {policy, any_size(), kClosedPartition, "old", "new"};
    for (Count place = 0; place < model_.size; ++place) model_.pods[place] = {"old", true};
    workload_ = {.meta = {.name = "web", .generation = 2},
                 .kind = kind,
                 .observed_generation = 1,
                 .is_managed = true,
                 .strategy = {.max_surge = {0}, .max_unavailable = {is_a_daemon_set_ && one_in(2) ? 3 : 1}},
                 .hold = Hold{.id = "1", .generation = 1, .from = "old", .was_empty = model_.size == 0, .kind = kind}};
    const auto pause = one_in(3) ? std::optional(std::chrono::seconds(5)) : std::nullopt;
    const std::vector<Step> steps = one_in(2) ? std::vector<Step>{{{1, true}}, {{50, true}, pause}, {kAllPods}}
                                              : std::vector<Step>{{{2}, pause}, {kAllPods}, {kAllPods, pause}};
    rollout_ = {.finalizers = {std::string(kFinalizer)}, .spec = Spec{steps}, .kind = kind};
    versions_ = {"old", "new"};
    see_all();
  }

  void run() {
    for (int event = 0; event < 40 && workload_.hold; ++event) {
      happen();
      if (one_in(2)) run_built_in();
      if (one_in(2)) seen_workload_ = stored_workload();
      if (one_in(2)) seen_rollout_ = rollout_;
      if (one_in(2)) seen_pods_ = model_.pods;
      for (auto passes = random_() % 4; passes > 0 && pass();) --passes;
    }
    converge();
  }

  [[nodiscard]] std::string state() const {
    std::string text = fmt::format("{} of {}, current {}, partition {}: {}", model_.size, model_.latest, model_.current,
                                   model_.partition, rollout_.status.message);
    for (const auto& [place, pod] : model_.pods)
      text += fmt::format("; {} {}{}{}", place, pod.version, pod.is_ready ? "" : " unready",
                          pod.is_terminating ? " going" : "");
    return text;
  }

 private:
  bool one_in(unsigned count) { return random_() % count == 0; }
  Count any_size() { return std::array<Count, 7>{0, 1, 2, 3, 4, 8, 12}.at(random_() % 7); }

  [[nodiscard]] Workload stored_workload() const {
    Workload workload = workload_;
    workload.replicas = model_.size;
    workload.fingerprint = model_.latest;
    workload.current_revision = model_.current;
    workload.meta.resource_version = std::to_string(workload_version_);
    if (workload.hold) workload.hold->partition = model_.partition;
    return workload;
  }

  void change_the_workload() {
    ++workload_.meta.generation;
    ++workload_version_;
  }

  void set_template(const std::string& version) {
    if (version == model_.latest) return;
    model_.latest = version;
    workload_.hold->restored.clear();
    model_.partition = kClosedPartition;
    change_the_workload();
  }

  void see_all() {
    seen_workload_ = stored_workload();
    seen_rollout_ = rollout_;
    seen_pods_ = model_.pods;
  }

  [[nodiscard]] Count live_pods_of(const std::string& version) const {
    return std::ranges::count_if(model_.pods, [&](const auto& entry) {
      return entry.second.version == version && !entry.second.is_terminating;
    });
  }

  // Worked out apart from the code under test.
  static Count most_canaries(const Position& at, Count size) {
    if (at.is_aborted || at.state == StepState::kBefore || at.steps.empty()) return 0;
    const IntOrPercent step = at.state == StepState::kCompleted ? kAllPods : at.steps.at(at.step - 1);
    if (step == kAllPods) return size;
    return std::clamp<Count>(step.is_percent ? (step.value * size + 99) / 100 : step.value, 0,
                             std::max<Count>(size - 1, 0));
  }

  void run_built_in() {
    const Count before = live_pods_of(model_.latest);
    model_.sync();
    if (!is_among(model_.latest, versions_)) versions_.push_back(model_.latest);
    if (std::exchange(workload_.observed_generation, workload_.meta.generation) != workload_.meta.generation)
      ++workload_version_;
    const Count after = live_pods_of(model_.latest);
    if (!is_a_daemon_set_ && after > before && model_.latest != model_.current && !has_grown_while_open_)
      insist(after <= allowed_, "a StatefulSet makes a canary beyond its step");
  }

  void start_pods() {
    for (auto& [place, pod] : model_.pods) {
      if (!pod.is_ready && pod.version != "broken") pod = {pod.version, true, pod.is_terminating, ++model_.serials};
    }
  }

  void approve() {
    if (rollout_.status.position.state == StepState::kPaused) rollout_.status.position.state = StepState::kReady;
  }

  void happen() {
    now_ += std::chrono::seconds(1);
    const auto kind = random_() % 40;
    const auto victim = model_.pods.find(static_cast<Count>(random_() % 4));
    if (kind < 5) {
      const Count size = any_size();
      has_grown_while_open_ = has_grown_while_open_ || (size > model_.size && model_.partition != kClosedPartition);
      model_.size = size;
      change_the_workload();
    } else if (kind < 17) {
      start_pods();
    } else if (kind < 27) {
      model_.remove_terminating();
    } else if (kind < 33) {
      approve();
    } else if (kind < 35) {
      set_template(std::array{"old", "new", "third", "broken"}.at(random_() % 4));
    } else if (kind < 36) {
      rollout_.status.position.is_aborted = true;
    } else if (victim != model_.pods.end() && kind < 38) {
      model_.terminate(victim->second);
    } else if (victim != model_.pods.end()) {
      victim->second = {victim->second.version, false, victim->second.is_terminating, ++model_.serials};
    }
  }

  [[nodiscard]] Observed observe() const {
    Observed observed{.rollouts = {seen_rollout_}, .workload = seen_workload_, .knows_pods = true};
    for (const auto& [place, pod] : seen_pods_) {
      observed.pods.push_back({.meta = {.name = fmt::format("web-{}", place)},
                               .hash = pod.version,
                               .is_leaving = pod.is_terminating,
                               .ready_since = pod.is_ready ? std::optional(Time()) : std::nullopt});
    }
    std::vector<PodSet> revisions;
    revisions.reserve(versions_.size());
    for (const std::string& version : versions_)
      revisions.push_back(
          {.meta = {.name = version}, .fingerprint = version, .hash = version, .owner_kind = workload_.kind});
    observed.sets = sets_of_revisions(seen_workload_, std::move(revisions), observed.pods, now_);
    return observed;
  }

  void try_delete(const Observed& seen, const Pod& pod) {
    const Workload& workload = *seen.workload;
    const Count available = std::ranges::count(seen.pods, true, &Pod::is_available);
    insist(!pod.is_available || workload.replicas - available < workload.strategy.max_unavailable.value,
           "maxUnavailable is broken");
    insist(!is_a_daemon_set_ || pod.hash != workload.fingerprint, "a pod is deleted that would come back the same");
    insist(is_a_daemon_set_ || !pod.is_available || workload.hold->partition == kClosedPartition,
           "a well pod is deleted while the built-in controller may delete another");
    insist(
        is_a_daemon_set_ || pod.hash != workload.hold->stable || (!pod.is_available && workload.hold->partition == 0),
        "a stable pod is deleted");
    if (is_a_daemon_set_ && workload.fingerprint != workload.hold->stable) {
      const auto stays_old = [&](const Pod& one) { return !one.is_leaving && one.hash != workload.fingerprint; };
      insist(workload.replicas - std::ranges::count_if(seen.pods, stays_old) <
                 most_canaries(seen.rollouts[0].status.position, workload.replicas) + (workload.replicas == 0 ? 1 : 0),
             "a DaemonSet is given a canary beyond its step");
    }
    const auto stored = model_.pods.find(pod.ordinal());
    if (stored == model_.pods.end() || stored->second.serial != seen_pods_.at(pod.ordinal()).serial) return;
    model_.terminate(stored->second);
    seen_pods_ = model_.pods;
  }

  void try_write_to_the_workload(const Observed& seen, const Decision& decision) {
    if (seen_workload_.meta.resource_version != std::to_string(workload_version_)) return;
    Hold& hold = *workload_.hold;
    if (const auto* setting = std::get_if<SetPartition>(&decision.action)) {
      model_.partition = setting->partition;
      const Count most = most_canaries(seen.rollouts[0].status.position, model_.size);
      // A cache that lags may hide canaries that an earlier step allowed.
      allowed_ = std::max(most, live_pods_of(model_.latest) + (has_fresh_pods() ? 0 : most));
      has_grown_while_open_ = model_.partition == 0;
      insist(model_.partition > 0 || most == model_.size, "the partition goes before the last step");
      change_the_workload();
    } else if (const auto* pinning = std::get_if<PinStable>(&decision.action)) {
      model_.current = pinning->set->hash;
    } else if (const auto* putting = std::get_if<PutStableBack>(&decision.action)) {
      set_template(putting->set->fingerprint);
      hold.restored = model_.latest;
    } else if (decision.is<ChooseStable>()) {
      const PodSet* chosen = choose_stable(*seen.workload, seen.sets);
      insist(chosen->meta.name != hold.stable, "the stable version is chosen again and again");
      hold.stable = chosen->meta.name;
      hold.later_stable = chosen->fingerprint;
    } else {
      insist(decision.is<HandBack>(), "it does what no release needs");
      insist(
          std::ranges::all_of(seen.pods, [&](const Pod& pod) { return pod.is_leaving || pod.hash == model_.latest; }),
          "it is handed back unfinished");
      workload_.hold.reset();
    }
    ++workload_version_;
    seen_workload_ = stored_workload();
  }

  [[nodiscard]] bool has_fresh_pods() const {
    const auto identity = [](const auto& entry) { return std::pair(entry.first, entry.second.serial); };
    return std::ranges::equal(seen_pods_, model_.pods, {}, identity, identity);
  }

  // Returns whether there was something to do.
  bool pass() {
    if (!seen_workload_.hold) return false;
    const Observed seen = observe();
    Decision decision = decide(seen, now_);
    if (const auto* naming = std::get_if<NameAwaited>(&decision.action))
      name_awaited(decision.status, *naming->set, "a-pod");
    if (decision.is<WriteStatus>() || decision.is<NameAwaited>()) {
      if (seen_rollout_.status == rollout_.status) seen_rollout_.status = rollout_.status = decision.status;
    } else if (const auto* deleting = std::get_if<DeletePod>(&decision.action)) {
      try_delete(seen, *deleting->pod);
    } else if (!decision.is<DoNothing>()) {
      try_write_to_the_workload(seen, decision);
    }
    return !decision.is<DoNothing>();
  }

  void come_to_rest() {
    for (int passes = 0; workload_.hold; ++passes) {
      insist(passes < 400, "it never comes to rest");
      const int serials = model_.serials;
      model_.remove_terminating();
      run_built_in();
      start_pods();
      see_all();
      if (!pass() && serials == model_.serials) return;
    }
  }

  void converge() {
    for (int steps = 0; workload_.hold; ++steps) {
      insist(steps < 12, "the release never ends");
      come_to_rest();
      if (!workload_.hold) return;
      const Position& at = rollout_.status.position;
      const Count canaries = live_pods_of(model_.latest);
      const Count declared = most_canaries(at, model_.size);
      if (live_pods_of("broken") == 0 || at.is_aborted) {
        const bool is_stable_broken = workload_.hold->stable == "broken";
        insist(is_stable_broken || (is_a_daemon_set_ ? canaries >= declared : canaries == declared),
               "it rests at another split");
        insist(is_stable_broken || is_a_daemon_set_ || canaries + live_pods_of(workload_.hold->stable) == model_.size,
               "it rests with pods of a version that was given up");
      }
      approve();
      if (at.is_aborted || model_.latest == "broken") set_template(model_.latest + "-mended");
      // Only `promote` gets past stable pods that are all down.
      if (workload_.hold->stable == "broken") return;
    }
  }

  std::minstd_rand random_;
  bool is_a_daemon_set_;
  Time now_{std::chrono::seconds(1000)};
  PodModel model_;
  Workload workload_;  // but for what the model has
  int workload_version_ = 0;
  std::vector<std::string> versions_;  // that have a revision
  Rollout rollout_;
  Workload seen_workload_;
  Rollout seen_rollout_;
  std::map<std::int64_t, PodModel::Pod> seen_pods_;
  Count allowed_ = 0;  // canaries, when the partition last moved
  bool has_grown_while_open_ = false;
};

class PodHistories : public testing::TestWithParam<Policy> {};

TEST_P(PodHistories, KeepTheSplitAndTheBoundsAndConverge) {
  const auto count = parse_integer(environment("INFORCE_HISTORIES")).value_or(100'000) / 20;
  for (unsigned seed = 0; seed < count; ++seed) {
    PodHistory history(GetParam(), seed * 7919);
    ASSERT_NO_THROW(history.run()) << "seed " << seed << ": " << history.state();
  }
}

INSTANTIATE_TEST_SUITE_P(Each, PodHistories,
                         testing::Values(Policy::kOrderedReady, Policy::kParallel, Policy::kDaemonSet));

}  // namespace
}  // namespace inforce::rollout
