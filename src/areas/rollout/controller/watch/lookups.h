// Objects that releases need and that no watch has, such as a Gateway. Each is read again and again while some release
// asks for it.
#pragma once

#include <map>
#include <set>

#include "areas/rollout/traffic/state.h"
#include "kube/api/mask.h"
#include "kube/client/client.h"

namespace inforce::rollout {

class Lookups {
 public:
  static constexpr Duration kUsualPeriod = std::chrono::seconds(10);

  Lookups(Client& client, std::function<void(const std::string& key)> on_change)
      : client_(client), on_change_(std::move(on_change)) {}

  // None until the first reply. Null if there is no such object. After a failure, the last answer stands.
  std::optional<Result<Stored>> get(const std::string& key, Request request, const Mask& mask,
                                    Duration period = kUsualPeriod);
  // Forgets what that release has not asked for since the last sweep.
  void sweep(const std::string& key);
  // After a write that went by an answer which was out of date.
  void read_again(const std::string& key);

 private:
  struct Entry {
    Request request;
    Mask mask;
    Duration period;
    Alarm next;
    std::optional<Result<Stored>> answer;
    std::set<std::string> keys;

    Entry(Request request, Mask mask, Duration period, EventLoop& loop)
        : request(std::move(request)), mask(std::move(mask)), period(period), next(loop) {}
  };
  struct Asked {
    std::set<std::string> before;  // the entries' targets
    std::set<std::string> now;
  };

  void read(const std::shared_ptr<Entry>& entry);

  Client& client_;
  std::function<void(const std::string&)> on_change_;
  std::map<std::string, std::shared_ptr<Entry>> entries_;
  std::map<std::string, Asked> asked_;
};

}  // namespace inforce::rollout
