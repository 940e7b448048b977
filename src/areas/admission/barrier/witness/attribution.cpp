#include "areas/admission/barrier/witness/attribution.h"

#include <fmt/format.h>

#include <algorithm>

#include "areas/admission/barrier/probes/sentinel_manifests.h"
#include "areas/admission/barrier/witness/witness_verdict.h"
#include "areas/admission/dry_run/dry_run.h"
#include "base/text.h"

namespace inforce::admission {
namespace {

constexpr std::size_t kMostChangesTried = 64;
constexpr std::size_t kMostChangesShown = 3;
constexpr Duration kAttributionPause = std::chrono::seconds(5);
constexpr Duration kLongestLoad = std::chrono::seconds(10);

std::string list_of(const std::vector<Mutation>& changes) {
  std::vector<std::string> texts;
  for (const Mutation& change : changes) {
    if (!change.may_be_built_in && texts.size() < kMostChangesShown) texts.push_back(change.text());
  }
  return fmt::format("{}", fmt::join(texts, ", "));
}

Attribution none_is_its_own(const RuleVersion& rule_version, const Witness& witness,
                            const std::vector<Mutation>& changes) {
  const std::string others = list_of(changes);
  return {.otherwise = fmt::format("the witness is allowed, and the rule does not change it{}{}",
                                   others.empty() ? "" : fmt::format(" (something else changes {})", others),
                                   why_it_may_pass(rule_version, witness))};
}

// Names that sort next to the rule's, with no other configuration between.
std::optional<std::pair<std::string, std::string>> neighbouring_names(const RuleVersion& rule_version,
                                                                      const std::string& marker) {
  const std::string& rule = rule_version.rule.id.name;
  std::string previous = "0";
  const std::string after = fmt::format("{}--{}", rule, marker);
  for (const Rule& other : *rule_version.neighbours) {
    if (other.id.kind != RuleKind::kMutating) continue;
    if (other.id.name < rule) previous = std::max(previous, other.id.name);
    if (other.id.name > rule && other.id.name < after) return std::nullopt;
  }
  const std::string before = fmt::format("{}--{}", previous, marker);
  return before < rule ? std::optional(std::pair(before, after)) : std::nullopt;
}

class Fence {
 public:
  Fence(Client& client, Sentinels& sentinels, const Witness& witness)
      : client_(client), sentinels_(sentinels), witness_(witness) {}
  Fence(const Fence&) = delete;
  Fence& operator=(const Fence&) = delete;

  // Returns false if the sentinels can't be made.
  bool put_up(const RuleVersion& rule_version, const std::vector<Mutation>& changes) {
    RuleName before{RuleKind::kMutating};
    const auto placed = group_.place(client_, sentinels_, [&]() -> SentinelGroup::Objects {
      const auto names = neighbouring_names(rule_version, group_.marker());
      if (!names) return {};
      before.name = names->first;
      auto after = hooks("after", changes);
      for (std::size_t index = 0; index < changes.size(); ++index)
        after.push_back({label(index), group_.marker() + "-neither"});
      return {{RuleKind::kMutating, sentinel_configuration(before.name, {&witness_, 1}, hooks("before", changes))},
              {RuleKind::kMutating, sentinel_configuration(names->second, {&witness_, 1}, after)}};
    });
    if (!placed || !group_.is_placed()) return false;
    // An older server drops the conditions.
    const auto stored = sentinels_.api().get(client_, before);
    if (!stored) return false;
    for (const Mutation& change : changes)
      is_testable_.push_back(change.as_requirement() || stored->webhooks.at(0).match.conditions > 0);
    return true;
  }

  void take_down() { group_.remove(client_, sentinels_); }

  // Whether the rule makes that change; none if that can't be told.
  std::optional<bool> is_made_inside(std::size_t index) {
    if (!is_testable_[index]) return std::nullopt;
    do {
      const auto reply = client_.fetch(dry_run(witness_.collection, labelled(witness_, label(index))));
      if (!reply && contains(reply.error().detail, group_.marker()))
        return contains(reply.error().detail, group_.marker() + "-after");
    } while (EventLoop::Clock::now() < deadline_ && client_.loop().run_for(Duration(25)));
    return std::nullopt;
  }

 private:
  [[nodiscard]] std::string label(std::size_t index) const { return fmt::format("{}-{}", group_.label(), index); }

  [[nodiscard]] std::vector<SentinelHook> hooks(std::string_view side, const std::vector<Mutation>& changes) const {
    std::vector<SentinelHook> all;
    for (const Mutation& change : changes) {
      const auto requirement = change.as_requirement();
      all.push_back({label(all.size()), fmt::format("{}-{}", group_.marker(), side),
                     requirement ? "" : change.as_condition(), requirement});
    }
    return all;
  }

  Client& client_;
  Sentinels& sentinels_;
  const Witness& witness_;
  SentinelGroup group_;
  std::vector<bool> is_testable_;
  EventLoop::Clock::time_point deadline_ = EventLoop::Clock::now() + kLongestLoad;
};

}  // namespace

std::vector<RuleName> mutators_of(const Witness& witness, const std::vector<Rule>& neighbours) {
  std::vector<RuleName> mutators;
  for (const Rule& rule : neighbours) {
    const auto is_asked = [&](const Webhook& webhook) { return may_match(webhook.match, witness.write); };
    if (mutates(rule.id.kind) && (may_match(rule.match, witness.write) || std::ranges::any_of(rule.webhooks, is_asked)))
      mutators.push_back(rule.id);
  }
  return mutators;
}

Attribution attribute_by_elimination(const RuleVersion& rule_version, const Witness& witness,
                                     const std::vector<Mutation>& changes) {
  if (!may_meet(rule_version, witness) || changes.empty() || changes[0].may_be_built_in)
    return none_is_its_own(rule_version, witness, changes);
  std::string rival = rule_version.neighbours ? "" : "one that we may not list";
  const RuleName& own = rule_version.policy ? rule_version.policy->id : rule_version.rule.id;
  for (const RuleName& other :
       rule_version.neighbours ? mutators_of(witness, *rule_version.neighbours) : std::vector<RuleName>()) {
    if (other != own) rival = other.text();
  }
  if (rival.empty()) return {.own_change = changes[0].text()};
  return {.otherwise = fmt::format("the witness is changed ({}), but perhaps by another rule, {}; name the field that "
                                   "this rule changes with --changes",
                                   list_of(changes), rival)};
}

Attribution attribute(Client& client, Sentinels* sentinels, const RuleVersion& rule_version, const Witness& witness,
                      const std::vector<Mutation>& changes) {
  if (sentinels == nullptr || rule_version.policy || !rule_version.neighbours || changes.empty())
    return attribute_by_elimination(rule_version, witness, changes);
  std::vector<Mutation> tried(
      changes.begin(), changes.begin() + static_cast<std::ptrdiff_t>(std::min(changes.size(), kMostChangesTried)));
  Fence fence(client, *sentinels, witness);
  Attribution attribution;
  std::vector<std::string> others;
  if (fence.put_up(rule_version, tried)) {
    for (std::size_t index = 0; index < tried.size() && attribution.own_change.empty(); ++index) {
      const auto is_own = fence.is_made_inside(index);
      if (is_own == true) attribution.own_change = tried[index].text();
      if (is_own == false) others.push_back(tried[index].text());
    }
  }
  fence.take_down();
  if (!attribution.own_change.empty()) return attribution;
  std::vector<Mutation> untold = changes;
  std::erase_if(untold,
                [&](const Mutation& change) { return change.may_be_built_in || is_among(change.text(), others); });
  return untold.empty() ? none_is_its_own(rule_version, witness, changes)
                        : attribute_by_elimination(rule_version, witness, untold);
}

std::string OwnChange::why_not_among(const std::vector<Mutation>& changes, Client& client, Sentinels* sentinels,
                                     const RuleVersion& rule_version, const Witness& witness) {
  // Those that may be built in hold random names, and would look new each time.
  std::vector<std::string> texts;
  for (const Mutation& change : changes) {
    if (change.text() == attribution_.own_change) return "";
    if (!change.may_be_built_in) texts.push_back(change.text());
  }
  if (texts != attributed_ || EventLoop::Clock::now() >= next_try_ || attribution_.otherwise.empty()) {
    Attribution fresh = attribute(client, sentinels, rule_version, witness, changes);
    // One that the deadline has cut short knows less than the last.
    const bool is_cut_short = client.loop().is_interrupted() && texts == attributed_;
    if (!is_cut_short || attribution_.otherwise.empty()) attribution_ = std::move(fresh);
    attributed_ = std::move(texts);
    next_try_ = EventLoop::Clock::now() + kAttributionPause;
  }
  return attribution_.otherwise;
}

}  // namespace inforce::admission
