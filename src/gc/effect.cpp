#include "gc/effect.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"

namespace inforce::gc {
namespace {

std::size_t count_in(const Json& json, const char* key) {
  return at(json, key).is_number_integer() ? at(json, key).get<std::size_t>() : 0;
}

// What has outlasted a whole interval between two runs is no longer on its way out.
Shortfall stuck_on_finalizers(const Json& lingering) {
  std::vector<std::string> names;
  for (const Json& name : at(lingering, "finalizers")) names.push_back(text_of(name));
  const std::string objects = count_of(count_in(lingering, "count"), "deleted object");
  if (names.empty()) return {"stuck-on-finalizer", fmt::format("whether {} went could not be seen", objects)};
  return {"stuck-on-finalizer",
          fmt::format("the finalizer {} holds {} since {}, such as {}", fmt::join(names, " or "), objects,
                      text_of(at(lingering, "since")), text_of(at(lingering, "example"))),
          count_in(lingering, "fromEarlier") > 0};
}

}  // namespace

std::vector<Shortfall> shortfalls_of(const Json& rule) {
  std::vector<Shortfall> found;
  if (!rule.contains("requested")) return found;
  if (rule.contains("lingering")) found.push_back(stuck_on_finalizers(rule["lingering"]));
  if (count_in(rule, "changed") > 0 && count_in(rule, "accepted") == 0)
    found.push_back({"nothing-deleted", fmt::format("it deleted nothing, as something had changed {} since the plan",
                                                    count_of(count_in(rule, "changed"), "object"))});
  if (count_in(rule, "waiting") > 0)
    found.push_back({"backlog", fmt::format("it leaves {} for later runs, over its batchLimit or --limit",
                                            count_of(count_in(rule, "waiting"), "old object"))});
  return found;
}

bool shows_drift(const Json& job) {
  return std::ranges::any_of(at(job, "rules"), [](const Json& rule) {
    return std::ranges::any_of(shortfalls_of(rule), &Shortfall::is_drift);
  });
}

}  // namespace inforce::gc
