// One answer to "is this in force?", with its evidence.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/pod.h"

namespace inforce {

// Gravest first.
enum class Verdict { kDrift, kUnknown, kPending, kWarning, kInForce };
inline constexpr std::array kVerdicts{Verdict::kDrift, Verdict::kUnknown, Verdict::kPending, Verdict::kWarning,
                                      Verdict::kInForce};

constexpr std::string_view name_of(Verdict verdict) {
  constexpr std::array kNames{"drift", "unknown", "pending", "warning", "in-force"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

enum class Unit { kBytes, kMillicores, kShares, kWeight, kPods };

constexpr std::string_view name_of(Unit unit) {
  constexpr std::array kNames{"bytes", "millicores", "shares", "weight", "pods"};
  return kNames.at(static_cast<std::size_t>(unit));
}

struct Amounts {
  std::optional<std::int64_t> declared;  // none: unlimited
  std::optional<std::int64_t> actual;    // none: unlimited
  Unit unit = Unit::kBytes;
};

struct ObjectRef {
  std::string kind;
  std::string namespace_name;
  std::string name;
  std::string container;
  std::string node;
  std::string webhook;
  std::string workload;  // such as Deployment/web
  Rare<Labels> labels;   // for the ignore file; never printed
};

struct Finding {
  std::string_view check;  // a CheckDescription's id
  Verdict verdict = Verdict::kUnknown;
  ObjectRef object;
  std::optional<Amounts> amounts;  // absent where nothing was measured
  std::string evidence;
  std::string reason;
  std::string fix;                                                // a command, perhaps after "on NODE: " or the like
  std::vector<std::pair<std::string_view, std::string>> details;  // further fields for the JSON; the names are literals
};

struct CheckDescription {
  std::string_view id;
  std::string_view summary;
  std::string_view details;  // paragraphs, a line each
};

}  // namespace inforce
