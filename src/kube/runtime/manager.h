// Runs several controllers in one process, under one election, one certificate and one server.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kube/client/client.h"
#include "kube/runtime/server/http_server.h"
#include "kube/runtime/server/metrics.h"

namespace inforce {

using Log = std::function<void(std::string_view level, const std::string& message)>;

// What the manager lends to each of its controllers.
struct ManagerContext {
  Client& client;
  Metrics& metrics;
  Log log;
  std::function<bool()> is_leader;  // ask right before each write
};

// All of these but `respond` are called from the loop's thread.
class ManagedController {
 public:
  ManagedController() = default;
  ManagedController(const ManagedController&) = delete;
  ManagedController& operator=(const ManagedController&) = delete;
  virtual ~ManagedController() = default;

  // Before the server listens. It only reads, and a failure ends the process.
  virtual Status prepare() = 0;
  // Once it listens, on every replica. A failure ends the process.
  virtual Status install() = 0;
  // Again and again while this replica leads, and soon after a failure. `ca_bundle` signs the server's certificate.
  virtual Status lead(const std::string& ca_bundle) = 0;
  // For work that waits for replies as it goes. It runs beside the rest on every replica, until the loop is
  // interrupted. Empty if it has none.
  virtual std::function<void()> task() { return {}; }
  // At each change of leadership, either way.
  virtual void end_term() = 0;
  // Every minute, on every replica. A failure ends the process.
  virtual Status check_may_go_on() = 0;
  // Every second.
  virtual void publish_metrics() = 0;
  // On the server's thread. None for a request that is not its own, which it leaves as it is.
  virtual std::optional<ServerReply> respond(ServerRequest& request) = 0;
};

using MakeController = std::function<std::unique_ptr<ManagedController>(const ManagerContext&)>;

struct ManagerOptions {
  std::string namespace_name;  // of the Lease and the Secret
  std::string lease_name;
  std::string secret_name;
  std::string host;  // that the certificate is for
  bool is_behind_a_service = false;
  std::string listen;          // empty: there is no webhook, and so no certificate
  std::string metrics_listen;  // empty: only beside the webhooks
  std::chrono::seconds lease_duration{};
  std::chrono::seconds certificate_lifetime{};
  Mask request_mask;  // what is kept of a request's body
  Log log;
};

// Runs until the loop is interrupted, or a controller says that it can't go on.
Status run_manager(Client& client, const ManagerOptions& options, const std::vector<MakeController>& controllers);

}  // namespace inforce
