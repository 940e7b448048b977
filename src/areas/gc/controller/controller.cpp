#include "areas/gc/controller/controller.h"

#include <algorithm>

#include "areas/gc/controller/round.h"
#include "areas/gc/resources/crds.h"
#include "kube/client/crds.h"

namespace inforce::gc {
namespace {

constexpr Duration kIdlePause{250};
constexpr std::chrono::seconds kFirstRetry{10};

constexpr Metric kTroubled{"inforce_retention_troubled_policies",
                           "Policies that are invalid or blocked, or whose last run failed, by kind, on the leader."};
constexpr Metric kRounds{"inforce_retention_rounds_total", "Rounds over all namespaces, by result: ok or failed."};
constexpr Metric kFollows{"inforce_retention_synced", "1 on the leader while it can read and watch the policies."};

class Retention : public ManagedController {
 public:
  Retention(ManagerContext context, bool installs_crds)
      : context_(std::move(context)),
        installs_crds_(installs_crds),
        client_(context_.client, context_.client.config().endpoint),
        events_(client_, "inforce-retention") {}

  Status prepare() override { return {}; }

  Status install() override {
    TRY(ensure(kClusterRetentionPolicies));
    const auto has_run = [](const PolicyResource& policy) { return policy.status.observed_generation > 0; };
    if (TRY(serves(client_, kRetentionPolicies)) || std::ranges::none_of(TRY(list_cluster_policies(client_)), has_run))
      return ensure(kRetentionPolicies);
    // With an empty one, the defaults would delete what the teams have kept.
    context_.log(
        "warning",
        fmt::format("the CRD {} was deleted, and the teams' policies with it, so nothing is deleted; restore them, "
                    "with the CRD from `inforce controller --print-retention-crds`",
                    kRetentionPolicies.full_name()));
    return {};
  }

  Status lead(const std::string& /*ca_bundle*/) override { return {}; }
  void end_term() override { ++term_; }
  Status check_may_go_on() override { return {}; }
  std::optional<ServerReply> respond(ServerRequest& /*request*/) override { return std::nullopt; }

  std::function<void()> task() override {
    return [this] {
      while (client_.loop().run_for(kIdlePause)) {
        if (context_.is_leader()) serve_a_term();
      }
    };
  }

  void publish_metrics() override {
    double of_teams = 0;
    for (const auto& [place, count] : troubled_) of_teams += place.empty() ? 0 : static_cast<double>(count);
    context_.metrics.set(kTroubled, of_teams, {{"kind", std::string(kRetentionPolicies.kind)}});
    context_.metrics.set(kTroubled, troubled_.contains("") ? static_cast<double>(troubled_.at("")) : 0,
                         {{"kind", std::string(kClusterRetentionPolicies.kind)}});
    context_.metrics.set(kFollows, changes_ && round_ && !changes_->is_stuck() ? 1 : 0);
  }

 private:
  using Clock = EventLoop::Clock;

  Status ensure(const Resource& resource) {
    if (installs_crds_) return install_crd(client_, resource, TRY(parse_object(compact(crd_of(resource)))));
    if (!TRY(serves(client_, resource)))
      return fail("the CRD {} is not installed; give --install-crds", resource.full_name());
    return {};
  }

  // Each term begins with a round, as the last leader may have been killed in one.
  void serve_a_term() {
    const auto leads = [this, term = term_] {
      return term == term_ && context_.is_leader() && !client_.loop().is_interrupted();
    };
    const RoundContext context{
        client_, events_, context_.metrics, context_.log, leads, changes_.emplace(client_, context_.log), troubled_};
    next_round_ = Clock::now();
    while (leads()) {
      if (!changes_->is_ready() || !take_a_step(context)) client_.loop().run_for(kIdlePause);
    }
    round_.reset();
    changes_.reset();
    troubled_.clear();
  }

  // Returns whether there was anything to do. Namespaces whose policies have changed take turns with the round's.
  bool take_a_step(const RoundContext& context) {
    const std::optional<std::string> changed = changes_->next();
    if (changes_->has("") && !changed) return false;
    const bool is_under_way = round_ && !round_->has_finished();
    if (changes_->has("") || (!is_under_way && Clock::now() >= next_round_)) {
      begin_round(context);
      return true;
    }
    if (changed && round_) round_->visit(*changed);
    if (!is_under_way || changes_->has("") || !context.leads()) return changed && round_;
    if (round_->is_over()) {
      end_round(round_->finish());
    } else {
      round_->visit_next();
    }
    return true;
  }

  void begin_round(const RoundContext& context) {
    round_began_ = Clock::now();
    auto round = Round::begin(context);
    round_ = round ? std::move(*round) : nullptr;
    if (round || !context.leads()) return;
    context_.log("warning", "retention: " + round.error().message);
    end_round(false);
  }

  // A round that could delete nothing comes again sooner, as an API may only have been away for a moment.
  void end_round(bool is_well) {
    context_.metrics.count(kRounds, {{"result", is_well ? "ok" : "failed"}});
    const bool has_run = round_ && round_->rulebook().blocker().empty();
    const std::chrono::seconds interval = round_ ? round_->rulebook().interval() : kUsualInterval;
    next_round_ = has_run ? round_began_ + interval : Clock::now() + std::min(retry_, interval);
    retry_ = has_run ? kFirstRetry : std::min<std::chrono::seconds>(2 * retry_, kUsualInterval);
  }

  ManagerContext context_;
  bool installs_crds_;
  Client client_;
  EventRecorder events_;
  std::uint64_t term_ = 0;
  std::optional<Changes> changes_;
  std::unique_ptr<Round> round_;  // the last, by whose reading a namespace that changes is run
  std::map<std::string, std::size_t> troubled_;
  Clock::time_point round_began_;
  Clock::time_point next_round_;
  std::chrono::seconds retry_ = kFirstRetry;
};

}  // namespace

std::unique_ptr<ManagedController> make_controller(const ManagerContext& context, bool installs_crds) {
  return std::make_unique<Retention>(context, installs_crds);
}

}  // namespace inforce::gc
