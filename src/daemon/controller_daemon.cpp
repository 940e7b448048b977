#include "daemon/controller_daemon.h"

#include <optional>

#include "client/objects.h"
#include "daemon/health.h"
#include "daemon/http_server.h"
#include "report/metrics.h"
#include "rollout/controller.h"
#include "rollout/kruise.h"
#include "rollout/review.h"
#include "runtime/authorities.h"
#include "runtime/elector.h"

namespace inforce {
namespace {

using Clock = EventLoop::Clock;
using std::chrono::seconds;

constexpr Duration kUpkeepPeriod = seconds(10);
constexpr Duration kRetryPause = seconds(1);
constexpr Duration kKruisePeriod = seconds(60);
constexpr Duration kControllerPulse = seconds(1);

// A Service goes on sending to a pod for a moment after it is told to stop.
constexpr Duration kDrainTime = seconds(3);

constexpr Metric kLeader{"inforce_controller_leader", "1 on the replica that leads."};
constexpr Metric kControllerSynced{"inforce_controller_caches_synced",
                                   "1 on the leader once it has listed all that it watches, unless a watch is stuck."};
constexpr Metric kUnreadableObjects{"inforce_controller_unreadable_objects",
                                    "Objects that are set aside, by kind, on the leader."};
constexpr Metric kQueueDepth{"inforce_controller_queue_depth", "Deployments that wait to be reconciled."};
constexpr Metric kActions{"inforce_controller_actions_total", "Actions, by kind and by result: ok, conflict or error."};
constexpr Metric kRollouts{"inforce_rollouts", "Rollouts by phase, on the leader."};
constexpr Metric kStuck{"inforce_rollouts_past_deadline", "Releases past their progress deadline, on the leader."};
constexpr Metric kReviews{"inforce_webhook_reviews_total",
                          "Admission reviews, by result: allowed, denied or malformed."};
constexpr Metric kExpiry{"inforce_webhook_certificate_expiry_timestamp_seconds",
                         "When the serving certificate expires."};

Status refuse_kruise(const std::string& sign) {
  if (sign.empty()) return {};
  return fail("Kruise Rollout's controller is running, and the two would fight over every Deployment: {}", sign);
}

class Daemon {
 public:
  Daemon(Client& client, const ControllerOptions& options)
      : client_(client),
        options_(options),
        pulse_(client.loop()),
        server_([this](ServerRequest request) { return respond(std::move(request)); }, rollout::review_mask()) {}

  Status start() {
    take_pulse();
    TRY(refuse_kruise(TRY(in_context("looking for Kruise Rollout", rollout::why_kruise_surely_runs(client_)))));
    user_ = TRY(in_context("asking for its own user's name", own_user_name(client_)));
    TRY(rollout::check_no_twin_runs(client_, options_.registration));
    TRY(in_context("--listen", server_.listen(options_.listen, true)));
    if (!options_.metrics_listen.empty())
      TRY(in_context("--metrics-listen", server_.listen(options_.metrics_listen, false)));
    TRY(rollout::ensure_crd(client_, options_.installs_crds));
    if (!TRY(rollout::kruise_webhooks(client_)).empty())
      return fail("Kruise Rollout's webhooks are still registered; `inforce rollout takeover` removes them");
    TRY(keep_certificate());
    health_.set_ready(true);
    options_.log("info", "serving the webhook on " + options_.listen);
    elector_.emplace(
        client_,
        ElectorOptions{options_.registration.namespace_name, rollout::kLeaseName, options_.lease_duration,
                       [this](bool is_leader) { on_election(is_leader); },
                       [this](const ApiError& error) { options_.log("warning", "the Lease: " + error.message); }});
    return {};
  }

  Status run() {
    EventLoop& loop = client_.loop();
    auto next_look_for_kruise = Clock::now() + kKruisePeriod;
    Duration pause = period();
    while (true) {
      Alarm alarm(loop);
      alarm.set(pause, [this] { needs_upkeep_ = true; });
      loop.wait_until([this] { return needs_upkeep_; });
      if (loop.is_interrupted()) return {};
      needs_upkeep_ = false;
      const Status kept = upkeep();
      if (!kept && !loop.is_interrupted()) options_.log("warning", kept.error().message);
      pause = kept ? period() : kRetryPause;
      if (Clock::now() < next_look_for_kruise) continue;
      next_look_for_kruise = Clock::now() + kKruisePeriod;
      TRY(refuse_kruise(rollout::why_kruise_surely_runs(client_).value_or("")));
    }
  }

  void stop() {
    health_.set_ready(false);
    client_.loop().set_interrupted(false);
    elector_->resign();
    if (!options_.registration.url) client_.loop().run_for(kDrainTime);
    options_.log("info", "stopped");
  }

 private:
  [[nodiscard]] Duration period() const {
    return std::min(kUpkeepPeriod, Duration(options_.certificate_lifetime) / 20);
  }

  // On the server's thread.
  ServerReply respond(ServerRequest request) {
    if (auto page = health_.page(request.path, metrics_)) return std::move(*page);
    if (!request.path.ends_with("/admit") || request.method != "POST" || !request.is_encrypted)
      return {404, "not found\n"};
    auto review = rollout::review(std::move(request.body), user_);
    metrics_.count(kReviews, {{"result", !review ? "malformed" : review->is_allowed ? "allowed" : "denied"}});
    return review ? ServerReply{200, std::move(review->reply), "application/json"}
                  : ServerReply{400, review.error().message + "\n"};
  }

  Status keep_certificate() {
    Authorities fresh = TRY(keep_authorities(client_, options_.registration.namespace_name, rollout::kSecretName,
                                             options_.certificate_lifetime));
    if (fresh.signer.certificate != authorities_.signer.certificate) {
      TRY(server_.use_certificate(TRY(make_serving_pair(fresh.signer, options_.registration.host(), client_.now()))));
      metrics_.set(kExpiry, static_cast<double>(fresh.signer.expiry.time_since_epoch().count()));
      options_.log("info", "the webhook's certificate is valid until " + format_time(fresh.signer.expiry));
    }
    authorities_ = std::move(fresh);
    return {};
  }

  Status upkeep() {
    TRY(keep_certificate());
    if (!elector_->is_leader()) return {};
    if (TRY(rollout::register_webhook(client_, options_.registration, authorities_.bundle, last_registration_)))
      options_.log("info", "registered the webhook");
    // Each term starts with fresh lists, so that it knows all that the last leader wrote.
    if (controller_ || !elector_->is_leader()) return {};
    controller_.emplace(client_, rollout::ControllerHooks{[this] { return elector_->is_leader(); }, options_.log,
                                                          [this](std::string_view action, std::string_view result) {
                                                            metrics_.count(kActions, {{"action", std::string(action)},
                                                                                      {"result", std::string(result)}});
                                                          }});
    return {};
  }

  void on_election(bool is_leader) {
    options_.log("info", is_leader ? "leading" : "no longer leading");
    metrics_.set(kLeader, is_leader ? 1 : 0);
    controller_.reset();
    needs_upkeep_ = needs_upkeep_ || is_leader;
  }

  void take_pulse() {
    health_.beat();
    pulse_.set(kControllerPulse, [this] { take_pulse(); });
    std::array<double, rollout::kPhaseNames.size()> by_phase{};
    double stuck = 0;
    if (controller_) {
      controller_->for_each_rollout([&](const rollout::Rollout& one) {
        ++by_phase.at(static_cast<std::size_t>(one.status.phase));
        stuck += one.status.reason == rollout::kDeadlineExceeded ? 1 : 0;
      });
    }
    for (std::size_t phase = 0; phase < by_phase.size(); ++phase)
      metrics_.set(kRollouts, by_phase.at(phase), {{"phase", std::string(rollout::kPhaseNames.at(phase))}});
    metrics_.set(kStuck, stuck);
    metrics_.set(kLeader, elector_ && elector_->is_leader() ? 1 : 0);
    metrics_.set(kControllerSynced, controller_ && controller_->is_in_sync() ? 1 : 0);
    for (std::size_t kind = 0; kind < rollout::kWatchedKinds.size(); ++kind)
      metrics_.set(kUnreadableObjects, controller_ ? static_cast<double>(controller_->unreadable().at(kind)) : 0,
                   {{"kind", rollout::kWatchedKinds.at(kind)}});
    metrics_.set(kQueueDepth, controller_ ? static_cast<double>(controller_->queue_depth()) : 0);
  }

  Client& client_;
  const ControllerOptions& options_;
  Metrics metrics_;
  Health health_;
  Alarm pulse_;
  bool needs_upkeep_ = false;
  std::string user_;  // set before the server's thread starts
  std::string last_registration_;
  Authorities authorities_;
  std::optional<Elector> elector_;
  std::optional<rollout::Controller> controller_;
  HttpServer server_;  // last, so that its thread ends first
};

}  // namespace

Status run_controller(Client& client, const ControllerOptions& options) {
  Daemon daemon(client, options);
  if (Status started = daemon.start(); !started) return client.loop().is_interrupted() ? Status{} : started;
  Status ended = daemon.run();
  daemon.stop();
  return ended;
}

}  // namespace inforce
