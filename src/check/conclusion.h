// A verdict, together with what it rests on.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

namespace inforce {

// Gravest first.
enum class Verdict { kDrift, kUnknown, kPending, kWarning, kInForce };
inline constexpr std::array kVerdicts{Verdict::kDrift, Verdict::kUnknown, Verdict::kPending, Verdict::kWarning,
                                      Verdict::kInForce};

constexpr std::string_view name_of(Verdict verdict) {
  constexpr std::array kNames{"drift", "unknown", "pending", "warning", "in-force"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

enum class Basis {
  kMeasured,    // a kernel, a probe's answer, real traffic
  kReported,    // a controller's status
  kConfigured,  // the objects alone
};

constexpr std::string_view name_of(Basis basis) {
  constexpr std::array kNames{"measured", "reported", "configured"};
  return kNames.at(static_cast<std::size_t>(basis));
}

struct Evidence {
  Basis basis = Basis::kConfigured;
  std::string source;  // the file, the metric or the field that was read
};

struct Wait {
  std::optional<Time> since;
  std::chrono::seconds patience;
  Time now;
};

// There is no way to `in-force` without an observation, and none to `pending` without a deadline.
class Conclusion {
 public:
  Conclusion() = default;  // unknown

  // Unknown if `source` names nothing.
  static Conclusion in_force(Basis basis, std::string source);
  static Conclusion in_force(Evidence evidence) { return in_force(evidence.basis, std::move(evidence.source)); }
  // Drift once the patience has run out. Unknown if the wait has no start, or one in the future.
  static Conclusion pending(const Wait& wait, Evidence evidence = {});
  static Conclusion drift(Evidence evidence = {}) { return {Verdict::kDrift, std::move(evidence)}; }
  static Conclusion warning(Evidence evidence = {}) { return {Verdict::kWarning, std::move(evidence)}; }
  static Conclusion unknown(Evidence evidence = {}) { return {Verdict::kUnknown, std::move(evidence)}; }

  [[nodiscard]] Verdict verdict() const { return verdict_; }
  [[nodiscard]] const Evidence& evidence() const { return evidence_; }
  // When what is pending turns into drift, or did.
  [[nodiscard]] const std::optional<Time>& deadline() const { return deadline_; }

 private:
  Conclusion(Verdict verdict, Evidence evidence) : verdict_(verdict), evidence_(std::move(evidence)) {}

  Verdict verdict_ = Verdict::kUnknown;
  Evidence evidence_;
  std::optional<Time> deadline_;
};

}  // namespace inforce
