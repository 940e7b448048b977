#include "areas/workload/lister.h"

namespace inforce::workload {

ApiResult<bool> Lister::list(Job job) {
  Report part;
  const auto start = [&] {
    part = report_.empty_part();
    job.on_start();
  };
  const auto take = [&](JsonView item) -> Status {
    if (!job.wants || job.wants(TRY(parse_identity(item)))) job.on_item(TRY(parse_listed(item)), part);
    return {};
  };
  job.query.collection = collection(job.resource);
  const auto listed = inforce::list(client_, job.query, {start, take});
  if (listed) report_.absorb(std::move(part));
  return went_well(listed, job.check, job.resource);
}

ApiResult<bool> Lister::went_well(const ApiResult<void>& listed, std::string_view check, const Resource& resource) {
  if (listed) return true;
  const bool is_forbidden = listed.error().is_forbidden();
  if (!is_forbidden && !listed.error().is_not_found()) return tl::unexpected(listed.error());
  report_.skip({check,
                fmt::format("{} {}", resource.name, is_forbidden ? "can't be listed" : "are not served"),
                is_forbidden ? "list " + resource.full_name() : "",
                {.kind = namespace_.empty() ? "Cluster" : "Namespace", .name = namespace_}});
  return false;
}

}  // namespace inforce::workload
