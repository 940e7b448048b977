#include "node/cgroup/cgroup_path.h"

#include <algorithm>

namespace inforce {
namespace {

using Kind = CgroupOwner::Kind;
constexpr auto kNowhere = std::string_view::npos;

// cgroupfs: kubepods/burstable/pod<uid>. systemd: kubepods-burstable-pod<uid with underscores>.slice.
std::string pod_uid_in(std::string_view parent, std::string_view name) {
  if (name.starts_with("pod") && (parent == "kubepods" || parent == "burstable" || parent == "besteffort")) {
    return std::string(name.substr(3));
  }
  const auto start = name.find("-pod", name.find("kubepods"));
  if (start == kNowhere || !name.ends_with(".slice")) return "";
  name.remove_suffix(6);
  std::string uid(name.substr(start + 4));
  std::ranges::replace(uid, '_', '-');
  return uid;
}

std::string_view container_id_in(std::string_view name) {
  if (name.starts_with("crio-conmon-")) return "";
  if (name.ends_with(".scope")) name.remove_suffix(6);
  for (const std::string_view runtime : {"cri-containerd-", "crio-", "docker-"}) {
    if (name.starts_with(runtime)) return name.substr(runtime.size());
  }
  return name.substr(name.rfind(':') + 1);
}

}  // namespace

CgroupOwner owner_of(std::string_view path) {
  CgroupOwner owner;
  std::string_view parent;
  while (!path.empty() && owner.kind != Kind::kOther) {
    const std::string_view name = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(name.size() + 1, path.size()));
    if (owner.kind == Kind::kAbovePods) {
      // A runtime on cgroupfs under a kubelet on systemd makes "<pod's slice>:<runtime>:<id>", outside the pod's slice.
      const auto colon = name.find(':');
      owner.pod_uid = pod_uid_in(parent, name.substr(0, colon));
      if (!owner.pod_uid.empty()) owner.kind = Kind::kPod;
      if (owner.kind == Kind::kAbovePods || colon == kNowhere) {
        parent = name;
        continue;
      }
    }
    if (owner.kind == Kind::kPod) {
      owner.container_id = container_id_in(name);
      owner.kind = owner.container_id.empty() ? Kind::kOther : Kind::kContainer;
    } else {
      owner.kind = owner.kind == Kind::kContainer && name == "container" ? Kind::kContainerChild : Kind::kOther;
    }
  }
  return owner;
}

std::string_view kubelet_root_of(std::string_view path) { return path.substr(0, path.find("kubepods")); }

}  // namespace inforce
