// Which objects go, and why each of the others stays. No I/O.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "areas/gc/plan/marks.h"

namespace inforce::gc {

// An object has the first that applies.
enum class Fate {
  kActive,
  kHeld,
  kYoung,
  kLatestPerGroup,
  kControlled,
  kTerminating,
  kOtherRule,
  kEligible,
  kSelected
};
inline constexpr std::array kFateNames{"active",      "held",      "young",    "latestPerGroup", "controlled",
                                       "terminating", "otherRule", "eligible", "selected"};

// One object, as one rule sees it.
struct Item {
  std::string namespace_name;
  std::string name;
  std::string uid;
  std::string version;
  std::string group;
  Time created;
  std::optional<Ending> ending;
  std::string held_by;  // in words
  const RetentionRule* holds_a_dependant = nullptr;
  bool is_controlled = false;
  bool is_terminating = false;
  bool waits_for_another = false;  // such as for an annotation that the rule requires, or for an archiver
  bool is_unreadable = false;
  bool lacks_a_state = false;  // where the rule's `finished` looks for one
  Fate fate = Fate::kActive;
  const RetentionRule* other_rule = nullptr;  // that keeps it, or that deletes it first

  static Item of(const Value& object, const RetentionRule& rule, std::optional<Ending> ending, Time now);
};

struct RulePlan {
  const RetentionRule* rule;
  std::vector<Item> items;  // once decided, in the order in which they finished

  [[nodiscard]] std::size_t count(Fate fate) const;
};

// The fields that Item::of reads.
Mask mask_for_items(const std::vector<const RetentionRule*>& rules);

// Where rules overlap, an object goes only if every one of them lets it, and none holds an object that it owns.
void decide(std::vector<RulePlan>& plans, Time now, std::optional<std::size_t> limit);

std::string why(const Item& item, const RetentionRule& rule, Time now);
// Empty unless the rule can't do what it seems to.
std::vector<std::string> warnings_on(const RulePlan& plan, Time now);

}  // namespace inforce::gc
