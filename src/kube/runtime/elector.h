// Leader election on a Lease. Expiry is judged by our own monotonic clock, never by the times in the Lease.
#pragma once

#include <functional>
#include <string>

#include "kube/api/object.h"
#include "kube/client/collection.h"

namespace inforce {

struct ElectorOptions {
  std::string namespace_name;
  std::string name;
  std::chrono::seconds duration;
  // Both are called from the loop. Leadership ends a third of the duration before anyone else can take it.
  std::function<void(bool is_leader)> on_change;
  std::function<void(const ApiError&)> on_error;
};

class Elector {
 public:
  // It has a connection of its own, so that a renewal never queues behind other work.
  Elector(const Client& original, ElectorOptions options);

  // Checks the clock too, since timers are late in a process that was frozen.
  [[nodiscard]] bool is_leader() const { return is_leader_ && EventLoop::Clock::now() < leads_until_; }
  // Lets another take over at once. It waits for the reply, so it is not for use inside a callback.
  void resign();

 private:
  void read();
  void on_read(const ApiResult<Value>& lease);
  void write(Value lease);
  void again(const ApiError* error = nullptr);
  void set_leader(bool is_leader);
  [[nodiscard]] Collection leases() const;

  Client client_;
  ElectorOptions options_;
  std::string identity_;
  Value lease_;  // as last seen
  EventLoop::Clock::time_point changed_at_;
  EventLoop::Clock::time_point leads_until_;
  bool is_leader_ = false;
  Client::Id request_ = 0;
  Alarm next_;
  Alarm expiry_;
};

// Whether someone seems to hold it, by the times in it. Good for a message or a refusal, and not for taking it.
bool looks_held(const Value& lease, Time now);

}  // namespace inforce
