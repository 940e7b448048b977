#include "kube/runtime/work_queue.h"

#include <algorithm>

namespace inforce {
namespace {

constexpr Duration kFirstBackoff{25};
constexpr Duration kLongestBackoff = std::chrono::seconds(5);
// So that a long queue of keys with nothing to do leaves the loop time for its sockets.
constexpr int kMostInOneTurn = 64;

std::string namespace_of(const std::string& key) { return key.substr(0, key.find('/')); }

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
  end_work(key);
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
  end_work(key);
  sleep(key, State::kBackingOff, std::min(kFirstBackoff * (1 << std::min(failures, 10)), kLongestBackoff));
  start_soon();
}

void WorkQueue::set_stopped(bool is_stopped) {
  is_stopped_ = is_stopped;
  start_soon();
}

void WorkQueue::offer_turn(const std::string& name) {
  Namespace& one = namespaces_.at(name);
  if (one.ready.empty()) {
    if (one.running == 0) namespaces_.erase(name);
  } else if (one.running < std::max<std::size_t>(most_at_once_ / 4, 1) && !std::exchange(one.has_a_turn, true)) {
    turns_.push_back(name);
  }
}

void WorkQueue::end_work(const std::string& key) {
  --running_;
  --namespaces_.at(namespace_of(key)).running;
  offer_turn(namespace_of(key));
}

void WorkQueue::make_ready(const std::string& key, Entry& entry) {
  loop_.cancel(entry.timer);
  entry.state = State::kReady;
  namespaces_[namespace_of(key)].ready.push_back(key);
  ++depth_;
  offer_turn(namespace_of(key));
  start_soon();
}

void WorkQueue::sleep(const std::string& key, State state, Duration time) {
  entries_.at(key) = {state, loop_.after(time, [this, key] { make_ready(key, entries_.at(key)); })};
}

void WorkQueue::start_soon() {
  if (is_stopped_ || turns_.empty() || running_ >= most_at_once_) return;
  start_.set(Duration(0), [this] {
    for (int turn = 0; turn < kMostInOneTurn && !is_stopped_ && !turns_.empty() && running_ < most_at_once_; ++turn) {
      Namespace& one = namespaces_.at(turns_.front());
      turns_.pop_front();
      const std::string key = std::move(one.ready.front());
      one.ready.pop_front();
      one.has_a_turn = false;
      ++one.running;
      --depth_;
      offer_turn(namespace_of(key));
      entries_.at(key).state = State::kRunning;
      ++running_;
      work_(key);
    }
    start_soon();
  });
}

}  // namespace inforce
