#include "areas/gc/run/effect.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"

namespace inforce::gc {
namespace {

// What has outlasted a whole interval between two runs is no longer on its way out.
Shortfall stuck_on_finalizers(const Lingering& lingering) {
  const std::string objects = count_of(lingering.count, "deleted object");
  if (lingering.finalizers.empty())
    return {"stuck-on-finalizer", fmt::format("whether {} went could not be seen", objects)};
  return {"stuck-on-finalizer",
          fmt::format("the finalizer {} holds {} since {}, such as {}", fmt::join(lingering.finalizers, " or "),
                      objects, format_time(lingering.since.value_or(Time())), lingering.example),
          lingering.from_earlier_runs.value_or(0) > 0};
}

}  // namespace

std::vector<Shortfall> shortfalls_of(const RuleReport& rule) {
  std::vector<Shortfall> found;
  if (!rule.deletions) return found;
  const Deletions& deletions = *rule.deletions;
  if (deletions.lingering) found.push_back(stuck_on_finalizers(*deletions.lingering));
  if (deletions.changed > 0 && deletions.accepted == 0)
    found.push_back({"nothing-deleted", fmt::format("it deleted nothing, as something had changed {} since the plan",
                                                    count_of(deletions.changed, "object"))});
  if (rule.waiting > 0)
    found.push_back({"backlog", fmt::format("it leaves {} for later runs, over its batchLimit or --limit",
                                            count_of(rule.waiting, "old object"))});
  return found;
}

bool shows_drift(const JobRecord& job) {
  return std::ranges::any_of(
      job.rules, [](const RuleReport& rule) { return std::ranges::any_of(shortfalls_of(rule), &Shortfall::is_drift); });
}

void add_shortfalls(const JobRecord& run, std::vector<Difference>& drift, std::vector<Difference>& warnings) {
  for (const RuleReport& rule : run.rules) {
    std::vector<Shortfall> shortfalls = shortfalls_of(rule);
    for (const std::string& text : rule.warnings) shortfalls.push_back({"rule-warning", text});
    for (const auto& [type, detail, is_drift] : shortfalls)
      (is_drift ? drift : warnings).push_back({type, fmt::format("rule {}: {}", rule.name, detail)});
  }
}

Difference failure_of(const JobRecord& run) {
  return {"last-run-failed",
          fmt::format("job {} {}{}{}", run.id, spelling_of(run.status), run.error.empty() ? "" : ": ", run.error)};
}

}  // namespace inforce::gc
