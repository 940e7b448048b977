#include "admission/server_metrics.h"

#include <charconv>
#include <cmath>

#include "base/text.h"
#include "client/objects.h"

namespace inforce::admission {
namespace {

constexpr std::size_t kLongestLineKept = 4096;
constexpr std::size_t kMostMebibytes = 256;
constexpr std::size_t kMostSamples = 10'000;

}  // namespace

Request MetricFilter::request(std::string path) {
  return {.target = std::move(path),
          .accept = "text/plain",
          .on_try = [this] { *this = MetricFilter(name_); },
          .on_body = [this](std::string_view bytes) { return feed(bytes); }};
}

Status MetricFilter::feed(std::string_view bytes) {
  bytes_read_ += bytes.size();
  if (bytes_read_ > kMostMebibytes << 20) return fail("the metrics are larger than {} MiB", kMostMebibytes);
  while (!bytes.empty()) {
    const auto end = bytes.find('\n');
    line_ += bytes.substr(0, std::min(end, kLongestLineKept - line_.size()));
    if (end == std::string_view::npos) break;
    bytes.remove_prefix(end + 1);
    const auto last_space = line_.rfind(' ');
    if (line_.starts_with(name_) && line_.find_first_of(" {") == name_.size() && last_space != std::string::npos &&
        samples_.size() < kMostSamples) {
      double value = 0;
      if (std::from_chars(line_.data() + last_space + 1, line_.data() + line_.size(), value).ec == std::errc{})
        samples_.push_back({line_.substr(name_.size(), last_space - name_.size()), value});
    }
    line_.clear();
  }
  return {};
}

bool ServerProcess::is(ServerProcess other) const {
  const std::int64_t apart = std::abs(centiseconds - other.centiseconds);
  return apart == 0 || (apart == 100 && may_shift && other.may_shift);
}

std::string ServerProcess::text() const {
  std::string time = format_time(Time(std::chrono::seconds(centiseconds / 100)));
  return time.insert(time.size() - 1, fmt::format(".{:02}", centiseconds % 100));
}

std::optional<ServerProcess> process_in(const MetricFilter& start_time) {
  const auto& samples = start_time.samples();
  const bool is_a_time = samples.size() == 1 && samples[0].value > 0 && samples[0].value < 1e10;
  if (!is_a_time) return std::nullopt;
  return ServerProcess{std::llround(samples[0].value * 100)};
}

ApiResult<std::map<std::string, double>> read_fail_open_counts(Client& client) {
  // The metric is absent until the first failure, so only the version tells whether it is kept.
  const Node version = TRY(get_object(client, "/version"));
  if (parse_integer(version["minor"].text.substr(0, 2)).value_or(0) < 24)
    return tl::unexpected(ApiError{{"API servers count such failures only from 1.24"}});
  MetricFilter filter("apiserver_admission_webhook_fail_open_count");
  TRY(client.stream(filter.request("/metrics")));
  std::map<std::string, double> counts;
  for (const auto& sample : filter.samples())
    counts[std::string(between(sample.labels, "name=\"", "\""))] += sample.value;
  return counts;
}

}  // namespace inforce::admission
