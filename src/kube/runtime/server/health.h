// The pages that every daemon serves: /healthz, /readyz and /metrics. Any thread may call these.
#pragma once

#include <atomic>
#include <chrono>
#include <optional>

#include "kube/runtime/server/http_server.h"
#include "kube/runtime/server/metrics.h"

namespace inforce {

class Health {
 public:
  // Call it from a timer, to show that the event loop still turns.
  void beat() { last_beat_ = Clock::now(); }
  void set_ready(bool is_ready) { is_ready_ = is_ready; }

  // None for any other path.
  [[nodiscard]] std::optional<ServerReply> page(const std::string& path, const Metrics& metrics) const {
    if (path == "/metrics") return ServerReply{200, metrics.text(), "text/plain; version=0.0.4"};
    if (path != "/healthz" && path != "/readyz") return std::nullopt;
    const bool is_well = Clock::now() < last_beat_.load() + kLongestSilence && (is_ready_ || path == "/healthz");
    return is_well ? ServerReply{200, "ok\n"} : ServerReply{503, "not ok\n"};
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds kLongestSilence{30};

  std::atomic<bool> is_ready_ = false;
  std::atomic<Clock::time_point> last_beat_ = Clock::now();
};

}  // namespace inforce
