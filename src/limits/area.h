// The limits area as the commands see it.
#pragma once

#include <string>

#include "limits/sources.h"
#include "report/report.h"

namespace inforce::limits {

Status check(const Sources& sources, const Surroundings& surroundings, Report& report);

struct Capture {
  std::string content;
  std::string summary;
  std::vector<std::string> gaps;  // distinct reasons why some evidence is missing from it
};
Result<Capture> capture(const Sources& sources, const Surroundings& surroundings);

}  // namespace inforce::limits
