// `inforce monitor`: checks again and again, and keeps its metrics, Events and PolicyReports true.
#pragma once

#include <functional>

#include "check/monitor/publisher.h"

namespace inforce::monitor {

struct MonitorOptions {
  Duration interval{};
  std::string metrics_listen;  // empty: none are served
  PublisherOptions publisher;
};

// `check` runs on a thread of its own, so that a pass that hangs can't keep old results in sight. It must not use
// `client`. This returns only if the monitor can't start; once the loop is interrupted, it ends the process.
Error run_monitor(Client& client, const MonitorOptions& options, const std::function<Result<Report>()>& check);

}  // namespace inforce::monitor
