// What an Analysis declares, checked field by field.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/document/field.h"
#include "kube/api/resource.h"

namespace inforce::rollout {

inline constexpr Resource kAnalyses{"inforce.dev", "v1alpha1", "analyses", "Analysis", Resource::Scope::kNamespaced};

// The canaries' rate of bad requests against the stable pods', from raw counters.
struct Compare {
  std::string bad;
  std::string total;
  double worse_by = 2;     // the ratio that must not slip through
  double ceiling = 0.001;  // a rate that is shown to be below it passes too; 0 for none
};

struct Threshold {
  std::string query;
  std::optional<double> least;
  std::optional<double> most;
};

struct AnalysisMetric {
  std::string name;
  std::optional<Compare> compare;  // one of these two
  std::optional<Threshold> threshold;
};

struct AnalysisSpec {
  std::string prometheus = "default";
  std::chrono::seconds interval{30};
  std::chrono::seconds warm_up{0};
  std::chrono::seconds timeout{1800};
  bool observes_the_split = true;
  std::vector<AnalysisMetric> metrics;
  std::string digest;  // of what its evidence rests on
};

Result<AnalysisSpec> read_analysis(const Field& analysis);

// Whether it differs between the two sides.
bool has_a_placeholder(std::string_view query);
// `pods` are their names.
std::string filled_in(std::string query, const std::vector<std::string>& pods, std::string_view revision);

}  // namespace inforce::rollout
