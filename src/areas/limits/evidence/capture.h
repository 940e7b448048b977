// Observations as a file, to be judged elsewhere. docs/limits.md describes the format.
#pragma once

#include <string>

#include "areas/limits/evidence/observation.h"
#include "base/document/text_reader.h"

namespace inforce::limits {

inline constexpr std::string_view kCaptureSchema = "inforce.capture/v1";

class CaptureWriter {
 public:
  void add(const Observation& observation);
  std::string finish() &&;

 private:
  std::string items_;
};

Status read_capture(TextReader& input, const ObservationSink& sink);

// How the file spells these, in the order of their enums.
inline constexpr std::array<std::string_view, 6> kKnobKeys{"memory", "swap", "quota", "period", "shares", "high"};
inline constexpr std::array<std::string_view, 3> kSourceNames{"cgroup-tree", "cadvisor", "runtime-metrics"};
inline constexpr std::array<std::string_view, 5> kGapNames{"other", "may-not-list-pods", "may-not-read-kubelets",
                                                           "may-not-read-agents", "may-not-read-metrics"};

}  // namespace inforce::limits
