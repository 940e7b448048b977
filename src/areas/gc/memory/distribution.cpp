#include "areas/gc/memory/distribution.h"

#include <algorithm>
#include <map>
#include <set>

#include "areas/gc/plan/scan.h"
#include "base/text.h"
#include "node/cgroup/cgroup_path.h"
#include "node/linux/memory.h"

namespace inforce::gc {
namespace {

struct Stored {
  std::map<std::string, std::string> pod_names;                      // by UID
  std::map<std::string, std::map<std::string, std::size_t>> counts;  // by namespace and resource
  std::vector<std::string> notes;
};

Stored read_cluster(const Result<Client*>& client, const std::vector<std::string>& names) {
  const auto discovery = client ? discover(**client) : tl::unexpected(ApiError{client.error()});
  if (!discovery) return {.notes = {"pods are not named, and objects not counted: " + discovery.error().message}};
  Stored stored;
  std::set<std::string> counted;
  for (const std::string& name : names) {
    const ApiResource* resource = discovery->find(name);
    if (resource == nullptr || !counted.insert(full_name_of(*resource)).second) continue;
    std::set<std::string> seen;
    const auto listed = for_each_metadata(**client, *resource, "", [&](const Value& metadata) {
      const std::string& namespace_name = metadata["namespace"].text;
      if (seen.insert(metadata["uid"].text).second) ++stored.counts[namespace_name][resource->name];
      if (name == "pods") stored.pod_names[metadata["uid"].text] = namespace_name + "/" + metadata["name"].text;
    });
    if (!listed) stored.notes.push_back(fmt::format("not all {} were counted: {}", name, listed.error().message));
  }
  return stored;
}

Json with_use(Json json, const MemoryUse& use, const std::optional<double>& pressure = {}) {
  json.update({{"bytes", use.total}, {"anonymous", use.anonymous}, {"cache", use.cache}, {"kernel", use.kernel}});
  if (pressure) json["pressure"] = *pressure;
  return json;
}

template <class T, class Size>
std::vector<T> largest(std::vector<T> all, std::size_t most, Size size) {
  std::ranges::stable_sort(all, std::greater(), size);
  all.resize(std::min(all.size(), most));
  return all;
}

}  // namespace

Result<Json> memory_distribution(const Result<Client*>& client, const std::string& cgroup_root,
                                 std::vector<std::string> resources, std::size_t most) {
  const HostMemory host = TRY(read_host_memory());
  const auto cgroups = read_cgroup_memory(cgroup_root);
  const auto by_use = [](const auto& one) { return one.use.total; };
  Json result{{"schema", "inforce.gc-memory/v1"},
              {"host", with_use({{"total", host.total}, {"available", host.available}, {"swapUsed", host.swap_used}},
                                host.used, host.pressure)},
              {"cgroups", Json::array()},
              {"processes", Json::array()},
              {"namespaces", Json::array()}};
  for (const ProcessMemory& process : largest(read_process_memory(), most, by_use))
    result["processes"].push_back(with_use({{"pid", process.pid}, {"name", process.name}}, process.use));

  resources.insert(resources.begin(), kCountedResources.begin(), kCountedResources.end());
  Stored stored = read_cluster(client, resources);
  if (!cgroups) stored.notes.push_back(cgroups.error().message);
  for (const CgroupMemory& cgroup : largest(cgroups.value_or(std::vector<CgroupMemory>()), most, by_use)) {
    Json& entry = result["cgroups"].emplace_back(with_use({{"cgroup", cgroup.path}}, cgroup.use, cgroup.pressure));
    if (const auto pod = stored.pod_names.find(owner_of(cgroup.path).pod_uid); pod != stored.pod_names.end())
      entry["pod"] = pod->second;
  }
  using Counts = std::pair<std::string, std::map<std::string, std::size_t>>;
  const auto in_all = [](const Counts& entry) {
    std::size_t sum = 0;
    for (const auto& [resource, count] : entry.second) sum += count;
    return sum;
  };
  for (const auto& [name, counts] :
       largest(std::vector<Counts>(stored.counts.begin(), stored.counts.end()), most, in_all))
    result["namespaces"].push_back({{"namespace", name}, {"objects", counts}});
  result["notes"] = stored.notes;
  return result;
}

}  // namespace inforce::gc
