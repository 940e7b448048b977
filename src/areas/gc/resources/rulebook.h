// Which rules hold in a namespace: the cluster's defaults, and in their place a team's own, within the bounds. No I/O.
#pragma once

#include "areas/gc/resources/policy_resource.h"
#include "kube/client/discovery.h"

namespace inforce::gc {

inline constexpr std::size_t kMostRulesOfATeam = 20;

// Where a rule that holds comes from.
struct Origin {
  const PolicyResource* policy;
  std::size_t rule;
  const PolicyResource* paused_by;  // or null
};

struct NamespaceRules {
  Policy policy;
  std::vector<Origin> origins;   // one for each of its rules
  std::vector<Origin> covering;  // the defaults that cover the namespace, whether they hold there or not
  std::string blocker;           // if set, there are no rules, and this says why
};

class Rulebook {
 public:
  // A policy that names what the cluster doesn't serve gets that as its fault.
  Rulebook(std::vector<PolicyResource> of_the_cluster, Discovery discovery);
  Rulebook(const Rulebook&) = delete;
  Rulebook& operator=(const Rulebook&) = delete;

  [[nodiscard]] const std::vector<PolicyResource>& defaults() const { return defaults_; }
  [[nodiscard]] const Discovery& discovery() const { return discovery_; }
  void set_discovery(Discovery fresh);
  // Why nothing may go anywhere, or "". A policy that can't be read may be the one that keeps an object.
  [[nodiscard]] const std::string& blocker() const { return blocker_; }
  // The least that any policy gives.
  [[nodiscard]] std::chrono::seconds interval() const;
  [[nodiscard]] bool has_defaults_for(const std::string& namespace_name, const Labels& labels) const;

  // `of_the_team` is all that the namespace has. One that oversteps gets that as its fault.
  NamespaceRules rules_for(const std::string& namespace_name, const Labels& labels,
                           std::vector<PolicyResource>& of_the_team) const;

 private:
  struct Entry {
    RetentionRule rule;
    Origin origin;
    std::string resource;  // its full name
  };

  [[nodiscard]] Result<Entry> admit(const PolicyResource& team, std::size_t index, const Labels& labels) const;
  Status keep_in_bounds(Entry& entry) const;
  Status inherit(Entry& entry, const Labels& labels) const;

  std::vector<PolicyResource> defaults_;
  Discovery discovery_;
  std::vector<Entry> entries_;                                    // of the defaults
  std::multimap<std::string, const PolicyResource*> allowed_by_;  // by the resource's full name
  std::string blocker_;
};

}  // namespace inforce::gc
