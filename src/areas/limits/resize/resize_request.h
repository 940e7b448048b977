// What `limits resize` is asked to change, and what that comes to for one pod. No I/O.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/document/document.h"
#include "kube/api/pod/pod.h"

namespace inforce::limits {

struct ResourceChange {
  std::string side;      // requests or limits
  std::string resource;  // cpu or memory
  std::string text;      // empty removes it
  Quantity amount;

  [[nodiscard]] Quantity Resources::* field() const;
};

// From a list such as cpu=2,memory=none.
Result<std::vector<ResourceChange>> parse_changes(const std::string& side, std::string_view list);

// What the kubelet would then change: an earlier resize that still waits goes along.
std::vector<ResourceChange> changes_in_effect(const Resources& in_force, const Resources& spec,
                                              const std::vector<ResourceChange>& changes);

// The one of that name; with no name, the only one.
Result<const Container*> choose_container(const Pod& pod, const std::string& name);

// These three take the pod as the API server has it, too.
// The resource for whose change the kubelet would restart the container, or "".
std::string resource_that_restarts(const Value& pod, const Container& container,
                                   const std::vector<ResourceChange>& changes);
// A kubelet that can resize reports its containers' resources.
bool kubelet_can_resize(const Value& pod, const Container& container);
// A strategic merge patch, which holds only for this version of the pod.
std::string resize_patch(const Value& pod, const Container& container, const std::vector<ResourceChange>& changes);

}  // namespace inforce::limits
