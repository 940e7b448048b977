// Shows that a server enforces a namespace's Pod Security level. Its refusal of an unsafe pod names the level.
#pragma once

#include "areas/admission/barrier/probes/probe.h"

namespace inforce::admission {

class PodSecurityProbe : public Probe {
 public:
  explicit PodSecurityProbe(std::size_t rule) : rule_(rule) {}

  ApiResult<std::optional<Request>> next_request(const ProbeContext& context) override;
  Result<Holds> take(const ProbeContext& context, const Reply& reply) override;

 private:
  std::size_t rule_;
  Value amounts_;  // the pod's requests and limits
  int fittings_ = 0;
  bool is_over_ = false;
};

}  // namespace inforce::admission
