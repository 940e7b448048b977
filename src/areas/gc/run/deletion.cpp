#include "areas/gc/run/deletion.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "areas/gc/json.h"
#include "areas/gc/run/pace.h"
#include "base/optional.h"
#include "base/text.h"

namespace inforce::gc {
namespace {

using Clock = EventLoop::Clock;
using Uids = std::unordered_set<std::string>;

constexpr std::size_t kMostAtOnce = 16;
// What one request at a time reaches, on a server that is not near.
constexpr std::size_t kRateOfOne = 50;
// How many deletions a record allows for, if no rate says so.
constexpr std::size_t kRecordedAhead = 256;
constexpr std::size_t kMostFailuresInARow = 10;
constexpr std::size_t kMostFailuresShown = 5;
constexpr Duration kRequestTimeout = std::chrono::seconds(40);
constexpr Duration kProgressPeriod = std::chrono::seconds(1);
constexpr Duration kLongestCollection = std::chrono::seconds(15);
// For a finalizer, where no record tells when the run before ended.
constexpr std::chrono::hours kLongestFinalizing{1};

Result<Request> deletion_of(const ApiResource& resource, const Item& item) {
  // With these, a name that is used again, or an object that has changed at all, survives. So it is safe to repeat.
  const Json options{{"preconditions", {{"uid", item.uid}, {"resourceVersion", item.version}}},
                     {"propagationPolicy", "Background"}};
  Request request = Collection(resource.resource(), item.namespace_name)
                        .remove(item.name, compact(options), {.timeout = kRequestTimeout, .is_repeatable = true});
  if (!request.fault.empty()) return fail("{}", request.fault);
  request.on_try = [] {};
  request.on_body = [](std::string_view) { return Status{}; };
  return request;
}

class RuleRun {
 public:
  RuleRun(Client& client, Scan& scan, std::size_t index, Deletions& report)
      : client_(client), scan_(scan), plan_(scan.plans[index]), resource_(scan.resources[index]), report_(report) {
    for (const Item& item : plan_.items) {
      if (item.fate == Fate::kTerminating) lingering_.emplace(item.uid, &item);
      if (item.fate != Fate::kSelected) continue;
      selected_.push_back(&item);
      namespaces_.insert(item.namespace_name);
    }
  }

  // `record` stores the given counts in place of this rule's.
  void ask(std::size_t per_second, const std::function<Status(Deletions)>& record,
           const std::function<bool()>& may_go_on) {
    EventLoop& loop = client_.loop();
    const std::size_t at_once =
        per_second == 0 ? kMostAtOnce : std::clamp<std::size_t>(per_second / kRateOfOne, 1, kMostAtOnce);
    Pace pace(per_second);
    std::size_t recorded = 0;
    for (std::size_t index = 0; index < selected_.size(); ++index) {
      loop.wait_until([&] { return running_ < (accepted_.empty() ? 1 : at_once); });
      if (const Duration wait = pace.wait_from(Clock::now()); wait > Duration()) loop.run_for(wait);
      pace.take(Clock::now());
      if (loop.is_interrupted() || !may_go_on() || failures_in_a_row_ >= kMostFailuresInARow) break;
      if (index == recorded) {
        recorded = std::min(selected_.size(), index + (per_second == 0 ? kRecordedAhead : per_second));
        if (const Status stored = record(with_at_most(recorded)); !stored) {
          add_failure("it stopped, as " + stored.error().message);
          break;
        }
      }
      if (may_still_go(*selected_[index]) && may_go_on()) start(*selected_[index]);
    }
    loop.run_until([&] { return running_ == 0; });
    report_dependants();
  }

  // Returns whether it could look.
  bool confirm() {
    if (report_.requested == 0) return true;
    std::unordered_map<std::string, bool> is_terminating;  // of all that are there
    const auto note = [&](const Value& metadata) {
      is_terminating[metadata["uid"].text] = metadata["deletionTimestamp"].is_set();
    };
    if (const auto listed = visit(resource_, note); !listed) {
      report_.forget_what_went();
      report_.failures.push_back("what went could not be confirmed: " + listed.error().message);
      return false;
    }
    std::ranges::copy_if(unsure_, std::back_inserter(accepted_), [&](const Item* item) {
      return !is_terminating.contains(item->uid) || is_terminating.at(item->uid);
    });
    report_.accepted = accepted_.size();
    for (const Item* item : accepted_) {
      ++*(is_terminating.contains(item->uid) ? report_.stuck : report_.deleted);
      if (is_terminating.contains(item->uid)) lingering_.emplace(item->uid, item);
    }
    report_.fewer_objects = std::ranges::count_if(plan_.items, [&](const Item& item) {
      return namespaces_.contains(item.namespace_name) && !is_terminating.contains(item.uid);
    });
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
    const auto note = [&](const Value& metadata) {
      const auto found = lingering_.find(metadata["uid"].text);
      if (found == lingering_.end() || metadata["finalizers"].children.empty()) return;
      left.insert(*found);
      for (const Value& name : metadata["finalizers"].children) {
        if (finalizers.size() < kMostFailuresShown) finalizers.insert(name.text);
      }
      const auto deleted = parse_time(metadata["deletionTimestamp"].text);
      since = lesser(since, deleted);
      if (deleted && *deleted <= overdue_from && found->second->is_terminating) overdue.insert(found->first);
    };
    for (const std::string& place : places) {
      if (const auto listed = for_each_metadata(client_, resource_, place, note); !listed) {
        if (!report_.lingering) report_.lingering = Lingering{.count = lingering_.size()};
        return 0;
      }
    }
    lingering_ = std::move(left);
    report_.lingering.reset();
    if (lingering_.empty()) return 0;
    const Item& example = *lingering_.begin()->second;
    report_.lingering = Lingering{lingering_.size(),
                                  overdue.size(),
                                  {finalizers.begin(), finalizers.end()},
                                  since.value_or(scan_.time),
                                  example.namespace_name + "/" + example.name};
    return lingering_.size();
  }

  // The garbage collector takes its time. Returns how many are left.
  std::size_t count_dependants() {
    std::size_t all = 0;
    for (const auto& dependant : dependants_) {
      Uids left;
      const auto listed = visit(*dependant.first, [&](const Value& metadata) {
        if (dependant.second.contains(metadata["uid"].text)) left.insert(metadata["uid"].text);
      });
      counts_of(*dependant.first).after = listed ? SeenCount(left.size()) : std::nullopt;
      all += left.size();
    }
    return accepted_.empty() ? 0 : all;
  }

 private:
  ApiResult<void> visit(const ApiResource& resource, const std::function<void(const Value&)>& on_metadata) {
    for (const std::string& place : namespaces_) TRY(for_each_metadata(client_, resource, place, on_metadata));
    return {};
  }

  // The counts for a record that may be the last one, though that many more deletions follow it.
  [[nodiscard]] Deletions with_at_most(std::size_t deletions) const {
    Deletions counts = report_;
    counts.requested = counts.accepted = deletions;
    counts.forget_what_went();
    counts.is_unfinished = true;
    return counts;
  }

  DependantCounts& counts_of(const ApiResource& resource) {
    const std::string name = full_name_of(resource);
    for (auto& [counted, counts] : report_.dependants) {
      if (counted == name) return counts;
    }
    return report_.dependants.emplace_back(name, DependantCounts{}).second;
  }

  void add_failure(const std::string& text) {
    ++report_.failed;
    ++failures_in_a_row_;
    if (report_.failures.size() < kMostFailuresShown) report_.failures.push_back(text);
  }

  // A precondition covers the object alone, and a relative may have been marked since the plan.
  bool may_still_go(const Item& item) {
    const auto is_held = scan_.relatives.at(item.namespace_name).is_held(item.uid);
    if (client_.loop().is_interrupted()) return false;
    if (!is_held)
      add_failure(fmt::format("{}/{} was kept: {}", item.namespace_name, item.name, is_held.error().message));
    if (is_held && *is_held) ++report_.spared;
    return is_held && !*is_held;
  }

  void report_dependants() {
    for (const std::string& place : namespaces_) {
      for (const ApiResource* resource : scan_.relatives.at(place).listed()) counts_of(*resource) = {0, 0};
    }
    for (const auto& [resource, uids] : dependants_) counts_of(*resource) = {.before = uids.size()};
    for (const std::string& place : namespaces_) {
      for (const ApiResource* resource : scan_.relatives.at(place).forbidden()) counts_of(*resource) = {};
    }
  }

  void start(const Item& item) {
    const Family& family = scan_.relatives.at(item.namespace_name).family();
    for (const auto& [uid, root] : family.dependants_of({item.uid}))
      dependants_[family.members().at(uid).resource].insert(uid);
    ++report_.requested;
    auto request = deletion_of(resource_, item);
    if (!request) {
      add_failure(request.error().message);
      return;
    }
    const auto tries = std::make_shared<int>(0);
    request->on_try = [tries] { ++*tries; };
    ++running_;
    client_.start_stream(std::move(*request),
                         [this, &item, tries](const ApiResult<void>& reply) { on_reply(item, reply, *tries > 1); });
  }

  void on_reply(const Item& item, const ApiResult<void>& reply, bool was_repeated) {
    --running_;
    const bool has_failed = !reply && !reply.error().is_not_found() && !reply.error().is_conflict();
    if (has_failed) {
      add_failure(fmt::format("{}/{}: {}", item.namespace_name, item.name, reply.error().message));
      unsure_.push_back(&item);
      return;
    }
    failures_in_a_row_ = 0;
    if (reply || (was_repeated && reply.error().is_not_found())) {
      ++report_.accepted;
      accepted_.push_back(&item);
      return;
    }
    ++(reply.error().is_conflict() ? report_.changed : report_.already_gone);
    if (was_repeated) unsure_.push_back(&item);
  }

  Client& client_;
  Scan& scan_;
  const RulePlan& plan_;
  const ApiResource& resource_;
  Deletions& report_;
  std::vector<const Item*> selected_;
  std::vector<const Item*> accepted_;
  std::vector<const Item*> unsure_;               // a try that failed may still have been carried out
  std::map<std::string, const Item*> lingering_;  // by UID
  std::set<std::string> namespaces_;
  std::map<const ApiResource*, Uids> dependants_;  // of those that were requested
  std::size_t running_ = 0;
  std::size_t failures_in_a_row_ = 0;
};

}  // namespace

bool delete_selected(Client& client, Scan& scan, std::size_t per_second, std::optional<Time> last_run_end,
                     std::vector<RuleReport>& rules, const DeletionHooks& hooks) {
  for (RuleReport& rule : rules) rule.deletions.emplace();
  bool is_well = true;
  std::vector<RuleRun> runs;
  runs.reserve(scan.plans.size());
  for (std::size_t index = 0; index < scan.plans.size() && !client.loop().is_interrupted(); ++index) {
    RuleRun& run = runs.emplace_back(client, scan, index, *rules[index].deletions);
    const auto record_ahead = [&](Deletions counts) {
      std::vector<RuleReport> ahead = rules;
      ahead[index].deletions = std::move(counts);
      return hooks.record(ahead);
    };
    run.ask(per_second, record_ahead, hooks.may_go_on);
    is_well = run.confirm() && rules[index].deletions->failed == 0 && scan.blind_spots[index].unseen.empty() && is_well;
    std::ignore = hooks.record(rules);  // the one before it stays true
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
