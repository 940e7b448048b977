#include "areas/admission/barrier/progress_throttle.h"

#include <utility>

namespace inforce::admission {
namespace {

constexpr Duration kQuietTime{1000};

}  // namespace

std::optional<std::string> ProgressThrottle::news(const std::string& who, const std::string& status, bool is_server,
                                                  Instant now) {
  Told& told = told_[{who, is_server}];
  const std::string step = status.substr(0, status.find(':'));
  const bool is_new_step = step != std::exchange(told.step, step);
  if (is_new_step) told.since = now;
  const bool is_urgent = is_new_step && is_server;
  const std::string& text = is_urgent ? step : status;
  if (text == told.text || (!is_urgent && now < told.since + kQuietTime)) return std::nullopt;
  told = {step, text, now};
  return who + ": " + text;
}

}  // namespace inforce::admission
