// Job records in a ConfigMap, where they outlive the pods of a CronJob.
#pragma once

#include "areas/gc/results/job_record.h"
#include "base/document/document.h"
#include "kube/client/client.h"

namespace inforce::gc {

// Oldest first.
std::vector<JobRecord> records_in(const Value& config_map);

class RecordsConfigMap {
 public:
  // It must exist, in the client's own namespace.
  static Result<RecordsConfigMap> open(Client& client, const std::string& name);

  [[nodiscard]] std::optional<Time> last_end() const { return last_end_; }
  // The first call drops the oldest records. It works after Ctrl-C too.
  Status save(const JobRecord& record);

 private:
  RecordsConfigMap(Client& client, std::string name) : client_(&client), name_(std::move(name)) {}

  Client* client_;
  std::string name_;
  std::vector<std::string> outdated_;  // keys
  std::optional<Time> last_end_;
};

}  // namespace inforce::gc
