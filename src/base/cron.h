// A CronJob's schedule, as Kubernetes reads it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

namespace inforce {

class Cron {
 public:
  // `zone` is the CronJob's timeZone, which may be empty.
  static Result<Cron> parse(std::string_view text, std::string_view zone);

  // By when it has surely come again. We have no table of time zones, and can't see the one that the controller
  // manager runs in. So unless it is UTC, this is the latest for any zone. None if it never comes.
  [[nodiscard]] std::optional<Time> due_after(Time time) const;

 private:
  struct Part {
    std::uint64_t values = 0;  // a bit for each
    bool is_star = false;

    [[nodiscard]] bool has(unsigned value) const { return (values >> value & 1U) != 0; }
  };

  static Result<Part> parse_part(std::string_view text, std::size_t index);
  [[nodiscard]] bool runs_on(std::chrono::sys_days day) const;
  [[nodiscard]] std::optional<Time> next_in_utc(Time time) const;

  std::array<Part, 5> parts_;  // minute, hour, day of the month, month, day of the week
  std::optional<std::chrono::seconds> every_;
  bool is_in_utc_ = false;
};

}  // namespace inforce
