// The Prometheus servers that the operator has named, and the queries that are put to them in the background.
#pragma once

#include <map>
#include <memory>

#include "areas/rollout/analysis/sampling.h"
#include "kube/api/selector.h"
#include "kube/client/http/http.h"

namespace inforce::rollout {

struct Prometheus {
  Endpoint endpoint;
  User user;
  std::optional<Selector> namespaces;  // that may use it; none for all
};

using Prometheuses = std::map<std::string, Prometheus>;

// Each is [NAME=]VALUE.
struct PrometheusFlags {
  std::vector<std::string> urls;
  std::vector<std::string> token_files;
  std::vector<std::string> authority_files;
  std::vector<std::string> namespaces;
};

Result<Prometheuses> parse_prometheuses(const PrometheusFlags& flags);

// Fails unless a namespace with those labels may use the one of that name. None if its labels are not known.
Status check_may_use(const Prometheuses& all, const std::string& name, const std::optional<Labels>& namespace_labels);

// Namespaces take turns, and each has few queries under way.
class Sampler {
 public:
  Sampler(EventLoop& loop, const Prometheuses& servers, std::function<void(const std::string& key)> on_samples);

  // Reads the intervals after `from` once the first is over, and after a failure again. With none, forgets the key.
  void want(const std::string& key, std::optional<Sampling> sampling);
  [[nodiscard]] std::optional<Samples> latest(const std::string& key) const;

 private:
  struct Server {
    Http http;
    Credentials credentials;

    Server(EventLoop& loop, const Prometheus& prometheus)
        : http(loop, prometheus.endpoint), credentials(loop, prometheus.user) {}
  };
  struct Job {
    Sampling wanted;
    std::optional<Samples> latest;
    Alarm due;
    int refusals = 0;
    // While it runs.
    std::vector<std::string> queries;
    std::size_t intervals = 0;
    std::vector<std::vector<Reading>> readings;
    std::string body;
    std::string reply;
    Http::Id request = 0;

    explicit Job(EventLoop& loop) : due(loop) {}
  };

  void wait_for(const std::string& key, Duration time);
  void stop(const std::string& key);
  void start_those_due();
  void ask(const std::string& key);
  void send(const std::string& key, const Credentials::Shared& credential);
  void finish(const std::string& key, const Status& outcome, bool was_answered = false);

  EventLoop& loop_;
  std::function<void(const std::string&)> on_samples_;
  std::map<std::string, Job> jobs_;
  std::map<std::string, Server> servers_;  // after the jobs, into which their transfers point
  std::vector<std::string> due_;           // keys, in their order
  std::vector<std::string> running_;
};

}  // namespace inforce::rollout
