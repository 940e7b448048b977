// workload/selector
#pragma once

#include <deque>
#include <map>

#include "areas/workload/inventory/pod_index.h"
#include "areas/workload/judge/judging.h"
#include "kube/api/mask.h"
#include "kube/api/resource.h"

namespace inforce::workload {

// Takes one list of Services, PodDisruptionBudgets or NetworkPolicies.
class SelectorJudge {
 public:
  SelectorJudge(const Resource& resource, const Inventory& inventory, PodIndexes& indexes, const Judging& judging)
      : resource_(resource), inventory_(inventory), indexes_(indexes), judging_(judging) {}

  static Mask mask();
  void take(const Value& object, Report& report);
  // Once the list has ended.
  void finish(Report& report);

 private:
  struct Budget {
    Symbol namespace_name;
    Symbol name;
    Rare<Labels> labels;
    Stamp created;
    bool is_due = false;  // it is asked about, and selects something
    const Budget* rival = nullptr;
    const PodGroup* shared = nullptr;  // with that one
  };

  // None if it declares no selection.
  [[nodiscard]] std::optional<Selector> selector_of(const Value& object) const;
  // These two return whether anything is selected.
  bool judge_ports(const Value& service, const Selector& selector, Finding& finding);
  bool add_budget(const Value& budget, const Selector& selector, const ObjectRef& object);
  void select(const ObjectRef& object, const Selector& selector,
              const std::function<bool(const PodIndex::Match&)>& visit);
  // Why an empty selection proves nothing, if it doesn't.
  [[nodiscard]] std::string why_blind(const std::string& namespace_name) const;

  Resource resource_;
  const Inventory& inventory_;
  PodIndexes& indexes_;
  const Judging& judging_;
  Symbols names_;
  std::deque<Budget> budgets_;
  std::map<const PodGroup*, Budget*> first_budgets_;
};

}  // namespace inforce::workload
