#include "areas/rollout/controller/watch/pod_watch.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "areas/rollout/api/fingerprint.h"

namespace inforce::rollout {
namespace {

constexpr std::size_t kMostLists = 4;
// A server reads a namespace's every pod for each list, whatever the selector. So this many releases share one.
constexpr std::size_t kFewestToShareAList = 4;
constexpr Duration kPauseAfterAFailedList = std::chrono::seconds(2);
constexpr Duration kPauseWhenForbidden = std::chrono::seconds(30);
// A watch that has lasted this long was not refused.
constexpr Duration kTrialTime = std::chrono::seconds(2);

Count version_of(const Pod& pod) { return parse_integer(pod.meta.resource_version).value_or(0); }

}  // namespace

PodWatch::PodWatch(Client& client, Handler handler)
    : client_(client), handler_(std::move(handler)), next_try_(client.loop()), next_lists_(client.loop()) {}

PodWatch::~PodWatch() { stop_lists(); }

void PodWatch::follow(const std::string& key, Observed& observed) {
  const Workload& workload = *observed.workload;
  if (releases_.empty()) start_watch();
  Release& release = releases_[key];
  std::set<std::string> owners;
  std::set<std::string> hashes;
  if (workload.kind != Kind::kDeployment) owners.insert(workload.meta.uid);
  for (const PodSet& set : observed.sets) {
    if (workload.kind != Kind::kDeployment || set.replicas == 0) continue;
    owners.insert(set.meta.uid);
    hashes.insert(set.hash);
  }
  // A version that has been taken away may still have pods that answer.
  for (const auto& [uid, pod] : release.pods) {
    if (workload.kind == Kind::kDeployment && pod.ready_since) owners.insert(pod.owner_uid);
  }
  if (owners != release.owners) {
    const bool has_a_new_one = !std::ranges::includes(release.owners, owners);
    for (const std::string& uid : std::exchange(release.owners, owners)) keys_.erase(uid);
    for (const std::string& uid : owners) keys_[uid] = key;
    std::erase_if(release.pods, [&](const auto& entry) { return !owners.contains(entry.second.owner_uid); });
    // A canary's patched labels may take it out of the Deployment's selector.
    release.selector =
        hashes.empty() ? workload.selector : fmt::format("{} in ({})", kHashLabel, fmt::join(hashes, ","));
    release.namespace_name = workload.meta.namespace_name;
    if (has_a_new_one && workload.kind != Kind::kDeployment) release.listed_at.reset();
    if (has_a_new_one) list_again(key, release);
  }
  observed.knows_pods = release.listed_at.has_value();
  observed.may_label_pods = observed.knows_pods && release.takes_labels;
  if (!observed.knows_pods) return;
  for (const auto& [uid, pod] : release.pods) observed.pods.push_back(pod);
}

void PodWatch::forget(const std::string& key) {
  auto entry = releases_.extract(key);
  if (!entry) return;
  const std::string& namespace_name = entry.mapped().namespace_name;
  if (const auto listing = listings_.find(namespace_name); listing != listings_.end()) listing->second.pods.erase(key);
  for (const std::string& uid : entry.mapped().owners) keys_.erase(uid);
  if (!releases_.empty()) return;
  stop_lists();
  watcher_.reset();
  next_try_.cancel();
  is_watching_ = false;
}

void PodWatch::give_up_labels(const std::string& key) {
  if (const auto found = releases_.find(key); found != releases_.end()) found->second.takes_labels = false;
}

std::size_t PodWatch::size() const {
  std::size_t pods = 0;
  for (const auto& [key, release] : releases_) pods += release.pods.size();
  return pods;
}

void PodWatch::start_watch() {
  const auto on_list_start = [this] {
    is_watching_ = false;
    stop_lists();
    for (auto& [key, release] : releases_) {
      release.listed_at.reset();
      list_again(key, release);
    }
  };
  const auto on_listed = [this] {
    next_try_.set(is_forbidden_ ? kTrialTime : Duration(0), [this] {
      is_forbidden_ = false;
      is_watching_ = true;
      start_lists();
    });
  };
  watcher_.emplace(
      client_, ListQuery{.collection = Collection(resources::kPods), .mask = Pod::mask()},
      WatchHandler{on_list_start, [this](WatchEvent::Type type, JsonView pod) { return on_pod(type, pod); }, on_listed,
                   [this](const ApiError& error) { on_watch_error(error); }});
  watcher_->list_instead({.collection = Collection(resources::kPods, "default"),
                          .field_selector = field_equals("metadata.name", "inforce-lists-no-pod"),
                          .mask = Pod::mask()});
}

void PodWatch::on_watch_error(const ApiError& error) {
  if (!error.is_forbidden()) return handler_.warn(error.message);
  if (!std::exchange(is_forbidden_, true))
    handler_.warn(
        "no failing canary is noticed before its deadline, and no StatefulSet or DaemonSet is released, until "
        "the role is that of `inforce rbac controller`: " +
        error.message);
  is_watching_ = false;
  watcher_->pause();
  next_try_.set(kPauseWhenForbidden, [this] { start_watch(); });
  stop_lists();
  for (auto& [key, release] : releases_) {
    release.listed_at.reset();
    release.pods.clear();
    handler_.on_change(key);
  }
}

Status PodWatch::on_pod(WatchEvent::Type type, JsonView text) {
  Pod pod = Pod::read(TRY(parse_listed(text)));
  const auto key = keys_.find(pod.owner_uid);
  if (key == keys_.end()) {
    if (pod.owner_uid.empty()) drop_orphan(pod);
    return {};
  }
  Release& release = releases_.at(key->second);
  if (version_of(pod) <= release.listed_at) return {};
  const std::string uid = pod.meta.uid;
  if (type != WatchEvent::Type::kDeleted) {
    release.pods[uid] = std::move(pod);
  } else {
    release.pods.erase(uid);
    if (const auto listing = listings_.find(release.namespace_name); listing != listings_.end())
      listing->second.gone.insert(uid);
  }
  handler_.on_change(key->second);
  return {};
}

// As when someone takes a pod's labels off, to look into it.
void PodWatch::drop_orphan(const Pod& pod) {
  const std::string prefix = pod.meta.namespace_name + "/";
  for (auto entry = releases_.lower_bound(prefix); entry != releases_.end() && entry->first.starts_with(prefix);
       ++entry) {
    if (entry->second.pods.erase(pod.meta.uid) > 0) handler_.on_change(entry->first);
  }
}

// A list that has begun may lack the pods of a new owner.
void PodWatch::list_again(const std::string& key, const Release& release) {
  if (release.owners.empty()) return;
  if (const auto listing = listings_.find(release.namespace_name); listing != listings_.end())
    listing->second.pods.erase(key);
  unlisted_[release.namespace_name].insert(key);
  start_lists();
}

void PodWatch::stop_lists() {
  for (const auto& [name, listing] : listings_) client_.cancel(listing.request);
  listings_.clear();
  unlisted_.clear();
}

// Namespaces take turns.
void PodWatch::start_lists() {
  if (!is_watching_ || listings_.size() >= kMostLists) return;
  std::vector<std::string> names;
  names.reserve(unlisted_.size());
  for (const auto& [name, keys] : unlisted_) names.push_back(name);
  std::ranges::rotate(names, std::ranges::upper_bound(names, last_listed_));
  for (const std::string& name : names) {
    if (listings_.size() >= kMostLists) return;
    if (listings_.contains(name)) continue;
    std::set<std::string> keys = std::move(unlisted_.extract(name).mapped());
    std::erase_if(keys, [this](const std::string& key) { return !releases_.contains(key); });
    if (keys.empty()) continue;
    ListQuery query{.collection = Collection(resources::kPods, name), .mask = Pod::mask()};
    if (keys.size() < kFewestToShareAList) {
      query.label_selector = releases_.at(*keys.begin()).selector;
      while (keys.size() > 1) unlisted_[name].insert(keys.extract(std::next(keys.begin())));
    }
    Listing& listing = listings_.try_emplace(name, query).first->second;
    for (const std::string& key : keys) listing.pods[key];
    last_listed_ = name;
    ask_for_a_page(name, listing);
  }
}

void PodWatch::ask_for_a_page(const std::string& namespace_name, Listing& listing) {
  listing.request = client_.start_stream(listing.pager.request(), [this, namespace_name](const ApiResult<void>& reply) {
    on_page(namespace_name, reply);
  });
}

void PodWatch::on_page(const std::string& namespace_name, const ApiResult<void>& reply) {
  Listing& listing = listings_.at(namespace_name);
  const auto goes_on = listing.pager.take(reply, [&](JsonView item) -> Status {
    Pod pod = Pod::read(TRY(parse_listed(item)));
    const auto key = keys_.find(pod.owner_uid);
    if (key != keys_.end() && listing.pods.contains(key->second)) listing.pods[key->second].emplace(pod.meta.uid, pod);
    return {};
  });
  if (goes_on && *goes_on) return ask_for_a_page(namespace_name, listing);
  if (goes_on) {
    for (auto& [key, pods] : listing.pods) take_list(key, std::move(pods), listing);
  } else {
    handler_.warn(goes_on.error().message);
    for (const auto& [key, pods] : listing.pods) unlisted_[namespace_name].insert(key);
  }
  listings_.erase(namespace_name);
  next_lists_.set(goes_on ? Duration(0) : kPauseAfterAFailedList, [this] { start_lists(); });
}

// The watch may be ahead of the list.
void PodWatch::take_list(const std::string& key, Pods listed, const Listing& listing) {
  Release& release = releases_.at(key);
  release.listed_at = parse_integer(listing.pager.resource_version()).value_or(0);
  std::erase_if(listed, [&](const auto& entry) {
    return listing.gone.contains(entry.first) || !release.owners.contains(entry.second.owner_uid);
  });
  for (auto& [uid, pod] : release.pods) {
    if (version_of(pod) > release.listed_at) listed[uid] = std::move(pod);
  }
  release.pods = std::move(listed);
  handler_.on_change(key);
}

}  // namespace inforce::rollout
