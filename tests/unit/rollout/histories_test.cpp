// The decide function against seeded histories of scaling, slow and failing pods, stale caches and crashes.
#include <algorithm>
#include <array>
#include <random>

#include "base/text.h"
#include "rollout/built_in.h"
#include "rollout/plan.h"
#include "rollout/steps.h"
#include "support.h"

namespace inforce::rollout {
namespace {

using Kind = Action::Kind;
using Sets = std::vector<ReplicaSet>;

// Fewer are asked for under sanitizers.
const auto kHistories = parse_integer(environment("INFORCE_HISTORIES")).value_or(100'000);
constexpr int kEvents = 24;

void require(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(what);
}

Count sum(const Sets& sets, Count ReplicaSet::* field) {
  Count total = 0;
  for (const ReplicaSet& set : sets) total += set.*field;
  return total;
}

class History {
 public:
  explicit History(unsigned seed) : random_(seed + 1) {
    Strategy strategy{one_in(12), any<Amount>({{0}, {0}, {1}, {6}, {25, true}, {100, true}}),
                      any<Amount>({{0}, {0}, {1}, {3}, {10, true}, {50, true}})};
    deployment_ = {.meta = {.name = "web", .generation = 2},
                   .observed_generation = 2,
                   .replicas = any_size(),
                   .fingerprint = "new",
                   .is_managed = true,
                   .is_paused = true,
                   .strategy = strategy,
                   .hold = Hold{.id = "1", .generation = 1, .from = "old"}};
    // Perhaps the new version has run before, and perhaps another was rolled back since.
    if (one_in(3)) add_set("new", 0);
    add_set("old", deployment_.replicas);
    if (one_in(3)) add_set("bad", 0);
    rollout_ = {.finalizers = {std::string(kFinalizer)}, .spec = Spec{any_steps()}};
    see_all();
  }

  void run() {
    for (int event = 0; event < kEvents && deployment_.hold; ++event) {
      happen();
      if (one_in(2)) run_built_in();
      if (one_in(2)) seen_.deployment = deployment_;
      if (one_in(2)) seen_.rollouts[0] = rollout_;
      if (one_in(2)) see_sets();
      // It may be down, or be killed after any write.
      for (int passes = any<int>({0, 0, 1, 1, 2, 4}); passes > 0 && pass();) --passes;
      if (one_in(8)) scale_while_it_is_down();
    }
    converge();
  }

  [[nodiscard]] std::string state() const {
    const Strategy& strategy = deployment_.strategy;
    std::string text =
        fmt::format("{} replicas of {}, surge {}, unavailable {}, {}", deployment_.replicas, deployment_.fingerprint,
                    strategy.max_surge.text(), strategy.max_unavailable.text(), rollout_.status.message);
    for (const ReplicaSet& set : sets_) text += fmt::format("; {} {}/{}", set.fingerprint, set.available, set.replicas);
    return text;
  }

 private:
  bool one_in(unsigned count) { return random_() % count == 0; }
  template <class T>
  T any(std::initializer_list<T> values) {
    return std::data(values)[random_() % values.size()];
  }
  Count any_size() { return any<Count>({0, 1, 1, 2, 3, 4, 8, 12, 28}); }

  std::vector<Step> any_steps() {
    const auto pause = one_in(3) ? std::optional(std::chrono::seconds(5)) : std::nullopt;
    return any<std::vector<Step>>({{{{1, true}}, {{50, true}, pause}, {kAllPods}},
                                   {{{5}, pause}, {{99, true}}},
                                   {{{1}}, {kAllPods}, {kAllPods, pause}}});
  }

  void add_set(const std::string& fingerprint, Count replicas) {
    now_ += std::chrono::seconds(1);
    sets_.push_back({.meta = {.name = "web-" + fingerprint, .created = now_},
                     .fingerprint = fingerprint,
                     .replicas = replicas,
                     .available = replicas,
                     .desired_replicas = replicas > 0 ? replicas : any_size()});
  }

  void see_sets() {
    seen_.sets = sets_;
    sets_have_worsened_ = false;
  }
  void see_all() {
    seen_ = {{rollout_}, deployment_};
    see_sets();
  }

  void run_built_in() {
    const Count before = sum(sets_, &ReplicaSet::replicas);
    run_built_in_controller(deployment_, sets_);
    sets_have_worsened_ = sets_have_worsened_ || before != sum(sets_, &ReplicaSet::replicas);
  }

  void change_deployment() { deployment_.observed_generation = ++deployment_.meta.generation; }

  void approve() {
    if (rollout_.status.position.state == StepState::kPaused) rollout_.status.position.state = StepState::kReady;
  }

  void happen() {
    now_ += std::chrono::seconds(1);
    ReplicaSet& set = sets_[random_() % sets_.size()];
    const auto kind = random_() % 40;
    if (kind < 12) {
      deployment_.replicas = any_size();
      change_deployment();
    } else if (kind < 24) {
      for (ReplicaSet& each : sets_)
        each.available = std::min(each.replicas, each.available + any<Count>({1, 100, 100}));
    } else if (kind < 28) {
      set.available /= 2;
      sets_have_worsened_ = true;
    } else if (kind < 35) {
      approve();
    } else if (kind < 37) {
      deployment_.fingerprint = any<const char*>({"old", "new", "third", "bad"});
      change_deployment();
    } else if (kind < 38) {
      rollout_.status.position.is_aborted = true;
    } else {
      kind < 39 ? void(rollout_.spec->steps = any_steps()) : void(rollout_.spec->is_paused = !rollout_.spec->is_paused);
      ++rollout_.meta.generation;
    }
  }

  // Worked out apart from the code under test.
  static Count most_canaries(const Observed& seen) {
    const Position& at = seen.rollouts[0].status.position;
    const Count size = seen.deployment->replicas;
    if (at.is_aborted || at.state == StepState::kBefore) return 0;
    const Amount step = at.state == StepState::kCompleted ? kAllPods : at.steps.at(at.step - 1);
    if (step == kAllPods || size <= 1) return size;
    return std::min(size - 1, step.is_percent ? (step.value * size + 99) / 100 : step.value);
  }

  void check_move(const Move& move, const Sets& before, const Sets& after) const {
    const Deployment& deployment = *seen_.deployment;
    const Strategy& strategy = deployment.strategy;
    const Count size = deployment.replicas;
    const Count surge = strategy.is_recreate ? 0 : strategy.max_surge.rounded_up(size);
    const Count unavailable =
        strategy.is_recreate ? size : std::max<Count>(strategy.max_unavailable.rounded_down(size), surge == 0 ? 1 : 0);
    const Count had = move.set != nullptr ? move.set->replicas : 0;
    if (move.replicas > had) {
      const bool is_the_one_pod = had == 0 && move.replicas == 1;
      require(sum(after, &ReplicaSet::replicas) <= size + std::max<Count>(surge, is_the_one_pod ? 1 : 0),
              "maxSurge is broken");
      if (move.set == nullptr || move.set->meta.name != deployment.hold->stable) {
        require(move.set == nullptr || move.set->fingerprint == deployment.fingerprint,
                "an abandoned version is raised");
        require(move.replicas <= most_canaries(seen_), "the canary is raised above its target");
      }
    }
    const Count available = sum(after, &ReplicaSet::available);
    require(available >= std::min(sum(before, &ReplicaSet::available), size - unavailable), "maxUnavailable is broken");
    require(!move.deletes || (move.set != nullptr && move.set->meta.name != deployment.hold->stable),
            "the stable ReplicaSet is deleted");
  }

  void try_move(Move move) {
    Sets imagined = seen_.sets;
    Move there = move;
    if (move.set != nullptr) there.set = &imagined[move.set - seen_.sets.data()];
    apply(there, *seen_.deployment, now_, imagined);
    check_move(move, seen_.sets, imagined);

    const std::string name = move.set != nullptr ? move.set->meta.name : "web-" + seen_.deployment->fingerprint;
    const auto stored = std::ranges::find_if(sets_, [&](const ReplicaSet& set) { return set.meta.name == name; });
    const auto state = [](const ReplicaSet& set) {
      return std::tie(set.replicas, set.available, set.desired_replicas);
    };
    const bool conflicts =
        move.set == nullptr ? stored != sets_.end() || seen_.deployment->meta.generation != deployment_.meta.generation
                            : stored == sets_.end() || state(*stored) != state(*move.set);
    if (conflicts) return;
    const Sets before = sets_;
    there.set = move.set != nullptr ? &*stored : nullptr;
    apply(there, deployment_, now_, sets_);
    if (!sets_have_worsened_) check_move(move, before, sets_);
    see_sets();
  }

  // Returns whether there was something to do. A write is guarded, and is in the cache before the next pass.
  bool pass() {
    if (!seen_.deployment->hold) return false;
    const Action action = next_action(seen_, now_);
    const Rollout& seen = seen_.rollouts[0];
    if (action.kind == Kind::kMove) try_move(action.move);
    if (action.kind == Kind::kWriteStatus && seen.status == rollout_.status &&
        seen.meta.generation == rollout_.meta.generation) {
      rollout_.status = action.status;
      seen_.rollouts[0] = rollout_;
    }
    if (seen_.deployment->meta.generation == deployment_.meta.generation &&
        (action.kind == Kind::kChooseStable || action.kind == Kind::kHandBack)) {
      if (action.kind == Kind::kChooseStable) deployment_.hold->stable = choose_stable(deployment_, sets_)->meta.name;
      if (action.kind == Kind::kHandBack) {
        require(Workload(deployment_, seen_.sets, "").is_at(kAllPods), "it is handed back unfinished");
        deployment_.hold.reset();
      }
      change_deployment();
      seen_.deployment = deployment_;
    }
    return action.kind != Kind::kWait;
  }

  void come_to_rest(bool pods_come_up) {
    for (int passes = 0; deployment_.hold; ++passes) {
      require(passes < 400, "it never comes to rest");
      run_built_in();
      for (ReplicaSet& set : sets_) set.available = pods_come_up ? set.replicas : set.available;
      see_all();
      if (!pass()) return;
    }
  }

  [[nodiscard]] Workload workload() const { return {deployment_, sets_, deployment_.hold->stable}; }

  // From any state that we leave behind, the built-in controller must give pods to the stable version alone.
  void scale_while_it_is_down() {
    come_to_rest(false);
    if (!deployment_.hold || advance(rollout_, workload(), now_).goal == kAllPods) return;
    const Count stable = workload().stable->replicas;
    const Count others = workload().total() - stable;
    for (const Count size : {any_size(), any_size()}) {
      deployment_.replicas = size;
      change_deployment();
      run_built_in();
      require(workload().total() - workload().stable->replicas <= others, "the built-in controller raises a canary");
      require(others == 0 || workload().stable->replicas == stable,
              "the built-in controller empties the stable version");
    }
  }

  void converge() {
    rollout_.spec->is_paused = false;
    ++rollout_.meta.generation;
    for (int steps = 0; deployment_.hold; ++steps) {
      require(steps < 8, "the release never ends");
      come_to_rest(true);
      if (!deployment_.hold) return;
      const Split split =
          split_for(advance(rollout_, workload(), now_).goal, deployment_.replicas, deployment_.strategy);
      require(Split{workload().canaries(), workload().stable->replicas} == split && workload().total() == split.total(),
              "it rests at another split");
      require(split.canary <= most_canaries(seen_), "the split has too many canaries");
      approve();
      if (rollout_.status.position.is_aborted) deployment_.fingerprint += "-mended";
    }
  }

  std::minstd_rand random_;
  Time now_{std::chrono::seconds(1000)};
  Deployment deployment_;
  Sets sets_;
  Rollout rollout_;
  Observed seen_;
  bool sets_have_worsened_ = false;  // since they were last seen, and not by our doing
};

TEST(Histories, KeepTheSplitAndTheBoundsAndConverge) {
  for (unsigned seed = 0; seed < kHistories; ++seed) {
    History history(seed * 7919);
    ASSERT_NO_THROW(history.run()) << "seed " << seed << ": " << history.state();
  }
}

}  // namespace
}  // namespace inforce::rollout
