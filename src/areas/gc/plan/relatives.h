// Reads the owners and the dependants of objects that may be deleted.
#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "areas/gc/plan/family.h"
#include "areas/gc/plan/served.h"
#include "kube/client/list.h"

namespace inforce::gc {

// What the cluster serves, and what the policy knows of it.
struct Catalog {
  Discovery discovery;
  std::map<std::string, const RetentionRule*> rules;  // one for each of their resources, by its full name
};

// Of some objects in one namespace, which are called its roots.
class Relatives {
 public:
  // `required` are the full names of resources for which a missing right is a failure like any other.
  Relatives(Client& client, const Catalog& catalog, std::string namespace_name, std::vector<std::string> roots,
            std::set<std::string> required);

  // If this fails, no root may go.
  Status read();
  // Looks again.
  Result<bool> is_held(const std::string& root);

  [[nodiscard]] const Family& family() const { return family_; }
  [[nodiscard]] const Holds& holds() const { return holds_; }
  [[nodiscard]] const std::set<const ApiResource*>& listed() const { return listed_; }
  [[nodiscard]] const std::set<const ApiResource*>& forbidden() const { return forbidden_; }

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] bool can_finish(const ApiResource& resource) const;
  [[nodiscard]] Result<ListQuery> query_for(const ApiResource& resource) const;
  [[nodiscard]] Relative relative_of(const ApiResource& resource, const Value& object) const;
  [[nodiscard]] Result<const ApiResource*> resource_of(const Owner& owner) const;

  Status list_into(Family::Members& members, const ApiResource& resource);
  // Each returns whether it has added a kind.
  Result<bool> follow_the_held(Family::Members& members);
  Result<bool> follow_the_roots(Family::Members& members);
  Result<Family> read_by_name(const std::set<std::string>& uids);

  Client& client_;
  const Catalog& catalog_;
  std::string namespace_name_;
  std::vector<std::string> roots_;
  std::set<std::string> required_;
  Family family_;
  Holds holds_;
  std::set<const ApiResource*> listed_;
  std::set<const ApiResource*> with_status_;
  std::set<const ApiResource*> forbidden_;
  Clock::time_point stale_at_;
};

}  // namespace inforce::gc
