// One connection to one address, for one request at a time. Behind a TCP load balancer that pins it to one server.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "areas/admission/rules/server_metrics.h"
#include "kube/client/client.h"

namespace inforce::admission {

class PinnedConnection {
 public:
  PinnedConnection(const Client& original, Endpoint endpoint) : client_(original, std::move(endpoint)) {}

  struct Reply {
    ApiResult<std::string> body;
    std::vector<std::string> warnings;
    std::optional<ServerProcess> process;  // after ask_who
    // It came over the connection of the link's first reply, and so from the same server.
    bool is_pinned = true;
  };

  // The reply has no body if the request takes that itself.
  void send(Request request);
  // Asks which process is at the other end.
  void ask_who();

  [[nodiscard]] bool is_busy() const { return is_busy_; }
  [[nodiscard]] bool has_reply() const { return reply_.has_value(); }
  Reply take_reply();

 private:
  void ask_who_at(bool is_small_page);
  void finish(ApiResult<std::string> body, std::optional<ServerProcess> process = {});

  MetricFilter start_time_{{kStartTimeMetric}};
  Client client_;
  bool is_busy_ = false;
  bool has_small_page_ = true;
  std::optional<Reply> reply_;
  std::vector<std::string> warnings_;
  std::optional<std::size_t> connection_;
};

}  // namespace inforce::admission
