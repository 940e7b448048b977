// Requests to the API server: authenticated, retried where that is safe, and with errors that say what failed.
#pragma once

#include <functional>
#include <map>
#include <random>
#include <set>
#include <string>

#include "base/event_loop.h"
#include "client/config.h"
#include "client/credentials.h"
#include "client/http.h"

namespace inforce {

struct ApiError : Error {
  int status = 0;  // zero: there was no whole HTTP reply

  [[nodiscard]] bool is_forbidden() const { return status == 403; }
  [[nodiscard]] bool is_not_found() const { return status == 404; }
};

template <class T>
using ApiResult = Result<T, ApiError>;

struct Request {
  std::string target;  // path and query, already encoded
  std::string accept = "application/json";
  Duration timeout{};  // for each try, unless the user gave one
  // A retry sends the body again from its start, so on_try comes before each.
  std::function<void()> on_try;
  std::function<Status(std::string_view)> on_body;
};

struct ClientOptions {
  Duration request_timeout{};
  std::function<void(const std::string&)> on_warning;  // once for each distinct Warning header
};

class Client {
 public:
  using Id = std::uint64_t;
  template <class T>
  using Done = std::function<void(ApiResult<T>)>;

  Client(EventLoop& loop, const ClientConfig& config, ClientOptions options);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  // `done` is called later, from the loop, unless the request is cancelled first.
  Id stream(Request request, Done<void> done);
  // For small replies, which it collects.
  Id fetch(Request request, Done<std::string> done);
  void cancel(Id id);

  // These run the loop until the reply is there.
  ApiResult<void> stream(Request request);
  ApiResult<std::string> fetch(Request request);

  [[nodiscard]] EventLoop& loop() const { return loop_; }
  [[nodiscard]] const std::string& default_namespace() const { return default_namespace_; }
  // By the server's clock, which is the one that stamps objects.
  [[nodiscard]] Time now() const { return wall_clock() + clock_offset_; }

 private:
  struct Call {
    Request request;
    Done<void> done;
    int tries = 0;
    bool was_unauthorized = false;
    Http::Id transfer = 0;
    EventLoop::Timer timer;
  };

  void try_after(Id id, Duration delay);
  void send(Id id, const Result<Credentials::Shared>& credential);
  void on_reply(Id id, const Credentials::Shared& credential, const Result<HttpReply, HttpError>& reply);
  std::optional<Duration> retry_delay(const Call& call, const Result<HttpReply, HttpError>& reply);
  void finish(Id id, ApiResult<void> result);

  EventLoop& loop_;
  ClientOptions options_;
  std::string server_;
  std::string default_namespace_;
  std::vector<std::pair<std::string, std::string>> common_headers_;
  Credentials credentials_;
  Http http_;
  std::map<Id, Call> calls_;
  Id last_id_ = 0;
  std::set<std::string> warnings_shown_;
  std::chrono::seconds clock_offset_{};
  std::minstd_rand jitter_{std::random_device()()};
};

// One segment of a path, encoded. Fails for a name that would lead to another object.
Result<std::string> path_segment(std::string_view name);

}  // namespace inforce
