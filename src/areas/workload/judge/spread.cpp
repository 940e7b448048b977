#include "areas/workload/judge/spread.h"

#include <algorithm>
#include <map>

#include "areas/workload/checks.h"
#include "areas/workload/judge/declared.h"
#include "areas/workload/judge/node_filter.h"
#include "kube/api/object.h"

namespace inforce::workload {
namespace {

bool is_placed(const Pod& pod) { return !pod.node.is_empty() && !pod.is_terminating(); }
bool has_a_spread(const PodGroup& group) {
  return !group.spec->placement.is_empty() && std::ranges::any_of(group.pods, is_placed);
}

// One constraint or term, and those of a workload's pods that have it.
struct Rule {
  const Value* placement = nullptr;
  const Value* entry = nullptr;
  Selector selector;
  std::vector<const PodGroup*> groups;
};

struct Placed {
  const PodGroup* group = nullptr;
  const Pod* pod = nullptr;

  [[nodiscard]] std::string name() const { return group->name_of(*pod); }
};

// Whether each has a node that takes any pod.
using Domains = std::map<std::string_view, bool>;

struct Breach {
  std::string reason;
  std::string pod;               // that would have to move
  std::string_view open_domain;  // that it could move to, if we know one
};

// A server since 1.34 has already put matchLabelKeys into a spread's selector, which does no harm.
Selector selector_of(const Value& entry, const PodGroup& group) {
  Labels own;
  for (const Value& key : entry["matchLabelKeys"].children) {
    if (const auto value = group.labels.find(key.text)) own.emplace_back(key.text, *value);
  }
  return Selector::of(entry["labelSelector"]) & Selector::of_labels(own);
}

class SpreadJudge {
 public:
  SpreadJudge(const Inventory& inventory, const Nodes& nodes, PodIndexes& indexes, const Judging& judging,
              bool has_all_namespaces)
      : inventory_(inventory),
        nodes_(nodes),
        indexes_(indexes),
        judging_(judging),
        has_all_namespaces_(has_all_namespaces) {}

  void judge(const Workload& workload, Report& report) {
    if (std::ranges::none_of(workload.groups, has_a_spread) || workload.replaced_by >= judging_.now) return;
    namespace_ = workload.namespace_name.text();
    effort_ = &indexes_.effort_of(namespace_);
    placements_.clear();
    gap_.clear();
    std::optional<Breach> breach;
    for (const auto& [key, rule] : rules_of(workload, "spread")) breach = breach ? breach : judge_skew(rule);
    for (const auto& [key, rule] : rules_of(workload, "apart")) breach = breach ? breach : judge_apart(rule);
    Finding finding{.check = kSpread, .object = judging_.object_of(workload)};
    const Evidence evidence{Basis::kConfigured, "the pods' nodes, and their labels"};
    if (effort_->is_used_up() || (!breach && !gap_.empty())) {
      report.skip({kSpread, effort_->is_used_up() ? Effort::kUsedUp : gap_, "", finding.object});
      return;
    }
    finding.conclusion = breach ? Conclusion::warning(evidence) : Conclusion::in_force(evidence);
    finding.reason = breach ? breach->reason : "its pods lie as it declares";
    if (breach) finding.fix = fix_for(*breach, workload);
    report.add(std::move(finding));
  }

 private:
  // A restart would count the old pods while it places the new ones, and so may end as it began. And a deleted pod
  // stays Pending unless the emptiest domain takes it.
  [[nodiscard]] Fix fix_for(const Breach& breach, const Workload& workload) const {
    if (breach.open_domain.empty() || !workload.is_listed)
      return {fmt::format("kubectl{} get -n {} pods -o wide", judging_.kubectl_flags, shell_word(namespace_))};
    return judging_.delete_pod(workload, breach.pod, fmt::format("if domain {} has room for it", breach.open_domain));
  }

  std::map<std::string, Rule> rules_of(const Workload& workload, std::string_view kind) {
    std::map<std::string, Rule> rules;
    for (const PodGroup& group : workload.groups) {
      if (!has_a_spread(group)) continue;
      const auto [placement, is_new] = placements_.try_emplace(group.spec->placement.text());
      if (is_new) placement->second = parse_object(std::string(placement->first)).value_or(Value());
      for (const Value& entry : placement->second[kind].children) {
        // With none it matches no pod.
        if (!entry["labelSelector"].is_set()) continue;
        Selector selector = selector_of(entry, group);
        Rule& rule = rules[fmt::format("{} {} {}", to_json(entry), selector.text(),
                                       std::hash<std::string_view>()(placement->first))];
        if (rule.groups.empty()) rule = {&placement->second, &entry, std::move(selector)};
        rule.groups.push_back(&group);
      }
    }
    return rules;
  }

  // `visit` gets each pod that has a domain, and the domain.
  template <class Visit>
  void for_each_placed(const PodGroup& group, const Rule& rule, const NodeFilter* filter, Visit visit) {
    if (!effort_->spend(group.pods.size())) return;
    for (const Pod& pod : group.pods) {
      const Node* node = is_placed(pod) ? nodes_.find(pod.node) : nullptr;
      if (node == nullptr || (filter != nullptr && !filter->takes(pod.node.text(), *node))) continue;
      if (const auto domain = node->labels.find((*rule.entry)["topologyKey"].text))
        visit(Placed{&group, &pod}, *domain);
    }
  }

  const Domains& domains_of(const NodeFilter& filter, std::string_view key) {
    static const Domains none;
    if (const auto found = domains_.find(filter.text()); found != domains_.end()) return found->second;
    if (!effort_->spend(nodes_.by_name.size() * (1 + filter.text().size() / kBytesAStep))) return none;
    if (domains_.size() >= kMostFilters) domains_.clear();
    Domains& domains = domains_[filter.text()];
    for (const auto& [name, node] : nodes_.by_name) {
      if (filter.takes(name, node))
        domains[node.labels.find(key).value_or("")] |= node.taints.empty() && !node.is_cordoned;
    }
    return domains;
  }

  std::optional<Breach> judge_skew(const Rule& rule) {
    // The scheduler counts no pod for an empty selector.
    if (rule.selector.is_empty()) return std::nullopt;
    const Value& constraint = *rule.entry;
    const std::string& key = constraint["topologyKey"].text;
    const NodeFilter filter(*rule.placement, constraint);
    std::map<std::string_view, std::int64_t> counts;
    indexes_.of(namespace_).select(rule.selector, *effort_, [&](const PodIndex::Match& match) {
      for_each_placed(*match.group, rule, &filter, [&](Placed, std::string_view domain) { ++counts[domain]; });
      return true;
    });
    std::pair<std::string_view, std::int64_t> most{"", 0};
    Placed crowded;
    for (const PodGroup* group : rule.groups) {
      for_each_placed(*group, rule, &filter, [&](Placed placed, std::string_view domain) {
        const auto count = counts.find(domain);
        if (count == counts.end() || count->second <= most.second) return;
        most = *count;
        crowded = placed;
      });
    }
    const std::int64_t allowed = count_in(constraint["maxSkew"]);
    if (most.second <= allowed) return std::nullopt;
    const auto& domains = domains_of(filter, key);
    const auto empty =
        std::ranges::find_if(domains, [&](const auto& domain) { return !counts.contains(domain.first); });
    std::pair<std::string_view, std::int64_t> least =
        *std::ranges::min_element(counts, {}, [](const auto& count) { return count.second; });
    if (empty != domains.end()) least = {empty->first, 0};
    const bool lacks_domains = std::ssize(domains) < count_in(constraint["minDomains"]);
    if (lacks_domains) least = {"", 0};
    if (most.second - least.second <= allowed) return std::nullopt;
    const auto emptiest = domains.find(least.first);
    return Breach{
        fmt::format("{}={} has {} of its pods and {} has {}, but maxSkew is {}", key, most.first, most.second,
                    lacks_domains ? "a domain that minDomains asks for" : fmt::format("{}={}", key, least.first),
                    least.second, allowed),
        crowded.name(), emptiest != domains.end() && emptiest->second ? least.first : ""};
  }

  std::vector<std::string_view> namespaces_of(const Value& term) {
    std::vector<std::string_view> names;
    for (const Value& name : term["namespaces"].children) names.emplace_back(name.text);
    const Value& by_labels = term["namespaceSelector"];
    const bool takes_all = by_labels.is_set() && Selector::of(by_labels).is_empty();
    if (takes_all && effort_->spend(inventory_.namespaces.size())) {
      for (const auto& [name, place] : inventory_.namespaces) names.push_back(name);
    }
    if (names.empty() && !by_labels.is_set()) names.push_back(namespace_);
    if (by_labels.is_set() && !takes_all) gap_ = "its anti-affinity chooses namespaces by their labels";
    if (!has_all_namespaces_ &&
        (takes_all || std::ranges::any_of(names, [this](std::string_view name) { return name != namespace_; })))
      gap_ = "its anti-affinity reaches into other namespaces, which takes -A";
    return names;
  }

  std::optional<Breach> judge_apart(const Rule& rule) {
    // Two for each domain, as a pod is not at odds with itself.
    std::map<std::string_view, std::vector<Placed>> own;
    for (const PodGroup* group : rule.groups) {
      for_each_placed(*group, rule, nullptr, [&](Placed placed, std::string_view domain) {
        if (own[domain].size() < 2) own[domain].push_back(placed);
      });
    }
    std::optional<Breach> breach;
    for (const std::string_view name : namespaces_of(*rule.entry)) {
      const auto meet = [&](Placed other, std::string_view domain) {
        const auto found = own.find(domain);
        if (breach || found == own.end()) return;
        const auto pod = std::ranges::find_if(found->second, [&](Placed one) { return one.pod != other.pod; });
        if (pod == found->second.end()) return;
        // Another namespace's names are not for this one's Events and reports.
        const std::string rival = name == namespace_ ? "pod " + other.name() : "a pod of another namespace";
        breach = {fmt::format("pod {} must be apart from {}, but both are in {}={}", pod->name(), rival,
                              (*rule.entry)["topologyKey"].text, domain),
                  pod->name()};
      };
      indexes_.of(name).select(rule.selector, *effort_, [&](const PodIndex::Match& match) {
        for_each_placed(*match.group, rule, nullptr, meet);
        return !breach;
      });
    }
    return breach;
  }

  static constexpr std::size_t kBytesAStep = 200;
  static constexpr std::size_t kMostFilters = 32;

  const Inventory& inventory_;
  const Nodes& nodes_;
  PodIndexes& indexes_;
  const Judging& judging_;
  bool has_all_namespaces_;
  std::map<std::string, Domains> domains_;  // by filter
  // Of the workload at hand.
  std::string_view namespace_;
  Effort* effort_ = nullptr;
  std::map<std::string_view, Value> placements_;
  std::string gap_;
};

}  // namespace

bool declares_spread(const Inventory& inventory) {
  bool has_any = false;
  for_each_workload(inventory, [&](const Workload& workload) {
    has_any = has_any || std::ranges::any_of(workload.groups, has_a_spread);
  });
  return has_any;
}

void judge_spread(const Inventory& inventory, const Nodes& nodes, PodIndexes& indexes, const Judging& judging,
                  bool has_all_namespaces, Report& report) {
  SpreadJudge judge(inventory, nodes, indexes, judging, has_all_namespaces);
  for_each_workload(inventory, [&](const Workload& workload) { judge.judge(workload, report); });
}

}  // namespace inforce::workload
