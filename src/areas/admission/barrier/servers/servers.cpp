#include "areas/admission/barrier/servers/servers.h"

#include <algorithm>

#include "base/text.h"
#include "kube/config/proxy.h"

namespace inforce::admission {
namespace {

using Clock = EventLoop::Clock;
using Source = Address::Source;

// Enough to show that an address leads to several servers, even where the Leases say that there is one.
constexpr std::size_t kLeastConnections = 8;
constexpr std::size_t kMostConnections = 32;
constexpr std::size_t kMostSliceAddresses = 32;
// A proxy that picks a server for each request passes this many in a row once in 256 times, on each connection.
constexpr int kPinningTries = 8;
constexpr Duration kFirstReconnectPause{250};
constexpr Duration kLongestReconnectPause = std::chrono::seconds(4);

void put_last(std::vector<ServerProcess>& processes, ServerProcess process) {
  std::erase_if(processes, [&](ServerProcess other) { return other.is(process); });
  processes.push_back(process);
}

}  // namespace

std::string Server::label() const {
  return process && address->seen.size() > 1 ? fmt::format("{} (started {})", address->text(), process->text())
                                             : address->text();
}

Servers::Servers(const Client& client, const std::vector<Endpoint>& named, std::size_t stated)
    : client_(client), stated_(stated) {
  for (const Endpoint& endpoint : named) {
    if (std::ranges::find(addresses_, endpoint.server.text(), &Address::text) == addresses_.end())
      addresses_.push_back({endpoint, Source::kFlag});
  }
  const Endpoint& front = client.config().endpoint;
  if (std::ranges::find(addresses_, front.server.text(), &Address::text) == addresses_.end())
    addresses_.push_back({front, Source::kKubeconfig});
}

ApiResult<void> Servers::tend(Client& main_client) {
  servers_.remove_if([](const Server& server) { return !server.connection && !server.process; });
  for (auto dial = dials_.begin(); dial != dials_.end();) {
    if (!dial->connection->has_reply()) {
      ++dial;
      continue;
    }
    adopt(std::move(*dial));
    dial = dials_.erase(dial);
  }
  if (!dials_.empty()) return {};
  first_round_is_over_ = rounds_ > 0;
  if (first_round_is_over_ && !wants_more()) pause_ = {};
  if (first_round_is_over_ && (!wants_more() || Clock::now() < next_round_)) return {};

  pause_ = std::clamp(2 * pause_, kFirstReconnectPause, kLongestReconnectPause);
  next_round_ = Clock::now() + pause_;
  auto census = take_census(main_client);
  if (census) census_ = std::move(*census);
  start_round();
  return census ? ApiResult<void>() : tl::unexpected(census.error());
}

bool Servers::has_news() const {
  return std::ranges::any_of(dials_, [](const Dial& dial) { return dial.connection->has_reply(); }) ||
         std::ranges::any_of(servers_,
                             [](const Server& server) { return server.connection && server.connection->has_reply(); });
}

bool Servers::wants_more() const {
  const auto lacks_samples = [this](const Address& address) {
    return !has_read_metrics_ && count_connected(address) < connections_for(address);
  };
  return !why_not_all().empty() || !unreached().empty() || std::ranges::any_of(addresses_, lacks_samples);
}

std::size_t Servers::connections_for(const Address& address) const {
  if (address.source == Source::kEndpointSlice) return 1;
  const bool may_be_a_balancer = address.source == Source::kKubeconfig ||
                                 address.text() == client_.config().endpoint.server.text() ||
                                 address.has_led_to_several;
  return may_be_a_balancer ? std::clamp(3 * expected_servers(census_, stated_), kLeastConnections, kMostConnections)
                           : 2;
}

void Servers::start_round() {
  if (rounds_++ > 0 && has_read_metrics_) add_slice_addresses();
  seen_this_round_.clear();
  for (Address& address : addresses_) {
    address.seen_this_round.clear();
    const bool takes_samples = address.balances_each_request || !has_read_metrics_;
    for (std::size_t count = takes_samples ? count_connected(address) : 0; count < connections_for(address); ++count)
      dials_.emplace_back(Dial{&address, std::make_unique<PinnedConnection>(client_, address.endpoint)})
          .connection->ask_who();
  }
}

// The credentials go there only if the server shows a certificate for the name in the kubeconfig.
void Servers::add_slice_addresses() {
  const Endpoint& front = client_.config().endpoint;
  if (front.skips_verification || front.server.scheme != "https" || !front.server.path.empty()) return;
  for (const std::string& authority : census_.addresses) {
    const auto url = Url::parse(authority, "https");
    auto endpoint = url ? at_address(front, *url) : tl::unexpected(url.error());
    if (!endpoint || addresses_.size() > kMostSliceAddresses ||
        std::ranges::find(addresses_, url->text(), &Address::text) != addresses_.end())
      continue;
    const std::string& host = front.server.host;
    if (endpoint->tls_server_name.empty())
      endpoint->tls_server_name = host.starts_with('[') ? between(host, "[", "]") : host;
    addresses_.push_back({std::move(*endpoint), Source::kEndpointSlice});
  }
}

void Servers::adopt(Dial dial) {
  const PinnedConnection::Reply reply = dial.connection->take_reply();
  Address& address = *dial.address;
  if (reply.process && !address.balances_each_request) {
    adopt_known(std::move(dial), *reply.process);
    return;
  }
  const bool has_no_metrics = reply.body || reply.body.error().is_forbidden() || reply.body.error().is_not_found();
  const std::string cause = reply.body ? "its metrics give no start time" : reply.body.error().message;
  // Where metrics could be read before, a refusal is from a server that is still starting.
  if (!reply.process && (!has_no_metrics || has_read_metrics_)) {
    address.trouble = cause;
    return;
  }
  if (!reply.process) why_no_metrics_ = "their metrics can't be read: " + cause;
  servers_.push_back({&address, std::nullopt, std::move(dial.connection)});
}

void Servers::adopt_known(Dial dial, ServerProcess process) {
  if (!std::exchange(has_read_metrics_, true)) servers_.clear();
  Address& address = *dial.address;
  put_last(address.seen, process);
  put_last(address.seen_this_round, process);
  put_last(seen_this_round_, process);
  address.has_led_to_several = address.has_led_to_several || address.seen_this_round.size() > 1;
  most_at_once_ = std::max(most_at_once_, seen_this_round_.size());

  // Two servers can start in the same instant, so each --endpoint is proved by itself.
  const auto known = std::ranges::find_if(servers_, [&](const Server& server) {
    const bool are_both_named = address.source == Source::kFlag && server.address->source == Source::kFlag;
    return server.process && server.process->is(process) && (server.address == &address || !are_both_named);
  });
  if (known == servers_.end()) {
    servers_.push_back({&address, process, std::move(dial.connection)});
    return;
  }
  const bool is_more_direct = address.source == Source::kFlag && known->address->source != Source::kFlag;
  if (known->connection ? !is_more_direct : known->address != &address && known->address->source == Source::kFlag)
    return;
  // The roll call vouches only for the address in use, so nothing that was seen through another one stands.
  if (known->address != &address) known->proof = {};
  known->address = &address;
  known->connection = std::move(dial.connection);
}

void Servers::lose(Server& server, const std::string& trouble) {
  server.address->trouble = trouble;
  server.connection.reset();
}

std::size_t Servers::count_connected(const Address& address) const {
  return static_cast<std::size_t>(std::ranges::count_if(
      servers_, [&](const Server& server) { return server.connection && server.address == &address; }));
}

std::vector<Server*> Servers::connected() {
  std::vector<Server*> all;
  const bool needs_no_samples = has_read_metrics_ && why_not_all().empty();
  for (Server& server : servers_) {
    if (needs_no_samples && !server.process) server.connection.reset();
    if (first_round_is_over_ && server.connection) all.push_back(&server);
  }
  return all;
}

std::vector<const Address*> Servers::unreached() const {
  const bool has_any = std::ranges::any_of(servers_, [](const Server& server) { return server.connection != nullptr; });
  std::vector<const Address*> all;
  for (const Address& address : addresses_) {
    const bool is_needed = address.source == Source::kFlag || (address.source == Source::kKubeconfig && !has_any);
    if (is_needed && count_connected(address) == 0) all.push_back(&address);
  }
  return all;
}

std::string Servers::why_not_all() const {
  Reach reach{.most_at_once = most_at_once_};
  std::vector<ServerProcess> distinct;
  std::vector<ServerProcess> named;
  for (const Server& server : servers_) {
    if (!server.connection || !server.process) continue;
    put_last(distinct, *server.process);
    if (server.address->source == Source::kFlag && !server.address->has_led_to_several)
      put_last(named, *server.process);
  }
  reach.servers = distinct.size();
  reach.named = named.size();
  for (const Address& address : addresses_) {
    reach.has_balancer = reach.has_balancer || address.has_led_to_several;
    if (address.balances_each_request) reach.why_not_told_apart = address.text() + " picks a server for each request";
    if (!has_read_metrics_ && address.source == Source::kFlag && count_connected(address) > 0) ++reach.servers;
  }
  if (!has_read_metrics_ && !why_no_metrics_.empty()) {
    // Only the user's word tells them apart then: each --endpoint is one, or else there is just one.
    reach.servers = std::max<std::size_t>(reach.servers, 1);
    reach.why_not_told_apart = why_no_metrics_;
  }
  return admission::why_not_all(census_, stated_, reach);
}

bool Servers::answers_roll(Server& server, const PinnedConnection::Reply& reply) {
  const bool has_answered = reply.is_pinned && (reply.body || reply.body.error().status != 0);
  if (has_answered && (!server.process || (reply.process && reply.process->is(*server.process)))) return true;
  if (has_answered && reply.process) {
    // Another server on the same connection: none of what was seen through it can be pinned on one.
    server.address->balances_each_request = true;
    most_at_once_ = std::max<std::size_t>(most_at_once_, 2);
    for (Server& other : servers_) {
      if (other.address == server.address) other = {other.address};
    }
    return false;
  }
  lose(server, reply.body ? "its connection was made anew" : reply.body.error().message);
  return false;
}

bool Servers::call_roll(Client& main_client) {
  auto census = take_census(main_client);
  if (!census) return false;
  census_ = std::move(*census);
  // One after the other, as a round-robin proxy would answer requests in step just as it did before.
  for (Server* server : connected()) {
    for (int tries = server->process && server->address->seen.size() > 1 ? kPinningTries : 1; tries > 0; --tries) {
      server->connection->ask_who();
      if (!main_client.loop().wait_until([&] { return server->connection->has_reply(); })) return false;
      if (!answers_roll(*server, server->connection->take_reply())) return false;
    }
  }
  return true;
}

void Servers::start_over() {
  for (Server& server : servers_) {
    server.proof = {};
    // A reply that is on its way is about the old version.
    if (server.connection && server.connection->is_busy()) server.connection.reset();
  }
}

}  // namespace inforce::admission
