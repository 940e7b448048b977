// From Kubernetes' units to the kernel's, with each rounding that a kubelet, a runtime or systemd applies.
#pragma once

#include <cstdint>

#include "base/quantity.h"

namespace inforce::limits {

// Rounded down to a page of 4, 16 or 64 KiB.
bool is_same_but_for_pages(Bytes declared, Bytes actual);

// systemd stores whole percents, so under it a quota is rounded up to 10m.
std::int64_t quota_of(Millicores limit, std::int64_t period, bool is_under_systemd);
// In either form.
bool is_quota_of(Millicores limit, std::int64_t quota, std::int64_t period);
Millicores millicores_of(std::int64_t quota, std::int64_t period);

std::int64_t shares_of(Millicores request);
// The kubelet's conversion, and that of runtimes before runc 1.3.2 and crun 1.23.
std::int64_t linear_weight_of(std::int64_t shares);
// That of later runtimes, which maps the v1 default to the v2 default.
std::int64_t curved_weight_of(std::int64_t shares);
// Undoes cAdvisor's conversion of a v2 weight into shares.
std::int64_t weight_behind_cadvisor_shares(std::int64_t shares);
std::int64_t cadvisor_shares_of(std::int64_t weight);

}  // namespace inforce::limits
