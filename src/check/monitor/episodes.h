// When findings begin and end. No I/O.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "check/monitor/notice.h"

namespace inforce::monitor {

struct Change {
  Notice notice;
  bool has_ended = false;  // else it has begun, or has another verdict now
};

class Episodes {
 public:
  // For one that an earlier process has told of.
  void remember(const Notice& notice);

  // At most `most` of them, for which namespaces take turns. The rest come with later passes, if they still hold.
  // A finding that only went out of sight has not ended.
  std::vector<Change> advance(const Notices& now, std::size_t most);
  // For one that could not be told, so that it comes again.
  void take_back(const Change& change);

 private:
  std::map<std::string, Notice> told_;  // by subject
};

}  // namespace inforce::monitor
