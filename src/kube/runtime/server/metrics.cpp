#include "kube/runtime/server/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace inforce {

Metrics::Metrics() : registry_(std::make_shared<prometheus::Registry>()) {}

// The registry gives back the family that it has of that name.
void Metrics::count(const Metric& counter, const MetricLabels& labels, double more) {
  prometheus::BuildCounter().Name(counter.name).Help(counter.help).Register(*registry_).Add(labels).Increment(more);
}

void Metrics::set(const Metric& gauge, double value, const MetricLabels& labels) {
  prometheus::BuildGauge().Name(gauge.name).Help(gauge.help).Register(*registry_).Add(labels).Set(value);
}

std::string Metrics::text() const { return prometheus::TextSerializer().Serialize(registry_->Collect()); }

}  // namespace inforce
