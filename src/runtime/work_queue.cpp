#include "runtime/work_queue.h"

#include <algorithm>

namespace inforce {
namespace {

constexpr Duration kFirstBackoff{25};
constexpr Duration kLongestBackoff = std::chrono::seconds(5);
// So that a long queue of keys with nothing to do leaves the loop time for its sockets.
constexpr int kMostInOneTurn = 64;

}  // namespace

WorkQueue::WorkQueue(EventLoop& loop, std::size_t most_at_once, std::function<void(const std::string&)> work)
    : loop_(loop), most_at_once_(most_at_once), work_(std::move(work)), start_(loop) {}

WorkQueue::~WorkQueue() {
  for (const auto& [key, entry] : entries_) loop_.cancel(entry.timer);
}

void WorkQueue::add(const std::string& key) {
  Entry& entry = entries_[key];
  if (entry.state == State::kAsleep) make_ready(key, entry);
  if (entry.state == State::kRunning) entry.state = State::kRunningAndAdded;
}

void WorkQueue::done(const std::string& key, std::optional<Duration> again) {
  --running_;
  if (Entry& entry = entries_.at(key); entry.state == State::kRunningAndAdded) {
    make_ready(key, entry);
  } else if (again) {
    sleep(key, State::kAsleep, *again);
  } else {
    entries_.erase(key);
  }
  start_soon();
}

void WorkQueue::failed(const std::string& key, int failures) {
  --running_;
  sleep(key, State::kBackingOff, std::min(kFirstBackoff * (1 << std::min(failures, 10)), kLongestBackoff));
  start_soon();
}

void WorkQueue::set_stopped(bool is_stopped) {
  is_stopped_ = is_stopped;
  start_soon();
}

void WorkQueue::make_ready(const std::string& key, Entry& entry) {
  loop_.cancel(entry.timer);
  entry.state = State::kReady;
  ready_.push_back(key);
  start_soon();
}

void WorkQueue::sleep(const std::string& key, State state, Duration time) {
  entries_.at(key) = {state, loop_.after(time, [this, key] { make_ready(key, entries_.at(key)); })};
}

void WorkQueue::start_soon() {
  if (is_stopped_ || ready_.empty() || running_ >= most_at_once_) return;
  start_.set(Duration(0), [this] {
    for (int turn = 0; turn < kMostInOneTurn && !is_stopped_ && !ready_.empty() && running_ < most_at_once_; ++turn) {
      const std::string key = std::move(ready_.front());
      ready_.pop_front();
      entries_.at(key).state = State::kRunning;
      ++running_;
      work_(key);
    }
    start_soon();
  });
}

}  // namespace inforce
