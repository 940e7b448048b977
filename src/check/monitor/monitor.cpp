#include "check/monitor/monitor.h"

#include <cstdlib>
#include <mutex>
#include <thread>

#include "base/os/platform.h"
#include "check/formats/words.h"
#include "check/monitor/gauges.h"
#include "kube/runtime/server/health.h"

namespace inforce::monitor {
namespace {

using Steady = std::chrono::steady_clock;

constexpr Duration kLookPeriod{200};
// A pass that finds drift takes longer than the one before, as it reads again to confirm it.
constexpr Duration kAllowanceForAPass = std::chrono::seconds(30);
constexpr Duration kTimeToSignOff = std::chrono::seconds(10);

constexpr Metric kIsCurrent{"inforce_monitor_current",
                            "1 while the last pass succeeded and is recent. Otherwise no findings are served."};
constexpr Metric kPasses{"inforce_monitor_passes_total", "Passes, by result: ok or failed."};
constexpr Metric kLastGoodPass{"inforce_monitor_last_pass_timestamp_seconds",
                               "When the last pass that succeeded ended."};
constexpr Metric kPassDuration{"inforce_monitor_pass_duration_seconds", "How long the last pass took."};

// What the passes hand to the publisher's thread, and to the server's.
class Results {
 public:
  void put(Notices notices, std::string gauges, Duration lasts) {
    const std::lock_guard lock(mutex_);
    expiry_ = notices.failure.empty() ? std::optional(Steady::now() + lasts) : std::nullopt;
    unpublished_ = std::move(notices);
    gauges_ = std::move(gauges);
  }

  // None unless they are current.
  std::optional<std::string> gauges() {
    const std::lock_guard lock(mutex_);
    return expiry_ > Steady::now() ? std::optional(gauges_) : std::nullopt;
  }

  // What is yet to be published: a pass, or that the last has grown old.
  std::optional<Notices> take() {
    const std::lock_guard lock(mutex_);
    if (expiry_ && *expiry_ <= Steady::now()) {
      expiry_.reset();
      unpublished_ = Notices{.failure = "the monitor's pass is overdue"};
    }
    return std::exchange(unpublished_, std::nullopt);
  }

 private:
  std::mutex mutex_;
  std::optional<Notices> unpublished_;
  std::string gauges_;
  std::optional<Steady::time_point> expiry_;
};

class Monitor {
 public:
  Monitor(Client& client, const MonitorOptions& options, const std::function<Result<Report>()>& check)
      : loop_(client.loop()),
        options_(options),
        check_(check),
        publisher_(client, options.publisher, metrics_),
        pulse_(loop_) {}

  Error run() {
    if (!options_.metrics_listen.empty()) {
      server_.emplace([this](const ServerRequest& request) { return respond(request); });
      if (Status listens = in_context("--metrics-listen", server_->listen(options_.metrics_listen, false)); !listens)
        return listens.error();
    }
    beat();
    const std::jthread passes([this] { make_passes(); });
    while (loop_.run_for(kLookPeriod)) {
      if (cannot_start_) return mistake_;
      if (const auto notices = results_.take()) {
        if (!notices->failure.empty()) log("warning", notices->failure);
        publisher_.publish(*notices);
      }
    }
    sign_off();
    std::_Exit(0);  // a pass only reads, so it needn't be waited for
  }

 private:
  void log(std::string_view level, const std::string& message) const { options_.publisher.log(level, message); }

  void beat() {
    health_.beat();
    pulse_.set(std::chrono::seconds(1), [this] { beat(); });
  }

  // On the server's thread.
  ServerReply respond(const ServerRequest& request) {
    const auto gauges = results_.gauges();
    health_.set_ready(gauges.has_value());
    metrics_.set(kIsCurrent, gauges ? 1 : 0);
    ServerReply reply = health_.page(request.path, metrics_).value_or(ServerReply{404, "not found\n"});
    if (request.path == "/metrics") reply.body += gauges.value_or("");
    return reply;
  }

  void make_passes() {
    for (bool is_first = true;; is_first = false) {
      const Status made = make_pass();
      if (is_first && !made && !made.error().is_from_server) {
        mistake_ = made.error();
        cannot_start_ = true;
        return;
      }
      if (!made) results_.put({.failure = "the monitor's pass failed: " + made.error().message}, "", {});
      metrics_.count(kPasses, {{"result", made ? "ok" : "failed"}});
      // A pass takes much more than what stays.
      release_free_memory();
      std::this_thread::sleep_for(options_.interval);
    }
  }

  Status make_pass() {
    const auto began = Steady::now();
    Report report = TRY(check_());
    report.sort();
    const auto took = std::chrono::ceil<Duration>(Steady::now() - began);
    metrics_.set(kPassDuration, std::chrono::duration<double>(took).count());
    metrics_.set(kLastGoodPass, static_cast<double>(wall_clock().time_since_epoch().count()));
    results_.put(Notices::of(report), gauges_of(report), 2 * (options_.interval + took) + kAllowanceForAPass);
    if (const std::string counts = counts_in_words({&report, 1}); std::exchange(last_counts_, counts) != counts)
      log("info", counts);
    return {};
  }

  void sign_off() {
    loop_.set_interrupted(false);
    Alarm deadline(loop_);
    deadline.set(kTimeToSignOff, [this] { loop_.set_interrupted(true); });
    publisher_.publish({.failure = "the monitor has stopped"});
    log("info", "stopped");
  }

  EventLoop& loop_;
  const MonitorOptions& options_;
  const std::function<Result<Report>()>& check_;
  Metrics metrics_;
  Health health_;
  Results results_;
  Publisher publisher_;
  Alarm pulse_;
  std::string last_counts_;
  Error mistake_;  // in the flags or the files, which the first pass has shown
  std::atomic<bool> cannot_start_ = false;
  std::optional<HttpServer> server_;  // last, so that its thread ends first
};

}  // namespace

Error run_monitor(Client& client, const MonitorOptions& options, const std::function<Result<Report>()>& check) {
  share_one_heap();
  return Monitor(client, options, check).run();
}

}  // namespace inforce::monitor
