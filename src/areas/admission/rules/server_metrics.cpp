#include "areas/admission/rules/server_metrics.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/text.h"

namespace inforce::admission {
namespace {

constexpr std::size_t kLongestLineKept = 4096;
constexpr std::size_t kMostMebibytes = 256;
constexpr std::size_t kMostSamples = 100'000;

}  // namespace

Request MetricFilter::request(std::string path) {
  return {.target = std::move(path),
          .accept = "text/plain",
          .on_try = [this] { *this = MetricFilter(names_); },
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
    const auto name = std::ranges::find(names_, std::string_view(line_).substr(0, line_.find_first_of(" {")));
    double value = 0;
    if (name != names_.end() && last_space != std::string::npos &&
        std::from_chars(line_.data() + last_space + 1, line_.data() + line_.size(), value).ec == std::errc{}) {
      if (samples_.size() == kMostSamples)
        return fail("the metrics hold more than {} samples of what is read", kMostSamples);
      samples_.push_back({*name, line_.substr(name->size(), last_space - name->size()), value});
    }
    line_.clear();
  }
  return {};
}

std::string_view MetricFilter::Sample::label(std::string_view key) const {
  const std::string_view first = between(labels, fmt::format("{{{}=\"", key), "\"");
  return first.empty() ? between(labels, fmt::format(",{}=\"", key), "\"") : first;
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
  std::vector<MetricFilter::Sample> samples;
  std::ranges::copy_if(start_time.samples(), std::back_inserter(samples),
                       [](const MetricFilter::Sample& sample) { return sample.name == kStartTimeMetric; });
  const bool is_a_time = samples.size() == 1 && samples[0].value > 0 && samples[0].value < 1e10;
  if (!is_a_time) return std::nullopt;
  return ServerProcess{std::llround(samples[0].value * 100)};
}

}  // namespace inforce::admission
