// The lists of one check. One that is forbidden, or not served, leaves only its own part unchecked.
#pragma once

#include <functional>
#include <string>

#include "check/report.h"
#include "kube/client/objects.h"

namespace inforce::workload {

class Lister {
 public:
  struct Job {
    std::string_view check;  // that goes unchecked without it
    Resource resource;
    ListQuery query;
    std::function<void()> on_start = [] {};      // also if the list starts over
    std::function<bool(const Identity&)> wants;  // if it is set, other items are not parsed
    // It may send requests. The findings of a list that starts over are dropped.
    std::function<void(const Value& item, Report&)> on_item;
  };

  Lister(Client& client, std::string namespace_name, Report& report)
      : client_(client), namespace_(std::move(namespace_name)), report_(report) {}

  // False if that goes unchecked, which is in the report then.
  ApiResult<bool> list(Job job);
  // Likewise, for a list that someone else has read.
  ApiResult<bool> went_well(const ApiResult<void>& listed, std::string_view check, const Resource& resource);

  [[nodiscard]] Client& client() const { return client_; }
  [[nodiscard]] Collection collection(const Resource& resource) const {
    return Collection(resource, resource.scope == Resource::Scope::kCluster ? "" : namespace_);
  }
  [[nodiscard]] const std::string& namespace_name() const { return namespace_; }

 private:
  Client& client_;
  std::string namespace_;
  Report& report_;
};

}  // namespace inforce::workload
