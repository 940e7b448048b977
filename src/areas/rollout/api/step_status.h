// The parts of a Rollout's status that tell of the current step's traffic and its analysis.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "areas/rollout/api/int_or_percent.h"
#include "base/document/document.h"
#include "base/time.h"

namespace inforce::rollout {

// How far a split is proved. Each rung rests on those before it, where they can be had.
enum class Rung { kDeclared, kAccepted, kEndpoints, kLoaded, kObserved };
inline constexpr std::array<std::string_view, 5> kRungNames{"declared", "accepted", "endpoints", "loaded", "observed"};
constexpr std::string_view name_of(Rung rung) { return kRungNames.at(static_cast<std::size_t>(rung)); }

struct TrafficStatus {
  std::optional<Count> declared;  // the step's weight; none if the traffic is to follow the pods
  std::string share;              // a digest of all that the step declares of it
  std::optional<Count> weight;    // that the routes have now
  std::optional<Rung> proof;      // of that weight; none if the routes are as their owner wrote them
  std::string waits_for;
  std::string remark;  // why no higher rung can be had
  bool is_in_force = false;
  std::optional<Time> lacking_since;
  bool is_split = false;    // as the step declares; else it is being taken down, or no canary can have any
  bool is_touched = false;  // a Service or a route is not as its owner wrote it

  static TrafficStatus read(const Value& stored);
  [[nodiscard]] Value to_value() const;
  bool operator==(const TrafficStatus&) const = default;
};

// kSkipped: the step leaves nothing to compare.
enum class Outlook { kUnknown, kPass, kFail, kSkipped };
inline constexpr std::array<std::string_view, 4> kOutlookNames{"unknown", "pass", "fail", "skipped"};
constexpr std::string_view name_of(Outlook outlook) { return kOutlookNames.at(static_cast<std::size_t>(outlook)); }

struct RequestCounts {
  Count bad = 0;
  Count total = 0;

  RequestCounts& operator+=(RequestCounts other) { return *this = {bad + other.bad, total + other.total}; }
  bool operator==(const RequestCounts&) const = default;
};

struct BothSides {
  RequestCounts canary;
  RequestCounts stable;

  bool operator==(const BothSides&) const = default;
};

// All that a comparison remembers; analysis/sequential.h explains it. Evidence is in millionths of a natural
// logarithm, so that it reads back exactly as it was stored.
struct Comparison {
  BothSides counted;
  BothSides unjudged;  // since the last interval in which both sides had requests
  RequestCounts calm;  // the stable side's, outside outages
  RequestCounts last;  // and in the last such interval
  Count looks = 0;
  std::array<Count, 5> for_worse{};
  Count for_equal = 0;
  Count for_low = 0;
  Count unrest = 0;
  Count calm_looks = 0;
  bool was_in_an_outage = false;  // at the last look

  bool operator==(const Comparison&) const = default;
};

struct MetricStatus {
  std::string name;
  Outlook verdict = Outlook::kUnknown;
  std::string message;
  std::optional<Comparison> comparison;
  std::optional<Count> requests_needed;  // by the canaries, for a verdict, at the rates so far
  Count run = 0;                         // a threshold's readings in a row: within it above 0, beyond it below

  bool operator==(const MetricStatus&) const = default;
};

// Whether the counted requests fit the step's weight.
struct SplitStatus {
  Outlook verdict = Outlook::kUnknown;
  std::string message;
  Count canary = 0;  // these three since the last verdict
  Count total = 0;
  Count looks = 0;

  bool operator==(const SplitStatus&) const = default;
};

struct AnalysisStatus {
  std::string name;
  std::string spec;  // a digest; evidence holds only for the queries that gave it
  Outlook verdict = Outlook::kUnknown;
  std::string message;
  std::string trouble;  // with the last query
  Time began;
  Time read_until;
  bool is_overdue = false;
  std::vector<MetricStatus> metrics;
  std::optional<SplitStatus> split;

  [[nodiscard]] bool awaits_the_split() const { return split && split->verdict != Outlook::kPass; }
  [[nodiscard]] bool lets_it_go_on() const {
    return (verdict == Outlook::kPass || verdict == Outlook::kSkipped) && !awaits_the_split();
  }

  static AnalysisStatus read(const Value& stored);
  // Without `has_evidence`, only what people read.
  [[nodiscard]] Value to_value(bool has_evidence = true) const;
  bool operator==(const AnalysisStatus&) const = default;
};

Count count_in(const Value& number);

template <class Enum, std::size_t Size>
Enum named(const std::array<std::string_view, Size>& names, const Value& name, Enum otherwise) {
  const auto found = std::ranges::find(names, name.text);
  return found == names.end() ? otherwise : static_cast<Enum>(found - names.begin());
}

}  // namespace inforce::rollout
