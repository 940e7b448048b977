#include "areas/gc/plan/plan_report.h"
#include <algorithm>

namespace inforce::gc {
namespace {

const char* fate_name(Fate fate) { return kFateNames.at(static_cast<std::size_t>(fate)); }

Named<std::size_t> count_kept(const RulePlan& plan) {
  Named<std::size_t> counts;
  for (const Fate fate : {Fate::kActive, Fate::kHeld, Fate::kYoung, Fate::kLatestPerGroup})
    counts.emplace_back(fate_name(fate), plan.count(fate));
  for (const Fate fate : {Fate::kControlled, Fate::kTerminating, Fate::kOtherRule}) {
    if (plan.count(fate) > 0) counts.emplace_back(fate_name(fate), plan.count(fate));
  }
  return counts;
}

}  // namespace

std::vector<RuleReport> report_rules(const Scan& scan, std::size_t preview_limit, const PlanView& view) {
  std::vector<RuleReport> rules;
  for (std::size_t index = 0; index < scan.plans.size(); ++index) {
    const RulePlan& plan = scan.plans[index];
    const BlindSpots& spots = scan.blind_spots[index];
    RuleReport rule{.name = plan.rule->name,
                    .owner = plan.rule->owner,
                    .resource = full_name_of(scan.resources[index]),
                    .scanned = plan.items.size(),
                    .eligible = plan.count(Fate::kEligible) + plan.count(Fate::kSelected),
                    .selected = plan.count(Fate::kSelected),
                    .kept = count_kept(plan),
                    .warnings = scan.warnings[index],
                    .unseen = spots.unseen,
                    .missing_rights = {spots.missing_rights.begin(), spots.missing_rights.end()}};
    for (const Item& item : plan.items) {
      const bool is_selected = item.fate == Fate::kSelected;
      if (is_selected && (view.is_full || rule.preview.size() < preview_limit))
        rule.preview.push_back({item.namespace_name, item.name, *item.ending->time});
      const bool is_asked = !view.asked_about.empty() && (view.asked_about == item.name ||
                                                          view.asked_about == item.namespace_name + "/" + item.name);
      if (is_asked || (view.is_full && !is_selected))
        rule.explained.push_back(
            {item.namespace_name, item.name, fate_name(item.fate), why(item, *plan.rule, scan.time)});
      // The other eligible ones are another rule's to delete.
      if (item.fate == Fate::kEligible && item.other_rule == nullptr) ++rule.waiting;
    }
    rules.push_back(std::move(rule));
  }
  return rules;
}

}  // namespace inforce::gc
