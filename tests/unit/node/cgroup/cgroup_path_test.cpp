#include "node/cgroup/cgroup_path.h"

#include "support.h"

namespace inforce {
namespace {

using Kind = CgroupOwner::Kind;

TEST(CgroupPath, KnowsEveryDriverAndRuntime) {
  const std::string slice = "/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-poda_1.slice";
  for (const std::string& path : std::vector<std::string>{
           "/kubepods/poda-1/c1", "/kubepods/besteffort/poda-1/c1", "/kubepods/burstable/poda-1/crio-c1",
           slice + "/cri-containerd-c1.scope", slice + "/crio-c1.scope", slice + "/docker-c1.scope",
           "/kubepods.slice/kubepods-poda_1.slice/docker-c1.scope",
           "/kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-poda_1.slice/cri-containerd-c1.scope",
           "/docker/f00/kubelet/kubepods/poda-1/c1",
           "/system.slice/containerd.service/kubepods-burstable-poda_1.slice:cri-containerd:c1"}) {
    const CgroupOwner owner = owner_of(path);
    EXPECT_EQ(owner.kind, Kind::kContainer) << path;
    EXPECT_EQ(owner.pod_uid, "a-1") << path;
    EXPECT_EQ(owner.container_id, "c1") << path;
  }
  EXPECT_EQ(owner_of(slice).kind, Kind::kPod);
  EXPECT_EQ(owner_of(slice + "/crio-c1.scope/container").kind, Kind::kContainerChild);
  EXPECT_EQ(owner_of(slice + "/crio-conmon-c1.scope").kind, Kind::kOther);
  EXPECT_EQ(owner_of(slice + "/crio-c1.scope/kubepods/podb").kind, Kind::kOther);
  EXPECT_EQ(owner_of("/kubepods.slice/kubepods-burstable.slice").kind, Kind::kAbovePods);
  EXPECT_EQ(owner_of("/system.slice/podman.service").kind, Kind::kAbovePods);
}

}  // namespace
}  // namespace inforce
