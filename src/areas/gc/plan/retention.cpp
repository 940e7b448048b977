#include "areas/gc/plan/retention.h"

#include <algorithm>
#include <unordered_map>

#include "base/text.h"

namespace inforce::gc {
namespace {

constexpr std::size_t kFewestToWarnOf = 10;
// Clocks differ, and runs finish while the list is read.
constexpr std::chrono::minutes kNearFuture{5};

std::string what_holds(const Value& object, const RetentionRule& rule) {
  if (const std::string hold = hold_of(object); !hold.empty()) return "it " + hold;
  const Value& annotations = object["metadata"]["annotations"];
  for (const auto& [key, value] : rule.required_annotations) {
    if (!annotations[key].is_set() || (value != "*" && annotations[key].text != value))
      return fmt::format("it lacks the annotation {}{}", key, value == "*" ? "" : "=" + value);
  }
  return "";
}

std::chrono::seconds min_age_for(const Item& item, const RetentionRule& rule) {
  return item.ending->has_failed ? rule.failed_min_age.value_or(rule.min_age) : rule.min_age;
}

bool is_from_the_future(const Item& item, Time now) { return item.ending && item.ending->time > now + kNearFuture; }

// `later` is how many of its group finished after it.
Fate fate_of(const Item& item, const RetentionRule& rule, std::size_t later, Time now) {
  if (!item.ending && !item.is_unreadable) return Fate::kActive;
  if (!item.held_by.empty()) return Fate::kHeld;
  const bool is_over_the_ceiling = rule.max_per_group && later >= *rule.max_per_group;
  if (*item.ending->time > now - (is_over_the_ceiling ? rule.least_age : min_age_for(item, rule))) return Fate::kYoung;
  if (item.is_terminating) return Fate::kTerminating;
  if (later < rule.keep_per_group) return Fate::kLatestPerGroup;
  return item.is_controlled && !rule.takes_controlled ? Fate::kControlled : Fate::kEligible;
}

void decide_alone(RulePlan& plan, Time now) {
  std::ranges::sort(plan.items, {}, [](const Item& item) {
    return std::tuple<std::optional<Time>, Time, const std::string&, const std::string&>(
        item.ending ? item.ending->time : std::nullopt, item.created, item.namespace_name, item.name);
  });
  std::unordered_map<std::string_view, std::size_t> later;
  for (auto item = plan.items.rbegin(); item != plan.items.rend(); ++item) {
    std::size_t& count = later[item->group];
    item->other_rule = nullptr;
    item->fate = fate_of(*item, *plan.rule, count, now);
    // One that is on its way out, or whose time can't be true, must not push out the one that is kept.
    if (item->ending && item->ending->time && item->ending->time <= now && !item->is_terminating &&
        !item->is_unreadable)
      ++count;
  }
}

}  // namespace

Item Item::of(const Value& object, const RetentionRule& rule, std::optional<Ending> ending, Time now) {
  const Value& metadata = object["metadata"];
  Item item{metadata["namespace"].text,
            metadata["name"].text,
            metadata["uid"].text,
            metadata["resourceVersion"].text,
            metadata["namespace"].text,
            creation_of(object).value_or(Time()),
            ending,
            what_holds(object, rule)};
  for (const std::string& key : rule.group_by)
    item.group += metadata["labels"][key].is_set() ? "/=" + metadata["labels"][key].text : "/";
  item.is_unreadable = !trouble_with(object).empty();
  item.waits_for_another = !item.held_by.empty() && !is_marked_to_keep(metadata);
  if (is_from_the_future(item, now) && item.held_by.empty())
    item.held_by = fmt::format("its finish time, {}, is in the future", format_time(*ending->time));
  if (ending && !ending->time && item.held_by.empty()) item.held_by = "it has no usable finish time";
  item.is_controlled = std::ranges::any_of(metadata["ownerReferences"].children,
                                           [](const Value& owner) { return owner["controller"].is_true(); });
  item.lacks_a_state = rule.finish && !shows_its_state(object, *rule.finish);
  item.is_terminating = metadata["deletionTimestamp"].is_set();
  return item;
}

std::size_t RulePlan::count(Fate fate) const {
  return static_cast<std::size_t>(std::ranges::count(items, fate, &Item::fate));
}

Mask mask_for_items(const std::vector<const RetentionRule*>& rules) {
  Mask mask = mask_for_marks();
  mask.keep({"metadata", "creationTimestamp"});
  mask.keep({"metadata", "labels"}).room = Room::kLarge;
  for (const RetentionRule* rule : rules) {
    for (const auto& [key, value] : rule->required_annotations) mask.keep({"metadata", "annotations", key});
  }
  return mask;
}

void decide(std::vector<RulePlan>& plans, Time now, std::optional<std::size_t> limit) {
  std::unordered_map<std::string_view, const RetentionRule*> keepers;
  for (RulePlan& plan : plans) {
    decide_alone(plan, now);
    for (const Item& item : plan.items) {
      if (item.fate != Fate::kEligible && plans.size() > 1) keepers.emplace(item.uid, plan.rule);
      if (item.holds_a_dependant != nullptr) keepers.emplace(item.uid, item.holds_a_dependant);
    }
  }
  std::unordered_map<std::string_view, const RetentionRule*> deleters;
  for (RulePlan& plan : plans) {
    std::size_t room = std::min(plan.rule->batch_limit, limit.value_or(plan.rule->batch_limit));
    for (Item& item : plan.items) {
      if (item.fate != Fate::kEligible) continue;
      if (const auto keeper = keepers.find(item.uid); keeper != keepers.end()) {
        item.fate = Fate::kOtherRule;
        item.other_rule = keeper->second;
      } else if (const auto deleter = deleters.find(item.uid); deleter != deleters.end()) {
        item.other_rule = deleter->second;
      } else if (room > 0) {
        --room;
        item.fate = Fate::kSelected;
        deleters.emplace(item.uid, plan.rule);
      }
    }
  }
}

std::string why(const Item& item, const RetentionRule& rule, Time now) {
  if (item.fate == Fate::kActive) return "it has not finished";
  if (item.fate == Fate::kHeld) return item.held_by;
  const std::string age = fmt::format("it {} {} ago", item.ending->has_failed ? "failed" : "finished",
                                      format_age(std::max(now - *item.ending->time, {})));
  switch (item.fate) {
    case Fate::kYoung:
      return fmt::format("{}, and is kept until {}", age, format_time(*item.ending->time + min_age_for(item, rule)));
    case Fate::kLatestPerGroup:
      return fmt::format("it is among the last {} of its group to finish", rule.keep_per_group);
    case Fate::kControlled:
      return "it has a controller, whose business it is; includeControlled changes that";
    case Fate::kTerminating:
      return "it is being deleted already";
    case Fate::kOtherRule:
      return "the rule " + item.other_rule->name + " keeps it, or an object that it owns";
    case Fate::kEligible:
      return item.other_rule != nullptr ? "the rule " + item.other_rule->name + " deletes it"
                                        : age + ", and waits for a later batch";
    default:
      return age + (*item.ending->time > now - min_age_for(item, rule) ? ", and its group is over maxPerGroup" : "");
  }
}

std::vector<std::string> warnings_on(const RulePlan& plan, Time now) {
  std::vector<std::string> warnings;
  std::unordered_map<std::string_view, std::size_t> groups;
  std::size_t timeless = 0;
  for (const Item& item : plan.items) {
    ++groups[item.group];
    timeless += item.ending && !item.ending->time ? 1 : 0;
  }
  if (!plan.rule->group_by.empty() && plan.rule->keep_per_group > 0 && plan.items.size() >= kFewestToWarnOf &&
      groups.size() == plan.items.size())
    warnings.emplace_back("groupBy puts each object in a group of its own, so keepPerGroup keeps them all");
  const auto has_a_key = [](const Item& item) { return contains(item.group, "/="); };
  if (!plan.rule->group_by.empty() && !plan.items.empty() && std::ranges::none_of(plan.items, has_a_key))
    warnings.emplace_back("no object has a label that groupBy names, so each namespace is one group");
  if (!plan.items.empty() && std::ranges::all_of(plan.items, &Item::lacks_a_state))
    warnings.emplace_back("no object has the condition or the field that finished names");
  if (timeless > 0)
    warnings.push_back(fmt::format("{} kept for want of a usable finish time", count_of(timeless, "finished object")));
  const auto warn_of = [&](const auto& applies, std::string_view cause) {
    const auto first = std::ranges::find_if(plan.items, applies);
    if (first == plan.items.end()) return;
    warnings.push_back(
        fmt::format("it holds {} {}, such as {}/{}: {}",
                    count_of(static_cast<std::size_t>(std::ranges::count_if(plan.items, applies)), "object"), cause,
                    first->namespace_name, first->name, first->held_by));
  };
  warn_of([&](const Item& item) { return is_from_the_future(item, now); }, "from the future");
  warn_of([](const Item& item) { return item.is_unreadable; }, "unread");
  const auto is_old_but_kept = [&](const Item& item) {
    return item.fate == Fate::kControlled || (item.waits_for_another && item.ending && item.ending->time &&
                                              *item.ending->time <= now - min_age_for(item, *plan.rule));
  };
  const auto kept = std::ranges::find_if(plan.items, is_old_but_kept);
  if (kept != plan.items.end() && plan.count(Fate::kEligible) + plan.count(Fate::kSelected) == 0)
    warnings.push_back(
        fmt::format("it removes nothing, and keeps {} past their age, such as {}/{}: {}",
                    count_of(static_cast<std::size_t>(std::ranges::count_if(plan.items, is_old_but_kept)), "object"),
                    kept->namespace_name, kept->name, why(*kept, *plan.rule, now)));
  if (plan.items.empty() && !plan.rule->selector.is_empty()) warnings.emplace_back("selector matches no object");
  return warnings;
}

}  // namespace inforce::gc
