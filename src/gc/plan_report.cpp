#include "gc/plan_report.h"
#include <algorithm>

namespace inforce::gc {
namespace {

const char* fate_name(Fate fate) { return kFateNames.at(static_cast<std::size_t>(fate)); }

Json count_protected(const RulePlan& plan) {
  Json counts;
  for (const Fate fate : {Fate::kActive, Fate::kHeld, Fate::kYoung, Fate::kLatestPerGroup})
    counts[fate_name(fate)] = plan.count(fate);
  for (const Fate fate : {Fate::kControlled, Fate::kTerminating, Fate::kOtherRule}) {
    if (plan.count(fate) > 0) counts[fate_name(fate)] = plan.count(fate);
  }
  return counts;
}

}  // namespace

Json report_rules(const Scan& scan, std::size_t preview_limit, const PlanView& view) {
  Json rules = Json::array();
  for (std::size_t index = 0; index < scan.plans.size(); ++index) {
    const RulePlan& plan = scan.plans[index];
    Json preview = Json::array();
    Json explained = Json::array();
    for (const Item& item : plan.items) {
      const bool is_selected = item.fate == Fate::kSelected;
      if (is_selected && (view.is_full || preview.size() < preview_limit))
        preview.push_back(
            {{"namespace", item.namespace_name}, {"name", item.name}, {"finished", format_time(*item.ending->time)}});
      const bool is_asked = !view.asked_about.empty() && (view.asked_about == item.name ||
                                                          view.asked_about == item.namespace_name + "/" + item.name);
      if (is_asked || (view.is_full && !is_selected))
        explained.push_back({{"namespace", item.namespace_name},
                             {"name", item.name},
                             {"fate", fate_name(item.fate)},
                             {"why", why(item, *plan.rule, scan.time)}});
    }
    Json& rule = rules.emplace_back(Json{{"name", plan.rule->name},
                                         {"owner", plan.rule->owner},
                                         {"resource", full_name_of(scan.resources[index])},
                                         {"scanned", plan.items.size()},
                                         {"eligible", plan.count(Fate::kEligible) + plan.count(Fate::kSelected)},
                                         {"selected", plan.count(Fate::kSelected)},
                                         {"protected", count_protected(plan)},
                                         {"preview", std::move(preview)},
                                         {"warnings", scan.warnings[index]}});
    const BlindSpots& spots = scan.blind_spots[index];
    if (!spots.unseen.empty()) rule["unseen"] = spots.unseen;
    if (!spots.missing_rights.empty()) rule["missingRights"] = spots.missing_rights;
    // The other eligible ones are another rule's to delete.
    const auto waits = [](const Item& item) { return item.fate == Fate::kEligible && item.other_rule == nullptr; };
    if (const auto waiting = std::ranges::count_if(plan.items, waits); waiting > 0) rule["waiting"] = waiting;
    if (!explained.empty()) rule["explained"] = std::move(explained);
  }
  return rules;
}

}  // namespace inforce::gc
