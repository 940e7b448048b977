// Kubernetes quantities such as 500m and 128Mi, exact to nine decimals.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace inforce {

using Bytes = std::int64_t;
using Millicores = std::int64_t;

class Quantity {
 public:
  Quantity() = default;

  // Rounds away from zero, as the API server does. Magnitudes past 10^27 are capped there.
  static Result<Quantity> parse(std::string_view text);

  // Both round away from zero, and stop at the ends of int64.
  [[nodiscard]] std::int64_t units() const;
  [[nodiscard]] std::int64_t millis() const;

  [[nodiscard]] bool is_zero() const { return nanos_ == 0; }
  // A decimal number with no suffix, which parses back to the same value.
  [[nodiscard]] std::string exact_text() const;

  Quantity operator+(Quantity other) const;
  auto operator<=>(const Quantity&) const = default;

 private:
  explicit Quantity(__int128 nanos) : nanos_(nanos) {}

  __int128 nanos_ = 0;
};

// Whether the two are the same text, or two spellings of one quantity.
bool are_same_amount(std::string_view one, std::string_view other);

// As people write them: 128Mi, 100M, 1.5Gi. A value that no such form gives exactly is shown as ~95.4Mi.
std::string format_bytes(Bytes bytes);
// 500m, 2 CPUs
std::string format_millicores(Millicores millicores);

}  // namespace inforce
