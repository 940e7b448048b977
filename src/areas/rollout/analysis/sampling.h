// What an analysis asks of Prometheus, and what it gets.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace inforce::rollout {

// Of one query over one interval, with all its series taken together.
struct Reading {
  bool has_data = false;  // at the interval's end, and none of it is NaN
  bool had_data = false;  // at its start
  bool has_nan = false;
  double increase = 0;  // if they are counters
  double least = 0;     // at its end
  double most = 0;
};

struct Sampling {
  std::string id;  // of the evidence that it is for
  std::string prometheus;
  Time from;
  std::chrono::seconds interval{};
  std::vector<std::string> queries;
};

struct Samples {
  std::string id;
  Time from;
  Time until;
  Result<std::vector<std::vector<Reading>>> readings;  // for each query, one for each interval
  bool is_given_up = false;  // the fault seems to lie in that stretch of time, which is passed over
};

}  // namespace inforce::rollout
