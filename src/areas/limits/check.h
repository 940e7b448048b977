// The limits area as the commands see it.
#pragma once

#include <string>

#include "areas/limits/evidence/sources.h"
#include "check/report.h"

namespace inforce::limits {

Status check(const Sources& sources, const RunContext& context, Report& report);

struct Capture {
  std::string content;
  std::string summary;
  std::vector<std::string> gaps;  // distinct reasons why some evidence is missing from it
};
Result<Capture> capture(const Sources& sources, const RunContext& context);

}  // namespace inforce::limits
