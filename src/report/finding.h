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
#include "report/conclusion.h"

namespace inforce {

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
  Conclusion conclusion;
  ObjectRef object;
  std::optional<Amounts> amounts;  // absent where nothing was measured
  std::string reason;
  std::string fix;                                                // a command, perhaps after "on NODE: " or the like
  std::vector<std::pair<std::string_view, std::string>> details;  // further fields for the JSON; the names are literals

  [[nodiscard]] Verdict verdict() const { return conclusion.verdict(); }
  [[nodiscard]] const std::string& evidence() const { return conclusion.evidence().source; }
  // Empty if it has none of that name.
  [[nodiscard]] std::string_view detail(std::string_view name) const {
    for (const auto& [key, value] : details) {
      if (key == name) return value;
    }
    return {};
  }
};

// A check, or a part of one, for which a right is missing or this kind of source has no evidence.
struct NotChecked {
  std::string_view check;
  std::string reason;
  std::string right;  // that would allow it, such as "get /metrics"
  ObjectRef object{.kind = "Cluster"};
};

struct CheckDescription {
  std::string_view id;
  Basis basis;
  std::string_view summary;     // what `in-force` proves
  std::string_view blind_spot;  // and what it leaves open
  std::string_view details;     // paragraphs, a line each
};

}  // namespace inforce
