#include "areas/rollout/analysis/series.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace inforce::rollout {
namespace {

using Json = nlohmann::json;

constexpr int kDepthOfASeries = 3;  // in data.result
constexpr int kDeepestPart = 6;

class Summary {
 public:
  Summary(Time from, std::chrono::seconds interval, std::size_t intervals)
      : from_(static_cast<double>(from.time_since_epoch().count())),
        interval_(static_cast<double>(interval.count())),
        points_(intervals + 1) {}

  // A counter that falls was reset, and one that is new began at 0: a first error makes its series.
  void add(const Json& series) {
    double last = 0;
    for (const Json& point : series.contains("values") && series["values"].is_array() ? series["values"] : none_) {
      if (!point.is_array() || point.size() != 2 || !point[0].is_number() || !point[1].is_string()) continue;
      const double place = std::round((point[0].get<double>() - from_) / interval_);
      const double value = parse_number(point[1].get_ref<const std::string&>()).value_or(NAN);
      if (place >= 0 && place < static_cast<double>(points_.size())) note(static_cast<std::size_t>(place), value, last);
      if (std::isfinite(value)) last = value;
    }
  }

  std::vector<Reading> readings() && {
    for (std::size_t place = 0; place < points_.size(); ++place) {
      points_[place].has_data = points_[place].has_data && !points_[place].has_nan;
      points_[place].had_data = place > 0 && points_[place - 1].has_data;
    }
    points_.erase(points_.begin());
    return std::move(points_);
  }

 private:
  void note(std::size_t place, double value, double last) {
    Reading& reading = points_[place];
    reading.has_nan = reading.has_nan || std::isnan(value);
    if (std::isnan(value)) return;
    if (std::isfinite(value)) reading.increase += std::max(value >= last ? value - last : value, 0.0);
    reading.least = reading.has_data ? std::min(reading.least, value) : value;
    reading.most = reading.has_data ? std::max(reading.most, value) : value;
    reading.has_data = true;
  }

  double from_;
  double interval_;
  std::vector<Reading> points_;
  Json none_;
};

}  // namespace

Result<std::vector<Reading>> read_series(std::string_view reply, Time from, std::chrono::seconds interval,
                                         std::size_t intervals) {
  Summary summary(from, interval, intervals);
  // Each series is dropped once it is counted.
  const auto take = [&](int depth, Json::parse_event_t event, Json& part) {
    if (depth != kDepthOfASeries || event != Json::parse_event_t::object_end) return depth <= kDeepestPart;
    summary.add(part);
    return false;
  };
  const Json rest = Json::parse(reply, take, false);
  if (!rest.is_object() || !rest.contains("status") || rest["status"] != "success" || !rest.contains("data"))
    return fail("its answer is not that of a Prometheus");
  // That is how Thanos and Mimir tell of a store that didn't answer.
  for (const Json& warning : rest.value("warnings", Json())) {
    const std::string text = warning.is_string() ? warning.get<std::string>() : "";
    if (!text.starts_with("PromQL info")) return fail("its answer may be incomplete: {}", quote(text));
  }
  return std::move(summary).readings();
}

}  // namespace inforce::rollout
