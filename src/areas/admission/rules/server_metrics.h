// The few things that we read from an API server's metrics.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kube/client/client.h"

namespace inforce::admission {

// Keeps the samples of some metrics out of a page of several megabytes.
class MetricFilter {
 public:
  explicit MetricFilter(std::vector<std::string_view> names) : names_(std::move(names)) {}

  // This must outlive the request.
  Request request(std::string path);
  Status feed(std::string_view bytes);

  struct Sample {
    std::string_view name;
    std::string labels;
    double value;

    [[nodiscard]] std::string_view label(std::string_view key) const;
  };
  [[nodiscard]] const std::vector<Sample>& samples() const { return samples_; }

 private:
  std::vector<std::string_view> names_;  // literals
  std::string line_;
  std::size_t bytes_read_ = 0;
  std::vector<Sample> samples_;
};

// A server's process, by when it started.
struct ServerProcess {
  std::int64_t centiseconds;
  // /metrics works it out anew from the host's boot time, which moves by a whole second when the clock is corrected.
  bool may_shift = false;

  [[nodiscard]] bool is(ServerProcess other) const;
  [[nodiscard]] std::string text() const;
};

inline constexpr std::string_view kStartTimeMetric = "process_start_time_seconds";
std::optional<ServerProcess> process_in(const MetricFilter& start_time);

}  // namespace inforce::admission
