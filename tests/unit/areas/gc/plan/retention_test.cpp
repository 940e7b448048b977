#include "areas/gc/plan/retention.h"

#include <map>

#include "areas/gc/fixtures.h"
#include "property.h"
#include "support.h"

namespace inforce::gc {
namespace {

using std::chrono::hours;

int below(int bound) { return *rc::gen::resize(100, rc::gen::inRange(0, bound)); }

// Worked out apart from the code under test.
bool is_protected(const Item& item, const std::vector<Item>& all, const RetentionRule& rule) {
  if (!item.ending || !item.held_by.empty() || item.is_terminating || (item.is_controlled && !rule.takes_controlled))
    return true;
  std::size_t surely_later = 0;
  std::size_t perhaps_later = 0;
  for (const Item& other : all) {
    if (other.uid == item.uid || other.group != item.group || !other.ending || other.is_terminating) continue;
    if (other.ending->time > kNow) continue;
    surely_later += other.ending->time > item.ending->time ? 1 : 0;
    perhaps_later += other.ending->time >= item.ending->time ? 1 : 0;
  }
  const auto age = item.ending->has_failed && rule.failed_min_age ? *rule.failed_min_age : rule.min_age;
  const bool may_be_over = rule.max_per_group && perhaps_later >= *rule.max_per_group && *item.ending->time <= kNow;
  return std::max(surely_later, perhaps_later) < rule.keep_per_group ||
         (kNow - *item.ending->time < age && !may_be_over);
}

TEST(Retention, NothingProtectedIsEverSelected) {
  expect_property([] {
    std::vector<Item> objects(below(30));
    for (std::size_t index = 0; index < objects.size(); ++index) {
      objects[index] = {.name = std::to_string(index),
                        .uid = std::to_string(index),
                        .group = std::to_string(below(3)),
                        .held_by = below(8) == 0 ? "kept" : "",
                        .is_controlled = below(8) == 0,
                        .is_terminating = below(8) == 0};
      if (below(6) > 0) objects[index].ending = {below(2) == 0, kNow - hours(below(30) - 2)};
    }
    std::vector<RetentionRule> rules(1 + below(3));
    std::vector<RulePlan> plans;
    for (RetentionRule& rule : rules) {
      rule = {.min_age = hours(below(20)),
              .keep_per_group = std::size_t(below(3)),
              .batch_limit = std::size_t(1 + below(20)),
              .takes_controlled = below(2) == 0};
      if (below(2) == 0) rule.failed_min_age = hours(below(30));
      if (below(2) == 0) rule.max_per_group = rule.keep_per_group + 1 + below(3);
      plans.push_back({&rule, objects});
      std::erase_if(plans.back().items, [](const Item&) { return below(4) == 0; });
    }
    decide(plans, kNow, std::nullopt);

    std::map<std::string, int> selections;
    for (const RulePlan& plan : plans) {
      RC_ASSERT(plan.count(Fate::kSelected) <= plan.rule->batch_limit);
      for (const Item& item : plan.items)
        RC_ASSERT((selections[item.uid] += item.fate == Fate::kSelected ? 1 : 0) <= 1);
    }
    for (const RulePlan& plan : plans) {
      std::map<std::string, std::pair<std::size_t, std::size_t>> had_and_left;
      for (const Item& item : plan.items) {
        RC_ASSERT(selections[item.uid] == 0 || !is_protected(item, plan.items, *plan.rule));
        RC_ASSERT(!why(item, *plan.rule, kNow).empty());
        if (!item.ending || item.is_terminating) continue;
        ++had_and_left[item.group].first;
        had_and_left[item.group].second += 1 - selections[item.uid];
      }
      for (const auto& [group, counts] : had_and_left)
        RC_ASSERT(counts.second >= std::min(counts.first, plan.rule->keep_per_group));
    }
  });
}

}  // namespace
}  // namespace inforce::gc
