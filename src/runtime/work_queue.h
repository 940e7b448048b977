// Keys that need work. Each is worked on by one at a time, however often it is added.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/event_loop.h"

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
  [[nodiscard]] std::size_t depth() const { return ready_.size(); }

 private:
  enum class State { kAsleep, kReady, kRunning, kRunningAndAdded, kBackingOff };
  struct Entry {
    State state = State::kAsleep;
    EventLoop::Timer timer;
  };

  void make_ready(const std::string& key, Entry& entry);
  void sleep(const std::string& key, State state, Duration time);
  void start_soon();

  EventLoop& loop_;
  std::size_t most_at_once_;
  std::function<void(const std::string&)> work_;
  std::map<std::string, Entry> entries_;
  std::deque<std::string> ready_;
  std::size_t running_ = 0;
  bool is_stopped_ = false;
  Alarm start_;
};

}  // namespace inforce
