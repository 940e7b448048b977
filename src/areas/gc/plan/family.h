// Who owns whom in one namespace, and whom that keeps from being deleted. No I/O.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "kube/client/discovery.h"

namespace inforce::gc {

struct Owner {
  std::string uid;
  std::string group;
  std::string kind;
};

struct Relative {
  enum class Activity { kNone, kActive, kUnseen };

  const ApiResource* resource;
  std::string name;
  std::vector<Owner> owners;
  std::string hold;  // why it must stay, as the rest of a sentence about it
  bool is_marked_to_keep = false;
  Activity activity = Activity::kNone;
};

// Why another object keeps this one.
struct Hold {
  std::string why;
  bool is_meant = false;  // by a keep mark or an active owner, so no sign of trouble
};
using Holds = std::unordered_map<std::string, Hold>;

class Family {
 public:
  using Members = std::unordered_map<std::string, Relative>;  // by UID
  // By the UID of each that was reached, the UID that it was reached from.
  using Reached = std::unordered_map<std::string, std::string>;

  Family() = default;
  explicit Family(Members members);

  [[nodiscard]] const Members& members() const { return members_; }
  // At any depth. An owner need not be a member.
  [[nodiscard]] Reached owners_of(const std::vector<std::string>& uids) const;
  [[nodiscard]] Reached dependants_of(const std::vector<std::string>& uids) const;

  [[nodiscard]] std::vector<std::string> held() const;
  // By UID. A member that is held keeps all above and below it, and an active one all below.
  [[nodiscard]] Holds holds() const;

 private:
  Members members_;
  std::unordered_multimap<std::string, std::string> owned_;  // by the owner's UID
};

}  // namespace inforce::gc
