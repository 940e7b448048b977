// The proxies that the operator has named, and the question that is put to each of their replicas. No address that is
// called comes from a tenant's object.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/document/document.h"
#include "kube/client/http/http.h"

namespace inforce::rollout {

struct Replica {
  std::string name;  // for people
  Url url;
};

// One value of --proxies: either the replicas, or the Service that has them.
struct ProxyTarget {
  std::vector<Replica> replicas;
  std::string namespace_name;
  std::string service;
  std::string port;  // its name or its number
};

// By a class's name, or by a Gateway's NAMESPACE/NAME.
using Proxies = std::map<std::string, ProxyTarget>;

Result<Proxies> parse_proxies(const std::vector<std::string>& flags);

// Each endpoint that may get requests. Fails if there is none. `slices` is a list.
Result<std::vector<Replica>> replicas_in(const ProxyTarget& target, const Value& service, const Value& slices);

// Asks one replica for a route's witness: often until it gives the expected answer, and then now and again.
class WitnessProbe {
 public:
  // `host` is only named in the request. `on_change` must not destroy this.
  WitnessProbe(EventLoop& loop, const Url& url, std::string host, std::string path, std::function<void()> on_change);

  // The host to which it is to redirect.
  void expect(const std::string& answer);
  // Such as "does not answer"; "" if it has given that answer.
  [[nodiscard]] std::string_view lack() const;

 private:
  void ask();
  void take(const Result<HttpReply, HttpError>& reply);

  Http http_;
  std::string host_;
  std::string path_;
  std::function<void()> on_change_;
  std::string expected_;
  std::string location_;
  bool is_silent_ = false;
  EventLoop::Clock::time_point lacking_since_;
  Http::Id request_ = 0;
  Alarm next_;
};

}  // namespace inforce::rollout
