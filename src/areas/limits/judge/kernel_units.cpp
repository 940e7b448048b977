#include "areas/limits/judge/kernel_units.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace inforce::limits {
namespace {

constexpr std::int64_t kLeastShares = 2;
constexpr std::int64_t kMostShares = 262'144;
constexpr std::int64_t kMostWeight = 10'000;
constexpr std::int64_t kLeastQuota = 1000;

__int128 divide_rounding_up(__int128 value, __int128 divisor) { return (value + divisor - 1) / divisor; }

}  // namespace

bool is_same_but_for_pages(Bytes declared, Bytes actual) {
  return std::ranges::any_of(std::initializer_list<Bytes>{1, 4096, 16'384, 65'536},
                             [&](Bytes page) { return actual == declared / page * page; });
}

std::int64_t quota_of(Millicores limit, std::int64_t period, bool is_under_systemd) {
  constexpr __int128 kMost = std::numeric_limits<std::int64_t>::max();
  const __int128 exact = std::clamp<__int128>(static_cast<__int128>(limit) * period / 1000, kLeastQuota, kMost);
  if (!is_under_systemd) return static_cast<std::int64_t>(exact);
  const __int128 whole_percents = divide_rounding_up(exact * 1'000'000 / period, 10'000);
  return static_cast<std::int64_t>(std::min(whole_percents * period / 100, kMost));
}

bool is_quota_of(Millicores limit, std::int64_t quota, std::int64_t period) {
  return quota == quota_of(limit, period, false) || quota == quota_of(limit, period, true);
}

Millicores millicores_of(std::int64_t quota, std::int64_t period) {
  const __int128 rounded = (static_cast<__int128>(quota) * 1000 + period / 2) / period;
  return static_cast<Millicores>(std::min<__int128>(rounded, std::numeric_limits<Millicores>::max()));
}

std::int64_t shares_of(Millicores request) {
  return std::clamp(std::min(request, kMostShares) * 1024 / 1000, kLeastShares, kMostShares);
}

std::int64_t linear_weight_of(std::int64_t shares) {
  return 1 + (shares - kLeastShares) * (kMostWeight - 1) / (kMostShares - kLeastShares);
}

std::int64_t curved_weight_of(std::int64_t shares) {
  if (shares <= kLeastShares) return 1;
  if (shares >= kMostShares) return kMostWeight;
  const double bits = std::log2(static_cast<double>(shares));
  return static_cast<std::int64_t>(std::ceil(std::pow(10.0, (bits * bits + 125 * bits) / 612 - 7.0 / 34)));
}

std::int64_t weight_behind_cadvisor_shares(std::int64_t shares) {
  const __int128 above_least = std::clamp(shares, kLeastShares, kMostShares) - kLeastShares;
  return 1 + static_cast<std::int64_t>(divide_rounding_up(above_least * (kMostWeight - 1), kMostShares - kLeastShares));
}

std::int64_t cadvisor_shares_of(std::int64_t weight) {
  return kLeastShares + (weight - 1) * (kMostShares - kLeastShares) / (kMostWeight - 1);
}

}  // namespace inforce::limits
