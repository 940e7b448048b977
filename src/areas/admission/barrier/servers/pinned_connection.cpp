#include "areas/admission/barrier/servers/pinned_connection.h"

#include "kube/api/resource.h"

namespace inforce::admission {
namespace {

constexpr Duration kMetricsTimeout = std::chrono::seconds(10);
// The server gives up on a write after 34 s.
constexpr Duration kRequestTimeout = std::chrono::seconds(40);

}  // namespace

void PinnedConnection::send(Request request) {
  is_busy_ = true;
  request.timeout = kRequestTimeout;
  request.on_warning = [this](const std::string& warning) { warnings_.push_back(warning); };
  if (!request.on_body) {
    client_.start_fetch(std::move(request), [this](ApiResult<std::string> body) { finish(std::move(body)); });
    return;
  }
  client_.start_stream(std::move(request), [this](const ApiResult<void>& reply) {
    finish(reply ? ApiResult<std::string>() : tl::unexpected(reply.error()));
  });
}

void PinnedConnection::ask_who() {
  is_busy_ = true;
  ask_who_at(has_small_page_);
}

// Newer servers give their start time on a page of a few kilobytes too.
void PinnedConnection::ask_who_at(bool is_small_page) {
  Request request = start_time_.request(is_small_page ? kSliMetricsPage : kMetricsPage);
  request.timeout = kMetricsTimeout;
  client_.start_stream(std::move(request), [this, is_small_page](const ApiResult<void>& reply) {
    auto process = reply ? process_in(start_time_) : std::nullopt;
    if (process) process->may_shift = !is_small_page;
    if (!process && is_small_page && (reply || reply.error().status != 0)) {
      has_small_page_ = false;
      ask_who_at(false);
    } else {
      finish(reply ? ApiResult<std::string>() : tl::unexpected(reply.error()), process);
    }
  });
}

void PinnedConnection::finish(ApiResult<std::string> body, std::optional<ServerProcess> process) {
  if (!connection_) connection_ = client_.connections_made();
  reply_ = Reply{std::move(body), std::exchange(warnings_, {}), process, connection_ == client_.connections_made()};
}

PinnedConnection::Reply PinnedConnection::take_reply() {
  is_busy_ = false;
  return std::move(*std::exchange(reply_, std::nullopt));
}

}  // namespace inforce::admission
