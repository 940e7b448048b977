#include "check/monitor/episodes.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace inforce::monitor {
namespace {

bool is_worth_an_event(const Notice& notice) {
  return !notice.is_skipped && notice.type != kAboutTheMonitor && notice.verdict != Verdict::kPending &&
         notice.verdict != Verdict::kInForce;
}

// The objects, nodes and namespaces of which an area can't tell all.
class BlindSpots {
 public:
  explicit BlindSpots(const Notices& notices) {
    for (const Notice& one : notices.all) {
      if (one.verdict != Verdict::kUnknown && one.verdict != Verdict::kPending) continue;
      spots_.emplace(one.is_skipped ? std::string_view(one.check) : one.area(), one.object.kind,
                     one.object.namespace_name, one.object.name);
    }
  }

  [[nodiscard]] bool hide(const Notice& notice) const {
    const ObjectRef& object = notice.object;
    return std::ranges::any_of(std::array{notice.area(), std::string_view(notice.check)}, [&](std::string_view scope) {
      return spots_.contains({scope, object.kind, object.namespace_name, object.name}) ||
             spots_.contains({scope, "Node", "", object.node}) ||
             spots_.contains({scope, "Namespace", "", object.namespace_name}) ||
             spots_.contains({scope, "Cluster", "", ""});
    });
  }

 private:
  // An area or a check, and a kind, a namespace and a name.
  std::set<std::tuple<std::string_view, std::string_view, std::string_view, std::string_view>> spots_;
};

}  // namespace

void Episodes::remember(const Notice& notice) {
  if (is_worth_an_event(notice))
    told_.insert_or_assign(notice.subject(), Notice{notice.check, notice.verdict, notice.object, notice.type});
}

void Episodes::take_back(const Change& change) {
  if (change.has_ended) {
    remember(change.notice);
  } else {
    told_.erase(change.notice.subject());
  }
}

std::vector<Change> Episodes::advance(const Notices& now, std::size_t most) {
  struct Due {
    std::size_t turn;
    const Notice* notice;
    bool has_ended;
  };
  std::vector<Due> due;
  std::map<std::string_view, std::size_t> turns;
  std::set<std::string> present;
  std::vector<const Notice*> begun;
  for (const Notice& notice : now.all) {
    if (!is_worth_an_event(notice)) continue;
    const auto [subject, is_first] = present.insert(notice.subject());
    const auto told = told_.find(*subject);
    if (is_first && (told == told_.end() || told->second.verdict != notice.verdict)) begun.push_back(&notice);
  }
  const BlindSpots blind_spots(now);
  for (const auto& [subject, notice] : told_) {
    if (!present.contains(subject) && !now.is_blind_to(notice) && !blind_spots.hide(notice))
      due.push_back({turns[notice.object.namespace_name]++, &notice, true});
  }
  // After the ends, so that an object's last Event is no all-clear while another finding stands.
  for (const Notice* notice : begun) due.push_back({turns[notice->object.namespace_name]++, notice, false});
  std::ranges::stable_sort(due, {}, &Due::turn);
  due.resize(std::min(due.size(), most));
  std::vector<Change> changes;
  for (const Due& one : due) {
    const Notice& notice = changes.emplace_back(*one.notice, one.has_ended).notice;
    if (one.has_ended) {
      told_.erase(notice.subject());
    } else {
      remember(notice);
    }
  }
  return changes;
}

}  // namespace inforce::monitor
