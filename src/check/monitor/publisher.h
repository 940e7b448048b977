// Brings the cluster's Events and PolicyReports up to what a pass has found.
#pragma once

#include <set>

#include "check/monitor/episodes.h"
#include "check/monitor/policy_report.h"
#include "kube/client/discovery.h"
#include "kube/runtime/events.h"
#include "kube/runtime/manager.h"

namespace inforce::monitor {

struct PublisherOptions {
  std::string namespace_name;  // the only one that it may write to, or ""
  std::string report_name = "inforce";
  std::string owner_role;  // a ClusterRole that the reports go with, or ""
  Log log;
};

class Publisher {
 public:
  Publisher(Client& client, const PublisherOptions& options, Metrics& metrics);

  // Failures are logged and counted. Not for use inside a callback.
  void publish(const Notices& now);

 private:
  // None where the cluster has no such CRD.
  ApiResult<std::optional<PolicyReports>> read_reports();
  void write_reports(const PolicyReports& wanted, const PolicyReports& stored);
  ApiResult<nlohmann::json> report_metadata();
  void announce(const std::vector<Change>& changes);
  Event event_on(const ObjectRef& object, const Discovery& discovery);
  void count(const char* kind, const Status& written);

  Client& client_;
  const PublisherOptions& options_;
  Metrics& metrics_;
  EventRecorder recorder_;
  Episodes episodes_;
  std::set<std::string_view> served_;  // the kinds of report
  bool has_read_reports_ = false;
  bool has_warned_ = false;  // in this pass
};

}  // namespace inforce::monitor
