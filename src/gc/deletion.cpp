#include "gc/deletion.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "gc/dependants.h"

namespace inforce::gc {
namespace {

using Clock = EventLoop::Clock;

constexpr std::size_t kMostAtOnce = 16;
constexpr std::size_t kMostFailuresInARow = 10;
constexpr std::size_t kMostFailuresShown = 5;
constexpr Duration kRequestTimeout = std::chrono::seconds(40);
constexpr Duration kProgressPeriod = std::chrono::seconds(1);
constexpr Duration kLongestCollection = std::chrono::seconds(15);
// For a finalizer, where no record tells when the run before ended.
constexpr std::chrono::hours kLongestFinalizing{1};

void add(Json& count, std::size_t more = 1) { count = count.get<std::size_t>() + more; }

Result<Request> deletion_of(const ApiResource& resource, const Item& item) {
  // With these, a name that is used again, or an object that has changed at all, survives. So it is safe to repeat.
  const Json options{{"preconditions", {{"uid", item.uid}, {"resourceVersion", item.version}}},
                     {"propagationPolicy", "Background"}};
  return Request{.method = "DELETE",
                 .target = TRY(resource.path(item.namespace_name)) + "/" + TRY(path_segment(item.name)),
                 .body = options.dump(),
                 .timeout = kRequestTimeout,
                 .is_repeatable = true,
                 .on_try = [] {},
                 .on_body = [](std::string_view) { return Status{}; }};
}

class RuleRun {
 public:
  RuleRun(Client& client, const Scan& scan, std::size_t index, Json& report)
      : client_(client), scan_(scan), plan_(scan.plans[index]), resource_(scan.resources[index]), report_(report) {
    for (const Item& item : plan_.items) {
      if (item.fate == Fate::kTerminating) lingering_.emplace(item.uid, &item);
      if (item.fate != Fate::kSelected) continue;
      selected_.push_back(&item);
      namespaces_.insert(item.namespace_name);
    }
  }

  // One of them may have been marked to be kept since the plan.
  void note_dependants() {
    auto found = find_dependants(client_, scan_.discovery, resource_, selected_);
    if (!found) {
      selected_.clear();
      add(report_["failedCount"]);
      report_["failures"].push_back("nothing was deleted: " + found.error().message);
      return;
    }
    for (auto& [resource, own] : found->by_resource) {
      report_["dependants"][full_name_of(*resource)] = {{"before", own ? Json(own->size()) : Json()},
                                                        {"after", own && own->empty() ? Json(0) : Json()}};
      if (own && !own->empty()) dependants_.emplace_back(resource, std::move(*own));
    }
    add(report_["spared"],
        std::erase_if(selected_, [&](const Item* item) { return found->kept_roots.contains(item->uid); }));
  }

  void ask(std::size_t per_second, const std::function<void()>& on_progress) {
    EventLoop& loop = client_.loop();
    auto next_report = Clock::now() + kProgressPeriod;
    for (const Item* item : selected_) {
      loop.wait_until([&] { return running_ < (per_second > 0 || accepted_.empty() ? 1 : kMostAtOnce); });
      if (loop.is_interrupted() || failures_in_a_row_ >= kMostFailuresInARow) break;
      start(*item);
      if (per_second > 0 && item != selected_.back()) loop.run_for(Duration(1000 / per_second));
      if (Clock::now() < next_report) continue;
      next_report = Clock::now() + kProgressPeriod;
      on_progress();
    }
    loop.run_until([&] { return running_ == 0; });
  }

  // Returns whether it could look.
  bool confirm() {
    if (selected_.empty()) return true;
    Uids present;
    if (const auto listed = visit(resource_, [&](const Node& metadata) { present.insert(metadata["uid"].text); });
        !listed) {
      for (const char* count : {"deleted", "stuck", "objectDiff"}) report_[count] = nullptr;
      report_["failures"].push_back("what went could not be confirmed: " + listed.error().message);
      return false;
    }
    for (const Item* item : accepted_) {
      add(report_[present.contains(item->uid) ? "stuck" : "deleted"]);
      if (present.contains(item->uid)) lingering_.emplace(item->uid, item);
    }
    for (const Item& item : plan_.items)
      add(report_["objectDiff"], namespaces_.contains(item.namespace_name) && !present.contains(item.uid) ? 1 : 0);
    return true;
  }

  // Of what this run or an earlier one has deleted. A finalizer takes its time. Returns how many are left.
  std::size_t count_lingering(Time overdue_from) {
    std::set<std::string> places;
    for (const auto& [uid, item] : lingering_) places.insert(item->namespace_name);
    std::map<std::string, const Item*> left;
    std::set<std::string> finalizers;
    std::optional<Time> since;
    Uids overdue;
    const auto note = [&](const Node& metadata) {
      const auto found = lingering_.find(metadata["uid"].text);
      if (found == lingering_.end() || metadata["finalizers"].children.empty()) return;
      left.insert(*found);
      for (const Node& name : metadata["finalizers"].children) {
        if (finalizers.size() < kMostFailuresShown) finalizers.insert(name.text);
      }
      const auto deleted = parse_time(metadata["deletionTimestamp"].text);
      if (deleted) since = std::min(since.value_or(*deleted), *deleted);
      if (deleted && *deleted <= overdue_from && found->second->is_terminating) overdue.insert(found->first);
    };
    for (const std::string& place : places) {
      if (const auto listed = for_each_metadata(client_, resource_, place, note); !listed) {
        if (!report_.contains("lingering"))
          report_["lingering"] = {{"count", lingering_.size()}, {"finalizers", Json::array()}};
        return 0;
      }
    }
    lingering_ = std::move(left);
    report_.erase("lingering");
    if (lingering_.empty()) return 0;
    const Item& example = *lingering_.begin()->second;
    report_["lingering"] = {{"count", lingering_.size()},
                            {"fromEarlier", overdue.size()},
                            {"finalizers", finalizers},
                            {"since", format_time(since.value_or(scan_.time))},
                            {"example", example.namespace_name + "/" + example.name}};
    return lingering_.size();
  }

  // The garbage collector takes its time. Returns how many are left.
  std::size_t count_dependants() {
    std::size_t all = 0;
    for (const auto& dependant : dependants_) {
      Uids left;
      const auto listed = visit(*dependant.first, [&](const Node& metadata) {
        if (dependant.second.contains(metadata["uid"].text)) left.insert(metadata["uid"].text);
      });
      report_["dependants"][full_name_of(*dependant.first)]["after"] = listed ? Json(left.size()) : Json();
      all += left.size();
    }
    return accepted_.empty() ? 0 : all;
  }

 private:
  ApiResult<void> visit(const ApiResource& resource, const std::function<void(const Node&)>& on_metadata) {
    for (const std::string& place : namespaces_) TRY(for_each_metadata(client_, resource, place, on_metadata));
    return {};
  }

  void start(const Item& item) {
    add(report_["requested"]);
    ++running_;
    auto request = deletion_of(resource_, item);
    if (request) {
      client_.stream(std::move(*request), [this, &item](const ApiResult<void>& reply) { on_reply(item, reply); });
    } else {
      on_reply(item, tl::unexpected(ApiError{request.error()}));
    }
  }

  void on_reply(const Item& item, const ApiResult<void>& reply) {
    --running_;
    const bool has_failed = !reply && !reply.error().is_not_found() && !reply.error().is_conflict();
    add(report_[reply                         ? "accepted"
                : has_failed                  ? "failedCount"
                : reply.error().is_conflict() ? "changed"
                                              : "alreadyGone"]);
    failures_in_a_row_ = has_failed ? failures_in_a_row_ + 1 : 0;
    if (reply) accepted_.push_back(&item);
    if (has_failed && report_["failures"].size() < kMostFailuresShown)
      report_["failures"].push_back(fmt::format("{}/{}: {}", item.namespace_name, item.name, reply.error().message));
  }

  Client& client_;
  const Scan& scan_;
  const RulePlan& plan_;
  const ApiResource& resource_;
  Json& report_;
  std::vector<const Item*> selected_;
  std::vector<const Item*> accepted_;
  std::map<std::string, const Item*> lingering_;  // by UID
  std::set<std::string> namespaces_;
  std::vector<std::pair<const ApiResource*, Uids>> dependants_;
  std::size_t running_ = 0;
  std::size_t failures_in_a_row_ = 0;
};

}  // namespace

void add_zero_counts(Json& rule) {
  for (const char* count :
       {"spared", "requested", "accepted", "deleted", "stuck", "changed", "alreadyGone", "failedCount", "objectDiff"})
    rule[count] = 0;
  rule["failures"] = Json::array();
  rule["dependants"] = Json::object();
}

bool delete_selected(Client& client, const Scan& scan, std::size_t per_second, std::optional<Time> last_run_end,
                     Json& rules, const std::function<void()>& on_progress) {
  bool is_well = true;
  std::vector<RuleRun> runs;
  runs.reserve(scan.plans.size());
  for (std::size_t index = 0; index < scan.plans.size() && !client.loop().is_interrupted(); ++index) {
    RuleRun& run = runs.emplace_back(client, scan, index, rules[index]);
    run.note_dependants();
    run.ask(per_second, on_progress);
    is_well = run.confirm() && rules[index]["failedCount"] == 0 && is_well;
    on_progress();
  }
  // It waits only while they keep going.
  const auto deadline = Clock::now() + kLongestCollection;
  const Time overdue_from = std::max(last_run_end.value_or(Time()), scan.time - kLongestFinalizing);
  std::size_t before = SIZE_MAX;
  for (int idle = 0; idle < 3 && Clock::now() < deadline;) {
    std::size_t left = 0;
    for (RuleRun& run : runs) left += run.count_dependants() + run.count_lingering(overdue_from);
    idle = std::exchange(before, left) == left ? idle + 1 : 0;
    if (left == 0 || !client.loop().run_for(kProgressPeriod)) break;
  }
  return is_well;
}

}  // namespace inforce::gc
