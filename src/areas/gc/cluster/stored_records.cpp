#include "areas/gc/cluster/stored_records.h"

#include <algorithm>

#include "areas/gc/results/stored_form.h"
#include "kube/client/api.h"

namespace inforce::gc {
namespace {

constexpr std::size_t kMostRecordsInACluster = 10;
// A ConfigMap holds 1 MiB, and the new record needs room too.
constexpr std::size_t kMostBytesOfRecords = 512 << 10;

std::string key_of(const JobRecord& record) { return record.id + ".json"; }

}  // namespace

std::vector<JobRecord> records_in(const Value& config_map) {
  std::vector<JobRecord> records;
  for (const Value& entry : config_map["data"].children) {
    JobRecord record = read_job_record(parse_ordered_tree(entry.text));
    if (entry.key == key_of(record)) records.push_back(std::move(record));
  }
  std::ranges::stable_sort(records, {}, [](const JobRecord& record) {
    return std::pair(record.started_at, record.finished_at.value_or(Time::max()));
  });
  return records;
}

Result<RecordsConfigMap> RecordsConfigMap::open(Client& client, const std::string& name) {
  const Value stored = TRY(
      in_context("--record-configmap", Api<>(client, resources::kConfigMaps, client.default_namespace()).get(name)));
  const std::vector<JobRecord> records = records_in(stored);
  RecordsConfigMap opened(client, name);
  if (!records.empty()) opened.last_end_ = records.back().finished_at;
  std::size_t bytes = 0;
  for (std::size_t back = 1; back <= records.size(); ++back) {
    const std::string key = key_of(records[records.size() - back]);
    bytes += stored["data"][key].text.size();
    if (back >= kMostRecordsInACluster || bytes > kMostBytesOfRecords) opened.outdated_.push_back(key);
  }
  return opened;
}

Status RecordsConfigMap::save(const JobRecord& record) {
  Json data{{key_of(record), compact(json_of(record))}};
  for (const std::string& key : outdated_) data.emplace(key, nullptr);
  TRY(client_->fetch_uninterrupted(Collection(resources::kConfigMaps, client_->default_namespace())
                                       .patch(name_, PatchType::kMerge, compact(Json{{"data", data}}),
                                              {.timeout = std::chrono::seconds(10), .is_repeatable = true})));
  outdated_.clear();
  return {};
}

}  // namespace inforce::gc
