#include "node/linux/cgroup_writer.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <limits>

#include "base/async/stop_signals.h"
#include "base/text.h"
#include "node/linux/cgroup_folder.h"
#include "node/linux/cgroup_tree.h"
#include "node/linux/dbus.h"

namespace inforce {
namespace {

using Limit = std::optional<std::int64_t>;

constexpr std::int64_t kLargestPage = 65'536;
constexpr std::int64_t kUsualPeriod = 100'000;
constexpr std::uint64_t kInfinity = std::numeric_limits<std::uint64_t>::max();
// On v2 systemd writes these again with any property, though a runtime or a tool may have set only the file.
constexpr std::array kBystanders{"memory.oom.group", "memory.min",  "memory.low",  "memory.high",
                                 "pids.max",         "cpuset.cpus", "cpuset.mems", "cpu.idle"};

// Null if systemd has no such setting.
const char* property_of(Knob knob, int version) {
  if (knob == Knob::kMemory) return version == 1 ? "MemoryLimit" : "MemoryMax";
  if (knob == Knob::kSwap) return version == 1 ? nullptr : "MemorySwapMax";
  if (knob == Knob::kHigh) return "MemoryHigh";
  if (knob == Knob::kShares) return version == 1 ? "CPUShares" : "CPUWeight";
  return knob == Knob::kQuota ? "CPUQuotaPerSecUSec" : "CPUQuotaPeriodUSec";
}

// systemd keeps whole percents, and would round down at the next reload.
std::uint64_t per_second(std::int64_t quota, std::int64_t period) {
  const __int128 percents = (static_cast<__int128>(quota) * 100 + period - 1) / period;
  return static_cast<std::uint64_t>(percents * 10'000);
}

}  // namespace

class CgroupWriter::Folder {
 public:
  Folder(Descriptor folder, int version) : folder_(std::move(folder)), version_(version) {}

  [[nodiscard]] bool is_a_copy() const { return !is_live(folder_); }
  [[nodiscard]] std::string text(const char* file) const { return text_at(folder_.get(), file); }
  [[nodiscard]] Reading read(Knob knob) const {
    return parse_cgroup_file(knob, version_, text(file_name(knob, version_)));
  }

  Status write(const char* file, const std::string& content) const {
    const Descriptor opened(openat(folder_.get(), file, O_WRONLY | O_TRUNC | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    if (!opened) return fail("{}: {}", file, last_system_error());
    return in_context(file, write_all(opened.get(), content));
  }

  Status set(Knob knob, Limit value) const {
    const char* file = file_name(knob, version_);
    std::string content = value ? std::to_string(*value) : version_ == 1 ? "-1" : "max";
    if (version_ == 2 && knob == Knob::kQuota)
      content += fmt::format(" {}", read(Knob::kPeriod).limit().value_or(kUsualPeriod));
    TRY(write(file, content + "\n"));
    const Reading held = read(knob);
    const std::int64_t slack = knob == Knob::kMemory || knob == Knob::kSwap || knob == Knob::kHigh ? kLargestPage : 1;
    const bool is_held =
        value ? held.has_value() && std::abs(*value - held.value) < slack : held.state == Reading::State::kUnlimited;
    if (!is_held) return fail("{} holds {} after the write", file, quote(trim(text(file))));
    return {};
  }

 private:
  Descriptor folder_;
  int version_;
};

std::string unit_of(const Cgroup& cgroup) {
  const std::string name = cgroup.path.substr(cgroup.path.rfind('/') + 1);
  return name.ends_with(".slice") || name.ends_with(".scope") ? name : "";
}

Result<CgroupWriter::Folder> CgroupWriter::open(Knob knob, const std::string& child) const {
  return Folder(TRY(open_below(paths_.cgroup_root + "/" + hierarchy_of(node_, knob), cgroup_.path.substr(1) + child)),
                node_.version);
}

std::optional<Bytes> CgroupWriter::usage(Knob knob) const {
  const auto folder = open(knob);
  const char* of_memory = node_.version == 1 ? "memory.usage_in_bytes" : "memory.current";
  const char* of_swap = node_.version == 1 ? "memory.memsw.usage_in_bytes" : "memory.swap.current";
  return folder ? parse_integer(trim(folder->text(knob == Knob::kSwap ? of_swap : of_memory))) : std::nullopt;
}

bool CgroupWriter::is_a_copy() const {
  const auto folder = open(Knob::kMemory);
  return folder && folder->is_a_copy();
}

// On v1 the hierarchies go one after the other.
bool CgroupWriter::is_gone() const {
  return std::ranges::any_of(kCommonKnobs, [&](Knob knob) {
    const std::string path = fmt::format("{}/{}{}", paths_.cgroup_root, hierarchy_of(node_, knob), cgroup_.path);
    return access(path.c_str(), F_OK) != 0 && has_vanished();
  });
}

// Setting one property makes systemd write all of them. So it is given the other values as the kernel has them now,
// and whatever it changes all the same is put back.
Status CgroupWriter::write_through_systemd(Knob knob, Limit value) const {
  struct Kept {
    const Folder& folder;
    const char* file;
    std::string text;
  };
  const Folder memory = TRY(open(Knob::kMemory));
  const Folder cpu = TRY(open(Knob::kQuota));
  const std::int64_t period = cpu.read(Knob::kPeriod).limit().value_or(kUsualPeriod);
  UnitProperties properties;
  std::vector<Kept> kept;
  for (const Knob each : {Knob::kMemory, Knob::kSwap, Knob::kQuota, Knob::kShares}) {
    const Folder& folder = each == Knob::kMemory || each == Knob::kSwap ? memory : cpu;
    const Reading reading = folder.read(each);
    const Limit wanted = each == knob ? value : reading.limit();
    const char* property = property_of(each, node_.version);
    if (property == nullptr || !reading.is_known() || (wanted == 0 && each != Knob::kSwap)) continue;
    properties.emplace_back(property, !wanted                ? kInfinity
                                      : each == Knob::kQuota ? per_second(*wanted, period)
                                                             : static_cast<std::uint64_t>(*wanted));
    const char* file = file_name(each, node_.version);
    if (each != knob) kept.push_back({folder, file, folder.text(file)});
  }
  if (knob == Knob::kHigh)
    properties.emplace_back(property_of(knob, node_.version), value ? static_cast<std::uint64_t>(*value) : kInfinity);
  // systemd knows this one only from 242.
  if (period != kUsualPeriod) properties.emplace_back(property_of(Knob::kPeriod, node_.version), period);
  for (const char* file : kBystanders) {
    if (node_.version == 2 && std::string_view(file) != file_name(knob, 2))
      kept.push_back({memory, file, memory.text(file)});
  }
  const HeldSignals held;
  // It may have acted even if no reply came.
  Status told = set_unit_properties(paths_.systemd_socket, unit_of(cgroup_), properties);
  for (const auto& [folder, file, text] : kept) {
    if (!text.empty() && folder.text(file) != text)
      TRY(in_context("putting back what systemd changed", folder.write(file, text)));
  }
  return told;
}

Status CgroupWriter::write(Knob knob, Limit value, bool tells_systemd) const {
  const Folder own = TRY(open(knob));
  // crun's child binds too; see merge_child. On v1 a child's quota may never be above its parent's.
  const auto child = open(knob, "/container");
  const Limit childs =
      !cgroup_.container_id.empty() && is_a_limit(knob) && child ? child->read(knob).limit() : std::nullopt;
  const bool lowers_child = childs && value && *value < *childs;
  if (lowers_child) TRY(child->set(knob, value));
  if (tells_systemd && !own.is_a_copy() && property_of(knob, node_.version) != nullptr)
    TRY(write_through_systemd(knob, value));
  TRY(own.set(knob, value));
  return childs && !lowers_child ? child->set(knob, value) : Status{};
}

}  // namespace inforce
