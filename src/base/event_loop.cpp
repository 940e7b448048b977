#include "base/event_loop.h"

#include <poll.h>

#include <algorithm>
#include <vector>

namespace inforce {

void EventLoop::watch(int fd, int events, std::function<void(int)> on_ready) {
  watches_[fd] = {events, std::move(on_ready)};
}

void EventLoop::unwatch(int fd) { watches_.erase(fd); }

EventLoop::Timer EventLoop::after(Duration delay, std::function<void()> on_time) {
  const Timer timer{Clock::now() + delay, ++timers_made_};
  timers_.emplace(timer, std::move(on_time));
  return timer;
}

void EventLoop::cancel(Timer timer) { timers_.erase(timer); }

void EventLoop::run_until(const std::function<bool()>& done) {
  while (!done()) {
    wait_once();
    fire_due_timers();
  }
}

bool EventLoop::wait_until(const std::function<bool()>& done) {
  run_until([&] { return is_interrupted_ || done(); });
  return done();
}

bool EventLoop::run_for(Duration time) {
  bool is_over = false;
  Alarm alarm(*this);
  alarm.set(time, [&] { is_over = true; });
  return wait_until([&] { return is_over; });
}

void EventLoop::wait_once() {
  Duration longest = std::chrono::hours(1);
  if (!timers_.empty()) {
    longest =
        std::clamp(std::chrono::ceil<Duration>(timers_.begin()->first.first - Clock::now()), Duration(0), longest);
  }
  std::vector<pollfd> polled;
  polled.reserve(watches_.size());
  for (const auto& [fd, watch] : watches_) polled.push_back({fd, static_cast<short>(watch.events), 0});
  if (poll(polled.data(), polled.size(), static_cast<int>(longest.count())) <= 0) return;

  for (const pollfd& entry : polled) {
    const auto found = watches_.find(entry.fd);
    if (entry.revents == 0 || found == watches_.end()) continue;
    const auto on_ready = found->second.on_ready;  // a copy, since it may unwatch itself
    on_ready(entry.revents);
  }
}

void EventLoop::fire_due_timers() {
  // Timers that these callbacks set wait for the next turn, so that they can't starve the sockets.
  const Timer last_due{Clock::now(), timers_made_};
  while (!timers_.empty() && timers_.begin()->first <= last_due) timers_.extract(timers_.begin()).mapped()();
}

}  // namespace inforce
