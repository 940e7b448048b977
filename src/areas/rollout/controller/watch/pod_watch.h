// The pods of the workloads that are in mid-release, and of no others. Each release has its own listed, and one watch
// keeps them all current. With no release there is no watch.
#pragma once

#include <map>
#include <set>

#include "areas/rollout/plan/plan.h"
#include "kube/runtime/watcher.h"

namespace inforce::rollout {

class PodWatch {
 public:
  struct Handler {
    std::function<void(const std::string& key)> on_change;
    std::function<void(const std::string&)> warn;
  };

  PodWatch(Client& client, Handler handler);
  PodWatch(const PodWatch&) = delete;
  PodWatch& operator=(const PodWatch&) = delete;
  ~PodWatch();

  // Follows that workload's pods from now on, and adds them once they are known. It must have a workload.
  void follow(const std::string& key, Observed& observed);
  void forget(const std::string& key);
  // For the rest of that release.
  void give_up_labels(const std::string& key);
  [[nodiscard]] bool is_forbidden() const { return is_forbidden_; }
  [[nodiscard]] std::size_t size() const;

 private:
  using Pods = std::map<std::string, Pod>;  // by UID

  // One at a time in a namespace.
  struct Listing {
    Pager pager;
    Client::Id request = 0;
    std::map<std::string, Pods> pods;  // by the key of each release that it is for
    std::set<std::string> gone;        // the UIDs of pods, since it began

    explicit Listing(const ListQuery& query) : pager(query) {}
  };
  struct Release {
    std::string namespace_name;
    std::string selector;
    std::set<std::string> owners;  // their UIDs
    Pods pods;
    std::optional<Count> listed_at;  // a resourceVersion; none until they are known
    bool takes_labels = true;
  };

  void start_watch();
  void on_watch_error(const ApiError& error);
  Status on_pod(WatchEvent::Type type, JsonView text);
  void drop_orphan(const Pod& pod);
  void list_again(const std::string& key, const Release& release);
  void stop_lists();
  void start_lists();
  void ask_for_a_page(const std::string& namespace_name, Listing& listing);
  void on_page(const std::string& namespace_name, const ApiResult<void>& reply);
  void take_list(const std::string& key, Pods listed, const Listing& listing);

  Client& client_;
  Handler handler_;
  std::map<std::string, Release> releases_;
  std::map<std::string, std::string> keys_;                // by an owner's UID
  std::map<std::string, std::set<std::string>> unlisted_;  // keys, by namespace
  std::map<std::string, Listing> listings_;                // by namespace
  std::string last_listed_;
  std::optional<Watcher> watcher_;
  bool is_watching_ = false;
  bool is_forbidden_ = false;
  Alarm next_try_;
  Alarm next_lists_;
};

}  // namespace inforce::rollout
