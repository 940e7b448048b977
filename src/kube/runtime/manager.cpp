#include "kube/runtime/manager.h"

#include "kube/runtime/elector.h"
#include "kube/runtime/server/authorities.h"
#include "kube/runtime/server/health.h"

namespace inforce {
namespace {

constexpr Duration kUpkeepPeriod = std::chrono::seconds(10);
constexpr Duration kUpkeepRetryPause = std::chrono::seconds(1);
constexpr Duration kCheckPeriod = std::chrono::seconds(60);
constexpr Duration kPulsePeriod = std::chrono::seconds(1);

// A Service goes on sending to a pod for a moment after it is told to stop.
constexpr Duration kDrainTime = std::chrono::seconds(3);

constexpr Metric kLeader{"inforce_controller_leader", "1 on the replica that leads."};
constexpr Metric kExpiry{"inforce_webhook_certificate_expiry_timestamp_seconds",
                         "When the serving certificate expires."};

class Manager {
 public:
  Manager(Client& client, const ManagerOptions& options, const std::vector<MakeController>& controllers)
      : client_(client),
        options_(options),
        pulse_(client.loop()),
        server_([this](ServerRequest request) { return respond(request); }, options.request_mask) {
    const ManagerContext context{client, metrics_, options.log, [this] { return is_leader(); }};
    for (const MakeController& make : controllers) controllers_.push_back(make(context));
  }

  Status start() {
    take_pulse();
    for (const auto& controller : controllers_) TRY(controller->prepare());
    if (has_a_webhook()) TRY(in_context("--listen", server_.listen(options_.listen, true)));
    if (!options_.metrics_listen.empty())
      TRY(in_context("--metrics-listen", server_.listen(options_.metrics_listen, false)));
    for (const auto& controller : controllers_) TRY(controller->install());
    TRY(keep_certificate());
    health_.set_ready(true);
    if (has_a_webhook()) options_.log("info", "serving the webhook on " + options_.listen);
    elector_.emplace(client_, ElectorOptions{options_.namespace_name, options_.lease_name, options_.lease_duration,
                                             [this](bool leads) { on_election(leads); },
                                             [this](const ApiError& error) {
                                               options_.log("warning", "the Lease: " + error.message);
                                             }});
    return {};
  }

  Status run() {
    Status outcome;
    std::vector<std::function<void()>> tasks{[&] {
      outcome = keep_up();
      client_.loop().set_interrupted(true);
    }};
    for (const auto& controller : controllers_) {
      if (auto task = controller->task()) tasks.push_back(std::move(task));
    }
    client_.loop().run_together(tasks);
    return outcome;
  }

  void stop() {
    health_.set_ready(false);
    client_.loop().set_interrupted(false);
    elector_->resign();
    if (options_.is_behind_a_service) client_.loop().run_for(kDrainTime);
    options_.log("info", "stopped");
  }

 private:
  [[nodiscard]] bool has_a_webhook() const { return !options_.listen.empty(); }
  [[nodiscard]] bool is_leader() const { return elector_ && elector_->is_leader(); }
  [[nodiscard]] Duration period() const {
    return has_a_webhook() ? std::min(kUpkeepPeriod, Duration(options_.certificate_lifetime) / 20) : kUpkeepPeriod;
  }

  Status keep_up() {
    EventLoop& loop = client_.loop();
    auto next_check = EventLoop::Clock::now() + kCheckPeriod;
    Duration pause = period();
    while (true) {
      Alarm alarm(loop);
      alarm.set(pause, [this] { needs_upkeep_ = true; });
      loop.wait_until([this] { return needs_upkeep_; });
      if (loop.is_interrupted()) return {};
      needs_upkeep_ = false;
      const Status kept = upkeep();
      if (!kept && !loop.is_interrupted()) options_.log("warning", kept.error().message);
      pause = kept ? period() : kUpkeepRetryPause;
      if (EventLoop::Clock::now() < next_check) continue;
      next_check = EventLoop::Clock::now() + kCheckPeriod;
      for (const auto& controller : controllers_) TRY(controller->check_may_go_on());
    }
  }

  // On the server's thread.
  ServerReply respond(ServerRequest& request) {
    if (auto page = health_.page(request.path, metrics_)) return std::move(*page);
    for (const auto& controller : controllers_) {
      if (auto reply = controller->respond(request)) return std::move(*reply);
    }
    return {404, "not found\n"};
  }

  Status keep_certificate() {
    if (!has_a_webhook()) return {};
    Authorities fresh =
        TRY(keep_authorities(client_, options_.namespace_name, options_.secret_name, options_.certificate_lifetime));
    if (fresh.signer.certificate != authorities_.signer.certificate) {
      TRY(server_.use_certificate(TRY(make_serving_pair(fresh.signer, options_.host, client_.now()))));
      metrics_.set(kExpiry, static_cast<double>(fresh.signer.expiry.time_since_epoch().count()));
      options_.log("info", "the webhook's certificate is valid until " + format_time(fresh.signer.expiry));
    }
    authorities_ = std::move(fresh);
    return {};
  }

  // One controller's trouble keeps no other from leading.
  Status upkeep() {
    TRY(keep_certificate());
    Status outcome;
    for (const auto& controller : controllers_) {
      if (!is_leader()) break;
      if (Status led = controller->lead(authorities_.bundle); !led) outcome = std::move(led);
    }
    return outcome;
  }

  void on_election(bool leads) {
    options_.log("info", leads ? "leading" : "no longer leading");
    metrics_.set(kLeader, leads ? 1 : 0);
    for (const auto& controller : controllers_) controller->end_term();
    needs_upkeep_ = needs_upkeep_ || leads;
  }

  void take_pulse() {
    health_.beat();
    pulse_.set(kPulsePeriod, [this] { take_pulse(); });
    metrics_.set(kLeader, is_leader() ? 1 : 0);
    for (const auto& controller : controllers_) controller->publish_metrics();
  }

  Client& client_;
  const ManagerOptions& options_;
  Metrics metrics_;
  Health health_;
  Alarm pulse_;
  bool needs_upkeep_ = false;
  Authorities authorities_;
  std::optional<Elector> elector_;
  std::vector<std::unique_ptr<ManagedController>> controllers_;  // whole before the server listens
  HttpServer server_;                                            // last, so that its thread ends first
};

}  // namespace

Status run_manager(Client& client, const ManagerOptions& options, const std::vector<MakeController>& controllers) {
  Manager manager(client, options, controllers);
  if (Status started = manager.start(); !started) return client.loop().is_interrupted() ? Status{} : started;
  Status ended = manager.run();
  manager.stop();
  return ended;
}

}  // namespace inforce
