// HTTP transfers to one server, many at once over shared connections, on the event loop.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/async/event_loop.h"
#include "base/result.h"
#include "kube/config/config.h"
#include "kube/config/credentials.h"

namespace inforce {

struct HttpRequest {
  std::string method;
  std::string target;  // path and query, already encoded
  std::vector<std::pair<std::string, std::string>> headers;
  std::string_view body;  // must outlive the transfer
  Credentials::Shared credential;
  Duration timeout{};  // for the whole transfer; zero leaves only the limits on connecting and on silence
  std::function<Status(std::string_view)> on_body;  // gets a 2xx reply's body, a piece at a time
};

struct HttpReply {
  int status = 0;
  std::string error_body;  // the start of the body, unless the status is 2xx
  std::optional<std::chrono::seconds> retry_after;
  std::optional<Time> date;
  std::string location;  // of a redirect, which is never followed
  std::vector<std::string> warnings;
};

struct HttpError : Error {
  bool connection_broke = false;  // so another try may work
};

class Http {
 public:
  using Id = std::uint64_t;
  using Done = std::function<void(Result<HttpReply, HttpError>)>;

  Http(EventLoop& loop, Endpoint endpoint);
  Http(const Http&) = delete;
  Http& operator=(const Http&) = delete;
  ~Http();

  // `done` is called later, from the loop.
  Result<Id> send(HttpRequest request, Done done);
  // Its `done` is then never called. Not for use inside on_body.
  void cancel(Id id);

  // While this stays the same, one request after another goes over one connection.
  [[nodiscard]] std::size_t connections_made() const { return connections_made_; }
  // Transfers on them break, and later ones connect anew.
  void drop_connections();

 private:
  struct Transfer;

  void drive(int socket, int events);
  static int on_socket(void* easy, int socket, int wanted, void* self, void* socket_data);
  static int on_close(void* self, int socket);
  static int on_timer(void* multi, long milliseconds, void* self);

  EventLoop& loop_;
  Endpoint endpoint_;
  void* multi_;
  EventLoop::Timer timer_;
  std::map<Id, std::unique_ptr<Transfer>> transfers_;
  Id last_id_ = 0;
  std::set<int> sockets_;
  std::size_t connections_made_ = 0;
};

}  // namespace inforce
