// What the monitor tells of one finding, in an Event or in a PolicyReport. No I/O.
#pragma once

#include <string>
#include <vector>

#include "check/report.h"

namespace inforce::monitor {

inline constexpr std::size_t kLongestNotice = 1000;
// The type of what the monitor says of itself.
inline constexpr std::string_view kAboutTheMonitor = "monitor";

struct Notice {
  std::string check;
  Verdict verdict = Verdict::kUnknown;
  ObjectRef object;
  std::string type;  // where one check tells several faults of one object apart
  std::string message;
  std::string fix;
  std::string declared;  // these two are empty where nothing was measured
  std::string actual;
  bool is_stale = false;    // it is as last seen, and could not be looked at since
  bool is_skipped = false;  // it stands for what was not checked, for want of a right

  static Notice of(const Finding& finding);

  [[nodiscard]] std::string_view area() const { return std::string_view(check).substr(0, check.find('/')); }
  // Stays the same while the finding lasts, whatever its verdict.
  [[nodiscard]] std::string subject() const;
};

// What one pass has found.
struct Notices {
  std::vector<Notice> all;                // gravest first, and none that is in force
  std::vector<std::string> failed_areas;  // of which it says nothing, or not all
  std::string failure;                    // if set, it says nothing at all

  static Notices of(const Report& report);

  [[nodiscard]] bool is_blind_to(const Notice& earlier) const;
};

// With each age, such as 12m, left out: time alone changes those.
std::string without_ages(std::string_view text);

}  // namespace inforce::monitor
