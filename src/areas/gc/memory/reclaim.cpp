#include "areas/gc/memory/reclaim.h"

#include <algorithm>

#include "areas/gc/run/records.h"
#include "base/text.h"
#include "base/time.h"
#include "node/linux/memory.h"

namespace inforce::gc {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Bytes kChunk = Bytes{32} << 20;
constexpr std::chrono::seconds kLongest{60};

// Returns how much it asked for.
Result<Bytes> reclaim_from(const Reclaimer& cgroup, Bytes most, Bytes target, Clock::time_point deadline) {
  Bytes asked = 0;
  const Bytes floor = cgroup.use().total - most;
  // The kernel often takes more than it is asked for.
  while (asked < most && cgroup.use().total > floor && Clock::now() < deadline &&
         TRY(read_host_memory()).available < target) {
    const Bytes chunk = std::min(kChunk, most - asked);
    asked += chunk;
    if (!TRY(cgroup.reclaim(chunk))) break;
  }
  return asked;
}

}  // namespace

Result<MemoryReport> reclaim(const MemoryPolicy& policy, const std::string& cgroup_root, const Path& state, bool acts) {
  TRY(check_can_reclaim(cgroup_root));
  std::vector<Reclaimer> cgroups;
  std::vector<CgroupReclaim> entries;
  for (const auto& [path, most] : policy.reclaim) {
    const MemoryUse use = cgroups.emplace_back(TRY(Reclaimer::open(cgroup_root, path))).use();
    entries.push_back({path, most, use.total, use.anonymous, use.cache});
  }
  const Bytes before = TRY(read_host_memory()).available;
  const Path stamp = state / "last-reclaim";
  const auto last = parse_time(trim(read_small_file(stamp).value_or("")));
  const bool is_cooling = last && wall_clock() < *last + policy.cool_down;
  const bool is_met = before >= policy.target_available;
  const ReclaimOutcome if_short = is_cooling ? ReclaimOutcome::kCoolingDown : ReclaimOutcome::kWouldReclaim;
  MemoryReport receipt{is_met ? ReclaimOutcome::kNotNeeded : if_short, policy.target_available, before, is_met,
                       entries};
  if (is_cooling) receipt.cools_down_at = *last + policy.cool_down;
  if (!acts || is_met || is_cooling) return receipt;

  if (!std::ranges::all_of(cgroups, &Reclaimer::may_write))
    return fail("memory.reclaim can't be written: that takes root, and a writable {}", cgroup_root);
  // First, so that a crash can't lead to a second try.
  TRY(replace_file(stamp, format_time(wall_clock()) + "\n", kReadableByAll));
  const auto deadline = Clock::now() + kLongest;
  Bytes drop = 0;
  for (std::size_t index = 0; index < cgroups.size(); ++index) {
    CgroupReclaim& entry = receipt.cgroups->at(index);
    const Bytes accounted = cgroups[index].use().total;
    const auto asked = reclaim_from(cgroups[index], policy.reclaim[index].most, policy.target_available, deadline);
    const Bytes after = cgroups[index].use().total;
    entry.before = accounted;
    entry.after = after;
    if (asked) {
      entry.asked = *asked;
    } else {
      entry.error = asked.error().message;
    }
    drop += accounted - after;
  }
  const Bytes after = TRY(read_host_memory()).available;
  receipt.outcome = ReclaimOutcome::kReclaimed;
  receipt.accounted_drop = drop;
  receipt.available_after = after;
  receipt.available_change = after - before;
  receipt.is_target_met = after >= policy.target_available;
  return receipt;
}

}  // namespace inforce::gc
