#include "areas/rollout/analysis/prometheus.h"

#include <algorithm>
#include <set>

#include "areas/rollout/analysis/series.h"
#include "areas/rollout/api/fields.h"
#include "base/os/file.h"
#include "base/text.h"
#include "base/version.h"
#include "kube/config/proxy.h"

namespace inforce::rollout {
namespace {

using std::chrono::seconds;

constexpr seconds kQueryTimeout{10};
constexpr std::size_t kLargestReplyMebibytes = 8;
constexpr std::size_t kMostQueries = 8;
constexpr std::ptrdiff_t kMostQueriesOfANamespace = 2;
// To catch up after a restart or an outage.
constexpr std::size_t kMostIntervalsAtOnce = 10;
constexpr int kMostRefusals = 3;
// A sample bears the time at which its scrape began, and is stored once that has ended.
constexpr seconds kLongestScrape{5};

std::int64_t intervals_over(const Sampling& sampling) {
  return (wall_clock() - std::min(sampling.interval, kLongestScrape) - sampling.from) / sampling.interval;
}

std::pair<std::string, std::string> name_and_value(const std::string& flag) {
  const std::size_t equals = flag.find('=');
  if (equals == std::string::npos || !is_a_dns_name(flag.substr(0, equals))) return {"default", flag};
  return {flag.substr(0, equals), flag.substr(equals + 1)};
}

Status add_each(const std::vector<std::string>& flags, Prometheuses& all,
                const std::function<Status(Prometheus&, const std::string&)>& add) {
  std::set<std::string> names;
  for (const std::string& flag : flags) {
    const auto [name, value] = name_and_value(flag);
    if (!all.contains(name))
      return fail("--prometheus has none of the name {}; start the value with NAME=", quote(name));
    if (!names.insert(name).second) return fail("{} is given twice", quote(name));
    TRY(add(all.at(name), value));
  }
  return {};
}

Result<Endpoint> endpoint_at(const std::string& address) {
  if (!address.starts_with("http://") && !address.starts_with("https://"))
    return fail("expected a URL that starts with http:// or https://");
  Endpoint endpoint{TRY(Url::parse(address, "https"))};
  if (!endpoint.server.user.empty()) return fail("a URL may hold no credentials; give --prometheus-token-file");
  endpoint.proxy = TRY(proxy_from_environment(endpoint.server));
  return endpoint;
}

// Any other page is a gateway's, which may even echo our headers.
std::string refusal_in(const HttpReply& reply) {
  constexpr std::size_t kLongestCause = 300;
  const Value answer = parse_object(reply.error_body).value_or(Value{});
  const bool is_on_the_query = answer["errorType"].is_set() && reply.status != 401 && reply.status != 403;
  return fmt::format("HTTP {}{}", reply.status,
                     is_on_the_query ? ": " + printable(answer["error"].text.substr(0, kLongestCause)) : "");
}

}  // namespace

Result<Prometheuses> parse_prometheuses(const PrometheusFlags& flags) {
  Prometheuses all;
  for (const std::string& flag : flags.urls) all[name_and_value(flag).first];
  TRY(in_context("--prometheus", add_each(flags.urls, all, [](Prometheus& one, const std::string& address) -> Status {
                   one.endpoint = TRY(endpoint_at(address));
                   return {};
                 })));
  TRY(in_context("--prometheus-ca-file",
                 add_each(flags.authority_files, all, [](Prometheus& one, const std::string& file) -> Status {
                   one.endpoint.authority_pem = TRY(read_small_file(file));
                   return contains(one.endpoint.authority_pem, "-----BEGIN CERTIFICATE-----")
                              ? Status{}
                              : fail("{}: holds no certificate in PEM", file);
                 })));
  TRY(in_context("--prometheus-namespaces",
                 add_each(flags.namespaces, all, [](Prometheus& one, const std::string& selector) -> Status {
                   one.namespaces = TRY(Selector::parse(selector));
                   return {};
                 })));
  TRY(in_context("--prometheus-token-file",
                 add_each(flags.token_files, all, [](Prometheus& one, const std::string& file) -> Status {
                   if (one.endpoint.server.scheme != "https") return fail("a token is sent only to an https URL");
                   if (!one.namespaces)
                     return fail(
                         "say with --prometheus-namespaces who may query with this token; NAME= stands for all");
                   one.user.token = {TRY(read_small_file(file)), file};
                   return {};
                 })));
  return all;
}

Status check_may_use(const Prometheuses& all, const std::string& name, const std::optional<Labels>& namespace_labels) {
  const auto found = all.find(name);
  if (found == all.end()) return fail("the controller has no --prometheus of the name {}", quote(name));
  const auto& allowed = found->second.namespaces;
  if (!allowed || allowed->is_empty() || (namespace_labels && allowed->matches(*namespace_labels))) return {};
  return fail("the controller's --prometheus-namespaces does not let this namespace use Prometheus {}", quote(name));
}

Sampler::Sampler(EventLoop& loop, const Prometheuses& servers, std::function<void(const std::string& key)> on_samples)
    : loop_(loop), on_samples_(std::move(on_samples)) {
  for (const auto& [name, prometheus] : servers) servers_.try_emplace(name, loop, prometheus);
}

void Sampler::want(const std::string& key, std::optional<Sampling> sampling) {
  const auto found = jobs_.find(key);
  if (found != jobs_.end() && sampling) {
    Sampling& wanted = found->second.wanted;
    if (std::tie(wanted.id, wanted.from, wanted.interval) ==
        std::tie(sampling->id, sampling->from, sampling->interval)) {
      wanted.queries = std::move(sampling->queries);  // with the pods of now
      return;
    }
  }
  if (found != jobs_.end()) {
    stop(key);
    jobs_.erase(found);
    start_those_due();
  }
  if (!sampling) return;
  const Time due = sampling->from + sampling->interval + std::min(sampling->interval, kLongestScrape);
  jobs_.try_emplace(key, loop_).first->second.wanted = std::move(*sampling);
  wait_for(key, std::chrono::ceil<Duration>(due - std::chrono::system_clock::now()));
}

std::optional<Samples> Sampler::latest(const std::string& key) const {
  const auto found = jobs_.find(key);
  return found == jobs_.end() ? std::nullopt : found->second.latest;
}

void Sampler::wait_for(const std::string& key, Duration time) {
  jobs_.at(key).due.set(std::max(time, Duration(0)), [this, key] {
    due_.push_back(key);
    start_those_due();
  });
}

void Sampler::stop(const std::string& key) {
  const Job& job = jobs_.at(key);
  servers_.at(job.wanted.prometheus).http.cancel(job.request);
  std::erase(due_, key);
  std::erase(running_, key);
}

void Sampler::start_those_due() {
  const auto has_room = [&](const std::string& key) {
    const std::string prefix = key.substr(0, key.find('/') + 1);
    return std::ranges::count_if(running_, [&](const std::string& other) { return other.starts_with(prefix); }) <
           kMostQueriesOfANamespace;
  };
  while (running_.size() < kMostQueries) {
    const auto next = std::ranges::find_if(due_, has_room);
    if (next == due_.end()) return;
    const std::string key = running_.emplace_back(*next);
    due_.erase(next);
    Job& job = jobs_.at(key);
    const Sampling& wanted = job.wanted;
    // A failure may have come from the size of the answer.
    job.intervals = std::clamp<std::int64_t>(intervals_over(wanted), 1, job.latest ? 1 : kMostIntervalsAtOnce);
    job.queries = wanted.queries;
    job.readings.clear();
    ask(key);
  }
}

// A token comes from a file, and so at once.
void Sampler::ask(const std::string& key) {
  servers_.at(jobs_.at(key).wanted.prometheus)
      .credentials.get([this, key](const Result<Credentials::Shared>& credential) {
        credential ? send(key, *credential) : finish(key, fail("its token can't be read"));
      });
}

void Sampler::send(const std::string& key, const Credentials::Shared& credential) {
  Job& job = jobs_.at(key);
  const Sampling& wanted = job.wanted;
  Server& server = servers_.at(wanted.prometheus);
  const auto point = [&](std::int64_t intervals) {
    return (wanted.from + intervals * wanted.interval).time_since_epoch().count();
  };
  job.body = fmt::format("query={}&start={}&end={}&step={}&timeout={}", url_encode(job.queries.at(job.readings.size())),
                         point(-kPointsBefore), point(static_cast<std::int64_t>(job.intervals)),
                         wanted.interval.count(), kQueryTimeout.count());
  const auto on_body = [&job](std::string_view piece) -> Status {
    job.reply += piece;
    if (job.reply.size() <= kLargestReplyMebibytes << 20) return {};
    return fail("an answer is larger than {} MiB; narrow the query", kLargestReplyMebibytes);
  };
  const auto on_reply = [this, key, credential, &job, &server](const Result<HttpReply, HttpError>& reply) {
    const std::string text = std::exchange(job.reply, {});
    if (reply && reply->status == 401) server.credentials.forget(credential);
    if (!reply) return finish(key, fail("{}", reply.error().message), text.size() > kLargestReplyMebibytes << 20);
    if (reply->status != 200) return finish(key, fail("{}", refusal_in(*reply)), reply->status == 422);
    auto readings = read_series(text, job.wanted.from, job.wanted.interval, job.intervals);
    if (!readings) return finish(key, tl::unexpected(readings.error()), true);
    job.readings.push_back(std::move(*readings));
    job.readings.size() < job.queries.size() ? ask(key) : finish(key, {});
  };
  const auto sent = server.http.send({.method = "POST",
                                      .target = "/api/v1/query_range",
                                      .headers = {{"User-Agent", fmt::format("inforce/{}", kVersion)},
                                                  {"Content-Type", "application/x-www-form-urlencoded"}},
                                      .body = job.body,
                                      .credential = credential,
                                      .timeout = kQueryTimeout,
                                      .on_body = on_body},
                                     on_reply);
  job.request = sent.value_or(0);
  if (!sent) finish(key, tl::unexpected(sent.error()));
}

void Sampler::finish(const std::string& key, const Status& outcome, bool was_answered) {
  Job& job = jobs_.at(key);
  const Sampling& wanted = job.wanted;
  job.latest = {wanted.id, wanted.from, wanted.from + static_cast<std::int64_t>(job.intervals) * wanted.interval,
                std::move(job.readings)};
  if (!outcome) {
    job.latest->readings = fail("Prometheus {}: {}", quote(wanted.prometheus), outcome.error().message);
    job.latest->is_given_up = was_answered && ++job.refusals >= kMostRefusals;
    if (job.latest->is_given_up)
      job.latest->until = wanted.from + std::max<std::int64_t>(intervals_over(wanted), 1) * wanted.interval;
    wait_for(key, wanted.interval);
  }
  std::erase(running_, key);
  on_samples_(key);
  start_those_due();
}

}  // namespace inforce::rollout
