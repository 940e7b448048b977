#include "areas/rollout/controller/watch/lookups.h"

#include "kube/client/objects.h"

namespace inforce::rollout {
namespace {

constexpr Duration kLookupTimeout = std::chrono::seconds(10);

std::string version_of(const Result<Stored>& answer) {
  if (!answer || !*answer) return answer ? "" : answer.error().message;
  std::string version = "@" + (**answer)["metadata"]["resourceVersion"].text;
  for (const Value& item : (**answer)["items"].children) version += " " + item["metadata"]["resourceVersion"].text;
  return version;
}

}  // namespace

std::optional<Result<Stored>> Lookups::get(const std::string& key, Request request, const Mask& mask, Duration period) {
  // Such as a name that no object can have.
  if (!request.fault.empty()) return Result<Stored>(fail("{}", request.fault));
  asked_[key].now.insert(request.target);
  std::shared_ptr<Entry>& entry = entries_[request.target];
  if (!entry) {
    request.timeout = kLookupTimeout;
    entry = std::make_shared<Entry>(std::move(request), mask, period, client_.loop());
    read(entry);
  }
  entry->keys.insert(key);
  return entry->answer;
}

void Lookups::sweep(const std::string& key) {
  const auto asked = asked_.find(key);
  if (asked == asked_.end()) return;
  auto& [before, now] = asked->second;
  for (const std::string& target : before) {
    if (now.contains(target)) continue;
    const auto entry = entries_.find(target);
    entry->second->keys.erase(key);
    if (entry->second->keys.empty()) entries_.erase(entry);
  }
  before = std::exchange(now, {});
  if (before.empty()) asked_.erase(asked);
}

void Lookups::read_again(const std::string& key) {
  const auto asked = asked_.find(key);
  if (asked == asked_.end()) return;
  for (const std::string& target : asked->second.before) read(entries_.at(target));
}

void Lookups::read(const std::shared_ptr<Entry>& entry) {
  start_fetch_parts(client_, entry->request, entry->mask, [this, weak = std::weak_ptr(entry)](ApiResult<Value> reply) {
    const std::shared_ptr<Entry> entry = weak.lock();
    if (!entry) return;
    entry->next.set(entry->period, [this, weak] { read(weak.lock()); });
    const bool is_an_answer = reply || reply.error().is_not_found();
    if (!is_an_answer && entry->answer && *entry->answer) return;
    Result<Stored> answer = Stored();
    if (reply) answer = std::make_shared<const Value>(std::move(*reply));
    if (!is_an_answer) answer = tl::unexpected<Error>(reply.error());
    const bool has_changed = !entry->answer || version_of(*entry->answer) != version_of(answer);
    entry->answer = std::move(answer);
    for (const std::string& key : has_changed ? entry->keys : std::set<std::string>()) on_change_(key);
  });
}

}  // namespace inforce::rollout
