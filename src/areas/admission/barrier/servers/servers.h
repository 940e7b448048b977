// Finds the API servers, tells them apart, and keeps one pinned connection to each.
#pragma once

#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "areas/admission/barrier/servers/census.h"
#include "areas/admission/barrier/servers/pinned_connection.h"
#include "areas/admission/barrier/servers/proof.h"

namespace inforce::admission {

struct Address {
  enum class Source { kKubeconfig, kFlag, kEndpointSlice };

  Endpoint endpoint;
  Source source;
  std::vector<ServerProcess> seen;  // ever, the latest last
  std::vector<ServerProcess> seen_this_round;
  bool has_led_to_several = false;  // at the same moment
  bool balances_each_request = false;
  std::string trouble;  // with the last connection

  [[nodiscard]] std::string text() const { return endpoint.server.text(); }
};

struct Server {
  Address* address;
  // Where servers can't be told apart, each of several connections stands for one.
  std::optional<ServerProcess> process;
  std::unique_ptr<PinnedConnection>
      connection;  // null while it is lost; its proof then waits for the same process to be found again
  Proof proof;

  [[nodiscard]] std::string label() const;
};

class Servers {
 public:
  // `stated` is --servers, or zero.
  Servers(const Client& client, const std::vector<Endpoint>& named, std::size_t stated);

  // Takes in the connections that were made, and makes more while a server may be missing. `main_client` reads the
  // census.
  ApiResult<void> tend(Client& main_client);
  [[nodiscard]] bool has_news() const;
  void lose(Server& server, const std::string& trouble);

  // Those that must be proved. None until the first connections have been made.
  [[nodiscard]] std::vector<Server*> connected();
  // Addresses that must answer and don't.
  [[nodiscard]] std::vector<const Address*> unreached() const;
  [[nodiscard]] std::string why_not_all() const;
  [[nodiscard]] const Census& census() const { return census_; }

  // Whether each is still the process that was proved, which also shows that they all run at the same time. Those that
  // are not are lost. No link may be busy.
  bool call_roll(Client& main_client);
  void start_over();

 private:
  struct Dial {
    Address* address;
    std::unique_ptr<PinnedConnection> connection;
  };

  void start_round();
  void add_slice_addresses();
  [[nodiscard]] std::size_t connections_for(const Address& address) const;
  void adopt(Dial dial);
  void adopt_known(Dial dial, ServerProcess process);
  bool answers_roll(Server& server, const PinnedConnection::Reply& reply);
  [[nodiscard]] std::size_t count_connected(const Address& address) const;

  [[nodiscard]] bool wants_more() const;

  const Client& client_;
  std::size_t stated_;
  Census census_;
  std::list<Address> addresses_;
  std::list<Server> servers_;
  std::list<Dial> dials_;
  std::vector<ServerProcess> seen_this_round_;
  std::size_t most_at_once_ = 0;
  std::string why_no_metrics_;
  bool has_read_metrics_ = false;
  int rounds_ = 0;
  bool first_round_is_over_ = false;
  Duration pause_{};
  EventLoop::Clock::time_point next_round_;
};

}  // namespace inforce::admission
