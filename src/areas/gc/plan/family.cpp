#include "areas/gc/plan/family.h"

#include <algorithm>

namespace inforce::gc {
namespace {

// Owners may form a cycle, so each is visited once.
template <class Neighbours>
Family::Reached walk(const std::vector<std::string>& starts, const Neighbours& for_each_neighbour) {
  Family::Reached reached;
  for (const std::string& start : starts) {
    std::vector<const std::string*> open{&start};
    while (!open.empty()) {
      const std::string& uid = *open.back();
      open.pop_back();
      for_each_neighbour(uid, [&](const std::string& next) {
        if (reached.emplace(next, start).second) open.push_back(&next);
      });
    }
  }
  return reached;
}

// Sorted, so that the same reason is given each time.
template <class Predicate>
std::vector<std::string> uids_where(const Family::Members& members, const Predicate& applies) {
  std::vector<std::string> uids;
  for (const auto& [uid, member] : members) {
    if (applies(member)) uids.push_back(uid);
  }
  std::ranges::sort(uids);
  return uids;
}

}  // namespace

Family::Family(Members members) : members_(std::move(members)) {
  for (const auto& [uid, member] : members_) {
    for (const Owner& owner : member.owners) owned_.emplace(owner.uid, uid);
  }
}

Family::Reached Family::owners_of(const std::vector<std::string>& uids) const {
  return walk(uids, [this](const std::string& uid, const auto& visit) {
    const auto member = members_.find(uid);
    if (member == members_.end()) return;
    for (const Owner& owner : member->second.owners) visit(owner.uid);
  });
}

Family::Reached Family::dependants_of(const std::vector<std::string>& uids) const {
  return walk(uids, [this](const std::string& uid, const auto& visit) {
    for (auto [entry, end] = owned_.equal_range(uid); entry != end; ++entry) visit(entry->second);
  });
}

std::vector<std::string> Family::held() const {
  return uids_where(members_, [](const Relative& member) { return !member.hold.empty(); });
}

Holds Family::holds() const {
  Holds found;
  const std::vector<std::string> causes = held();
  for (const auto& [uid, cause] : owners_of(causes)) {
    const Relative& dependant = members_.at(cause);
    found.emplace(uid, Hold{fmt::format("its {} {} {}", dependant.resource->kind, dependant.name, dependant.hold),
                            dependant.is_marked_to_keep});
  }
  for (const auto& [uid, cause] : dependants_of(causes)) {
    const Relative& owner = members_.at(cause);
    found.emplace(uid, Hold{fmt::format("its owner, the {} {}, {}", owner.resource->kind, owner.name, owner.hold),
                            owner.is_marked_to_keep});
  }
  const auto may_be_active = [](const Relative& member) { return member.activity != Relative::Activity::kNone; };
  for (const auto& [uid, cause] : dependants_of(uids_where(members_, may_be_active))) {
    const Relative& owner = members_.at(cause);
    found.emplace(uid,
                  owner.activity == Relative::Activity::kActive
                      ? Hold{fmt::format("its owner, the {} {}, is active", owner.resource->kind, owner.name), true}
                      : Hold{"whether its owner is active takes the right to list " + owner.resource->name});
  }
  return found;
}

}  // namespace inforce::gc
