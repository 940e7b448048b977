// Tells from a cgroup's path whose it is, for every driver and runtime.
#pragma once

#include <string>
#include <string_view>

namespace inforce {

struct CgroupOwner {
  enum class Kind {
    kAbovePods,  // pods may lie below it
    kPod,
    kContainer,
    kContainerChild,  // crun's `container`
    kOther,           // inside a pod, but of no interest: conmon, or a container's own subtree
  };

  Kind kind = Kind::kAbovePods;
  std::string pod_uid;
  std::string container_id;
};

CgroupOwner owner_of(std::string_view path);

// What stands before `kubepods`. One host can hold several kubelets' trees, as with kind.
std::string_view kubelet_root_of(std::string_view path);

}  // namespace inforce
