#include "node/cgroup/cgroup.h"

namespace inforce {
namespace {

struct Names {
  const char* v1;
  const char* v2;
  const char* metric;
};

constexpr std::array<Names, kKnobs.size()> kNames{{
    {"memory.limit_in_bytes", "memory.max", "container_spec_memory_limit_bytes"},
    {"memory.memsw.limit_in_bytes", "memory.swap.max", "container_spec_memory_swap_limit_bytes"},
    {"cpu.cfs_quota_us", "cpu.max", "container_spec_cpu_quota"},
    {"cpu.cfs_period_us", "cpu.max", "container_spec_cpu_period"},
    {"cpu.shares", "cpu.weight", "container_spec_cpu_shares"},
    {"", "memory.high", ""},
}};

// A child's value is compared in the same unit as its parent's: `per` is the period of a quota.
bool child_decides(const Reading& parent, const Reading& child, __int128 parent_per = 1, __int128 child_per = 1) {
  if (parent.state == Reading::State::kBroken || child.state == Reading::State::kMissing) return false;
  if (child.state == Reading::State::kBroken) return true;
  return child.has_value() && (!parent.has_value() || child.value * parent_per < parent.value * child_per);
}

}  // namespace

void merge_child(Cgroup& parent, const Cgroup& child) {
  const auto take = [&](Knob knob) {
    parent[knob] = child[knob];
    parent[knob].is_from_child = true;
  };
  for (const Knob knob : {Knob::kMemory, Knob::kSwap, Knob::kHigh}) {
    if (child_decides(parent[knob], child[knob])) take(knob);
  }
  if (child_decides(parent[Knob::kQuota], child[Knob::kQuota], parent[Knob::kPeriod].value,
                    child[Knob::kPeriod].value)) {
    take(Knob::kQuota);
    take(Knob::kPeriod);
  }
}

bool lies_inside(const Cgroup& inner, const Cgroup& outer) {
  return inner.path.size() > outer.path.size() && inner.path.starts_with(outer.path) &&
         inner.path[outer.path.size()] == '/';
}

bool caps_something(const Cgroup& cgroup) {
  return cgroup[Knob::kMemory].has_value() || cgroup[Knob::kHigh].has_value() || cgroup[Knob::kQuota].has_value();
}

const char* file_name(Knob knob, int version) {
  const Names& names = kNames.at(static_cast<std::size_t>(knob));
  return version == 1 ? names.v1 : names.v2;
}

std::string hierarchy_of(const NodeCgroups& node, Knob knob) {
  if (node.version != 1) return "";
  return knob == Knob::kMemory || knob == Knob::kSwap ? "memory" : node.cpu_folder;
}

const char* metric_name(Knob knob) { return kNames.at(static_cast<std::size_t>(knob)).metric; }

std::string evidence_of(const NodeCgroups& node, const Cgroup& cgroup, Knob knob) {
  std::string path = cgroup.path + (cgroup[knob].is_from_child ? "/container" : "");
  if (node.source != NodeCgroups::Source::kTree) return fmt::format("{}{{id=\"{}\"}}", metric_name(knob), path);
  path.insert(0, hierarchy_of(node, knob));
  if (path.starts_with('/')) path.erase(0, 1);
  return fmt::format("{}{}{}", path, path.empty() ? "" : "/", file_name(knob, node.version));
}

}  // namespace inforce
