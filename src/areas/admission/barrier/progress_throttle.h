// Chooses which of a barrier's changes of status are worth a line. No I/O.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/async/event_loop.h"

namespace inforce::admission {

class ProgressThrottle {
 public:
  using Instant = EventLoop::Clock::time_point;

  // `status` is a step, perhaps with a colon and what holds it up. A server's new step is told at once, and all else
  // only if it lasts.
  std::optional<std::string> news(const std::string& who, const std::string& status, bool is_server, Instant now);

 private:
  struct Told {
    std::string step;
    std::string text;
    Instant since;
  };

  std::map<std::pair<std::string, bool>, Told> told_;
};

}  // namespace inforce::admission
