#include "areas/limits/evidence/readers/agent_reply.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/document/json_text.h"
#include "base/text.h"
#include "kube/api/object.h"
#include "node/cgroup/cgroup_path.h"

namespace inforce::limits {
namespace {

constexpr std::string_view kReplySchema = "inforce.cgroups/v1";
constexpr std::size_t kLongestCgroupPath = 4096;

// A row's cells. A reading for each knob follows.
enum Cell : std::size_t { kSharedLength, kRestOfPath, kMarks, kFirstReading };
// Among the marks. Each lower bit says that one knob's value is that of crun's child.
constexpr std::int64_t kEmptyMark = 1 << kKnobs.size();

nlohmann::ordered_json cell_of(const Reading& reading) {
  if (reading.has_value()) return reading.value;
  if (reading.is_known()) return "max";
  return reading.state == Reading::State::kMissing ? nlohmann::ordered_json() : nlohmann::ordered_json(reading.problem);
}

// Paths come sorted and are long, so each gives only what differs from the one before.
nlohmann::ordered_json rows_of(const std::vector<Cgroup>& cgroups) {
  auto rows = nlohmann::ordered_json::array();
  std::string_view previous;
  for (const Cgroup& cgroup : cgroups) {
    const auto is_ascii = [](char c) { return static_cast<unsigned char>(c) < 0x80; };
    const auto is_shared = [&](char one, char other) { return one == other && is_ascii(one); };
    const auto shared = std::ranges::mismatch(previous, cgroup.path, is_shared).in1 - previous.begin();
    nlohmann::ordered_json row{shared, cgroup.path.substr(static_cast<std::size_t>(shared)), 0};
    std::int64_t marks = cgroup.is_empty ? kEmptyMark : 0;
    for (const Knob knob : kKnobs) {
      row.push_back(cell_of(cgroup[knob]));
      if (cgroup[knob].is_from_child) marks |= 1 << static_cast<int>(knob);
    }
    row[kMarks] = marks;
    rows.push_back(std::move(row));
    previous = cgroup.path;
  }
  return rows;
}

Result<std::int64_t> amount_in(const Value& cell) {
  const auto amount = parse_integer(cell.text);
  if (!amount || *amount < 0) return fail("{} is no amount", quote(cell.text));
  return *amount;
}

Result<std::optional<Bytes>> amount_if_any(const Value& cell) {
  if (!cell.is_set()) return std::nullopt;
  return TRY(amount_in(cell));
}

Result<Reading> reading_in(const Value& cell, Knob knob) {
  if (!cell.is_set()) return Reading{};
  if (cell.kind != Value::Kind::kString) return Reading::of(TRY(amount_in(cell)));
  return cell.text == "max" && is_a_limit(knob) ? Reading::unlimited() : Reading::broken(cell.text);
}

Result<std::vector<Cgroup>> cgroups_in(const Value& rows) {
  if (rows.kind != Value::Kind::kList) return fail("its reply lacks a list of cgroups");
  if (rows.children.size() > kMostCgroups) return fail("its reply has more than {} cgroups", kMostCgroups);
  std::vector<Cgroup> cgroups;
  std::string path;
  for (const Value& row : rows.children) {
    const std::vector<Value>& cells = row.children;
    if (cells.size() < kFirstReading + kKnobs.size()) return fail("a cgroup in its reply lacks values");
    const auto shared = static_cast<std::size_t>(TRY(amount_in(cells[kSharedLength])));
    if (shared > path.size() || shared + cells[kRestOfPath].text.size() > kLongestCgroupPath)
      return fail("a cgroup in its reply has a broken path");
    path.replace(shared, std::string::npos, cells[kRestOfPath].text);
    CgroupOwner owner = owner_of(path);
    const std::int64_t marks = TRY(amount_in(cells[kMarks]));
    Cgroup& cgroup = cgroups.emplace_back(path, std::move(owner.pod_uid), std::move(owner.container_id));
    cgroup.is_empty = (marks & kEmptyMark) != 0;
    for (const Knob knob : kKnobs) {
      cgroup[knob] = TRY(reading_in(cells[kFirstReading + static_cast<std::size_t>(knob)], knob));
      cgroup[knob].is_from_child = (marks & (1 << static_cast<int>(knob))) != 0;
    }
  }
  return cgroups;
}

}  // namespace

std::string write_agent_reply(const std::string& node, const NodeCgroups& cgroups) {
  nlohmann::ordered_json reply{{"schema", kReplySchema}, {"node", node}, {"cgroupVersion", cgroups.version}};
  if (!cgroups.cpu_folder.empty()) reply["cpuFolder"] = cgroups.cpu_folder;
  if (cgroups.memory_capacity) reply["memoryCapacity"] = *cgroups.memory_capacity;
  if (cgroups.swap_capacity) reply["swapCapacity"] = *cgroups.swap_capacity;
  if (cgroups.asked_usage) reply["usage"] = *cgroups.asked_usage;
  if (!cgroups.gap.empty()) reply["gap"] = cgroups.gap;
  reply["cgroups"] = rows_of(cgroups.cgroups);
  reply["ancestors"] = rows_of(cgroups.ancestors);
  return compact(reply);
}

Result<NodeCgroups> read_agent_reply(std::string text, const std::string& node) {
  const Value reply = parse_object(std::move(text)).value_or(Value{});
  if (reply["schema"].text != kReplySchema) return fail("its reply is not {}", kReplySchema);
  if (reply["node"].text != node) return fail("it answers for another node, {}", quote(reply["node"].text));
  const std::int64_t version = TRY(amount_in(reply["cgroupVersion"]));
  if (version != 1 && version != 2) return fail("its reply has cgroup version {}", version);
  NodeCgroups cgroups{.version = static_cast<int>(version), .cpu_folder = reply["cpuFolder"].text};
  cgroups.memory_capacity = TRY(amount_if_any(reply["memoryCapacity"]));
  cgroups.swap_capacity = TRY(amount_if_any(reply["swapCapacity"]));
  cgroups.asked_usage = TRY(amount_if_any(reply["usage"]));
  cgroups.gap = reply["gap"].text;
  cgroups.cgroups = TRY(cgroups_in(reply["cgroups"]));
  cgroups.ancestors = TRY(cgroups_in(reply["ancestors"]));
  return cgroups;
}

}  // namespace inforce::limits
