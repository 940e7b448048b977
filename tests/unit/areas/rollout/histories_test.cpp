// The decide function against seeded histories of scaling, slow and sick pods, stale caches, crashes, deleted
// ReplicaSets and restores from a backup.
#include <algorithm>
#include <array>
#include <map>
#include <random>

#include "areas/rollout/plan/plan.h"
#include "areas/rollout/plan/steps.h"
#include "areas/rollout/workloads/built_in.h"
#include "areas/rollout/workloads/deployment.h"
#include "areas/rollout/workloads/fence.h"
#include "base/text.h"
#include "support.h"

namespace inforce::rollout {
namespace {

using Sets = std::vector<PodSet>;

// Fewer are asked for under sanitizers.
const auto kHistories = parse_integer(environment("INFORCE_HISTORIES")).value_or(100'000);
constexpr int kEvents = 24;

void require(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(what);
}

Count sum(const Sets& sets, Count PodSet::* field) {
  Count total = 0;
  for (const PodSet& set : sets) total += set.*field;
  return total;
}

class History {
 public:
  explicit History(unsigned seed) : random_(seed + 1) {
    Strategy strategy{one_in(12), any<IntOrPercent>({{0}, {0}, {1}, {6}, {25, true}, {100, true}}),
                      any<IntOrPercent>({{0}, {0}, {1}, {3}, {10, true}, {50, true}})};
    workload_ = {.meta = {.name = "web", .generation = 2},
                 .observed_generation = 2,
                 .replicas = any_size(),
                 .fingerprint = "new",
                 .is_managed = true,
                 .is_paused = true,
                 .strategy = strategy,
                 .hold = Hold{.id = "1", .generation = 1, .from = "old"}};
    // Perhaps the new version has run before, and perhaps another was rolled back since.
    if (one_in(3)) add_set("new", 0);
    add_set("old", workload_.replicas);
    if (one_in(3)) add_set("bad", 0);
    rollout_ = {.finalizers = {std::string(kFinalizer)}, .spec = Spec{any_steps()}};
    rollout_.spec->is_extra = one_in(4);
    if (rollout_.spec->is_extra && one_in(2)) rollout_.spec->patch.labels = {{"track", "canary"}};
    see_all();
  }

  void run() {
    if (one_in(6)) begin_at_zero_with_no_leader();
    for (int event = 0; event < kEvents && workload_.hold; ++event) {
      happen();
      if (one_in(2)) run_built_in();
      if (one_in(2)) seen_.workload = workload_;
      if (one_in(2)) seen_.rollouts[0] = rollout_;
      if (one_in(2)) see_sets();
      // It may be down, or be killed after any write.
      for (int passes = any<int>({0, 0, 1, 1, 2, 4}); passes > 0 && pass();) --passes;
      if (one_in(8)) scale_while_it_is_down();
      if (one_in(30)) lose_the_stable_set_while_it_is_down();
      if (one_in(60)) restore_from_a_backup();
    }
    converge();
  }

  [[nodiscard]] std::string state() const {
    const Strategy& strategy = workload_.strategy;
    std::string text =
        fmt::format("{} replicas of {}, surge {}, unavailable {}, {}", workload_.replicas, workload_.fingerprint,
                    strategy.max_surge.text(), strategy.max_unavailable.text(), rollout_.status.message);
    for (const PodSet& set : sets_)
      text += fmt::format("; {} {}/{}{}", set.fingerprint, set.available, set.replicas, set.is_fenced ? " fenced" : "");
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
    seen_ = {{rollout_}, workload_};
    see_sets();
  }

  void run_built_in() {
    const Count before = sum(sets_, &PodSet::replicas);
    const Sets earlier = sets_;
    run_built_in_controller(workload_, sets_);
    forget_sick_pods_that_went(earlier);
    sets_have_worsened_ = sets_have_worsened_ || before != sum(sets_, &PodSet::replicas);
  }

  // A ReplicaSet gives up its unready pods first.
  void forget_sick_pods_that_went(const Sets& before) {
    for (const PodSet& set : before) {
      const auto now = std::ranges::find(sets_, set.fingerprint, &PodSet::fingerprint);
      const Count gone = std::max<Count>(set.replicas - (now == sets_.end() ? 0 : now->replicas), 0);
      sick_[set.fingerprint] = std::max<Count>(sick_[set.fingerprint] - gone, 0);
    }
  }

  void start_pods(PodSet& set, Count count) {
    const Count well = set.fingerprint == broken_ ? 0 : set.replicas - sick_[set.fingerprint];
    set.available = std::max(set.available, std::min(well, set.available + count));
  }

  void sicken_stable_pods() {
    const auto set = std::ranges::find(sets_, "old", &PodSet::fingerprint);
    if (set == sets_.end()) return;
    const Count count = std::min(set->available, any<Count>({1, 1, 2, 100}));
    set->available -= count;
    sick_["old"] += count;
    if (set->available == 0 && one_in(2)) broken_ = "old";
    sets_have_worsened_ = true;
  }

  void lose_the_stable_set() {
    const auto set = std::ranges::find(sets_, workload_.hold->stable, [](auto& one) { return one.meta.name; });
    if (set == sets_.end()) return;
    sick_.erase(set->fingerprint);
    set->replicas = set->available = 0;
    if (one_in(2)) sets_.erase(set);
    sets_have_worsened_ = true;
  }

  void change_deployment() { workload_.observed_generation = ++workload_.meta.generation; }

  void approve() {
    if (rollout_.status.position.state == StepState::kPaused) rollout_.status.position.state = StepState::kReady;
  }

  void happen() {
    now_ += std::chrono::seconds(1);
    const auto kind = random_() % 43;
    if (kind >= 41) {
      sicken_stable_pods();
    } else if (kind == 40) {
      lose_the_stable_set();
    } else if (kind < 12 || sets_.empty()) {
      workload_.replicas = any_size();
      change_deployment();
    } else if (kind < 24) {
      for (PodSet& set : sets_) start_pods(set, any<Count>({1, 100, 100}));
    } else if (kind < 28) {
      sets_[random_() % sets_.size()].available /= 2;
      sets_have_worsened_ = true;
    } else if (kind < 35) {
      approve();
    } else if (kind < 37) {
      workload_.fingerprint = any<const char*>({"old", "new", "third", "bad"});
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
    const Count size = seen.workload->replicas;
    if (at.is_aborted || at.state == StepState::kBefore) return 0;
    const IntOrPercent step = at.state == StepState::kCompleted ? kAllPods : at.steps.at(at.step - 1);
    if (step == kAllPods || size <= 1) return size;
    if (at.is_extra) return std::min(size, step.rounded_up(size));
    return std::min(size - 1, step.is_percent ? (step.value * size + 99) / 100 : step.value);
  }

  void check_move(const Move& move, Count excused, const Sets& before, const Sets& after) const {
    const Workload& workload = *seen_.workload;
    const Strategy& strategy = workload.strategy;
    const Count size = workload.replicas;
    const Count surge = strategy.is_recreate ? 0 : strategy.max_surge.rounded_up(size);
    const Count unavailable =
        strategy.is_recreate ? size : std::max<Count>(strategy.max_unavailable.rounded_down(size), surge == 0 ? 1 : 0);
    const Count had = move.set != nullptr ? move.set->replicas : 0;
    if (move.replicas > had) {
      const bool is_the_one_pod = (had == 0 || excused > 0) && move.replicas == had + 1;
      const Count extra = seen_.rollouts[0].spec->is_extra ? most_canaries(seen_) : 0;
      require(sum(after, &PodSet::replicas) <= size + extra + std::max<Count>(surge, is_the_one_pod ? 1 : 0),
              "maxSurge is broken");
      if (move.set == nullptr || move.set->meta.name != workload.hold->stable) {
        require(move.set == nullptr || move.set->fingerprint == workload.fingerprint ||
                    move.set->fingerprint == patched_hash(),
                "an abandoned version is raised");
        require(move.replicas <= most_canaries(seen_), "the canary is raised above its target");
      }
    }
    const Count available = sum(after, &PodSet::available);
    require(available >= std::min(sum(before, &PodSet::available), size - std::max(unavailable, excused)),
            "maxUnavailable is broken");
    const bool keeps_stable_whole =
        seen_.rollouts[0].spec->is_extra && seen_.rollouts[0].status.position.state != StepState::kCompleted;
    if (keeps_stable_whole && move.set != nullptr && move.set->meta.name == workload.hold->stable)
      require(move.replicas >= std::min(had, size), "the stable version shrinks beside an extra workload");
    require(!move.deletes || (move.set != nullptr && move.set->meta.name != workload.hold->stable),
            "the stable ReplicaSet is deleted");
  }

  [[nodiscard]] const std::string& patched_hash() const { return seen_.rollouts[0].status.position.patched_hash; }

  void try_move(Move move, Count excused) {
    const PodSet* stable = Roles(*seen_.workload, seen_.sets, seen_.workload->hold->stable).stable;
    require(excused <= (stable != nullptr ? stable->replicas - stable->available : 0), "a well pod is excused");
    Sets imagined = seen_.sets;
    Move there = move;
    if (move.set != nullptr) there.set = &imagined[move.set - seen_.sets.data()];
    apply(there, *seen_.workload, now_, imagined, patched_hash());
    check_move(move, excused, seen_.sets, imagined);

    const std::string name = move.set != nullptr
                                 ? move.set->meta.name
                                 : "web-" + (move.patches ? patched_hash() : seen_.workload->fingerprint);
    const auto stored = find_set(name);
    const bool conflicts = move.set == nullptr
                               ? stored != sets_.end() || seen_.workload->meta.generation != workload_.meta.generation
                               : stored == sets_.end() || !is_unchanged(*stored, *move.set);
    if (conflicts) return;
    const Sets before = sets_;
    there.set = move.set != nullptr ? &*stored : nullptr;
    apply(there, workload_, now_, sets_, patched_hash());
    forget_sick_pods_that_went(before);
    if (!sets_have_worsened_) check_move(move, excused, before, sets_);
    see_sets();
  }

  Sets::iterator find_set(const std::string& name) {
    return std::ranges::find_if(sets_, [&](const PodSet& set) { return set.meta.name == name; });
  }

  static bool is_unchanged(const PodSet& stored, const PodSet& seen) {
    const auto state = [](const PodSet& set) {
      return std::tie(set.meta.created, set.replicas, set.available, set.desired_replicas, set.is_fenced);
    };
    return state(stored) == state(seen);
  }

  void try_fence(const PodSet& seen) {
    const auto stored = find_set(seen.meta.name);
    if (stored == sets_.end() || !is_unchanged(*stored, seen)) return;
    stored->is_fenced = !seen.is_fenced;
    see_sets();
  }

  void try_write_to_the_rollout(Decision decision) {
    const Rollout& seen = seen_.rollouts[0];
    if (seen.status != rollout_.status || seen.meta.generation != rollout_.meta.generation) return;
    if (const auto* naming = std::get_if<NameAwaited>(&decision.action))
      name_awaited(decision.status, *naming->set, "a-pod");
    if (const auto* saving = std::get_if<SaveStable>(&decision.action)) {
      rollout_.saved_stable = saving->set->fingerprint;
    } else {
      rollout_.status = decision.status;
    }
    seen_.rollouts[0] = rollout_;
  }

  void try_write_to_the_deployment(const Decision& decision) {
    if (seen_.workload->meta.generation != workload_.meta.generation) return;
    Hold& hold = *workload_.hold;
    if (const auto* restoring = std::get_if<RestoreStable>(&decision.action)) {
      if (find_set(hold.stable) == sets_.end()) {
        add_set(hold.stable_fingerprint(), restoring->replicas);
        sets_.back().available = 0;
        sets_.back().desired_replicas.reset();
      }
      see_sets();
      return;
    }
    if (decision.is<HandBack>())
      require(Roles(workload_, seen_.sets, "").is_at(kAllPods), "it is handed back unfinished");
    const PodSet* chosen = decision.is<ChooseStable>() ? choose_stable(workload_, sets_) : nullptr;
    if (chosen != nullptr) {
      hold.stable = chosen->meta.name;
      hold.later_stable = chosen->fingerprint == hold.from ? "" : chosen->fingerprint;
    } else {
      workload_.hold.reset();
    }
    change_deployment();
    seen_.workload = workload_;
  }

  // Returns whether there was something to do. A write is guarded, and is in the cache before the next pass.
  bool pass() {
    if (!seen_.workload->hold) return false;
    const Decision decision = decide(seen_, now_);

    wake_at_ = decision.wake_at;
    if (const auto* moving = std::get_if<MoveSet>(&decision.action)) {
      try_move(moving->move, decision.status.shortage.value_or(Shortage{}).excused);
    } else if (const auto* fencing = std::get_if<ToggleFence>(&decision.action)) {
      try_fence(*fencing->set);
    } else if (decision.is<WriteStatus>() || decision.is<NameAwaited>() || decision.is<SaveStable>()) {
      try_write_to_the_rollout(decision);
    } else if (!decision.is<DoNothing>()) {
      require(decision.is<ChooseStable>() || decision.is<RestoreStable>() || decision.is<HandBack>(),
              "it does what no release needs");
      try_write_to_the_deployment(decision);
    }
    return !decision.is<DoNothing>();
  }

  void come_to_rest(bool pods_come_up) {
    for (int passes = 0; workload_.hold; ++passes) {
      require(passes < 400, "it never comes to rest");
      run_built_in();
      for (PodSet& set : sets_) start_pods(set, pods_come_up ? set.replicas : 0);
      see_all();
      if (!pass()) return;
    }
  }

  [[nodiscard]] Roles roles() const {
    Roles roles(workload_, sets_, workload_.hold->stable);
    roles.follow(rollout_.status.position);
    return roles;
  }

  [[nodiscard]] Count stable_pods() const { return roles().stable != nullptr ? roles().stable->replicas : 0; }
  [[nodiscard]] Count other_pods() const { return roles().total() - stable_pods(); }
  [[nodiscard]] IntOrPercent goal() const { return advance(rollout_, roles(), now_).goal; }

  void require_no_canary_to_grow_at(Count size) {
    const Count others = other_pods();
    workload_.replicas = size;
    change_deployment();
    run_built_in();
    require(other_pods() <= others, "the built-in controller raises a canary");
  }

  // From any state that we leave behind, the built-in controller must give pods to the stable version alone.
  void scale_while_it_is_down() {
    come_to_rest(false);
    if (!workload_.hold || goal() == kAllPods) return;
    const Count stable = stable_pods();
    for (const Count size : {any_size(), any_size()}) {
      const bool has_both = stable > 0 && other_pods() > 0;
      require_no_canary_to_grow_at(size);
      require(!has_both || stable_pods() == stable, "the built-in controller empties the stable version");
    }
  }

  void lose_the_stable_set_while_it_is_down() {
    come_to_rest(false);
    if (!workload_.hold || goal() == kAllPods || roles().stable == nullptr) return;
    lose_the_stable_set();
    require_no_canary_to_grow_at(workload_.replicas);
    come_to_rest(false);
    require(rollout_.status.reason != Reason::kStableLost, "the stable version is not made again");
  }

  // Before the release, a version that was rolled back may be the newest, which the built-in controller would pick.
  void begin_at_zero_with_no_leader() {
    Workload before = workload_;
    before.hold.reset();
    before.fingerprint = "old";
    for (PodSet& set : sets_) set.revision = set.fingerprint == "old" ? 3 : 2;
    // One that has run before is fenced only once a leader has seen it at zero.
    if (sets_.front().fingerprint == "new") before.replicas = sets_[1].replicas = sets_[1].available = 0;
    while (const PodSet* set = wrongly_fenced_outside_a_release(before, sets_, true)) try_fence(*set);
    for (PodSet& set : sets_) set.replicas = set.available = 0;
    workload_.hold->was_empty = true;
    workload_.replicas = 8;
    run_built_in();
    for (const PodSet& set : sets_)
      require(set.fingerprint == "old" || set.replicas == 0, "a version that is not released gets the pods");
    see_all();
  }

  // The objects come back with new UIDs and no pods, and perhaps with no status.
  void restore_from_a_backup() {
    come_to_rest(false);
    if (!workload_.hold) return;
    workload_.meta.uid = "restored";
    sick_.clear();
    for (PodSet& set : sets_) set.available = 0;
    const Observed alone = one_in(2) ? Observed{{}, workload_, sets_} : Observed{{rollout_}};
    const Decision decision = decide(alone, now_);
    require(alone.workload ? decision.is<DoNothing>() : decision.is<WriteStatus>(), "half a restore is acted on");
    if (!alone.workload) rollout_.status = decision.status;
    if (one_in(2)) rollout_.status = {};
    see_all();
  }

  [[nodiscard]] bool is_at_its_split() const {
    const Split split = split_for(goal(), workload_.replicas, workload_.strategy, rollout_.spec->is_extra);
    return Split{roles().canaries(), stable_pods()} == split && roles().total() == split.total();
  }

  void converge() {
    rollout_.spec->is_paused = false;
    ++rollout_.meta.generation;
    for (int steps = 0; workload_.hold; ++steps) {
      require(steps < 10, "the release never ends");
      come_to_rest(true);
      // Only replacements that never start are worth waiting out.
      for (int waits = 0; workload_.hold && !is_at_its_split() && wake_at_ && waits < 60; ++waits) {
        require(sick_["old"] > 0 || !broken_.empty(), "it waits, though every pod is well");
        now_ = *wake_at_;
        come_to_rest(true);
      }
      if (!workload_.hold) return;
      if (rollout_.status.reason == Reason::kStableLost) {
        workload_.fingerprint = workload_.hold->stable_fingerprint();
        continue;
      }
      // A canary that does not run can't take a stable pod's place, and its author mends it.
      const bool is_unwell = roles().available_canaries() < roles().canaries();
      require(is_at_its_split() || (is_unwell && !roles().is_rolling_back() && goal() != kNoPods),
              "it rests at another split");
      require(roles().canaries() <= most_canaries(seen_), "the split has too many canaries");
      approve();
      if (rollout_.status.position.is_aborted || is_unwell) workload_.fingerprint += "-mended";
    }
  }

  std::minstd_rand random_;
  Time now_{std::chrono::seconds(1000)};
  Workload workload_;
  Sets sets_;
  Rollout rollout_;
  Observed seen_;
  std::optional<Time> wake_at_;
  std::map<std::string, Count> sick_;  // by version, the pods that will never be ready again
  std::string broken_;                 // the version of which no new pod will be, either
  bool sets_have_worsened_ = false;    // since they were last seen, and not by our doing
};

TEST(Histories, KeepTheSplitAndTheBoundsAndConverge) {
  for (unsigned seed = 0; seed < kHistories; ++seed) {
    History history(seed * 7919);
    ASSERT_NO_THROW(history.run()) << "seed " << seed << ": " << history.state();
  }
}

}  // namespace
}  // namespace inforce::rollout
