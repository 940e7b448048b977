// The decide function against seeded histories of a routed release: endpoints and two proxies that lag, one of which
// may be cut off, scaling, orders, new templates and restarts.
#include <random>

#include "areas/rollout/plan/plan.h"
#include "areas/rollout/traffic/ladder.h"
#include "areas/rollout/workloads/built_in.h"
#include "base/text.h"
#include "support.h"

namespace inforce::rollout {
namespace {

// Each is as long as 200 of the others.
const auto kRoutedHistories = parse_integer(environment("INFORCE_HISTORIES")).value_or(100'000) / 200;

void demand(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(what);
}

class RoutedHistory {
 public:
  explicit RoutedHistory(unsigned seed) : random_(seed + 1) {
    workload_ = {.meta = {.name = "web", .generation = 2},
                 .observed_generation = 2,
                 .replicas = any_size(),
                 .fingerprint = "new",
                 .is_managed = true,
                 .is_paused = true,
                 .strategy = {false, any<IntOrPercent>({{0}, {1}, {25, true}, {100, true}}),
                              any<IntOrPercent>({{0}, {1}, {25, true}})},
                 .hold = Hold{.id = "1", .generation = 1, .from = "old", .stable = "web-old"}};
    sets_ = {{.meta = {.name = "web-old"},
              .fingerprint = "old",
              .hash = "old",
              .replicas = workload_.replicas,
              .available = workload_.replicas}};
    Spec spec{.routing = Routing{"web", "web"}};
    spec.is_blue_green = one_in(3);
    spec.is_extra = spec.is_blue_green || one_in(4);
    const auto step = [](IntOrPercent pods, std::optional<Share> share) {
      return Step{.replicas = pods, .share = std::move(share)};
    };
    const auto last = step(kAllPods, spec.is_extra ? std::optional(Share{100}) : std::nullopt);
    spec.steps =
        any<std::vector<Step>>({{step({1}, Share{1}), step({50, true}, Share{60}), last},
                                {step({1}, Share{0, "[]"}), step({2}, std::nullopt), step({75, true}, Share{20}), last},
                                {step({50, true}, Share{90}), step({50, true}, Share{10})}});
    rollout_ = {.finalizers = {std::string(kFinalizer)}, .spec = spec, .saved_stable = "old"};
  }

  void run() {
    for (int event = 0; event < 120 && workload_.hold; ++event) {
      happen();
      for (int passes = any<int>({0, 1, 2, 6}); passes > 0 && pass();) --passes;
    }
    is_cut_off_ = false;
    for (int round = 0; round < 400 && workload_.hold; ++round) {
      catch_up(1);
      for (int passes = 0; pass(); ++passes) demand(passes < 200, "it writes without end");
      const Position& at = rollout_.status.position;
      if (at.is_aborted && !traffic().is_touched() && Roles(workload_, sets_, "web-old").total() == workload_.replicas)
        return;
      if (at.state == StepState::kPaused) rollout_.status.position.state = StepState::kReady;
    }
    demand(!workload_.hold, "it does not end");
  }

  [[nodiscard]] std::string state() const {
    std::string text =
        fmt::format("{} replicas of {}, {}{}, pin {}, canary {}, weight {}", workload_.replicas, workload_.fingerprint,
                    rollout_.spec->is_blue_green ? "blue-green, " : "", rollout_.status.message, pin_.value_or("-"),
                    canary_.value_or("-"), claim_ && claim_->share ? claim_->share->text() : "-");
    for (const PodSet& set : sets_) text += fmt::format("; {} {}/{}", set.hash, set.available, set.replicas);
    return text;
  }

 private:
  struct Slices {
    std::optional<std::string> pin;
    Count ready = 0;
  };

  bool one_in(unsigned count) { return random_() % count == 0; }
  template <class T>
  T any(std::initializer_list<T> values) {
    return std::data(values)[random_() % values.size()];
  }
  Count any_size() { return any<Count>({1, 2, 4, 8, 28}); }

  [[nodiscard]] Slices slices_for(const std::optional<std::string>& pin) const {
    Slices slices{pin};
    for (const PodSet& set : sets_) slices.ready += pin && (pin->empty() || *pin == set.hash) ? set.available : 0;
    return slices;
  }

  // Each part with a chance of one in `count`.
  void catch_up(unsigned count) {
    now_ += std::chrono::seconds(1);
    for (PodSet& set : sets_) set.available = one_in(count) ? set.replicas : set.available;
    if (one_in(count)) run_built_in_controller(workload_, sets_);
    if (one_in(count)) stable_slices_ = slices_for(pin_);
    if (one_in(count)) canary_slices_ = slices_for(canary_);
    if (one_in(count)) loaded_[0] = claim_;
    if (one_in(count) && !is_cut_off_) loaded_[1] = claim_;
  }

  void happen() {
    catch_up(2);
    Position& at = rollout_.status.position;
    const auto kind = random_() % 100;
    if (kind < 20 && at.state == StepState::kPaused) at.state = StepState::kReady;
    if (kind == 20) at.is_aborted = true;
    if (kind == 21) workload_.fingerprint = any<const char*>({"old", "new", "third"});
    if (kind == 22 || kind == 23) workload_.replicas = any_size();
    if (kind >= 24 && kind <= 30) is_cut_off_ = kind < 26;
    if (kind == 31) proved_at_.reset();
    if (kind == 32 && !at.steps.empty()) {
      at.step = std::ssize(at.steps);
      at.state = StepState::kCompleted;
      at.is_aborted = false;
      if (rollout_.status.traffic) rollout_.status.traffic->is_in_force = false;
    }
  }

  Traffic traffic() {
    const auto backend = [](const std::optional<std::string>& pin, const Slices& slices) {
      return Backend{.is_claimed = pin.has_value(),
                     .pin = pin.value_or(""),
                     .is_current = pin && slices.pin == pin,
                     .ready = slices.ready};
    };
    Traffic traffic{.claim = {.service = "web"}, .is_declared = true, .stable = backend(pin_, stable_slices_)};
    if (canary_) traffic.canary = backend(canary_, canary_slices_);
    traffic.routes.push_back({.name = "web",
                              .is_touched = claim_.has_value(),
                              .claim = claim_,
                              .can_be_asked = true,
                              .why_unloaded = loaded_[0] == claim_ && loaded_[1] == claim_ ? "" : "a proxy lags"});
    proved_at_ = climb(traffic).lacks.empty() ? std::optional(proved_at_.value_or(now_)) : std::nullopt;
    traffic.proved_for = now_ - proved_at_.value_or(now_);
    return traffic;
  }

  [[nodiscard]] bool canaries_may_get_requests() const {
    return std::ranges::any_of(std::array{claim_, loaded_[0], loaded_[1]}, [](const std::optional<Claim>& one) {
      return one && one->share && !one->share->is_nothing();
    });
  }

  void carry_out(Move move, const Decision& decision) {
    if (move.set != nullptr) move.set = &*std::ranges::find(sets_, move.set->hash, &PodSet::hash);
    const std::string hash = move.set != nullptr ? move.set->hash : workload_.fingerprint;
    const Count had = move.set != nullptr ? move.set->replicas : 0;
    const Position& at = decision.status.position;
    if (had > 0 && move.replicas == 0) {
      demand(hash != canary_ || !canaries_may_get_requests(), "the last canary goes while a proxy may send to it");
      demand(hash != pin_ && hash != stable_slices_.pin, "a pinned Service loses its last pod");
    }
    const bool is_routed =
        at.state != StepState::kCompleted && at.step >= 1 && rollout_.spec->steps.at(at.step - 1).share;
    if (move.replicas > had && "web-" + hash != workload_.hold->stable && is_routed)
      demand(stable_slices_.pin.value_or("") == workload_.hold->stable.substr(4),
             "a canary starts behind the owner's Service");
    apply(move, workload_, now_, sets_);
    for (PodSet& set : sets_) set.hash = set.fingerprint;
  }

  void carry_out(const WriteRoute& write) {
    const std::optional<Share> share = write.claim ? write.claim->share : std::nullopt;
    const Count before = claim_ && claim_->share ? claim_->share->weight : 0;
    if (share && share->weight > before) {
      demand(canary_ == workload_.fingerprint && canary_slices_.pin == canary_ && canary_slices_.ready > 0,
             "weight goes to a Service that is not ready");
      demand(
          share->weight <= rollout_.spec->steps.at(rollout_.status.position.step - 1).share.value_or(Share{}).weight ||
              rollout_.status.position.state == StepState::kCompleted,
          "the weight is above the step's");
    }
    claim_ = write.claim;
    if (claim_) claim_->token = std::to_string(++writes_);
    proved_at_.reset();
  }

  bool pass() {
    if (!workload_.hold) return false;
    Observed seen{{rollout_}, workload_, sets_};
    seen.traffic = traffic();
    const Decision decision = decide(seen, now_);
    if (const auto* moving = std::get_if<MoveSet>(&decision.action)) {
      carry_out(moving->move, decision);
    } else if (const auto* fencing = std::get_if<ToggleFence>(&decision.action)) {
      std::ranges::find(sets_, fencing->set->hash, &PodSet::hash)->is_fenced = !fencing->set->is_fenced;
    } else if (const auto* write = std::get_if<WriteRoute>(&decision.action)) {
      carry_out(*write);
    } else if (const auto* pinning = std::get_if<PinService>(&decision.action)) {
      pin_ = pinning->hash;
    } else if (const auto* service = std::get_if<WriteCanaryService>(&decision.action)) {
      demand(!canaries_may_get_requests(), "the canary Service changes while a proxy may send to it");
      canary_ = service->hash;
    } else if (decision.is<ChooseStable>()) {
      workload_.hold->stable = choose_stable(workload_, sets_)->meta.name;
    } else if (const auto* saving = std::get_if<SaveStable>(&decision.action)) {
      rollout_.saved_stable = saving->set->fingerprint;
    } else if (decision.is<HandBack>()) {
      demand(!seen.traffic->is_touched(), "it is handed back with its routes changed");
      workload_.hold.reset();
    } else if (!decision.is<DoNothing>()) {
      note(decision);
    }
    return !decision.is<DoNothing>();
  }

  void note(Decision decision) {
    if (const auto* naming = std::get_if<NameAwaited>(&decision.action))
      name_awaited(decision.status, *naming->set, "a-pod");
    rollout_.status = decision.status;
  }

  std::minstd_rand random_;
  Time now_{std::chrono::hours(1)};
  Rollout rollout_;
  Workload workload_;
  std::vector<PodSet> sets_;
  std::optional<std::string> pin_;  // none while the Service is its owner's
  std::optional<std::string> canary_;
  Slices stable_slices_;
  Slices canary_slices_;
  std::optional<Claim> claim_;
  std::array<std::optional<Claim>, 2> loaded_;
  bool is_cut_off_ = false;
  std::optional<Time> proved_at_;
  int writes_ = 0;
};

TEST(RoutedHistories, NoRequestLosesItsPodsAndEachEnds) {
  for (unsigned seed = 0, failures = 0; seed < kRoutedHistories && failures < 8; ++seed) {
    RoutedHistory history(seed);
    try {
      history.run();
    } catch (const std::exception& error) {
      ++failures;
      ADD_FAILURE() << "seed " << seed << ": " << error.what() << ": " << history.state();
    }
  }
}

}  // namespace
}  // namespace inforce::rollout
