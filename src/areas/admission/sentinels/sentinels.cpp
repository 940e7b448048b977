#include "areas/admission/sentinels/sentinels.h"

#include <algorithm>

#include "areas/admission/sentinels/marks.h"
#include "kube/client/objects.h"

namespace inforce::admission {
namespace {

constexpr Duration kWriteTimeout = std::chrono::seconds(10);
constexpr Duration kCleaningTime = std::chrono::seconds(10);

}  // namespace

std::vector<LeftOver> find_left_over_sentinels(Client& client, const RuleApi& api) {
  std::vector<LeftOver> found;
  for (const RuleKind kind : kRuleKinds) {
    if (!api.serves(kind)) continue;
    for (const Value& object :
         list_objects(client, {api.collection(kind), std::string(kSentinelLabel)}).value_or(std::vector<Value>())) {
      if (is_left_over(object, client.now()))
        found.push_back({{kind, name_of(object)}, object["metadata"]["uid"].text});
    }
  }
  return found;
}

std::vector<RuleName> sweep_sentinels(Client& client, const RuleApi& api) {
  std::vector<RuleName> swept;
  for (const LeftOver& sentinel : find_left_over_sentinels(client, api)) {
    Value options;
    options.ensure("preconditions").set("uid", sentinel.uid);
    if (client.fetch(api.collection(sentinel.rule.kind).remove(sentinel.rule.name, to_json(options))))
      swept.push_back(sentinel.rule);
  }
  return swept;
}

ApiResult<Value> Sentinels::create(Client& client, RuleKind kind, Value object) {
  const RuleName id{kind, name_of(object)};
  const auto trial =
      client.fetch(api_.collection(kind).remove(id.name, "", {.is_dry_run = true, .is_repeatable = true}));
  if (!trial && !trial.error().is_not_found()) return tl::unexpected(trial.error());

  object.set("apiVersion", api_.api_version(kind));
  object.set("kind", std::string(kind_name(kind)));
  mark_as_sentinel(object, expiry_);
  made_.push_back(id);
  // Cut short, the create could be stored after our delete. Older servers warn of fields that they lack.
  auto stored = client.fetch_uninterrupted(api_.collection(kind).create(
      to_json(object), {.field_manager = kFieldManager, .timeout = kWriteTimeout, .drops_warnings = true}));
  if (!stored && is_refused(stored.error())) made_.pop_back();
  return to_object(std::move(stored));
}

void Sentinels::remove(Client& client, const RuleName& sentinel) {
  const auto reply = client.fetch_uninterrupted(
      api_.collection(sentinel.kind).remove(sentinel.name, "", {.timeout = kWriteTimeout, .is_repeatable = true}));
  if (reply || reply.error().is_not_found()) std::erase(made_, sentinel);
}

std::vector<RuleName> Sentinels::remove_all(const std::vector<Client*>& clients) {
  const auto deadline = EventLoop::Clock::now() + kCleaningTime;
  for (std::size_t turn = 0; !made_.empty() && EventLoop::Clock::now() < deadline; ++turn) {
    Client& client = *clients[turn % clients.size()];
    if (turn >= clients.size()) {
      client.loop().set_interrupted(false);
      client.loop().run_for(Duration(500));
    }
    for (const RuleName& sentinel : std::vector(made_)) remove(client, sentinel);
  }
  return made_;
}

ApiResult<void> SentinelGroup::place(Client& client, Sentinels& sentinels, const std::function<Objects()>& make) {
  if (is_placed() || !refusal_.empty()) return {};
  label_ = one_time_word();
  marker_ = std::string(kSentinelNamePart) + one_time_word();
  for (auto& [kind, object] : make()) {
    if (!sentinels.api().serves(kind)) {
      refusal_ = fmt::format("the cluster does not serve {}", resource_name(kind));
      return {};
    }
    const auto stored = sentinels.create(client, kind, std::move(object));
    if (!stored) {
      remove(client, sentinels);
      if (!is_refused(stored.error())) return tl::unexpected(stored.error());
      refusal_ = stored.error().message;
      return {};
    }
    names_.insert(names_.begin(), {kind, name_of(*stored)});
  }
  return {};
}

void SentinelGroup::remove(Client& client, Sentinels& sentinels) {
  for (const RuleName& name : std::exchange(names_, {})) sentinels.remove(client, name);
}

void SentinelGroup::remove_if_incomplete(Client& client, Sentinels& sentinels) {
  const auto is_gone = [&](const RuleName& name) {
    const auto reply = client.fetch(sentinels.api().request_for(name));
    return !reply && reply.error().is_not_found();
  };
  if (std::ranges::any_of(names_, is_gone)) remove(client, sentinels);
}

}  // namespace inforce::admission
