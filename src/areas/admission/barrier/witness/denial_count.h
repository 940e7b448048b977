// A server asks all its policies, and then all its validating webhooks, but shows only the first denial. Its metrics
// count the others. They count other writes too, so a rule is taken to deny the witnesses only if its count stands
// still while none is sent, and then rises in step with them.
#pragma once

#include <vector>

#include "areas/admission/barrier/probes/probe.h"
#include "areas/admission/barrier/witness/witness.h"
#include "areas/admission/rules/counters.h"

namespace inforce::admission {

class DenialCount : public Probe {
 public:
  // Marks those of `rules` as witnessed that deny one of the witnesses. It is never held.
  DenialCount(std::vector<const Witness*> witnesses, std::vector<std::size_t> rules)
      : witnesses_(std::move(witnesses)), rules_(std::move(rules)) {}

  ApiResult<std::optional<Request>> next_request(const ProbeContext& context) override;
  Result<Holds> take(const ProbeContext& context, const Reply& reply) override;

  [[nodiscard]] bool has_found_any() const { return has_found_any_; }

 private:
  [[nodiscard]] bool is_sending() const;
  [[nodiscard]] bool rose_in_step(RuleKind kind, const std::string& name) const;
  void mark_deniers(const ProbeContext& context);

  std::vector<const Witness*> witnesses_;
  std::vector<std::size_t> rules_;
  MetricFilter filter_ = counters_filter();
  std::vector<Counters> readings_;
  std::size_t sent_ = 0;
  bool is_over_ = false;
  bool has_found_any_ = false;
};

}  // namespace inforce::admission
