// The one loop that waits for sockets, pipes and timers. Everything on it runs on one thread.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <utility>

#include "base/time.h"

namespace inforce {

class EventLoop {
 public:
  using Clock = std::chrono::steady_clock;
  using Timer = std::pair<Clock::time_point, std::uint64_t>;

  // `events` and what the callback gets are poll(2)'s. A second watch on a descriptor replaces the first.
  void watch(int fd, int events, std::function<void(int ready)> on_ready);
  void unwatch(int fd);

  Timer after(Duration delay, std::function<void()> on_time);
  // Does nothing for a timer that has fired.
  void cancel(Timer timer);

  // Not for use inside a callback.
  void run_until(const std::function<bool()>& done);
  void run_for(Duration time);

 private:
  struct Watch {
    int events;
    std::function<void(int)> on_ready;
  };

  void wait_once();
  void fire_due_timers();

  std::map<int, Watch> watches_;
  std::map<Timer, std::function<void()>> timers_;
  std::uint64_t timers_made_ = 0;
};

}  // namespace inforce
