// Keys that need work. Each is worked on by one at a time, however often it is added.
// Keys are NAMESPACE/NAME. Namespaces take turns, and none gets more than a quarter of the places.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/async/event_loop.h"

namespace inforce {

class WorkQueue {
 public:
  // `work` is called from the loop, and must lead to `done` or `failed` for that key, at once or later.
  WorkQueue(EventLoop& loop, std::size_t most_at_once, std::function<void(const std::string& key)> work);
  WorkQueue(const WorkQueue&) = delete;
  WorkQueue& operator=(const WorkQueue&) = delete;
  ~WorkQueue();

  void add(const std::string& key);
  // With `again`, the key is added after that long, unless it is worked on sooner.
  void done(const std::string& key, std::optional<Duration> again = {});
  // The key is worked on again, and no sooner than after a pause that doubles with each `failures`.
  void failed(const std::string& key, int failures);

  // While it is stopped, keys gather.
  void set_stopped(bool is_stopped);
  [[nodiscard]] std::size_t depth() const { return depth_; }

 private:
  enum class State { kAsleep, kReady, kRunning, kRunningAndAdded, kBackingOff };
  struct Entry {
    State state = State::kAsleep;
    EventLoop::Timer timer;
  };
  struct Namespace {
    std::deque<std::string> ready;
    std::size_t running = 0;
    bool has_a_turn = false;
  };

  void offer_turn(const std::string& name);
  void end_work(const std::string& key);
  void make_ready(const std::string& key, Entry& entry);
  void sleep(const std::string& key, State state, Duration time);
  void start_soon();

  EventLoop& loop_;
  std::size_t most_at_once_;
  std::function<void(const std::string&)> work_;
  std::map<std::string, Entry> entries_;
  std::map<std::string, Namespace> namespaces_;
  std::deque<std::string> turns_;
  std::size_t depth_ = 0;
  std::size_t running_ = 0;
  bool is_stopped_ = false;
  Alarm start_;
};

}  // namespace inforce
