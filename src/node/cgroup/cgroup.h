// What a node's kernel holds for its pods and containers, from whichever source.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/quantity.h"

namespace inforce {

enum class Knob {
  kMemory,
  kSwap,  // v1: memory and swap together. v2: swap alone
  kQuota,
  kPeriod,
  kShares,  // a v2 tree has the weight here; cAdvisor turns that back into shares
  kHigh,    // memory.high, past which the kernel throttles
};
inline constexpr std::array kKnobs{Knob::kMemory, Knob::kSwap, Knob::kQuota, Knob::kPeriod, Knob::kShares, Knob::kHigh};
// Those that cgroup v1 and the kubelet's metrics have too.
inline constexpr auto kCommonKnobs = std::span(kKnobs).first<5>();

// The others always hold a number.
constexpr bool is_a_limit(Knob knob) { return knob != Knob::kPeriod && knob != Knob::kShares; }

// cgroup v1 spells "unlimited" as a number near 2^63, which varies with the page size.
inline constexpr std::int64_t kUnlimitedAbove = std::int64_t{1} << 62;

struct Reading {
  enum class State { kMissing, kBroken, kUnlimited, kValue };

  State state = State::kMissing;
  std::int64_t value = 0;
  bool is_from_child = false;  // see merge_child
  std::string problem;         // when broken

  static Reading of(std::int64_t value) { return {.state = State::kValue, .value = value}; }
  static Reading unlimited() { return {.state = State::kUnlimited}; }
  static Reading broken(std::string problem) { return {.state = State::kBroken, .problem = std::move(problem)}; }

  [[nodiscard]] bool is_known() const { return state == State::kValue || state == State::kUnlimited; }
  [[nodiscard]] bool has_value() const { return state == State::kValue; }
  // None is unlimited.
  [[nodiscard]] std::optional<std::int64_t> limit() const { return has_value() ? std::optional(value) : std::nullopt; }
};

struct Cgroup {
  std::string path;  // below the hierarchy's root, with a leading slash
  std::string pod_uid;
  std::string container_id;  // empty for the pod's own
  std::array<Reading, kKnobs.size()> readings;
  bool is_empty = false;             // a container's that was seen to hold no process
  bool is_declared_limited = false;  // a container's whose spec has a memory limit, where the reader was told

  Reading& operator[](Knob knob) { return readings.at(static_cast<std::size_t>(knob)); }
  const Reading& operator[](Knob knob) const { return readings.at(static_cast<std::size_t>(knob)); }
};

struct NodeCgroups {
  enum class Source { kTree, kCadvisor, kRuntimeMetrics };

  Source source = Source::kTree;
  int version = 0;         // of cgroups; zero if the source doesn't tell
  std::string cpu_folder;  // in a v1 tree
  std::optional<Bytes> memory_capacity;
  std::optional<Bytes> swap_capacity;
  std::optional<Bytes> asked_usage;  // see KubeletMetricsParser
  std::string gap;                   // why cgroups or values may be missing, if the source was not read whole
  std::vector<Cgroup> cgroups;
  std::vector<Cgroup> ancestors;  // of pods, and only those that cap something
};

// Far above any node's, at 250 pods and a few containers each.
inline constexpr std::size_t kMostCgroups = 20'000;

// crun runs a container in a child cgroup named `container`, and puts the limits on the child, the parent or both.
// The tighter of the two is in force. The weight is always the parent's: the child has no sibling to compete with.
void merge_child(Cgroup& parent, const Cgroup& child);

bool lies_inside(const Cgroup& inner, const Cgroup& outer);
bool caps_something(const Cgroup& cgroup);

// The folder below the root that holds the knob's hierarchy; empty on v2.
std::string hierarchy_of(const NodeCgroups& node, Knob knob);
const char* file_name(Knob knob, int version);
const char* metric_name(Knob knob);
// The file or the metric that a reading came from.
std::string evidence_of(const NodeCgroups& node, const Cgroup& cgroup, Knob knob);

}  // namespace inforce
