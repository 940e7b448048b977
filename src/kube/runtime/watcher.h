// Follows one resource for as long as it lives: lists it, watches it, and lists again when the watch can't resume.
#pragma once

#include <functional>
#include <optional>
#include <random>
#include <string>

#include "kube/api/object.h"
#include "kube/client/list.h"

namespace inforce {

// All are called from the loop. They may pause the watcher, but not destroy it.
struct WatchHandler {
  // A list begins. Whatever was known and is not listed before on_listed has been deleted.
  std::function<void()> on_list_start = [] {};
  // A listed object comes as kAdded. An error makes the watcher try again.
  std::function<Status(WatchEvent::Type, JsonView object)> on_object;
  std::function<void()> on_listed = [] {};
  // The watcher goes on after each, with backoff.
  std::function<void(const ApiError&)> on_error = [](const ApiError&) {};
};

class Watcher {
 public:
  // The server is asked to end each watch after `period`, or a little less. One that lasts longer has gone silent.
  static constexpr std::chrono::seconds kPeriod{50};

  Watcher(Client& client, ListQuery query, WatchHandler handler, std::chrono::seconds period = kPeriod);
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher() { client_.cancel(request_); }

  // Nothing is lost by a pause. What has already arrived, a page at most, is still handed over.
  void pause();
  void resume();
  // Starts over with a list, which is the one way to be sure of having seen everything up to now.
  void list_again();

  // So that on_listed tells when all is known again.
  void list_after_errors() { lists_after_errors_ = true; }

  // For a caller that lists what it needs by itself, after each on_listed. `nothing` selects no object of the resource,
  // and so only tells from where to watch.
  void list_instead(ListQuery nothing) { stand_in_ = std::move(nothing); }

  // It has failed again and again, and has not been seen to work since.
  [[nodiscard]] bool is_stuck() const { return failures_ > 1; }

  // All changes up to this one have been handed over.
  [[nodiscard]] const std::string& resource_version() const { return resource_version_; }

 private:
  enum class State { kMustList, kListing, kWatching };

  void schedule(Duration delay);
  void step();
  void on_page(const ApiResult<void>& reply);
  void watch();
  Status on_bytes(std::string_view bytes);
  Status on_line();
  void on_watch_end(const ApiResult<void>& reply);
  void back_off(const ApiError& error);

  Client& client_;
  ListQuery query_;
  std::optional<ListQuery> stand_in_;
  WatchHandler handler_;
  std::chrono::seconds period_;
  State state_ = State::kMustList;
  bool is_paused_ = false;
  bool lists_after_errors_ = false;
  std::optional<Pager> pager_;
  std::string resource_version_;
  Trimmer line_;
  std::optional<ApiError> sent_error_;  // inside the stream
  EventLoop::Clock::time_point watch_began_;
  int failures_ = 0;  // in a row
  Client::Id request_ = 0;
  Alarm next_step_;
  Alarm silence_;
  std::minstd_rand jitter_{std::random_device()()};
};

}  // namespace inforce
