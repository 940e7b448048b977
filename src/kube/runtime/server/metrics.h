// Prometheus metrics, of a daemon or of a report. Any thread may call these.
#pragma once

#include <map>
#include <memory>
#include <string>

namespace prometheus {
class Registry;
}

namespace inforce {

struct Metric {
  const char* name;
  const char* help;
};

class Metrics {
 public:
  using MetricLabels = std::map<std::string, std::string>;

  Metrics();

  void count(const Metric& counter, const MetricLabels& labels = {}, double more = 1);
  void set(const Metric& gauge, double value, const MetricLabels& labels = {});
  [[nodiscard]] std::string text() const;

 private:
  std::shared_ptr<prometheus::Registry> registry_;
};

}  // namespace inforce
