#include "areas/rollout/controller/daemon.h"

#include <optional>

#include "areas/rollout/controller/controller.h"
#include "areas/rollout/install/crd.h"
#include "areas/rollout/install/kruise.h"
#include "areas/rollout/webhook/conversion.h"
#include "areas/rollout/webhook/review.h"
#include "kube/client/objects.h"

namespace inforce::rollout {
namespace {

constexpr Metric kControllerSynced{"inforce_controller_caches_synced",
                                   "1 on the leader once it has listed all that it watches, unless a watch is stuck."};
constexpr Metric kUnreadableObjects{"inforce_controller_unreadable_objects",
                                    "Objects that are set aside, by kind, on the leader."};
constexpr Metric kQueueDepth{"inforce_controller_queue_depth", "Workloads that wait to be reconciled."};
constexpr Metric kCachedPods{"inforce_controller_cached_pods", "Pods of workloads in mid-release, on the leader."};
constexpr Metric kActions{"inforce_controller_actions_total", "Actions, by kind and by result: ok, conflict or error."};
constexpr Metric kRolloutsByPhase{"inforce_rollouts", "Rollouts by phase, on the leader."};
constexpr Metric kStuck{"inforce_rollouts_past_deadline", "Releases past their progress deadline, on the leader."};
constexpr Metric kReviews{"inforce_webhook_reviews_total",
                          "Admission reviews, by result: allowed, denied or malformed."};

Status refuse_kruise(const std::string& sign) {
  if (sign.empty()) return {};
  return fail("Kruise Rollout's controller is running, and the two would fight over every Deployment: {}", sign);
}

class Releases : public ManagedController {
 public:
  Releases(ManagerContext context, const ControllerOptions& options)
      : context_(std::move(context)), options_(options) {}

  Status prepare() override {
    Client& client = context_.client;
    TRY(refuse_kruise(TRY(in_context("looking for Kruise Rollout", why_kruise_surely_runs(client)))));
    user_ = TRY(in_context("asking for its own user's name", own_user_name(client)));
    return check_no_twin_runs(client, options_.registration);
  }

  Status install() override {
    TRY(ensure_crd(context_.client, options_.installs_crds));
    if (const Status installed = options_.installs_crds ? install_analysis_crd(context_.client) : Status{}; !installed)
      context_.log("warning", "no release can be analysed until its CRD is installed: " + installed.error().message);
    for (const auto& [name, prometheus] : options_.releases.prometheuses) {
      if (!prometheus.namespaces)
        context_.log(
            "warning",
            fmt::format("every namespace may query Prometheus {}; --prometheus-namespaces narrows that", quote(name)));
    }
    if (!TRY(kruise_webhooks(context_.client)).empty())
      return fail("Kruise Rollout's webhooks are still registered; `inforce rollout takeover` removes them");
    return {};
  }

  Status lead(const std::string& ca_bundle) override {
    if (TRY(register_webhook(context_.client, options_.registration, ca_bundle, last_registration_)))
      context_.log("info", "registered the webhook");
    // Releases go on without it.
    Status conversion = serve_v1alpha1(context_.client, options_.registration, ca_bundle);
    if (controller_ || !context_.is_leader()) return conversion;
    const auto count = [this](std::string_view action, std::string_view result) {
      context_.metrics.count(kActions, {{"action", std::string(action)}, {"result", std::string(result)}});
    };
    controller_.emplace(context_.client, options_.releases, ControllerHooks{context_.is_leader, context_.log, count});
    return conversion;
  }

  // Each term starts with fresh lists, so that it knows all that the last leader wrote.
  void end_term() override { controller_.reset(); }

  Status check_may_go_on() override { return refuse_kruise(why_kruise_surely_runs(context_.client).value_or("")); }

  void publish_metrics() override {
    Metrics& metrics = context_.metrics;
    std::array<double, kPhaseNames.size()> by_phase{};
    double stuck = 0;
    if (controller_) {
      controller_->caches().for_each_rollout([&](const Rollout& one) {
        ++by_phase.at(static_cast<std::size_t>(one.status.phase));
        stuck += one.status.reason == Reason::kDeadlineExceeded ? 1 : 0;
      });
    }
    for (std::size_t phase = 0; phase < by_phase.size(); ++phase)
      metrics.set(kRolloutsByPhase, by_phase.at(phase), {{"phase", std::string(kPhaseNames.at(phase))}});
    metrics.set(kStuck, stuck);
    metrics.set(kControllerSynced, controller_ && controller_->caches().are_in_sync() ? 1 : 0);
    for (std::size_t kind = 0; kind < kWatchedKinds.size(); ++kind)
      metrics.set(kUnreadableObjects,
                  controller_ ? static_cast<double>(controller_->caches().unreadable().at(kind)) : 0,
                  {{"kind", kWatchedKinds.at(kind)}});
    metrics.set(kCachedPods, controller_ ? static_cast<double>(controller_->caches().pods().size()) : 0);
    metrics.set(kQueueDepth, controller_ ? static_cast<double>(controller_->queue_depth()) : 0);
  }

  std::optional<ServerReply> respond(ServerRequest& request) override {
    if (request.method != "POST" || !request.is_encrypted) return std::nullopt;
    if (request.path.ends_with("/convert")) {
      auto reply = convert(std::move(request.body));
      return reply ? ServerReply{200, std::move(*reply), "application/json"}
                   : ServerReply{400, reply.error().message + "\n"};
    }
    if (!request.path.ends_with("/admit")) return std::nullopt;
    auto answer = review(std::move(request.body), user_);
    context_.metrics.count(kReviews, {{"result", !answer ? "malformed" : answer->is_allowed ? "allowed" : "denied"}});
    return answer ? ServerReply{200, std::move(answer->reply), "application/json"}
                  : ServerReply{400, answer.error().message + "\n"};
  }

 private:
  ManagerContext context_;
  const ControllerOptions& options_;
  std::string user_;  // set before the server listens
  std::string last_registration_;
  std::optional<Controller> controller_;
};

}  // namespace

MakeController add_releases(const ControllerOptions& options, ManagerOptions& of_manager) {
  of_manager.secret_name = kSecretName;
  of_manager.host = options.registration.host();
  of_manager.is_behind_a_service = !options.registration.url;
  of_manager.listen = options.listen;
  of_manager.certificate_lifetime = options.certificate_lifetime;
  of_manager.request_mask = review_mask();
  return [&options](const ManagerContext& context) { return std::make_unique<Releases>(context, options); };
}

}  // namespace inforce::rollout
