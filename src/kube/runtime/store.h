// The objects of one resource, each cut down and filed under a key of the caller's choice. No I/O.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "kube/api/object.h"

namespace inforce {

template <class T>
class Store {
 public:
  struct Handler {
    std::function<T(const Value&)> cut_down;
    std::function<std::string(const T&)> key_of;  // several objects may share one
    std::function<void(const std::string& key)> on_change;
    std::function<void()> on_listed;
    // If set, each object is filed under these too, and for_each visits it once for each.
    std::function<std::set<std::string>(const T&)> more_keys_of;
    // If set, once for each object that becomes so. It is cut down and filed like any other.
    std::function<void(const Value&)> on_unreadable;
  };

  explicit Store(Handler handler) : handler_(std::move(handler)) {}

  // Otherwise it is half of one list and half of another, and nothing may be decided from it.
  [[nodiscard]] bool is_whole() const { return is_whole_; }
  [[nodiscard]] std::size_t unreadable() const { return unreadable_.size(); }
  [[nodiscard]] bool has(const std::string& uid) const { return keys_.contains(uid); }
  [[nodiscard]] std::size_t size() const { return keys_.size(); }

  [[nodiscard]] std::vector<T> under(const std::string& key) const {
    std::vector<T> all;
    for (auto entry = entries_.lower_bound({key, ""}); entry != entries_.end() && entry->first.first == key; ++entry)
      all.push_back(entry->second);
    return all;
  }

  void for_each(const std::function<void(const T&)>& visit) const {
    for (const auto& [place, object] : entries_) visit(object);
  }

  void begin_list() {
    is_whole_ = false;
    keys_.clear();
    for (const auto& [place, object] : std::exchange(entries_, {})) handler_.on_change(place.first);
  }

  void end_list() {
    is_whole_ = true;
    std::erase_if(unreadable_, [this](const std::string& uid) { return !keys_.contains(uid); });
    handler_.on_listed();
  }

  Status take(WatchEvent::Type type, JsonView text) {
    const Value object = TRY(parse_listed(text));
    const std::string& uid = object["metadata"]["uid"].text;
    if (const auto before = keys_.extract(uid)) {
      for (const std::string& key : all_keys(before.mapped(), entries_.at({before.mapped(), uid}))) {
        entries_.erase({key, uid});
        handler_.on_change(key);
      }
    }
    if (type == WatchEvent::Type::kDeleted || trouble_with(object).empty()) {
      unreadable_.erase(uid);
    } else if (unreadable_.insert(uid).second && handler_.on_unreadable) {
      handler_.on_unreadable(object);
    }
    if (type == WatchEvent::Type::kDeleted) return {};
    const T value = handler_.cut_down(object);
    const std::set<std::string> keys = all_keys(keys_[uid] = handler_.key_of(value), value);
    for (const std::string& key : keys) entries_.emplace(std::pair(key, uid), value);
    for (const std::string& key : keys) handler_.on_change(key);
    return {};
  }

 private:
  [[nodiscard]] std::set<std::string> all_keys(const std::string& first, const T& object) const {
    std::set<std::string> keys = handler_.more_keys_of ? handler_.more_keys_of(object) : std::set<std::string>();
    keys.insert(first);
    return keys;
  }

  Handler handler_;
  std::map<std::pair<std::string, std::string>, T> entries_;  // by key and UID
  std::unordered_map<std::string, std::string> keys_;         // by UID
  std::set<std::string> unreadable_;                          // their UIDs
  bool is_whole_ = false;
};

}  // namespace inforce
